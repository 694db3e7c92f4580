// Orders jobs by a policy that orders tests.
#pragma once

#include "lib/runner/entries/job_list.hpp"

namespace sooner {

/// Its ids are JobIds. A job starts when the test policy first picks one of its tests, or earlier if it has
/// a start priority, is a prerequisite of such a job, has failed in an early run, or is so long that it would
/// otherwise end the run late.
class JobPolicy final : public Policy {
 public:
  /// `first_jobs` start before the picks of `test_policy`. The other arguments must outlive this object.
  JobPolicy(const JobList& jobs, std::span<const JobId> first_jobs, Policy& test_policy,
            const RunContext& context);

  JobId next(std::size_t worker) override;
  void observe(JobId job, Verdict verdict, Duration duration) override;
  void observe_set_up(JobId job, Duration duration) override;
  bool take_back(JobId job) override;
  [[nodiscard]] bool allows_batches() const override { return test_policy_.allows_batches(); }

  /// Makes `job` start next, unless it has started or its start priority forbids that.
  void promote(JobId job);
  /// Returns the test policy's reason for `test`, or an empty string if it has not picked `test`.
  [[nodiscard]] std::string get_reason(TestId test) const;

 private:
  struct JobState {
    bool is_taken = false;
    bool is_finished = false;
    /// The tests that the test policy has picked, and whose verdicts it has yet to observe.
    std::vector<TestId> picked_tests;
  };

  JobId choose_job(std::size_t worker);
  std::optional<JobId> pop_untaken_job(std::deque<JobId>& queue) const;
  std::optional<JobId> find_urgent_long_job(std::size_t worker);
  std::optional<JobId> pick_job(std::size_t worker);
  TestId pick_test(std::size_t worker);
  std::optional<JobId> record_pick(TestId test);
  void observe_test(TestId test);
  void pick_failed_tests(const Job& job);

  const JobList& jobs_;
  Policy& test_policy_;
  const RunContext& context_;
  std::vector<JobState> states_;
  std::vector<bool> is_picked_;
  std::size_t unpicked_count_;
  /// Limits the passes of pick_failed_tests through the test policy.
  int remaining_search_count_ = 16;

  // A job may be in several of these, and stays there after it has been taken.
  std::deque<JobId> promoted_jobs_;
  std::deque<JobId> first_jobs_;
  /// The entries that may start out of order, longest first.
  std::deque<JobId> jobs_by_duration_;
  /// All jobs, by descending start priority.
  std::deque<JobId> last_jobs_;

  // These two are sums of expected durations, without those of early runs.
  Duration total_duration_{};
  Duration untaken_duration_{};
  /// The sum of the expected durations of the jobs that were taken for another reason than their length.
  Duration picked_duration_{};
};

}  // namespace sooner
