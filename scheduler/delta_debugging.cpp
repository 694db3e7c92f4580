#include "scheduler/delta_debugging.hpp"

namespace sooner {

std::vector<TestId> find_minimal_polluters(
    std::vector<TestId> candidates, const std::function<bool(std::span<const TestId>)>& reproduces_failure) {
  std::vector<TestId> polluters;
  const auto reproduces_with_prefix = [&](std::size_t count) {
    std::vector<TestId> trial(candidates.begin(), candidates.begin() + static_cast<long>(count));
    trial.insert(trial.end(), polluters.begin(), polluters.end());
    return reproduces_failure(trial);
  };

  // The shortest prefix of `candidates` that reproduces the failure ends in a polluter. All other polluters
  // precede that one.
  do {
    std::size_t passing_length = 0;
    std::size_t failing_length = candidates.size();
    while (failing_length - passing_length > 1) {
      const std::size_t middle = (passing_length + failing_length) / 2;
      if (reproduces_with_prefix(middle)) {
        failing_length = middle;
      } else {
        passing_length = middle;
      }
    }
    polluters.insert(polluters.begin(), candidates[failing_length - 1]);
    candidates.resize(failing_length - 1);
  } while (!candidates.empty() && !reproduces_with_prefix(0));

  // A test that restores the state that another test corrupts can mislead the binary search.
  for (std::size_t i = 0; i < polluters.size() && polluters.size() > 1;) {
    std::vector<TestId> trial = polluters;
    trial.erase(trial.begin() + static_cast<long>(i));
    ++i;
    if (!reproduces_failure(trial)) continue;
    polluters = std::move(trial);
    i = 0;
  }
  return polluters;
}

}  // namespace sooner
