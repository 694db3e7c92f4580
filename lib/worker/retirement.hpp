// Handles the interval between a worker's last teardown and its exit.
//
// Exiting runs the destructors of globals and the rest of `main`, which may remove what other workers still
// use, and it terminates the threads that tests have left, which may be about to fail a check. So a worker
// that is replaced is parked if possible: it waits until the run is over. Any other worker gives those
// threads a grace period, and exits with file removal blocked.
#pragma once

#include <set>

#include "lib/worker/worker_context.hpp"

namespace sooner {

/// What a worker's process has been used for.
struct ProcessUsage {
  /// The last work item that the process started, or null.
  const WorkItem* last_item = nullptr;
  /// Whether impact analysis is recording the process.
  bool is_traced = false;
  /// The threads that `main` and one-time set-ups have started.
  std::set<pid_t> set_up_threads;

  /// Returns the running threads that tests have started.
  [[nodiscard]] std::vector<pid_t> list_test_threads() const;
};

/// Blocks until the process may exit. `usage` determines whether it is parked until the runner releases it.
void wait_for_release(const WorkerContext& context, const ProcessUsage& usage);

/// Calls block_removals, unless the run is over or no other process can depend on this one's files.
void protect_other_workers(const WorkerContext& context);

}  // namespace sooner
