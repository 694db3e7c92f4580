// What the dispatcher needs from its environment: workers, and a clock.
#pragma once

#include "lib/common/worker_settings.hpp"
#include "lib/runner/overrides.hpp"
#include "lib/runner/tracer.hpp"
#include "lib/runner/worker_events.hpp"

namespace sooner {

class ExecutionRecorder;

struct BatchOptions {
  /// The first test must run in a process that has run no other.
  bool needs_new_process = false;
  /// External tests share their process as they do natively, whatever state they leave in it.
  bool keeps_process = false;
  /// The batch may continue after a test that fails or errors, and then ends after one that does neither.
  bool expects_failures = false;
  /// If set, the batch is an early run of an entry's tests, which is killed after this time. No test server
  /// gets such a batch.
  std::optional<Duration> early_run_timeout = {};

  auto tie_fields() { return std::tie(needs_new_process, keeps_process, expects_failures); }
};

/// Runs tests one after another, in as many processes as that takes. No member waits for a test.
class Worker {
 public:
  virtual ~Worker() = default;

  /// Starts at most max_batch_size tests. The worker must not be busy. It may stop before the end of `batch`,
  /// and does after a test that fails or errors, unless `options` expects that. The tests of an entry are an
  /// exception: they are any number, and have one attempt together.
  virtual void start(std::span<const TestInfo* const> batch, BatchOptions options) = 0;
  /// Starts no further test of the batch. Returns an upper bound on the number that have started.
  virtual std::size_t cancel_pending_tests() = 0;
  /// Appends to `results` what has finished since the last call. Only this call ends a busy period.
  virtual void collect(Duration now, WorkerResults& results) = 0;
  /// Runs the one-time teardowns, and is busy until they end. The next batch gets a new process.
  virtual void request_shutdown() = 0;
  /// Lets a process that has shut down exit, and is busy until it has. If `is_run_over`, no other process
  /// needs what the program's exit removes, so the processes that were waiting for that exit too.
  virtual void release(bool /*is_run_over*/) {}
  /// Ends the process at once. The running test is not_run, unless it has already failed or errored.
  virtual void kill_process() = 0;

  [[nodiscard]] virtual bool is_busy() const = 0;
  [[nodiscard]] virtual std::optional<RunningTest> get_running_test(Duration now) const = 0;
};

struct PoolOptions {
  WorkerSettings settings = {};
  std::size_t worker_count = 1;
  /// For --isolation none: the tests run in the runner's process, on one worker.
  bool is_in_process = false;
  /// It may be null. Only workers that are forked from this process use it.
  Tracer* tracer = nullptr;
  /// It may be null. Only workers that are forked from this process, and do not exec, use it.
  ExecutionRecorder* recorder = nullptr;
  /// If set, it is called with each event of a local worker, before the event is turned into a result.
  std::function<void(const WorkerEvent&)> on_event = {};
  /// For test servers, which have catalogs of their own.
  std::span<const Override> overrides = {};
};

class WorkerPool {
 public:
  virtual ~WorkerPool() = default;

  [[nodiscard]] std::size_t size() const { return workers_.size(); }
  Worker& get_worker(std::size_t index) { return *workers_[index]; }

  [[nodiscard]] virtual Duration get_time() const = 0;
  /// Returns when a worker has something to collect, on an interrupt, or after `timeout`.
  virtual void wait(Duration timeout) = 0;
  /// Returns the signal that has interrupted the run, or 0.
  [[nodiscard]] virtual int get_interrupt_signal() const = 0;
  /// Returns the name of that signal, such as "SIGINT".
  [[nodiscard]] virtual std::string describe_interrupt() const = 0;

  /// Whether tests run in the runner's process, inside Worker::start.
  [[nodiscard]] virtual bool is_in_process() const { return false; }
  /// Whether such a test has crashed, exited or been abandoned. No further test may run, and once the reports
  /// are written, the process must exit without running the program's destructors.
  [[nodiscard]] virtual bool is_process_lost() const { return false; }
  /// Returns the time spent on set-ups that were repeated because tests left their processes changed.
  [[nodiscard]] virtual Duration get_replacement_time() const { return {}; }

 protected:
  std::vector<std::unique_ptr<Worker>> workers_;
};

}  // namespace sooner
