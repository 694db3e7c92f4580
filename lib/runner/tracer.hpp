#pragma once

#include "lib/runner/test_info.hpp"

namespace sooner {

/// Observes all that each process of a worker does, from its start to its exit.
class Tracer {
 public:
  virtual ~Tracer() = default;

  /// Whether `test` needs a trace. It then gets a process of its own, unless `may_share_trace`.
  [[nodiscard]] virtual bool should_trace(const TestInfo& test) const = 0;
  /// Whether `test` may share its process and its trace with other tests for which this is true.
  [[nodiscard]] virtual bool may_share_trace(const TestInfo& /*test*/) const { return false; }

  /// Called in the runner before any worker exists. If `do_workers_exec`, each of their processes executes
  /// the program again after its fork.
  virtual void open(std::size_t worker_count, bool do_workers_exec) = 0;
  /// Called once in the fork server of `worker`. Returns the descriptor to pass through that exec, or -1.
  virtual int prepare_fork_server(std::size_t worker) = 0;
  /// Called at the start of each process of a worker.
  virtual void begin_process() = 0;
  /// Called in the runner after such a process has ended. `tests` is empty unless it exited cleanly.
  /// `temp_directory` is the worker's own TEST_TMPDIR, or empty.
  virtual void collect(std::size_t worker, std::span<const TestInfo* const> tests,
                       std::string_view temp_directory) = 0;
};

}  // namespace sooner
