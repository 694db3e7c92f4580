// The life of a worker's process.
#pragma once

#include "lib/process/child_mode.hpp"
#include "lib/worker/worker_context.hpp"

namespace sooner {

/// Does the part of a worker's start-up that its fork server can do once for all its workers.
void prepare_worker(WorkerSharedState& shared);

/// Calls serve_batches and finish_worker, and exits.
[[noreturn]] void run_worker(const WorkerContext& context);
/// Runs batches until a shutdown is requested or the process cannot be reused, and then the teardowns.
void serve_batches(const WorkerContext& context);
/// Returns once the worker is released. The process should then exit, and with 0 unless `has_known_failures`.
void finish_worker(const WorkerContext& context, bool has_known_failures);

/// Makes run_worker call `entry_point`, which must not return, in place of those two functions.
void set_worker_entry_point(void (*entry_point)(const WorkerContext&));

constexpr std::string_view exec_explanation =
    "The program has threads when its run begins, so main ran again in the worker. To avoid that, start the "
    "threads in WORKER_SET_UP or in a GoogleTest Environment.";

struct WorkerDescriptors {
  int shared_state;
  int pool_state;
  CaptureDrain output;
  /// For the Tracer, or -1.
  int trace;
};

/// For a program with threads, which a fork would lose: executes the program again, in ChildMode::worker.
[[noreturn]] void exec_worker(WorkerSharedState& shared, const WorkerDescriptors& descriptors);
/// Continues exec_worker in the new program image.
[[noreturn]] void resume_worker(const TestTree& tree, const ChildRequest& request);

/// Returns a hash that is equal in two processes only if they have the same tests in the same order.
std::uint64_t hash_test_names(const TestTree& tree);

}  // namespace sooner
