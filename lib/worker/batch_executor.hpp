// The worker's side of WorkerSharedState: runs each batch of tests in this process.
#pragma once

#include "lib/runtime/test_executor.hpp"
#include "lib/worker/execution_recorder.hpp"
#include "lib/worker/shared_state.hpp"

namespace sooner {

/// What differs between a worker's own process and the runner's process under --isolation none.
class ExecutionHooks {
 public:
  virtual ~ExecutionHooks() = default;

  /// Whether this process may still run `item`.
  virtual bool can_run(const WorkItem& /*item*/, const BatchEntry& /*entry*/,
                       const TestExecutor& /*executor*/) {
    return true;
  }
  /// Called before each one-time hook that runs for `item`, and before `item` itself.
  virtual void before_step(const WorkItem& /*item*/, Phase /*phase*/, Duration /*now*/) {}
  /// Called after the worker's set-up, and after a fixture's.
  virtual void after_set_up(const WorkItem& /*item*/) {}
  virtual void before_test(const WorkItem& /*item*/) {}
  // These two return whether the process can run more tests.
  virtual bool after_test(bool /*was_set_up*/) { return true; }
  virtual bool after_fixture() { return true; }

  /// Returns the size of the output that has been captured so far.
  virtual std::uint64_t measure_output() { return 0; }
  /// Whether the batch should end early, so that the runner can continue.
  virtual bool should_yield(Duration /*now*/) { return false; }
};

class BatchExecutor {
 public:
  /// `recorder` may be null.
  BatchExecutor(const TestTree& tree, WorkerSharedState& shared, ExecutionHooks& hooks,
                ExecutionRecorder* recorder = nullptr)
      : tree_(tree),
        shared_(shared),
        progress_(shared.progress),
        hooks_(hooks),
        recorder_(recorder),
        executor_(tree, progress_) {}

  /// Runs the batch until it ends or is cancelled, or a test has a problem. Returns whether the process can
  /// run another batch.
  bool run_batch();
  /// Runs the one-time teardowns.
  void tear_down();

 private:
  const WorkItem& get_work_item(const BatchEntry& entry);
  void begin_step(Phase phase);
  bool tear_down_fixture();
  bool run_one_time_set_ups(const WorkItem& item);
  bool run_test(const WorkItem& item, TestCompletion& completion);

  const TestTree& tree_;
  WorkerSharedState& shared_;
  TestProgress& progress_;
  ExecutionHooks& hooks_;
  ExecutionRecorder* recorder_;
  TestExecutor executor_;
  // These two hold the copies that stand in for the tests with overrides.
  std::map<std::pair<const BoundMetadata*, OverriddenMetadata>, BoundMetadata> overridden_metadata_;
  std::map<std::uint32_t, WorkItem> overridden_items_;
  const WorkItem* last_item_ = nullptr;
  bool is_worker_set_up_ = false;
  /// Whether the one-time set-ups of the last test succeeded.
  bool was_set_up_ = false;
};

}  // namespace sooner
