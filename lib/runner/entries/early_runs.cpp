#include "lib/runner/entries/early_runs.hpp"

#include <algorithm>

#include "lib/runner/dispatcher.hpp"

namespace sooner {
namespace {

using namespace std::chrono_literals;

/// An estimate of the time to start and end one process in a sandbox.
constexpr Duration process_cost = 4ms;
constexpr Duration min_deadline = 5 * process_cost;
constexpr std::size_t max_tests_per_process = 256;
/// The share of all workers' time that early runs may take. It leaves room for the imbalance of the workers
/// within a tenth.
constexpr int budget_percent = 5;

/// Returns the least time in which `worker_count` workers can finish `jobs`.
Duration estimate_run_duration(const JobList& jobs, std::size_t worker_count) {
  Duration total{};
  Duration longest{};
  for (const Job& job : jobs.jobs) {
    total += job.expected_duration;
    longest = std::max(longest, job.expected_duration);
  }
  return std::max<Duration>(longest, total / worker_count);
}

class Planner {
 public:
  Planner(const Selection& tests, const EntryRules& rules, const JobList& jobs, Duration budget)
      : tests_(tests), rules_(rules), jobs_(jobs), budget_(budget), is_placed_(jobs.jobs.size()) {}

  /// An early run of `tests`, or the job itself if there are none.
  struct Step {
    JobId job;
    Selection tests = {};
    Duration duration{};
  };

  void add_pick(TestId test) {
    const std::optional<JobId> id = jobs_.find_job(test);
    if (!id || is_placed_[*id] || jobs_.jobs[*id].get_start_priority() != 0) return;
    const Job& job = jobs_.jobs[*id];
    const Candidate& candidate = rules_.suite->tests[test];
    const Duration duration = get_expected_duration(*rules_.suite, test);
    const bool is_worthwhile = job.expected_duration > 2 * (duration + process_cost);
    if (is_worthwhile && may_run_early(job, *tests_[test]) && add_to_early_run(*id, test, duration)) return;

    const bool is_short = !candidate.past.is_new() && job.expected_duration <= budget_ / 20;
    const bool is_suspect = is_failure_or_error(candidate.past.last_verdict) || !candidate.change.empty();
    if (job.is_clean_up || !(is_short || is_suspect)) return;
    is_placed_[*id] = true;
    steps.push_back({*id});
  }

  std::vector<Step> steps;

 private:
  [[nodiscard]] bool may_run_early(const Job& job, const TestInfo& test) const {
    return job.kind == Job::Kind::entry && test.get_entry()->allows_early_runs &&
           !find_test_id(rules_.order_dependent_tests, test);
  }

  /// Returns false if `test` does not fit into the budget.
  bool add_to_early_run(JobId job, TestId test, Duration duration) {
    // The first processes are short, so that the first picks do not wait for the tests declared before them.
    const Duration max_duration = std::max(2 * process_cost, planned_duration_ / 8);
    auto open = open_steps_.find(job);
    const bool can_join = open != open_steps_.end() &&
                          steps[open->second].duration + duration <= max_duration &&
                          steps[open->second].tests.size() < max_tests_per_process;
    const Duration cost = can_join ? duration : duration + process_cost;
    if (cost > budget_ / 2 || planned_duration_ + cost > budget_) return false;

    planned_duration_ += cost;
    if (!can_join) {
      open = open_steps_.insert_or_assign(job, steps.size()).first;
      steps.push_back({job});
    }
    steps[open->second].tests.push_back(tests_[test]);
    steps[open->second].duration += duration;
    return true;
  }

  const Selection& tests_;
  const EntryRules& rules_;
  const JobList& jobs_;
  const Duration budget_;
  Duration planned_duration_{};
  std::vector<bool> is_placed_;
  /// For each entry job, the index in `steps` of its latest early run.
  std::map<JobId, std::size_t> open_steps_;
};

}  // namespace

EarlyRunPlan plan_early_runs(const Selection& tests, const RunRules& rules, std::size_t worker_count,
                             JobList& jobs) {
  const auto allows_early_runs = [](const Job& job) {
    return job.kind == Job::Kind::entry && job.info->get_entry()->allows_early_runs;
  };
  if (!rules.entries.may_reorder || rules.repeat > 1 || std::ranges::none_of(jobs.jobs, allows_early_runs))
    return {};
  const Duration run_duration = estimate_run_duration(jobs, worker_count);
  EarlyRunPlan plan{.deadline = run_duration / 10,
                    .budget = run_duration * static_cast<int>(worker_count) * budget_percent / 100};
  if (plan.deadline < min_deadline) return {};

  Planner planner(tests, rules.entries, jobs, plan.budget);
  for (const TestId test : list_in_starting_order(tests, rules, *rules.make_policy())) planner.add_pick(test);
  // After the last early run, the policy chooses again, and so can react to verdicts.
  while (!planner.steps.empty() && planner.steps.back().tests.empty()) planner.steps.pop_back();
  for (Planner::Step& step : planner.steps) {
    plan.first_jobs.push_back(
        step.tests.empty() ? step.job : jobs.add_early_run(step.job, std::move(step.tests), step.duration));
  }
  return plan;
}

}  // namespace sooner
