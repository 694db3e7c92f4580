// Policies that fix their order before the run starts.

#include <algorithm>

#include "scheduler/indexed_priority_queue.hpp"
#include "scheduler/number_format.hpp"
#include "scheduler/policies.hpp"

namespace sooner {
namespace {

/// Returns `scores` with each test that a change affects moved above all other tests.
std::vector<double> prioritize_affected_tests(const Suite& suite, std::vector<double> scores) {
  if (scores.empty()) return scores;
  const auto [min_score, max_score] = std::ranges::minmax(scores);
  for (TestId test = 0; test < scores.size(); ++test) {
    if (!suite.tests[test].change.empty()) scores[test] += 2 * (max_score - min_score) + 1;
  }
  return scores;
}

class FixedOrderPolicy final : public Policy {
 public:
  using Explainer = std::function<std::string(TestId)>;

  FixedOrderPolicy(const Suite& suite, std::vector<double> scores, Explainer explainer)
      : suite_(suite),
        queue_(prioritize_affected_tests(suite, std::move(scores))),
        explainer_(std::move(explainer)) {}

  TestId next(std::size_t /*worker*/) override {
    const TestId test = queue_.find_top();
    queue_.remove(test);
    return test;
  }

  bool take_back(TestId test) override {
    queue_.set_score(test, queue_.get_score(test));
    return true;
  }

  [[nodiscard]] bool allows_batches() const override { return true; }
  [[nodiscard]] std::string reason(TestId test) const override {
    return std::string(suite_.tests[test].change);
  }
  [[nodiscard]] std::string explain(TestId test) const override {
    return reason(test) + (reason(test).empty() ? "" : "; ") + explainer_(test);
  }

 private:
  const Suite& suite_;
  IndexedPriorityQueue<double> queue_;
  Explainer explainer_;
};

/// Returns `bits` after the finalizer of SplitMix64.
std::uint64_t mix_bits(std::uint64_t bits) {
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

/// Returns a score that depends only on `seed` and `name`, so a subset keeps its order, on every platform.
/// The score has 48 bits, so that the sums in prioritize_affected_tests are exact.
double compute_random_score(std::uint64_t seed, std::string_view name) {
  constexpr std::uint64_t increment = 0x9e3779b97f4a7c15;
  std::uint64_t state = mix_bits(seed + increment);
  for (const unsigned char byte : name) state = mix_bits(state + increment + byte);
  return static_cast<double>(state >> 16);
}

/// Returns a policy that runs tests in descending order of `compute_score`.
PolicyKind make_scored_policy(std::string name, std::string summary,
                              double (*compute_score)(const Candidate&),
                              std::string (*explain)(const Candidate&)) {
  return {std::move(name), std::move(summary), [=](const Suite& suite) {
            std::vector<double> scores(suite.tests.size());
            std::transform(suite.tests.begin(), suite.tests.end(), scores.begin(), compute_score);
            return std::make_unique<FixedOrderPolicy>(
                suite, std::move(scores), [=, &suite](TestId test) { return explain(suite.tests[test]); });
          }};
}

}  // namespace

PolicyKind make_declared_policy_kind() {
  return make_scored_policy(
      "declared", "By file, line and row", [](const Candidate&) { return 0.0; },
      [](const Candidate&) { return std::string("declared order"); });
}

PolicyKind make_shortest_policy_kind() {
  return make_scored_policy(
      "shortest", "New tests, then the shortest",
      [](const Candidate& test) { return -double{test.past.seconds}; },
      [](const Candidate& test) {
        return test.past.is_new() ? "new" : "takes " + format_as_milliseconds(test.past.seconds);
      });
}

PolicyKind make_failed_first_policy_kind() {
  return make_scored_policy(
      "failed-first", "Tests that failed last run, then the rest, each in declared order",
      [](const Candidate& test) { return test.past.failed_last() ? 1.0 : 0.0; },
      [](const Candidate& test) {
        return std::string(test.past.failed_last() ? "failed last run" : "declared order");
      });
}

PolicyKind make_given_policy_kind() {
  return make_scored_policy(
      "given", "In the order of the patterns on the command line",
      [](const Candidate& test) { return -static_cast<double>(test.pattern); },
      [](const Candidate& test) { return "pattern " + std::to_string(test.pattern + 1); });
}

PolicyKind make_random_policy_kind() {
  const auto create_policy = [](const Suite& suite) {
    std::vector<double> scores(suite.tests.size());
    for (TestId test = 0; test < scores.size(); ++test) {
      const std::string_view name = suite.tests[test].name;
      scores[test] = compute_random_score(suite.seed, name.empty() ? std::to_string(test) : name);
    }
    return std::make_unique<FixedOrderPolicy>(suite, std::move(scores), [&suite](TestId) {
      return "shuffled with --seed " + std::to_string(suite.seed);
    });
  };
  return {.name = "random", .summary = "Shuffled by --seed", .make = create_policy, .seeded = true};
}

}  // namespace sooner
