// Declarations shared by all hooks. A hook is a function that instrumented code calls, or that interposes a C
// or C++ library function. Outside a managed thread, a hook forwards to the real function.
#pragma once

#include <dlfcn.h>

#include <ctime>

#include "lib/weave/breakpoints.hpp"
#include "lib/weave/exploration_callbacks.hpp"
#include "lib/weave/late_checks.hpp"
#include "lib/weave/user_address_ranges.hpp"

/// Hooks are weak symbols, so that a program that is linked with the real ThreadSanitizer by mistake still
/// links and can report the error.
#define SOONER_HOOK extern "C" [[gnu::weak]]

/// Evaluates to a pointer to the library's definition of the interposed `function`.
#define SOONER_REAL(function)                                                   \
  ([] {                                                                         \
    static constinit void* real = nullptr;                                      \
    if (real == nullptr) real = ::sooner::weave::find_real_function(#function); \
    return reinterpret_cast<decltype(&function)>(real);                         \
  }())

namespace sooner::weave {

void* find_real_function(const char* name);

/// A scope guard that marks weave's own code as running, so that nested hooks forward to the real functions.
class Hook {
 public:
  /// Enters a hook that instrumented code called from the return address `caller`.
  [[gnu::always_inline]] explicit Hook(const void* caller = __builtin_return_address(0))
      : thread_(running_thread) {
    if (thread_ != nullptr) enter(caller, caller, nullptr);
  }

  /// Enters the hook for the library function named `function`. The guard is inactive if `caller` is in
  /// sooner's own code.
  [[gnu::always_inline]] explicit Hook(const char* function, const void* caller = __builtin_return_address(0))
      : thread_(running_thread != nullptr && !is_sooner_code(caller) ? running_thread : nullptr) {
    if (thread_ == nullptr) return;
    if (thread_->forwarded_caller != nullptr) caller = thread_->forwarded_caller;
    enter(caller, is_user_code(caller) ? caller : find_user_caller(*thread_, caller), function);
  }

  Hook(const Hook&) = delete;
  Hook& operator=(const Hook&) = delete;
  ~Hook() {
    if (thread_ == nullptr) return;
    if (thread_->spin_detector.get_iteration_count() > 0) clear_unused_stack();
    running_thread = thread_;
  }

  /// Returns whether a managed thread made the call.
  explicit operator bool() const { return thread_ != nullptr; }
  Thread& operator*() const { return *thread_; }
  Thread* operator->() const { return thread_; }

  Step& step(const Operation& operation) const { return execution->step(*thread_, operation); }

 private:
  /// Erases what weave's own functions have left below the caller's frame. Those bytes would reappear in the
  /// padding of the user's frames, and make the iterations of a loop look different. For the same reason, a
  /// hook that loops call keeps its work in a function that is not inlined.
  static void clear_unused_stack();
  static const void* find_user_caller(const Thread& thread, const void* fallback);

  void enter(const void* caller, const void* code, const char* function) {
    running_thread = nullptr;
    thread_->caller = caller;
    thread_->location.code = code;
    if (execution->breakpoints != nullptr) execution->breakpoints->check_thread(*thread_, function);
  }

  Thread* thread_;
};

/// Returns whether the memory at `address` outlives the schedule, and so may affect later schedules.
inline bool is_persistent(std::uintptr_t address) {
  return !Fiber::is_in_any_fiber(address) && !execution->heap.is_in_current_schedule(address);
}

/// Reports an access that `self` is about to make to the exploration, if `memory` is persistent.
inline void record_persistent_access(Thread& self, const volatile void* memory, std::size_t size,
                                     RaceDetector::Kind kind) {
  const auto address = reinterpret_cast<std::uintptr_t>(memory);
  if (is_persistent(address)) exploration_callbacks.listener->on_persistent_access(self, address, size, kind);
}

/// Records an access outside any scenario, by the code before the return address `caller`.
inline void record_unmanaged_access(const volatile void* memory, std::size_t size, bool writes,
                                    const void* caller) {
  if (has_guarded_variables)
    check_guarded_access(reinterpret_cast<std::uintptr_t>(memory), size, writes, caller);
}

/// Records a plain access to `size` bytes at `memory`, by any thread.
void record_range_access(const void* memory, std::size_t size, RaceDetector::Kind kind, const void* caller);
/// Returns whether AnnotateBenignRace covers any of the `size` bytes at `address`.
bool is_annotated_as_benign(std::uintptr_t address, std::size_t size);

/// Checks an access by `self` to `size` bytes at `memory`, and fails the schedule on a data race or a use
/// after free.
void check_access(Thread& self, const volatile void* memory, std::size_t size, RaceDetector::Kind kind);
/// Records that `self` uses the synchronisation primitive `object`, so that an unordered destruction is
/// reported as a race.
inline void record_lock_use(Thread& self, const volatile void* object) {
  check_access(self, object, 1, RaceDetector::lock_use);
}
inline Object& get_object(const volatile void* address) {
  return execution->get_object(const_cast<const void*>(address));
}

/// Calls `function(argument)` from a section outside sooner's code. A user function may tail-call a hook,
/// which would otherwise see a return address in sooner and forward the call.
void call_user_function(void (*function)(void*), void* argument);
void* call_user_function(void* (*function)(void*), void* argument);

/// Aborts the test with the error message `reason`, for a call that is invalid in its context.
[[noreturn]] void abort_with_error(std::string_view reason);

void lock(Thread& self, pthread_mutex_t* mutex);
int unlock(Thread& self, pthread_mutex_t* mutex);

void add_waiter(Thread& self, Object& object);
/// Waits among the waiters of `object` until `self` is woken or `deadline` passes. Returns whether it was
/// woken.
bool wait_for_wake_up(Thread& self, Object& object, Time deadline);
/// Wakes up to `max_count` waiters on `address`, which the search chooses, and returns their number.
int notify(Thread& self, const volatile void* address, int max_count);

/// Returns the virtual time at which `clock` reads `clock_time`, or `never` if `clock_time` is null.
Time to_virtual_time(clockid_t clock, const timespec* clock_time);
/// Returns the virtual time of `thread` plus `delay`, or `never` if `delay` is null.
Time compute_deadline(const Thread& thread, const timespec* delay);

/// The pthread_exit hook throws this exception to unwind a managed thread.
struct ThreadExit {
  void* value;
};
void destroy_thread_locals(Thread& self);
/// Aborts the schedule, reporting the current exception of `self`, or a call of std::terminate if there is
/// none.
[[noreturn]] void abort_schedule_for_exception(Thread& self);
void check_breakpoints_at_exit(Thread& self);

}  // namespace sooner::weave
