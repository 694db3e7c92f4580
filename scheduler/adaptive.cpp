// The default policy, `adaptive`, and its variant `static`, which ignores the verdicts of the current run.

#include <algorithm>
#include <bit>

#include "scheduler/fault_isolator.hpp"
#include "scheduler/matrix_plan.hpp"
#include "scheduler/number_format.hpp"
#include "scheduler/policies.hpp"
#include "scheduler/ready_queue.hpp"
#include "scheduler/reorder_throttle.hpp"

namespace sooner {
namespace {

using namespace std::chrono_literals;

/// Returns how many of the `run_count` runs are set in `run_bits`, as in "2 of its last 5 runs".
std::string format_run_count(std::uint64_t run_bits, int run_count) {
  return std::to_string(std::popcount(run_bits)) + " of its last " + std::to_string(run_count) +
         (run_count == 1 ? " run" : " runs");
}

std::string format_expected_duration(float seconds) {
  return seconds < 1 ? format_as_milliseconds(seconds)
                     : format_number(seconds, std::chars_format::fixed, 1) + "s";
}

/// Returns a nonzero `gain` as in "covers 3 new pairs of values".
std::string format_gain(CoverageGain gain) {
  constexpr std::array nouns{"value", "pair", "triple"};
  return "covers " + std::to_string(gain.tuple_count) + " new " + nouns[gain.tuple_size - 1] +
         (gain.tuple_count == 1 ? "" : "s") + (gain.tuple_size == 1 ? "" : " of values");
}

class AdaptivePolicy final : public Policy {
 public:
  AdaptivePolicy(const Suite& suite, bool is_reactive)
      : suite_(suite),
        is_reactive_(is_reactive),
        min_surprise_(suite.knobs.at("surprise")),
        has_history_(std::any_of(suite.tests.begin(), suite.tests.end(),
                                 [](const Candidate& test) { return !test.past.is_new(); })),
        failure_model_(suite),
        ready_queue_(suite, failure_model_),
        matrices_(suite),
        coverage_gains_(plan_matrices(suite, matrices_, failure_model_, ready_queue_)),
        isolator_(suite, matrices_, failure_model_),
        pending_failed_last_count_(std::ranges::count_if(suite.tests, &Past::failed_last, &Candidate::past)),
        throttle_(suite.tests.size()),
        reorder_budget_(suite),
        search_budget_(suite) {}

  TestId next(std::size_t worker) override {
    const TestId test = select_test(worker);
    failure_model_.set_pending(test, false);
    if (suite_.tests[test].past.failed_last()) --pending_failed_last_count_;
    const int tuple_size = coverage_gains_.empty() ? 0 : coverage_gains_[test].tuple_size;
    is_covering_pairs_ = tuple_size == 1 || tuple_size == 2;
    return test;
  }

  bool take_back(TestId test) override {
    failure_model_.set_pending(test, true);
    ready_queue_.requeue_test(test);
    isolator_.requeue_test(test);
    if (suite_.tests[test].past.failed_last()) ++pending_failed_last_count_;
    return true;
  }

  void observe(TestId test, Verdict verdict, Duration duration) override {
    if (!is_reactive_) return;
    reorder_budget_.add_test_time(duration);
    search_budget_.add_test_time(duration);
    const FaultIsolator::Outcome outcome = isolator_.observe(test, verdict, duration);
    // Further failures of one fault would only raise the rows that have a part of its combination.
    if (outcome == FaultIsolator::Outcome::known_fault) return;
    const bool is_failure = verdict == Verdict::failed || verdict == Verdict::error;
    has_unprocessed_failure_ |= is_failure;
    throttle_.record_result(is_failure);
    failure_model_.observe(test, verdict);
    if (verdict == Verdict::failed) raise_neighbours(test, outcome == FaultIsolator::Outcome::new_fault);
  }

  void observe_set_up(TestId test, Duration duration) override {
    if (is_reactive_) ready_queue_.record_set_up(test, duration);
  }

  void observe_changes(std::span<const ChangeImpact> impacts) override {
    if (!is_reactive_ || impacts.empty()) return;
    ready_queue_.rank_changed_tests(impacts);
    change_reasons_.resize(suite_.tests.size());
    for (const ChangeImpact& impact : impacts) change_reasons_[impact.test] = impact.reason;
  }

  /// A failure cannot cancel what another worker has already run of its batch. So with several workers, the
  /// rows that cover new values and pairs, where a new failure is most probable, are sent one at a time.
  [[nodiscard]] bool allows_batches() const override { return suite_.workers == 1 || !is_covering_pairs_; }

  [[nodiscard]] std::string reason(TestId test) const override {
    const Past& past = suite_.tests[test].past;
    if (past.failed_last()) return "failed last run";
    if (const std::string_view text = isolator_.get_reason(test); !text.empty()) return std::string(text);
    if (const std::string_view change = get_change_reason(test); !change.empty()) return std::string(change);
    if (const auto failure = promoting_failures_.find(test); failure != promoting_failures_.end()) {
      return format_failure_reason(suite_.tests[failure->second].name);
    }
    if (const auto error = failure_model_.find_similar_error(test)) {
      return format_error_reason(suite_.tests[*error].name);
    }
    if (ready_queue_.was_started_early(test)) return "long, so started early";
    return past.is_new() && has_history_ ? "new" : "";
  }

  [[nodiscard]] std::string explain(TestId test) const override {
    const Candidate& candidate = suite_.tests[test];
    const Past& past = candidate.past;
    const std::string_view change = get_change_reason(test);
    std::string text = past.is_new() && !has_history_ && change.empty() ? "no history" : reason(test);
    const auto append_clause = [&](const std::string& part) {
      if (!text.empty()) text += "; ";
      text += part;
    };
    if (past.failed_last() && !change.empty()) append_clause(std::string(change));
    if (!coverage_gains_.empty() && coverage_gains_[test].tuple_size != 0)
      append_clause(format_gain(coverage_gains_[test]));
    if (past.last_verdict == Verdict::error) append_clause("had an error last run");
    if (!past.is_new()) append_clause("failed in " + format_run_count(past.failures, past.runs));
    if (past.flaky_runs != 0)
      append_clause("needed a retry in " + format_run_count(past.flaky_runs, past.runs));
    if (const int base_priority = candidate.priority + candidate.boost;
        ready_queue_.get_priority(test) != base_priority) {
      append_clause("promoted from priority " + std::to_string(base_priority) + " to " +
                    std::to_string(ready_queue_.get_priority(test)));
    } else if (base_priority != 0) {
      append_clause("priority " + std::to_string(base_priority));
    }
    const double percentage = std::min(99.0, 100 * failure_model_.get_failure_probability(test));
    append_clause("failure probability " + format_number(percentage, std::chars_format::general, 2) + "%");
    if (!past.is_new()) append_clause("takes " + format_expected_duration(past.seconds));
    return text;
  }

 private:
  TestId select_test(std::size_t worker) {
    const std::optional<TestId> row =
        pending_failed_last_count_ == 0 ? isolator_.propose_test() : std::nullopt;
    if (row && ready_queue_.can_assign_test(worker, *row)) {
      isolator_.accept_proposal();
      ready_queue_.assign_test(worker, *row);
      return *row;
    }
    reorder_if_due();
    return ready_queue_.select_test(worker);
  }

  void reorder_if_due() {
    if (failure_model_.get_prediction_error() < min_surprise_ || !throttle_.is_due()) return;
    const Duration overdraft = has_unprocessed_failure_ ? SchedulingBudget::failure_overdraft : 1ms;
    if (!reorder_budget_.try_spend(30ns * suite_.tests.size(), overdraft)) return;
    throttle_.record_reorder();
    has_unprocessed_failure_ = false;
    failure_model_.apply_observations();
    ready_queue_.rebuild_heaps();
  }

  /// Moves up the tests most similar to `failed_test`. If `is_being_isolated`, the rows of its matrix are not
  /// promoted, because the isolator selects among them.
  void raise_neighbours(TestId failed_test, bool is_being_isolated) {
    const Duration cost = 10us + 1ns * suite_.tests.size() / 8;
    if (!search_budget_.try_spend(cost, SchedulingBudget::failure_overdraft)) return;
    const auto neighbours = failure_model_.raise_neighbour_probabilities(failed_test);
    for (const Neighbour& neighbour : neighbours) {
      // A test that shares little more than the fixture is a neighbour only because no other is closer, so
      // it is not promoted.
      const bool is_nearest = neighbour.get_similarity() >= neighbours.front().get_similarity();
      const std::optional<RowLocation> row = matrices_.find_row(neighbour.test);
      const bool is_left_to_isolator =
          is_being_isolated && row && row->matrix == matrices_.find_row(failed_test)->matrix;
      if (is_nearest && !is_left_to_isolator && !suite_.tests[failed_test].past.failed_last()) {
        ready_queue_.promote_test(neighbour.test);
        promoting_failures_[neighbour.test] = failed_test;
      }
      ready_queue_.update_score(neighbour.test);
    }
  }

  [[nodiscard]] std::string_view get_change_reason(TestId test) const {
    const bool is_observed = !change_reasons_.empty() && !change_reasons_[test].empty();
    return is_observed ? change_reasons_[test] : suite_.tests[test].change;
  }

  const Suite& suite_;
  bool is_reactive_;
  double min_surprise_;
  bool has_history_;
  FailureModel failure_model_;
  ReadyQueue ready_queue_;
  MatrixSet matrices_;
  /// Indexed by test. Empty if there is no matrix.
  std::vector<CoverageGain> coverage_gains_;
  FaultIsolator isolator_;
  /// The number of pending tests that failed last run. They precede the isolator's rows.
  std::ptrdiff_t pending_failed_last_count_;
  ReorderThrottle throttle_;
  SchedulingBudget reorder_budget_;
  SchedulingBudget search_budget_;
  bool has_unprocessed_failure_ = false;
  /// Whether the last dispatched test covers a new value or pair of a matrix.
  bool is_covering_pairs_ = false;
  /// Maps each promoted test to the failed test that it resembles.
  std::map<TestId, TestId> promoting_failures_;
  /// The reason of each test's ChangeImpact. Empty until observe_changes is called.
  std::vector<std::string_view> change_reasons_;
};

std::vector<Knob> get_adaptive_knobs() {
  std::vector<Knob> knobs = FailureModel::get_knobs();
  for (const Knob& knob : ReadyQueue::get_knobs()) knobs.push_back(knob);
  knobs.push_back({"thinking", 0.05,
                   "The fraction of the tests' time that reordering, similarity search and fault isolation "
                   "may each take"});
  knobs.push_back(
      {"surprise", 0.05, "The prediction error, in failures, after which the tests are reordered", 1e-6});
  return knobs;
}

}  // namespace

PolicyKind make_adaptive_policy_kind() {
  return {"adaptive", "By priority, then by failure probability per second; each verdict moves similar tests",
          [](const Suite& suite) { return std::make_unique<AdaptivePolicy>(suite, true); },
          get_adaptive_knobs()};
}

PolicyKind make_static_policy_kind() {
  return {"static", "The starting order of adaptive, never changed",
          [](const Suite& suite) { return std::make_unique<AdaptivePolicy>(suite, false); },
          get_adaptive_knobs()};
}

}  // namespace sooner
