// One execution of an entry, from its start to its Attempt.
#pragma once

#include "lib/runner/worker.hpp"
#include "lib/sources/projects/entry_process.hpp"
#include "lib/sources/projects/entry_program.hpp"
#include "lib/sources/projects/test_tally.hpp"

namespace sooner {

class EntryExecution {
 public:
  /// Starts the entry of `tests`, which are as for Worker::start. `settings` must outlive this object.
  EntryExecution(std::span<const TestInfo* const> tests, BatchOptions options,
                 const WorkerSettings& settings);

  /// Appends the failures so far to `results`. Returns the attempt of the entry if its process has ended.
  std::optional<Attempt> collect(Duration now, WorkerResults& results);
  /// Kills the process. The next call of `collect` returns.
  void interrupt();

  [[nodiscard]] RunningTest get_running_test(Duration now) const;
  /// Returns null if the process could not be started.
  [[nodiscard]] const EntryProcess* get_process() const { return process_ ? &*process_ : nullptr; }

 private:
  /// Why sooner has ended the process, or not started it.
  struct Abort {
    Verdict verdict;
    /// A predicate, such as "timed out after 2s".
    std::string cause;
  };

  [[nodiscard]] bool is_split() const { return !program_.listed_tests.empty(); }
  [[nodiscard]] bool is_early_run() const { return options_.early_run_timeout.has_value(); }
  void start_process();
  void read_events(Duration elapsed);
  void report_failures(Duration elapsed, WorkerResults& results);
  void enforce_limits(Duration elapsed);
  void time_out(Duration timeout, Duration elapsed);
  [[nodiscard]] Attempt finish(int wait_status, Duration elapsed);
  void check_premature_exit(Attempt& attempt) const;

  const Selection tests_;
  const BatchOptions options_;
  const WorkerSettings& settings_;
  const EntryProgram& program_;
  const Entry& entry_;
  const Duration start_time_ = get_steady_time();
  const std::vector<std::size_t> indexes_;

  std::optional<EntryProcess> process_;
  std::unique_ptr<ReportParser> parser_;
  TestTally tally_;
  /// The positions in `tests_` of the failed tests that `collect` has not reported yet.
  std::vector<std::size_t> unreported_failures_;
  Duration first_unreported_time_{};

  std::optional<Abort> abort_;
  /// Zero means none. It has been scaled.
  Duration timeout_{};
  /// The time from which `timeout_` counts. Like the next two, it is relative to `start_time_`.
  Duration timeout_origin_{};
  /// When a process that has been sent its timeout signal is killed.
  std::optional<Duration> kill_time_;
  /// When to search the output for TIMEOUT_AFTER_MATCH. It is not set once that has matched.
  std::optional<Duration> next_search_time_;
};

}  // namespace sooner
