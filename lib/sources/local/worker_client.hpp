// The runner's side of WorkerSharedState: posts batches, and turns what the worker writes into results.
#pragma once

#include "lib/process/output_capture.hpp"
#include "lib/runner/worker.hpp"
#include "lib/worker/shared_state.hpp"

namespace sooner {

class WorkerClient {
 public:
  /// `options` must outlive the client. `capture` is null if output is not captured. `needs_descriptor` says
  /// that the shared memory must survive an exec.
  WorkerClient(const PoolOptions& options, const OutputCapture* capture, bool needs_descriptor);

  [[nodiscard]] WorkerSharedState& get_shared_state() const { return *shared_; }
  [[nodiscard]] int get_descriptor() const { return shared_.get_descriptor(); }
  /// Sets the Attempt::process of all further attempts.
  void set_process_number(std::uint32_t number) { process_number_ = number; }

  /// The worker must be idle, or not exist.
  void post_batch(std::span<const TestInfo* const> batch, BatchOptions options = {});
  /// As posting an empty batch, but keeps the output that has not been read.
  void clear_batch();
  /// As in Worker.
  std::size_t cancel_pending_tests();

  /// Returns the test that has started and has not been collected, or null.
  [[nodiscard]] const TestInfo* get_running_test() const;
  /// If the worker has started no test of a non-empty batch, counts the first as started and returns true.
  /// That test then gets the error of a worker that never reached it.
  bool mark_first_test_started();

  /// Collects the completed tests, and the events that the running one has logged so far.
  void collect_completed(WorkerResults& results);
  /// Once the worker is idle or gone: collects the rest of the log, followed by `last_events`. If a test was
  /// running, it ends at the time `now`, for `cause`.
  void collect_rest(Duration now, TestEnded::Cause cause, std::span<const EventRecord> last_events,
                    WorkerResults& results);

  /// Returns and clears the list of completed tests that were traced.
  std::vector<const TestInfo*> take_traced_tests() { return std::exchange(traced_tests_, {}); }
  /// Frees the part of the running test's output that no report will show.
  void trim_output() const;

 private:
  [[nodiscard]] bool should_trace(const TestInfo& test) const {
    return options_.tracer != nullptr && options_.tracer->should_trace(test);
  }
  void read_log(std::uint32_t end, RecordLog::Unfinished unfinished, WorkerResults& results);
  void emit(WorkerEvent&& event, WorkerResults& results);
  [[nodiscard]] std::string read_output(std::uint64_t begin, std::uint64_t end) const;

  const PoolOptions& options_;
  const OutputCapture* capture_;
  SharedMemory<WorkerSharedState> shared_;
  ResultBuilder builder_;
  std::vector<const TestInfo*> traced_tests_;
  std::uint32_t process_number_ = 1;
  // How much of the log and of the output has been read.
  std::uint32_t log_offset_ = 0;
  std::uint64_t output_offset_ = 0;
};

}  // namespace sooner
