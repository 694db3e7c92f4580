// The data model of a schedule. Threads are interleaved in steps. A step is one operation on an object, such
// as an atomic or a mutex, together with the non-synchronising code that follows the operation.
#pragma once

#include <chrono>
#include <string>

#include "lib/weave/vector_clock.hpp"

namespace sooner::weave {

/// Virtual time, measured from the start of the schedule.
using Time = std::chrono::nanoseconds;
constexpr Time never = Time::max();

/// Steps are numbered from 0.
using StepId = std::int32_t;
constexpr StepId no_step = -1;

/// A code address together with its call stack.
struct CodeLocation {
  /// A return address.
  const void* code = nullptr;
  /// The index in Execution::calls of the innermost instrumented call.
  std::uint32_t call = 0;
};

struct Call {
  const void* return_address;
  std::uint32_t caller;
};

enum class Action : std::uint8_t {
  start,
  load,
  store,
  update,
  lock,
  lock_shared,
  try_lock,
  unlock,
  wait,
  wake,
  notify,
  join,
  sleep,
  take,
  post,
  initialise,
  arrive,
  stop,
  await,
  resume,
  proceed,
};

/// The condition that an object's state must satisfy for an operation to proceed.
enum class WaitCondition : std::uint8_t { nothing, zero, not_negative, positive, woken };

constexpr bool is_satisfied(WaitCondition condition, std::int32_t state) {
  return condition == WaitCondition::zero           ? state == 0
         : condition == WaitCondition::not_negative ? state >= 0
                                                    : condition != WaitCondition::positive || state > 0;
}

/// The stores of a schedule are numbered from 0.
using StoreId = std::int32_t;
constexpr StoreId no_store = -1;

struct ObjectState {
  const void* address = nullptr;
  /// For a lock, -1 if it is held exclusively, and otherwise the number of readers. For a semaphore, its
  /// value.
  std::int32_t state = 0;
  /// The number of times that a recursive lock has been acquired beyond the first.
  std::uint32_t depth = 0;
  bool is_new = true;
  /// True if a try-lock or timed lock has failed, so a thread may be polling the lock.
  bool is_polled = false;
  StepId last_step = no_step;
  StepId last_write = no_step;
  /// For an atomic, the last store in its modification order.
  StoreId newest_store = no_store;
  Time used_at{};
  Time written_at{};
  ThreadSet holders = {};
  ThreadSet waiters = {};
};

/// The model of an address at which threads synchronise. The state is stored here, not at that address.
struct Object : ObjectState {
  VectorClock released = {};
  VectorClock released_by_readers = {};

  void reset(const void* new_address) {
    static_cast<ObjectState&>(*this) = {new_address};
    released.clear();
    released_by_readers.clear();
  }
};

struct Operation {
  Action action;
  Object* object = nullptr;
  WaitCondition condition = WaitCondition::nothing;
  /// The virtual time from which the operation may also proceed, with a timeout.
  Time deadline = never;

  [[nodiscard]] bool may_write() const { return action != Action::load; }
  [[nodiscard]] bool conflicts_with(const Operation& other) const {
    return object != nullptr && object == other.object && (may_write() || other.may_write());
  }
};

/// What a step did that sequential consistency does not allow.
enum class Deviation : std::uint8_t {
  none,
  /// It read a store that was not the newest.
  stale_read,
  /// It wrote, and precedes an earlier step in the modification order.
  reordered_store,
  /// It is a weak compare-exchange that failed although the value was the expected one.
  spurious_failure,
};

struct Step {
  ThreadId thread;
  Action action;
  /// WaitCondition::nothing if the step could have proceeded at any time.
  WaitCondition condition;
  bool writes;
  bool has_failed = false;
  /// True for an iteration of a loop that runs to its end, during which no other thread is a candidate.
  bool is_forced = false;
  Deviation deviation = Deviation::none;
  /// The state of `object` immediately before the step.
  std::int32_t state = 0;
  /// The index in Execution::choices of the choice that scheduled this step.
  std::uint32_t choice;
  // Links to earlier steps: the previous step of this thread, the step that enabled this one, and the last
  // conflicting step on `object`.
  StepId previous;
  StepId cause;
  StepId conflict = no_step;
  /// The previous step on `object`, whether or not it conflicts.
  StepId previous_on_object = no_step;
  /// For a stale read or a reordered store: the step whose store it read or follows, which is `no_step` for
  /// the initial value, and the step of the newest store.
  StepId source = no_step;
  StepId missed = no_step;
  const Object* object;
  CodeLocation location;
  /// The value of an atomic before and after the step. For a join, `after` is the joined thread, and for a
  /// notification, the number of woken threads.
  std::int64_t before = 0;
  std::int64_t after = 0;
};

/// A loop that repeats an operation many times, and not in a cycle.
struct LoopRecord {
  enum class Kind : std::uint8_t {
    /// It ends soon enough to be searched like any other code.
    brief,
    /// It ends, and is preempted only near its start.
    lengthy,
    /// It neither ended nor repeated a state within the limit of steps.
    unbounded,
  };
  /// A hash of the call stack of the operation.
  std::size_t key;
  Kind kind;

  bool operator==(const LoopRecord&) const = default;
};

/// A failure of a schedule. A failed check has no object of this type, because the runtime records it.
struct Failure {
  enum class Kind : std::uint8_t {
    failed_check,
    race,
    freed_memory,
    leak,
    deadlock,
    endless,
    usage_error,
    exception,
    crash,
    unsupported
  };
  struct Participant {
    ThreadId thread;
    CodeLocation location;
    /// The operation to print, such as "write".
    const char* access_kind;
  };
  Kind kind;
  std::string text = {};
  std::vector<Participant> participants = {};
  std::uintptr_t address = 0;
};

}  // namespace sooner::weave
