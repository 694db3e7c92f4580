// The `jaccard` policy: each verdict changes the scores of the most similar pending tests by a fixed number
// of points.

#include <optional>

#include "scheduler/indexed_priority_queue.hpp"
#include "scheduler/neighbour_index.hpp"
#include "scheduler/number_format.hpp"
#include "scheduler/policies.hpp"

namespace sooner {
namespace {

std::vector<double> compute_initial_points(const Suite& suite) {
  std::vector<double> points;
  points.reserve(suite.tests.size());
  for (const Candidate& test : suite.tests)
    points.push_back((test.change.empty() ? 0 : suite.knobs.at("raise")) + test.priority + test.boost);
  return points;
}

class JaccardPolicy final : public Policy {
 public:
  explicit JaccardPolicy(const Suite& suite)
      : suite_(suite),
        failure_bonus_(suite.knobs.at("raise")),
        penalty_(suite.knobs.at("lower")),
        error_neighbour_count_(static_cast<std::size_t>(suite.knobs.at("error_neighbours"))),
        queue_(compute_initial_points(suite)),
        index_(suite.signatures()),
        score_causes_(suite.tests.size()) {}

  TestId next(std::size_t /*worker*/) override {
    const TestId test = queue_.find_top();
    queue_.remove(test);
    index_.set_pending(test, false);
    return test;
  }

  bool take_back(TestId test) override {
    add_points(test, 0);
    index_.set_pending(test, true);
    return true;
  }

  void observe(TestId test, Verdict verdict, Duration /*took*/) override {
    if (verdict == Verdict::skipped || verdict == Verdict::not_run) return;
    for (const Neighbour& neighbour :
         index_.find_nearest(test, verdict == Verdict::error ? error_neighbour_count_ : 1)) {
      ScoreCauses& causes = score_causes_[neighbour.test];
      if (verdict == Verdict::failed) {
        add_points(neighbour.test, failure_bonus_);
        causes.failure = test;
      } else if (verdict == Verdict::error) {
        add_points(neighbour.test, -penalty_);
        causes.error = test;
      } else if (!causes.failure && suite_.tests[neighbour.test].change.empty()) {
        add_points(neighbour.test, -penalty_);
      }
    }
  }

  [[nodiscard]] std::string reason(TestId test) const override {
    const auto& [failure, error] = score_causes_[test];
    if (failure) return format_failure_reason(suite_.tests[*failure].name);
    if (error) return format_error_reason(suite_.tests[*error].name);
    return std::string(suite_.tests[test].change);
  }

  [[nodiscard]] std::string explain(TestId test) const override {
    const Candidate& candidate = suite_.tests[test];
    std::string text = format_number(queue_.get_score(test)) + " points: priority " +
                       std::to_string(candidate.priority) + ", boost " + std::to_string(candidate.boost);
    if (!candidate.change.empty()) text += "; " + std::string(candidate.change);
    return text;
  }

 private:
  /// The last failed test that increased a test's score, and the last test with an error that decreased it.
  struct ScoreCauses {
    std::optional<TestId> failure;
    std::optional<TestId> error;
  };

  void add_points(TestId test, double points) { queue_.set_score(test, queue_.get_score(test) + points); }

  const Suite& suite_;
  double failure_bonus_;
  double penalty_;
  std::size_t error_neighbour_count_;
  IndexedPriorityQueue<double> queue_;
  NeighbourIndex index_;
  std::vector<ScoreCauses> score_causes_;
};

}  // namespace

PolicyKind make_jaccard_policy_kind() {
  return {
      "jaccard",
      "By points, starting from priority; each verdict moves the most similar tests",
      [](const Suite& suite) { return std::make_unique<JaccardPolicy>(suite); },
      {{"raise", 100, "Points that the test most similar to a failure gains"},
       {"lower", 1, "Points that a test similar to a pass or an error loses"},
       {.name = "error_neighbours", .value = 10, .meaning = "Tests that an error lowers", .whole = true}}};
}

}  // namespace sooner
