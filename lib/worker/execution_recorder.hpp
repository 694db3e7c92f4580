#pragma once

#include <cstdint>

namespace sooner {

/// Observes the tests of a worker without affecting which process runs them. A `work_item` is an index into
/// TestTree::work_items.
class ExecutionRecorder {
 public:
  virtual ~ExecutionRecorder() = default;

  /// Called at the start of a worker's process, and in its fork server between two such processes.
  virtual void prepare_process() = 0;
  /// Called before a test and the one-time set-ups that it needs. The test may still be cancelled.
  virtual void begin_test(std::uint32_t work_item) = 0;
  /// Called after the test, unless it has ended the process.
  virtual void end_test(std::uint32_t work_item) = 0;
};

}  // namespace sooner
