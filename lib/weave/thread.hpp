// A managed thread: one that a scenario starts, and that weave runs as a fiber.
#pragma once

#include <optional>

#include "lib/weave/fiber.hpp"
#include "lib/weave/spin_detector.hpp"

namespace sooner::weave {

/// The state of a managed thread that is reset for each schedule.
struct ThreadState {
  void* (*routine)(void*) = nullptr;
  /// The argument of `routine`, which its return value replaces.
  void* value = nullptr;
  Operation next{Action::start};
  /// The return address of the current hook, and the location in user code that led to the hook.
  const void* caller = nullptr;
  CodeLocation location = {};
  /// The number of active calls that were not recorded because Execution::calls was full.
  std::uint32_t unrecorded_call_count = 0;

  /// The return address in user code of a hook that is calling another hook, or null.
  const void* forwarded_caller = nullptr;
  /// True if the thread has seen a value from an earlier schedule since it joined the last other thread.
  bool has_carried_read = false;

  bool is_finished = false;
  /// True while the thread is blocked on WaitCondition::woken.
  bool is_waiting = false;
  bool uses_keys = false;
  std::optional<ThreadId> joiner = {};
  ThreadId joined = 0;
  const Object* awaited = nullptr;
  CodeLocation thrown_at = {};
  /// True if the thread has called sched_yield since its last step.
  bool has_yielded = false;
  StepId last_step = no_step;
  /// The step that created or woke this thread.
  StepId cause = no_step;

  /// The thread's first atomic access that was not seq_cst.
  std::optional<StepId> first_weak_access = {};
  /// If the thread's last synchronising operation was an atomic access: see MemoryEvent::run.
  std::optional<std::uint32_t> access_run = {};
  // Clang's hook for a compare-exchange has no parameter or result for these two.
  bool is_comparison_weak = false;
  bool has_failed_spuriously = false;
  /// The nesting depth of the regions whose accesses are excluded from race detection.
  int ignored_region_depth = 0;

  Time time{};
  std::uint32_t clock_read_count = 0;
  std::uint32_t accesses_since_step = 0;
  /// The number of this thread's writes that other threads might observe, and see
  /// SpinDetector::WriteCounts::own_write_count.
  std::uint32_t shared_write_count = 0;
  std::uint32_t write_count = 0;
};

struct Thread : ThreadState {
  explicit Thread(ThreadId thread_id) : id(thread_id), fiber(thread_id) {}

  const ThreadId id;
  Fiber fiber;
  SpinDetector spin_detector;
  VectorClock clock;
  /// The clock that this thread's relaxed stores release, and the clock that its relaxed loads have
  /// accumulated for the next acquire fence.
  VectorClock release_fence_clock;
  VectorClock acquire_fence_clock;
  /// The destructors of the thread's thread_local variables, each with its argument.
  std::vector<std::pair<void (*)(void*), void*>> destructors;

  /// Returns whether the operation `next` can proceed without timing out.
  [[nodiscard]] bool is_ready() const {
    if (next.condition == WaitCondition::nothing) return true;
    return next.condition == WaitCondition::woken ? !is_waiting
                                                  : is_satisfied(next.condition, next.object->state);
  }

  void acquire(const VectorClock& released) {
    clock.join(released);
    access_run.reset();
  }
  void release_to(VectorClock& released) {
    released.join(clock);
    clock.tick(id);
    access_run.reset();
  }
};

/// The managed thread that is executing user code. It is null on an OS thread and while weave's own code
/// runs.
extern constinit thread_local Thread* running_thread;

}  // namespace sooner::weave
