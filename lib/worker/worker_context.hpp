#pragma once

#include "lib/process/output_capture.hpp"
#include "lib/runtime/test_tree.hpp"
#include "lib/worker/execution_recorder.hpp"
#include "lib/worker/shared_state.hpp"

namespace sooner {

/// What a worker's process is given.
struct WorkerContext {
  const TestTree& tree;
  WorkerSharedState& shared;
  PoolSharedState& pool;
  CaptureDrain output;
  /// The descriptors that were open when the fork server was forked, in ascending order.
  std::span<const int> inherited_descriptors = {};
  /// It may be null.
  ExecutionRecorder* recorder = nullptr;
  /// Another framework owns `main`, and the rest of it runs when this worker exits.
  bool is_hosted = false;
  Duration start_time = get_steady_time();
};

}  // namespace sooner
