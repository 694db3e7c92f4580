#include "lib/runner/entries/entry_pass.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "lib/runner/entries/early_runs.hpp"
#include "lib/runner/entries/entry_results.hpp"
#include "lib/runner/entries/job_policy.hpp"
#include "scheduler/policies.hpp"

namespace sooner {
namespace {

using namespace std::chrono_literals;

class EntryPass {
 public:
  EntryPass(RunContext& context, const PassPlan& plan)
      : context_(context),
        plan_(plan),
        list_(plan.tests, context),
        early_plan_(plan_early_runs(plan.tests, context.rules, context.pool.size(), list_)),
        policy_(list_, early_plan_.first_jobs, plan.policy, context),
        is_finished_(list_.jobs.size()) {
    for (const Job& job : list_.jobs) {
      job_infos_.push_back(job.info);
      unfinished_prerequisite_counts_.push_back(job.prerequisites.size());
    }
  }

  StopCause run() {
    const StopCause cause = Pass(context_, make_job_plan(policy_)).run();
    if (cause == StopCause::fail_fast || cause == StopCause::budget) run_due_clean_ups();
    return cause;
  }

 private:
  PassPlan make_job_plan(Policy& policy) {
    PassPlan plan{job_infos_, policy, plan_.batch_options};
    plan.find_earlier_verdict = [this](JobId job) {
      return is_needless_early_run(list_.jobs[job]) ? std::optional(Verdict::not_run) : std::nullopt;
    };
    plan.is_ready = [this](JobId job) { return unfinished_prerequisite_counts_[job] == 0; };
    plan.expand_entry = [this](JobId job, BatchOptions& options) -> const Selection& {
      if (list_.jobs[job].kind == Job::Kind::early_run)
        options.early_run_timeout = get_early_run_timeout(list_.jobs[job]);
      return list_.jobs[job].tests;
    };
    plan.on_early_failure = [this](const UnconfirmedFailure& failure) { handle_early_failure(failure); };
    plan.on_result = [this](TestFinished&& result) { return handle_result(std::move(result)); };
    plan.on_failure = plan_.on_failure;
    return plan;
  }

  /// Runs each clean-up that has not finished although one of its prerequisites has.
  void run_due_clean_ups() {
    std::vector<bool> is_due(list_.jobs.size());
    for (JobId id = 0; id < list_.jobs.size(); ++id) {
      const Job& job = list_.jobs[id];
      is_due[id] =
          job.is_clean_up && !is_finished_[id] &&
          std::ranges::any_of(job.prerequisites, [this](JobId other) { return is_finished_[other]; });
    }
    if (!std::ranges::contains(is_due, true)) return;
    for (JobId id = 0; id < list_.jobs.size(); ++id) {
      const auto count =
          std::ranges::count_if(list_.jobs[id].prerequisites, [&](JobId other) { return is_due[other]; });
      unfinished_prerequisite_counts_[id] = is_due[id] ? count : 0;
    }
    Suite suite;
    suite.tests.resize(list_.jobs.size());
    const std::unique_ptr<Policy> declared_order = make_declared_policy_kind().make(suite);
    PassPlan plan = make_job_plan(*declared_order);
    plan.obeys_budget = false;
    plan.is_ready = [&](JobId job) { return !is_due[job] || unfinished_prerequisite_counts_[job] == 0; };
    plan.find_earlier_verdict = [&](JobId job) {
      return is_due[job] ? std::nullopt : std::optional(Verdict::not_run);
    };
    plan.on_result = [this](TestFinished&& result) {
      handle_result(std::move(result));
      return false;
    };
    Pass(context_, std::move(plan)).run();
  }

  [[nodiscard]] Duration get_early_run_timeout(const Job& job) const {
    const Duration time_left = early_plan_.deadline - (context_.pool.get_time() - context_.start_time);
    return std::min({time_left, early_plan_.budget - early_run_duration_, 4 * job.expected_duration + 250ms});
  }

  [[nodiscard]] bool is_needless_early_run(const Job& job) const {
    if (job.kind != Job::Kind::early_run) return false;
    return is_finished_[list_.find_job(job.info->get_entry()).value()] ||
           get_early_run_timeout(job) <= job.expected_duration;
  }

  void handle_early_failure(const UnconfirmedFailure& failure) {
    const JobId job = list_.find_job(failure.test->get_entry()).value();
    if (is_finished_[job] || !is_reported(job, *failure.test)) return;
    if (!early_failures_.try_emplace(failure.test, failure).second) return;
    context_.aggregator.emit(failure.event);
    context_.aggregator.flush();
    policy_.promote(job);
  }

  [[nodiscard]] bool is_reported(JobId job, const TestInfo& test) const {
    const std::optional<TestId> id = find_test_id(plan_.tests, test);
    return id && list_.find_job(*id) == job;
  }

  /// Returns whether `result`, which is that of a job, has a failure that --fail-fast stops at.
  bool handle_result(TestFinished&& result) {
    const JobId id = result.id;
    const Job& job = list_.jobs[id];
    is_finished_[id] = true;
    if (job.kind == Job::Kind::early_run) {
      early_run_duration_ += result.duration;
      return false;
    }
    if (job.kind == Job::Kind::test) return report_result(std::move(result), job.reported_tests.front());

    release_dependents(job, result.verdict);
    const auto is_job_test = [&](const TestInfo& test) { return is_reported(id, test); };
    bool has_failure = false;
    for (TestFinished& test_result : split_entry_result(std::move(result), job.tests, is_job_test)) {
      if (is_job_test(*test_result.test)) {
        const TestId test = find_test_id(plan_.tests, *test_result.test).value();
        refute_early_failure(test_result);
        has_failure |= report_result(std::move(test_result), test);
      } else if (is_failure_or_error(test_result.verdict)) {
        has_failure |= report_unselected_failure(job, test_result);
      }
    }
    return has_failure;
  }

  bool report_result(TestFinished&& result, TestId test) {
    result.id = test;
    result.reason = policy_.get_reason(test);
    return plan_.on_result(std::move(result));
  }

  /// The failure fails the run unless the user's patterns and tags have omitted the test.
  bool report_unselected_failure(const Job& job, const TestFinished& result) {
    if (job.reported_tests.empty() || find_test_id(context_.rules.entries.requested_tests, *result.test))
      return plan_.on_failure({fmt::format("in {}", result.test->name), result.message, result.output},
                              nullptr);
    context_.aggregator.emit(NoteEmitted{
        fmt::format("{} is not selected, but ran as part of its entry and failed.", result.test->name)});
    return false;
  }

  void release_dependents(const Job& job, Verdict verdict) {
    const EntryInfo* const entry = job.info->get_entry();
    for (const JobId id : job.dependents) {
      --unfinished_prerequisite_counts_[id];
      const TestInfo& dependent = *list_.jobs[id].info;
      if (!is_failure_or_error(verdict) || !std::ranges::contains(dependent.get_entry()->set_ups, entry))
        continue;
      context_.failed_set_ups.try_emplace(
          dependent.get_program(), Verdict::error,
          fmt::format("It did not run, because the set-up of its fixture failed: {}", entry->name));
    }
  }

  void refute_early_failure(TestFinished& result) {
    const auto found = early_failures_.find(result.test);
    if (found == early_failures_.end() || found->second.event.is_in_declared_order) return;
    if (is_failure_or_error(result.verdict) || result.verdict == Verdict::not_run) return;
    const EarlyFailure& failure = found->second.event;
    result.is_order_dependent = true;
    result.failed_attempts.insert(result.failed_attempts.begin(),
                                  {0, Verdict::failed, failure.message, failure.output});
    append_line(
        result.note,
        "It is order-dependent: it failed in an early run, but not when its entry ran whole. It gets no "
        "further early runs.");
    result.is_note_urgent = true;
    context_.rules.order.on_dependence(*result.test, OrderDependence::on_declared_order);
  }

  RunContext& context_;
  const PassPlan& plan_;
  JobList list_;
  const EarlyRunPlan early_plan_;
  JobPolicy policy_;
  // These three have an element for each job.
  Selection job_infos_;
  std::vector<std::size_t> unfinished_prerequisite_counts_;
  std::vector<bool> is_finished_;
  Duration early_run_duration_{};
  std::map<const TestInfo*, UnconfirmedFailure> early_failures_;
};

}  // namespace

StopCause run_pass_with_entries(RunContext& context, const PassPlan& plan) {
  return EntryPass(context, plan).run();
}

}  // namespace sooner
