#pragma once

#include "lib/runner/worker.hpp"

namespace sooner {

/// Returns a pool for the tests of `sooner run`, whose programs are ServedPrograms and EntryPrograms. Each
/// worker has one server or entry at a time, so the number of processes does not grow with that of programs.
std::unique_ptr<WorkerPool> make_path_pool(const PoolOptions& options);

}  // namespace sooner
