#include "lib/weave/sampler.hpp"

namespace sooner::weave {

void Sampler::begin(std::uint64_t seed) {
  random_.seed(seed + 1);
  schedule_count_ = 0;
}

void Sampler::plan_schedule(std::size_t steps) {
  ++schedule_count_;
  prioritized_thread_count_ = 0;
  const std::size_t change_point_count = schedule_count_ / 2 % change_points_.size() + 1;
  for (std::size_t i = 0; i < change_points_.size(); ++i)
    change_points_[i] = i < change_point_count ? random_() % (steps + 1) : SIZE_MAX;
}

ThreadId Sampler::choose_thread(const Execution& schedule, const EnabledThreads& enabled) {
  const auto draw = [&](std::size_t thread) { priorities_[thread] = static_cast<std::int64_t>(random_()); };
  while (prioritized_thread_count_ < schedule.get_threads().size()) draw(prioritized_thread_count_++);
  const bool is_pct = schedule_count_ % 2 == 0;
  if (is_pct && std::ranges::count(change_points_, schedule.steps.size()) > 0)
    priorities_[enabled.last] = -std::ssize(schedule.steps);

  ThreadId chosen = enabled.candidates.get_first();
  enabled.candidates.for_each([&](ThreadId thread) {
    if (priorities_[thread] > priorities_[chosen]) chosen = thread;
  });
  if (is_pct) return chosen;
  const Operation& chosen_operation = schedule.get_thread(chosen).next;
  enabled.candidates.for_each([&](ThreadId thread) {
    if (thread == chosen || chosen_operation.conflicts_with(schedule.get_thread(thread).next)) draw(thread);
  });
  return chosen;
}

ThreadId Sampler::choose_deviation(const ThreadSet& options) {
  // A schedule has few deviations. Varying their probability spreads them over both short and long schedules.
  const std::uint64_t period = std::uint64_t{1} << (2 * (schedule_count_ / 8 % 4));
  return random_() % period == 0 ? choose_option(options) : options.get_first();
}

ThreadId Sampler::choose_option(const ThreadSet& options) {
  ThreadId chosen = options.get_first();
  // The default option has extra weight. Otherwise the single spurious wake-up would always occur early.
  if (random_() % 2 == 0) return chosen;
  std::size_t option_count = 0;
  options.for_each([&](ThreadId option) { chosen = random_() % ++option_count == 0 ? option : chosen; });
  return chosen;
}

}  // namespace sooner::weave
