// Runs a scenario once, in the order that a search chooses.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <optional>

#include "lib/runtime/test_events.hpp"
#include "lib/weave/enabled_threads.hpp"

#include "lib/weave/heap.hpp"
#include "lib/weave/memory_model.hpp"
#include "lib/weave/race_detector.hpp"
#include "lib/weave/spin_detector.hpp"
#include "lib/weave/step_order.hpp"
#include "lib/weave/thread.hpp"

namespace sooner::weave {

class Breakpoints;
class Search;

struct ExecutionLimits {
  std::size_t max_steps;
  Time longest_stall;
  bool has_spurious_wake_ups;
  /// The numbers of deviations from the default behaviour that remain for a schedule.
  struct Deviations {
    unsigned stale_reads;
    unsigned spurious_failures;
    unsigned reused_addresses;
  } deviations;
};

/// Runs schedules. A process has one instance, which is reused so that a schedule allocates no memory.
class Execution {
 public:
  /// Runs `routine(argument)` as the main thread, in the order that `search` chooses. Returns when all
  /// threads have finished or the schedule is aborted.
  void run(void* (*routine)(void*), void* argument, Search& search);

  // The remaining member functions are called from managed threads.

  /// Blocks `self` until it is scheduled to perform `operation`, and returns the recorded step. The next step
  /// invalidates the reference.
  Step& step(Thread& self, const Operation& operation) {
    self.next.action = operation.action;
    self.next.object = operation.object;
    self.next.condition = operation.condition;
    self.next.deadline = operation.deadline;
    return make_next_step(self);
  }
  /// Marks `step` as a read of `object`. Call this when an operation that may write has modified nothing.
  void downgrade_to_read(Step& step, Object& object);
  /// Counts a write by `self` that other threads might observe, which ends their spinning state.
  void record_shared_write(Thread& self) {
    ++self.shared_write_count;
    ++shared_write_count_;
  }
  /// Is like `record_shared_write`, for a change to the state of an Object instead of to memory.
  void record_shared_effect(Thread& self) {
    ++self.write_count;
    record_shared_write(self);
  }
  /// Resets the counter of `self` to an earlier value, after a write that left the value unchanged.
  void restore_shared_write_count(Thread& self, std::uint32_t shared_write_count) {
    shared_write_count_ -= self.shared_write_count - shared_write_count;
    self.shared_write_count = shared_write_count;
  }
  /// Returns the search's choice among `options`, for a decision other than which thread runs. The lowest
  /// option is the default.
  ThreadId choose(const ThreadSet& options);
  /// Returns the search's choice of a deviation from 1 to `count`, or 0 for the default behaviour. `count`
  /// must be less than `max_threads`.
  unsigned choose_deviation(unsigned count);
  /// Returns whether `earlier` precedes the current step of `self` in every equivalent order of the steps,
  /// regardless of the object of that step.
  bool is_in_past(const Thread& self, StepId earlier);
  /// Returns whether round-robin scheduling overrides the search. This ensures that a schedule is reported as
  /// endless only after every thread has been scheduled fairly.
  [[nodiscard]] bool is_round_robin() const { return count_chosen_steps() > limits.max_steps / 10; }

  /// Returns the synchronisation object at `address`, creating it on its first use in the schedule.
  Object& get_object(const void* address) {
    std::uint32_t& object_id = object_ids_[reinterpret_cast<std::uintptr_t>(address)];
    if (object_id == 0) object_id = add_object(address);
    return *objects_[object_id - 1];
  }
  /// Creates a thread that runs `routine(argument)`. `parent` is null for the main thread. Aborts the
  /// schedule if it already has `max_threads` threads.
  Thread& spawn(Thread* parent, void* (*routine)(void*), void* argument);
  void wake(const Thread& waker, ThreadId sleeper);
  [[nodiscard]] Time get_time(const Thread& thread) const { return std::max(thread.time, global_time_); }
  /// Returns whether `deadline` may expire for `thread` while other threads are still runnable.
  [[nodiscard]] bool is_due(const Thread& thread, Time deadline) const {
    return deadline < global_time_ + limits.longest_stall || deadline <= get_time(thread);
  }

  /// Records `reason` as the failure of the schedule, unless the schedule has already failed.
  void fail(Failure reason);
  /// Calls `fail(reason)` and returns from `run` without unwinding the stack of `self` or any other thread.
  [[noreturn]] void abort_schedule(Thread& self, Failure reason);
  /// Suspends `self` and runs `callback` on the host thread, with the host's stack and thread-local storage.
  void run_on_host(Thread& self, const std::function<void()>& callback);
  /// Makes `run` return instead of resuming the suspended thread. Call this only from a `run_on_host`
  /// callback.
  void stop() { current = nullptr; }
  /// Makes the suspended schedule look for failed checks in `progress`.
  void set_progress(const TestProgress& progress) { progress_ = &progress; }

  [[nodiscard]] std::span<const std::unique_ptr<Thread>> get_threads() const {
    return {threads_.data(), thread_count_};
  }
  [[nodiscard]] Thread& get_thread(ThreadId id) const { return *threads_[id]; }

  ExecutionLimits limits{};
  ExecutionLimits::Deviations remaining_deviations{};
  /// The process that runs the schedule. Weave ignores faults in children that the scenario forks.
  pid_t process = 0;
  std::uint64_t schedules = 0;
  /// The scheduled thread, or null if no thread is running.
  Thread* current = nullptr;
  std::vector<Step> steps;
  /// Every chosen thread and every result of `choose`, in order.
  std::vector<ThreadId> choices;
  /// The tree of instrumented calls. Index 0 is a sentinel for no call.
  std::vector<Call> calls;
  /// The number of `choices` that were made before round-robin scheduling began.
  std::optional<std::size_t> free_choice_count;
  StepOrder step_order;
  MemoryModel memory;
  RaceDetector race_detector;
  VectorClock uninstrumented_release_clock;
  Heap heap;
  std::optional<Failure> failure;
  /// The number of steps before the first failure of any kind.
  std::optional<std::size_t> steps_to_failure;
  /// The first step after each advance of the global time. Steps cannot be reordered across these barriers.
  std::vector<StepId> time_barriers;
  /// What running loops to their end has shown.
  std::vector<LoopRecord> loop_records;
  /// Where the block was freed whose address a later allocation has reused.
  std::optional<Failure::Participant> reused_block;
  /// True if the search was denied a choice, so that it cannot be complete.
  bool has_omitted_choice = false;
  bool has_woken_spuriously = false;
  bool shares_exceptions = false;
  /// The number of threads that were created and have not been joined.
  std::size_t unjoined_thread_count = 0;
  /// The breakpoints of the schedule, or null if the scenario has set none.
  Breakpoints* breakpoints = nullptr;

 private:
  struct ForcedLoop {
    std::size_t key;
    std::size_t first_step;
    std::uint32_t iteration_count;
  };

  static void enter_thread();
  Step& make_next_step(Thread& self);
  [[noreturn]] void finish_thread(Thread& self);
  /// Returns the thread that runs after `last`, or null if no thread is runnable.
  Thread* pick_next_thread(const Thread& last);
  Thread& choose_thread(const EnabledThreads& enabled);
  /// Advances virtual time as far as necessary, and returns the runnable threads.
  ThreadSet advance_until_runnable();
  EnabledThreads compute_enabled_threads(const ThreadSet& runnable, const Thread& last);
  /// Returns whether `last` executes the next step without a choice, because it is running a loop to its end.
  bool continues_loop(const Thread& last, ForcedLoop& loop);
  /// Lets the search choose whether the spinning thread `last` runs its loop to the end. Returns true if so.
  bool chooses_to_finish_loop(Thread& last, const ThreadSet& runnable);
  /// Returns a hash of the call stack of `thread`.
  [[nodiscard]] std::size_t compute_loop_key(const Thread& thread) const;
  [[nodiscard]] std::size_t count_chosen_steps() const { return steps.size() - forced_step_count_; }
  [[nodiscard]] bool can_run(const Thread& thread) const;
  [[nodiscard]] bool is_spinning(const Thread& thread) const;
  [[nodiscard]] Thread& find_least_recently_run(const ThreadSet& thread_set) const;
  /// Advances the global time to the earliest deadline that is not yet due. Returns false if there is none.
  bool advance_time();
  void switch_to_next_thread(Thread& self);
  Step& record_step(Thread& self);
  /// Creates the object for `address` and returns its 1-based ID.
  std::uint32_t add_object(const void* address);

  Context host_;
  const std::function<void()>* host_callback_ = nullptr;
  Search* search_ = nullptr;
  std::vector<std::unique_ptr<Thread>> threads_;
  std::size_t thread_count_ = 0;
  ThreadSet live_;
  AddressMap object_ids_;
  std::vector<std::unique_ptr<Object>> objects_;
  std::size_t object_count_ = 0;
  /// The virtual time that all threads have reached. Only `advance_time` changes it.
  Time global_time_{};
  std::uint32_t shared_write_count_ = 0;
  /// The loop that the current thread is running to its end.
  std::optional<ForcedLoop> forced_loop_;
  std::size_t forced_step_count_ = 0;
  const TestProgress* progress_ = nullptr;
  std::uint32_t initial_failure_count_ = 0;
};

/// The process's only Execution, or null before the first scenario.
extern constinit Execution* execution;

}  // namespace sooner::weave
