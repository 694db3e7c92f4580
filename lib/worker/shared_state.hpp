// The memory that the runner shares with its workers. A worker writes here as things happen, so the runner
// knows how far a dead worker got, and loses nothing that it had reported.
#pragma once

#include "lib/common/worker_settings.hpp"
#include "lib/process/exit_lock.hpp"
#include "lib/process/shared_memory.hpp"
#include "lib/worker/record_log.hpp"
#include "lib/worker/trace_sharing.hpp"

namespace sooner {

/// The progress of a batch. The worker advances it and the runner may shorten it, each in one atomic step.
struct alignas(std::uint32_t) BatchCursor {
  std::uint16_t started_count;
  std::uint16_t size;
};

/// The annotations that affect a worker, as a config file has set them.
struct OverriddenMetadata {
  std::optional<Duration> timeout;
  bool needs_fresh_process;
  bool has_resources;

  auto operator<=>(const OverriddenMetadata&) const = default;
};

struct BatchEntry {
  /// An index into TestTree::work_items.
  std::uint32_t work_item;
  // These two are the answers of the Tracer.
  bool is_traced;
  bool may_share_trace = false;
  std::optional<OverriddenMetadata> overridden = {};
};

struct TestCompletion {
  Duration duration;
  Duration set_up_duration;
  // The range of the test's output in the OutputCapture.
  std::uint64_t output_begin;
  std::uint64_t output_end;
  /// The size of the RecordLog when the test ended.
  std::uint32_t log_end;
  std::uint32_t failed_check_count;
};

enum class ExitState : std::uint8_t {
  not_exiting,
  /// The worker has run its teardowns and is calling exit.
  clean,
  /// As `clean`, but the program's `main` will return a nonzero code for failures that are already known.
  after_failures,
  /// An event already says why the process is ending, or why its exit code will not be 0.
  explained,
};

/// How far the fork server has got in ending a worker that has timed out.
enum class TimeoutStage : std::uint8_t { none, collecting_backtraces, terminating };

/// One for each pool.
struct PoolSharedState {
  SharedSemaphore runner_wake_up;
  std::size_t worker_count;
  /// Each worker executes the program again, because a fork would lose its threads.
  bool do_workers_exec;
  /// No test and no teardown will run any more.
  std::atomic<bool> is_run_over;
  ExitLock exit_lock;
  std::atomic<std::uint32_t> parked_count;
  /// The time spent so far on replacing workers that tests left changed, in nanoseconds.
  std::atomic<std::int64_t> replacement_time;
};

/// One for each worker. All zeros is its initial state.
struct WorkerSharedState {
  // The runner writes these.
  /// Posted once for each batch, once to request a shutdown, and once to release the worker after that.
  SharedSemaphore requests;
  WorkerSettings settings;
  std::uint64_t tree_hash;
  // These three are as in BatchOptions.
  bool needs_new_process;
  bool keeps_process;
  bool expects_failures;
  std::atomic<bool> must_shut_down;
  std::atomic<BatchCursor> cursor;

  // The worker writes these.
  TestProgress progress;
  std::atomic<std::uint32_t> completed_count;
  /// Where the output of the current test starts.
  std::atomic<std::uint64_t> output_begin;
  std::atomic<bool> is_idle;
  std::atomic<bool> has_started_a_test;
  /// If `has_started_a_test`: the BatchEntry::work_item of the last one.
  std::atomic<std::uint32_t> last_work_item;
  /// The timeout of that test, in nanoseconds. It is negative if the test has none of its own.
  std::atomic<std::int64_t> last_timeout;
  /// The worker has run its teardowns, and waits to be released.
  std::atomic<bool> is_shut_down;
  /// It can keep waiting while other processes run tests.
  std::atomic<bool> can_be_parked;
  std::atomic<ExitState> exit_state;
  /// The number of its threads that have answered a request for backtraces.
  std::atomic<std::uint32_t> backtrace_count;
  ProcessCost traced_process_cost;

  // The fork server writes these.
  std::atomic<TimeoutStage> timeout_stage;
  int wait_status;
  int fork_error;
  Duration end_time;
  std::atomic<bool> has_ended;

  // These come last, because most of their pages are never touched.
  std::array<BatchEntry, max_batch_size> batch;
  std::array<TestCompletion, max_batch_size> completions;
  RecordLog log;

  /// Restarts the time that the current timeout is measured from.
  void restart_step_timer() { progress.step_start_time = get_steady_time().count(); }
};

}  // namespace sooner
