// The jobs of a run that has entries. A job is what a worker is given: a test, an entry or an early run.
#pragma once

#include "lib/runner/pass.hpp"

namespace sooner {

/// An index into JobList::jobs. A Pass through the jobs takes it as a TestId.
using JobId = TestId;

struct Job {
  enum class Kind : std::uint8_t {
    /// A test that belongs to no entry, or that is not to be run.
    test,
    /// An entry, run as its project runs it.
    entry,
    /// Some tests of an entry, run only to show a failure sooner. It gives no verdict.
    early_run,
  };

  Kind kind = Kind::test;
  /// What the Pass sees. Unless `kind` is `test`, it is a stand-in for all of `tests`.
  const TestInfo* info = nullptr;
  /// Unless `kind` is `test`: the tests that its process runs, in declared order.
  Selection tests = {};
  /// The tests of the run that get their results from this job.
  std::vector<TestId> reported_tests = {};
  /// From the history. A test without one counts as zero.
  Duration expected_duration{};
  /// They must finish before this job starts.
  std::vector<JobId> prerequisites = {};
  /// The jobs that have this one among their prerequisites.
  std::vector<JobId> dependents = {};
  bool is_clean_up = false;

  [[nodiscard]] int get_start_priority() const {
    return kind == Kind::entry ? info->get_entry()->start_priority : 0;
  }
};

class JobList {
 public:
  /// Makes a job for each of `tests` that has no result yet, or for its entry, and for the set-ups and
  /// clean-ups that those entries need.
  JobList(const Selection& tests, const RunContext& context);

  /// Adds an early run of `tests`, which are of the entry job `entry`.
  JobId add_early_run(JobId entry, Selection tests, Duration expected_duration);

  /// Returns nothing if `test` already had a result.
  [[nodiscard]] std::optional<JobId> find_job(TestId test) const { return jobs_by_test_[test]; }
  /// Returns nothing if `entry` does not run.
  [[nodiscard]] std::optional<JobId> find_job(const EntryInfo* entry) const;

  std::deque<Job> jobs;

 private:
  void add_entry_jobs(const Selection& tests, const RunContext& context);
  void add_stand_in(Job& job, std::uint32_t default_retry_count);
  void link_prerequisites();

  std::vector<std::optional<JobId>> jobs_by_test_;
  std::map<const EntryInfo*, JobId> jobs_by_entry_;
  std::deque<TestInfo> stand_ins_;
  std::deque<TestMetadata> stand_in_metadata_;
};

/// Returns the duration that the history has for `test`, or zero.
Duration get_expected_duration(const Suite& suite, TestId test);

}  // namespace sooner
