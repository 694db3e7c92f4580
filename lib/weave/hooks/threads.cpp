// Hooks for thread creation, thread exit and exceptions.
#include <fmt/format.h>
#include <sooner/weave.hpp>

#include <cerrno>
#include <climits>

#include "lib/runtime/exceptions.hpp"
#include "lib/runtime/test_context.hpp"

#include "lib/weave/hooks/hook.hpp"

namespace sooner::weave {
namespace {

std::array<void (*)(void*), PTHREAD_KEYS_MAX> key_destructors{};
std::atomic<pthread_key_t> key_limit = 0;

/// Returns the managed thread with the handle `id`, or null if `id` is an OS thread.
Thread* find_managed_thread(pthread_t id) {
  for (const auto& thread : execution->get_threads()) {
    if (thread->fiber.get_id() == id) return thread.get();
  }
  return nullptr;
}

Thread& start_thread(Thread& self, void* (*routine)(void*), void* argument) {
  if (self.has_carried_read) exploration_callbacks.listener->on_carried_state(self);
  return execution->spawn(&self, routine, argument);
}

int join(Thread& self, Thread& other, void** result, Time deadline) {
  if (&other == &self) return EDEADLK;
  if (other.joiner) return EINVAL;
  other.joiner = self.id;
  self.joined = other.id;
  self.is_waiting = true;
  if (other.is_finished) execution->wake(other, self.id);
  Step& step = execution->step(self, {Action::join, nullptr, WaitCondition::woken, deadline});
  step.after = other.id;
  if (step.has_failed) {
    other.joiner.reset();
    return ETIMEDOUT;
  }
  self.acquire(other.clock);
  --execution->unjoined_thread_count;
  if (result != nullptr) *result = other.value;
  return 0;
}

void call_destructor(Thread& self, void (*destroy)(void*), void* object) {
  // A library destructor may make a future ready with an uninstrumented store.
  if (!is_user_code(reinterpret_cast<const void*>(destroy))) {
    const Hook hook;
    self.release_to(execution->uninstrumented_release_clock);
  }
  call_user_function(destroy, object);
}

/// Synchronises `self` with all other users of exceptions. Uninstrumented code counts the references to an
/// exception, and the last owner frees it.
void share_exceptions(Thread& self) {
  VectorClock& released = get_object(&execution).released;
  self.acquire(released);
  self.release_to(released);
}

}  // namespace

void destroy_thread_locals(Thread& self) {
  while (!self.destructors.empty()) {
    const auto [destroy, object] = self.destructors.back();
    self.destructors.pop_back();
    call_destructor(self, destroy, object);
  }
  for (int iteration = 0; iteration < PTHREAD_DESTRUCTOR_ITERATIONS && self.uses_keys; ++iteration) {
    self.uses_keys = false;
    for (pthread_key_t key = 0; key < key_limit; ++key) {
      void* value = pthread_getspecific(key);
      if (value == nullptr) continue;
      SOONER_REAL(pthread_setspecific)(key, nullptr);
      if (key_destructors[key] != nullptr) call_destructor(self, key_destructors[key], value);
    }
  }
}

void abort_schedule_for_exception(Thread& self) {
  exploration_callbacks.is_test_aborted |= is_aborting_test();
  execution->abort_schedule(
      self, {Failure::Kind::exception,
             std::current_exception()
                 ? "Uncaught exception: " + describe_current_exception()
                 : "std::terminate was called, as it is if a std::thread is destroyed before it is joined.",
             {std::current_exception() ? Failure::Participant{self.id, self.thrown_at, "throw"}
                                       : Failure::Participant{self.id, self.location, "last seen"}}});
}

void check_breakpoints_at_exit(Thread& self) {
  self.location = {};
  if (execution->breakpoints != nullptr) execution->breakpoints->check_thread(self, nullptr);
}

void detail::run_threads(std::initializer_list<ThreadTask> tasks) {
  const Hook self;
  if (!self)
    abort_with_error("weave::threads must be called inside weave::explore, weave::sweep or weave::run.");
  const auto first = static_cast<ThreadId>(execution->get_threads().size());
  for (const ThreadTask& task : tasks) start_thread(*self, task.call, task.callable);
  for (std::size_t i = 0; i < tasks.size(); ++i)
    join(*self, execution->get_thread(first + i), nullptr, never);
}

SOONER_HOOK int pthread_create(pthread_t* id, const pthread_attr_t* attributes, void* (*routine)(void*),
                               void* argument) noexcept {
  const Hook self("pthread_create");
  if (!self) return SOONER_REAL(pthread_create)(id, attributes, routine, argument);
  *id = start_thread(*self, routine, argument).fiber.get_id();
  return 0;
}

SOONER_HOOK int pthread_join(pthread_t id, void** result) {
  const Hook self("pthread_join");
  Thread* other = self ? find_managed_thread(id) : nullptr;
  return other != nullptr ? join(*self, *other, result, never) : SOONER_REAL(pthread_join)(id, result);
}

SOONER_HOOK int pthread_detach(pthread_t id) noexcept {
  const Hook self("pthread_detach");
  return self && find_managed_thread(id) != nullptr ? 0 : SOONER_REAL(pthread_detach)(id);
}

SOONER_HOOK void pthread_exit(void* result) {
  if (running_thread == nullptr) SOONER_REAL(pthread_exit)(result);
  // When no worker process can be terminated, REQUIRE ends a secondary thread by calling pthread_exit.
  if (is_sooner_code(__builtin_return_address(0))) throw TestAborted();
  throw ThreadExit{result};
}

#define SOONER_UNSUPPORTED(name, parameters, arguments)                                                     \
  SOONER_HOOK int name parameters {                                                                         \
    const Hook self(#name);                                                                                 \
    if (!self || find_managed_thread(id) == nullptr) return SOONER_REAL(name) arguments;                    \
    execution->abort_schedule(                                                                              \
        *self,                                                                                              \
        {Failure::Kind::unsupported, "weave cannot run " #name ".", {{self->id, self->location, "call"}}}); \
  }
SOONER_UNSUPPORTED(pthread_cancel, (pthread_t id), (id))
SOONER_UNSUPPORTED(pthread_tryjoin_np, (pthread_t id, void** result) noexcept, (id, result))
SOONER_UNSUPPORTED(pthread_timedjoin_np, (pthread_t id, void** result, const timespec* end),
                   (id, result, end))

SOONER_HOOK int pthread_key_create(pthread_key_t* key, void (*destroy)(void*)) noexcept {
  const int error = SOONER_REAL(pthread_key_create)(key, destroy);
  if (error != 0) return error;
  key_destructors.at(*key) = destroy;
  for (pthread_key_t limit = key_limit; limit <= *key && !key_limit.compare_exchange_weak(limit, *key + 1);) {
  }
  return 0;
}

SOONER_HOOK int pthread_setspecific(pthread_key_t key, const void* value) noexcept {
  if (running_thread != nullptr) running_thread->uses_keys = true;
  return SOONER_REAL(pthread_setspecific)(key, value);
}

SOONER_HOOK int __cxa_thread_atexit_impl(void (*destroy)(void*), void* object, void* module) {
  Thread* thread = std::exchange(running_thread, nullptr);
  if (thread == nullptr) return SOONER_REAL(__cxa_thread_atexit_impl)(destroy, object, module);
  thread->destructors.emplace_back(destroy, object);
  running_thread = thread;
  return 0;
}

// This is std::exception_ptr::_M_release.
SOONER_HOOK void _ZNSt15__exception_ptr13exception_ptr10_M_releaseEv(void* pointer) {
  if (const Hook self{"~exception_ptr"}) {
    execution->shares_exceptions = true;
    share_exceptions(*self);
  }
  SOONER_REAL(_ZNSt15__exception_ptr13exception_ptr10_M_releaseEv)(pointer);
}

SOONER_HOOK void __cxa_throw(void* exception, std::type_info* type, void (*destroy)(void*)) {
  if (const Hook self{"__cxa_throw"}) self->thrown_at = self->location;
  SOONER_REAL(__cxa_throw)(exception, type, destroy);
  __builtin_unreachable();
}

SOONER_HOOK void __cxa_end_catch() {
  if (const Hook self{"__cxa_end_catch"}; self && execution->shares_exceptions) share_exceptions(*self);
  SOONER_REAL(__cxa_end_catch)();
}

}  // namespace sooner::weave
