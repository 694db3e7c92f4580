#pragma once

#include "lib/process/subprocess.hpp"
#include "lib/runner/worker.hpp"

namespace sooner {

/// Returns a pool of one worker, which runs tests in the lite binary that `command` starts. Each process of
/// that must have the tests with `tree_hash`.
std::unique_ptr<WorkerPool> make_lite_pool(const Command& command, std::uint64_t tree_hash,
                                           const PoolOptions& options);

}  // namespace sooner
