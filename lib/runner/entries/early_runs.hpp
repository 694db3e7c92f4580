// Plans the early runs. No other framework runs its tests in a given order, so a policy's first picks run
// ahead of their entries, a few in each process.
#pragma once

#include "lib/runner/entries/job_list.hpp"

namespace sooner {

struct EarlyRunPlan {
  /// The jobs to start first: early runs, and between them the other jobs of the first picks. It is empty if
  /// no early run can pay.
  std::vector<JobId> first_jobs = {};
  /// No early run continues past this time from the start of the run.
  Duration deadline{};
  /// The limit on the sum of the durations of all early runs.
  Duration budget{};
};

/// Adds early runs to `jobs`, for `tests` in the starting order of RunRules::make_policy.
EarlyRunPlan plan_early_runs(const Selection& tests, const RunRules& rules, std::size_t worker_count,
                             JobList& jobs);

}  // namespace sooner
