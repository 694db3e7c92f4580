#include "lib/runner/dispatcher.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "lib/runner/order_check.hpp"
#include "lib/runner/pass.hpp"
#include "scheduler/policies.hpp"

namespace sooner {
namespace {

using namespace std::chrono_literals;

std::string describe_stop_cause(StopCause cause, const RunRules& rules) {
  switch (cause) {
    case StopCause::fail_fast: return rules.max_failure_count > 1 ? "--max-failures" : "--fail-fast";
    case StopCause::budget: return "--budget";
    case StopCause::interrupt: return "an interrupt";
    case StopCause::runner_error: return "an error in the runner";
    case StopCause::process_lost: return "a test that ended the process, with --isolation none";
    default: return "";
  }
}

/// The policy of a pass in declared order, with the suite that it refers to.
struct DeclaredOrder {
  explicit DeclaredOrder(std::size_t test_count) {
    suite.tests.resize(test_count);
    policy = make_declared_policy_kind().make(suite);
  }
  DeclaredOrder(const DeclaredOrder&) = delete;

  Suite suite;
  std::unique_ptr<Policy> policy;
};

class Dispatcher {
 public:
  Dispatcher(const Selection& tests, const RunRules& rules, WorkerPool& pool, ResultAggregator& aggregator)
      : tests_(tests),
        rules_(rules),
        aggregator_(aggregator),
        context_{rules, pool, aggregator, pool.get_time()},
        order_check_(rules, pool.size()) {}

  int run(Policy& policy) {
    try {
      for (const Selection& tests : order_check_.list_pinned_passes()) {
        if (stop_cause_ == StopCause::none) stop(run_in_declared_order(tests, false));
      }
      run_scheduled_passes(policy);
      if (!rules_.is_pool_reused) release_workers();
    } catch (const std::exception& error) {
      fail_in_runner(error.what());
    } catch (...) {
      fail_in_runner("The policy threw an exception that is not a std::exception.");
    }
    return finish();
  }

 private:
  void stop(StopCause cause) {
    if (stop_cause_ == StopCause::none || cause == StopCause::fail_fast) stop_cause_ = cause;
  }

  void fail_in_runner(const std::string& message) {
    aggregator_.emit(RunFailed{"in the runner", message});
    stop(StopCause::runner_error);
  }

  StopCause run_pass(PassPlan plan) {
    context_.failed_set_ups.clear();
    return Pass(context_, std::move(plan)).run();
  }

  // These two return whether the event is a failure that --fail-fast stops at.
  bool emit_result(TestFinished&& result, TestId id) {
    result.id = id;
    aggregator_.emit(result);
    return (is_failure_or_error(result.verdict) || (rules_.fail_on_flaky && is_unreliable(result))) &&
           count_failure();
  }

  bool emit_failure(const RunFailed& failure) {
    aggregator_.emit(failure);
    return count_failure();
  }

  bool count_failure() {
    ++failure_count_;
    return failure_count_ >= rules_.max_failure_count;
  }

  /// Runs the tests that have no result in the order of `first_policy`, and then confirms their failures.
  void run_scheduled_passes(Policy& first_policy) {
    std::unique_ptr<Policy> later_policy;
    while (stop_cause_ == StopCause::none) {
      const StopCause cause = run_scheduled_pass(later_policy ? *later_policy : first_policy);
      // --fail-fast must not end the run for a failure that may yet be refuted.
      const bool is_paused =
          cause == StopCause::fail_fast && !has_final_failure_ && order_check_.has_pending_failures();
      if (!is_paused) stop(cause);
      confirm_failures(is_paused);
      // In a pass that ended at the last failure, a teardown may have failed. That takes all tests to
      // confirm.
      confirm_failures(true);
      if (!is_paused) return;
      later_policy = rules_.make_policy();
    }
  }

  void confirm_failures(bool includes_all_tests) {
    for (const Selection& tests : order_check_.list_confirmation_passes(includes_all_tests)) {
      if (stop_cause_ == StopCause::none || stop_cause_ == StopCause::budget)
        stop(run_in_declared_order(tests, true));
    }
  }

  StopCause run_scheduled_pass(Policy& policy) {
    PassPlan plan{tests_, policy, {.keeps_process = rules_.keeps_process}};
    plan.change_feed = rules_.change_feed;
    plan.find_earlier_verdict = [this](TestId test) { return aggregator_.get_verdict(test); };
    plan.on_result = [this](TestFinished&& result) {
      if (!order_check_.hold_result(result)) {
        const TestId id = result.id;
        const bool is_failure = emit_result(std::move(result), id);
        has_final_failure_ |= is_failure;
        return is_failure;
      }
      if (is_failure_or_error(result.verdict) && result.process != 0)
        aggregator_.emit(EarlyFailure{std::string(result.test->name), result.message, result.output});
      return is_failure_or_error(result.verdict);
    };
    plan.on_failure = [this](const RunFailed& failure, const TestInfo* last_test) {
      if (order_check_.hold_failure(failure, last_test)) {
        aggregator_.emit(EarlyFailure{failure.where, failure.message, failure.output});
        return true;
      }
      const bool is_last_failure = emit_failure(failure);
      has_final_failure_ |= is_last_failure;
      return is_last_failure;
    };
    if (rules_.entries.run_pass == nullptr) return run_pass(std::move(plan));
    context_.failed_set_ups.clear();
    return rules_.entries.run_pass(context_, plan);
  }

  /// Runs `tests`, which are of one program, as their framework would: in declared order, in one process.
  StopCause run_in_declared_order(const Selection& tests, bool is_confirmation) {
    const DeclaredOrder order(tests.size());
    const bool has_all_tests = order_check_.has_all_tests(tests);
    bool has_failed_outside_tests = false;
    PassPlan plan{tests, *order.policy, {.keeps_process = true}};
    plan.uses_one_worker = true;
    plan.obeys_budget = !is_confirmation;
    plan.repeats_tests = !is_confirmation;
    plan.make_retry_policy = [&] { return make_declared_policy_kind().make(order.suite); };
    plan.on_result = [this](TestFinished&& result) {
      return handle_declared_order_result(std::move(result));
    };
    plan.on_failure = [&](const RunFailed& failure, const TestInfo* last_test) {
      if (!has_all_tests && order_check_.hold_failure(failure, last_test)) {
        aggregator_.emit(EarlyFailure{failure.where, failure.message, failure.output});
        return false;
      }
      has_failed_outside_tests = true;
      return emit_failure(failure);
    };
    const StopCause cause = run_pass(std::move(plan));
    if (!has_all_tests || (cause != StopCause::none && !has_failed_outside_tests)) return cause;
    for (const RunFailed& failure : order_check_.end_pass(tests, has_failed_outside_tests)) {
      aggregator_.emit(NoteEmitted{fmt::format(
          "The failure {} is order-dependent: declared order did not confirm it.", failure.where)});
    }
    return cause;
  }

  bool handle_declared_order_result(TestFinished&& result) {
    order_check_.confirm_result(result);
    if (result.verdict == Verdict::not_run) return false;
    const std::optional<TestId> id = find_test_id(tests_, *result.test);
    const std::optional<Verdict> earlier = id ? aggregator_.get_verdict(*id) : std::nullopt;
    if (id && !earlier) return emit_result(std::move(result), *id);
    if (!is_failure_or_error(result.verdict) || (earlier && is_failure_or_error(*earlier))) return false;

    const RunFailed failure{fmt::format("in {}, in declared order", result.test->name), result.message,
                            result.output};
    // A test that is not selected has run as a prerequisite of those that are.
    if (!id) return emit_failure(failure);
    // A test that has passed may fail on the files that it has left itself, so only another run can tell.
    aggregator_.emit(EarlyFailure{std::string(result.test->name), result.message, result.output});
    aggregator_.emit(
        NoteEmitted{fmt::format("{} passed, but failed when it ran a second time, in declared order. Later "
                                "runs start it in declared order.",
                                result.test->name)});
    rules_.order.on_dependence(*result.test, OrderDependence::on_declared_order);
    return rules_.fail_on_flaky && emit_failure(failure);
  }

  void release_workers() {
    const Selection no_tests;
    const DeclaredOrder order(0);
    PassPlan plan{no_tests, *order.policy};
    plan.on_failure = [this](const RunFailed& failure, const TestInfo* /*last_test*/) {
      return emit_failure(failure);
    };
    Pass(context_, std::move(plan)).end_run();
  }

  /// Gives a result to each test that has none. Returns whether any of those is not_run.
  bool emit_remaining_results() {
    bool has_unrun_tests = false;
    for (TestId id = 0; id < tests_.size(); ++id) {
      if (aggregator_.get_verdict(id)) continue;
      std::optional<TestFinished> result = get_predetermined_result(*tests_[id], context_);
      if (!result) result.emplace().verdict = Verdict::not_run;
      has_unrun_tests |= result->verdict == Verdict::not_run;
      result->test = tests_[id];
      emit_result(std::move(*result), id);
    }
    return has_unrun_tests;
  }

  int finish() {
    for (const TestFinished& result : order_check_.take_pending_results()) aggregator_.emit(result);
    for (const RunFailed& failure : order_check_.take_pending_failures()) aggregator_.emit(failure);
    const bool has_unrun_tests = emit_remaining_results();

    if (rules_.format_final_note) {
      if (std::optional<std::string> note = rules_.format_final_note())
        aggregator_.emit(NoteEmitted{std::move(*note)});
    }

    const WorkerPool& pool = context_.pool;
    if (pool.get_replacement_time() > 1s) {
      aggregator_.emit(NoteEmitted{
          fmt::format("Replacing workers that tests had left changed took {}. -v names those tests.",
                      format_duration(pool.get_replacement_time()))});
    }
    RunEnding ending{.elapsed = pool.get_time() - context_.start_time,
                     .allows_unrun_tests = stop_cause_ == StopCause::budget && context_.has_run_a_test,
                     .signal = pool.get_interrupt_signal(),
                     .fails_on_flaky = rules_.fail_on_flaky,
                     .skip_exit_code = rules_.skip_exit_code};
    if (has_unrun_tests) ending.stopped_by = describe_stop_cause(stop_cause_, rules_);
    if (ending.signal != 0) ending.stopped_by = pool.describe_interrupt();
    return aggregator_.finish(ending);
  }

  const Selection& tests_;
  const RunRules& rules_;
  ResultAggregator& aggregator_;
  RunContext context_;
  OrderCheck order_check_;
  StopCause stop_cause_ = StopCause::none;
  /// A pass in the policy's order has had a failure that needs no confirmation.
  bool has_final_failure_ = false;
  std::size_t failure_count_ = 0;
};

}  // namespace

int dispatch(const Selection& tests, const RunRules& rules, Policy& policy, WorkerPool& pool,
             ResultAggregator& aggregator) {
  return Dispatcher(tests, rules, pool, aggregator).run(policy);
}

std::vector<TestId> list_in_starting_order(const Selection& tests, const RunRules& rules, Policy& policy) {
  std::vector<TestId> order;
  PendingTestQueue queue(tests, policy);
  while (const std::optional<TestId> test = queue.take_test(0)) order.push_back(*test);

  const auto pinned =
      OrderCheck(rules, 1).list_pinned_passes() | std::views::join | std::ranges::to<std::set>();
  if (pinned.empty()) return order;
  const auto others =
      std::ranges::stable_partition(order, [&](TestId test) { return pinned.contains(tests[test]); });
  std::sort(order.begin(), others.begin());
  return order;
}

}  // namespace sooner
