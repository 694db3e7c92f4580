// The pools that run the tests of a TestTree in this process's memory.
#pragma once

#include "lib/runner/worker.hpp"
#include "lib/runtime/test_tree.hpp"

namespace sooner {

/// Each worker has processes of its own, which start as copies of this process as it is during this call.
std::unique_ptr<WorkerPool> make_process_pool(const TestTree& tree, const PoolOptions& options);
/// Whether those processes would have to execute the program again, because a fork would lose its threads.
bool must_workers_exec();
/// Whether any such pool has started a worker's process.
bool has_started_a_worker();

/// The one worker is this process. Its output is not captured.
std::unique_ptr<WorkerPool> make_in_process_pool(const TestTree& tree, const PoolOptions& options);

}  // namespace sooner
