// Hooks for mutexes, read-write locks, spin locks and one-time initialisation.
#include <cxxabi.h>
#include <semaphore.h>

#include <cerrno>
#include <cstdio>

#include "lib/weave/hooks/hook.hpp"

namespace sooner::weave {
namespace {

constexpr std::int32_t held = -1;
/// The deadline of an operation that fails instead of blocking.
constexpr Time non_blocking = Time::min();

[[gnu::noinline]] int acquire_lock(Thread& self, const volatile void* address, Action action, Time deadline) {
  Object& lock = get_object(address);
  const WaitCondition condition =
      action == Action::lock_shared ? WaitCondition::not_negative : WaitCondition::zero;
  Step& step = execution->step(self, {action, &lock, condition, deadline});
  if (step.has_failed) {
    record_lock_use(self, address);
    execution->downgrade_to_read(step, lock);
    lock.is_polled = true;
    return deadline == non_blocking ? EBUSY : ETIMEDOUT;
  }
  lock.state = action == Action::lock_shared ? lock.state + 1 : held;
  lock.holders.add(self.id);
  self.acquire(lock.released);
  if (action != Action::lock_shared) self.acquire(lock.released_by_readers);
  record_lock_use(self, address);
  return 0;
}

[[gnu::noinline]] int release_lock(Thread& self, const volatile void* address) {
  Object& lock = get_object(address);
  execution->step(self, {Action::unlock, &lock});
  record_lock_use(self, address);
  if (lock.state == 0 || (lock.state == held && !lock.holders.has(self.id))) {
    execution->fail({Failure::Kind::usage_error,
                     "A thread unlocks a lock that it does not hold.",
                     {{self.id, self.location, "unlock"}}});
    return EPERM;
  }
  self.release_to(lock.state == held ? lock.released : lock.released_by_readers);
  lock.state = lock.state == held ? 0 : lock.state - 1;
  lock.holders.remove(self.id);
  if (lock.is_polled) execution->record_shared_effect(self);
  return 0;
}

int get_mutex_kind(const pthread_mutex_t* mutex) { return mutex->__data.__kind & 3; }

int acquire_mutex(Thread& self, pthread_mutex_t* mutex, Time deadline) {
  // The mutex may have been locked before the scenario began.
  if (mutex->__data.__lock != 0) {
    Object& lock = get_object(mutex);
    if (lock.is_new) lock.state = held;
    lock.is_new = false;
  }
  if (get_mutex_kind(mutex) != PTHREAD_MUTEX_NORMAL) {
    Object& lock = get_object(mutex);
    if (lock.holders.has(self.id) && get_mutex_kind(mutex) == PTHREAD_MUTEX_RECURSIVE) {
      ++lock.depth;
      return 0;
    }
    if (lock.holders.has(self.id) && get_mutex_kind(mutex) == PTHREAD_MUTEX_ERRORCHECK &&
        deadline != non_blocking)
      return EDEADLK;
  }
  return acquire_lock(self, mutex, deadline == non_blocking ? Action::try_lock : Action::lock, deadline);
}

/// Resets the model of the primitive at `address`, which `self` is initialising or destroying.
void reset_object(Thread& self, const void* address) {
  check_access(self, address, 1, RaceDetector::write);
  Object& object = get_object(address);
  object.state = 0;
  object.depth = 0;
  object.holders = {};
  object.is_new = true;
}

/// Returns whether `self` must run the initialiser guarded by `flag`. `is_done` reads from the flag's memory
/// whether initialisation is complete.
template <class IsDone>
bool begin_once(Thread& self, const void* flag, const IsDone& is_done) {
  Object& object = get_object(flag);
  record_persistent_access(self, flag, 1, RaceDetector::atomic_read);
  // An initialisation that completed before the schedule needs no step.
  if (object.last_write == no_step && is_done()) return false;
  Step& step = execution->step(self, {Action::initialise, &object, WaitCondition::zero});
  self.acquire(object.released);
  if (is_done()) {
    execution->downgrade_to_read(step, object);
    return false;
  }
  object.state = held;
  object.holders.add(self.id);

  return true;
}

void end_once(Thread& self, const void* flag) {
  Object& object = get_object(flag);
  execution->step(self, {Action::post, &object});
  object.state = 0;
  object.holders = {};
  self.release_to(object.released);
  execution->record_shared_effect(self);
}

}  // namespace

void lock(Thread& self, pthread_mutex_t* mutex) { acquire_mutex(self, mutex, never); }

int unlock(Thread& self, pthread_mutex_t* mutex) {
  if (const int kind = get_mutex_kind(mutex);
      kind == PTHREAD_MUTEX_RECURSIVE || kind == PTHREAD_MUTEX_ERRORCHECK) {
    Object& lock = get_object(mutex);
    if (!lock.holders.has(self.id)) return EPERM;
    if (lock.depth > 0) {
      --lock.depth;
      return 0;
    }
  }
  return release_lock(self, mutex);
}

#define SOONER_LOCK_HOOK(name, parameters, arguments, managed_call) \
  SOONER_HOOK int name parameters noexcept {                        \
    const Hook self(#name);                                         \
    return self ? (managed_call) : SOONER_REAL(name) arguments;     \
  }

// Defines the blocking, try, timed and clock variants of a lock function.
#define SOONER_ACQUIRE_HOOKS(prefix, operation, Type, managed_call)                                        \
  SOONER_LOCK_HOOK(prefix##operation, (Type * lock), (lock), managed_call(*self, lock, never))             \
  SOONER_LOCK_HOOK(prefix##try##operation, (Type * lock), (lock), managed_call(*self, lock, non_blocking)) \
  SOONER_LOCK_HOOK(prefix##timed##operation, (Type * lock, const timespec* end), (lock, end),              \
                   managed_call(*self, lock, to_virtual_time(CLOCK_REALTIME, end)))                        \
  SOONER_LOCK_HOOK(prefix##clock##operation, (Type * lock, clockid_t clock, const timespec* end),          \
                   (lock, clock, end), managed_call(*self, lock, to_virtual_time(clock, end)))

namespace {

int acquire_read_lock(Thread& self, pthread_rwlock_t* lock, Time deadline) {
  return acquire_lock(self, lock, Action::lock_shared, deadline);
}
int acquire_write_lock(Thread& self, pthread_rwlock_t* lock, Time deadline) {
  return acquire_lock(self, lock, Action::lock, deadline);
}

}  // namespace

SOONER_ACQUIRE_HOOKS(pthread_mutex_, lock, pthread_mutex_t, acquire_mutex)
SOONER_ACQUIRE_HOOKS(pthread_rwlock_, rdlock, pthread_rwlock_t, acquire_read_lock)
SOONER_ACQUIRE_HOOKS(pthread_rwlock_, wrlock, pthread_rwlock_t, acquire_write_lock)
SOONER_LOCK_HOOK(pthread_mutex_unlock, (pthread_mutex_t * lock), (lock), unlock(*self, lock))
SOONER_LOCK_HOOK(pthread_rwlock_unlock, (pthread_rwlock_t * lock), (lock), release_lock(*self, lock))
SOONER_LOCK_HOOK(pthread_spin_lock, (pthread_spinlock_t * lock), (lock),
                 acquire_lock(*self, lock, Action::lock, never))
SOONER_LOCK_HOOK(pthread_spin_trylock, (pthread_spinlock_t * lock), (lock),
                 acquire_lock(*self, lock, Action::try_lock, non_blocking))
SOONER_LOCK_HOOK(pthread_spin_unlock, (pthread_spinlock_t * lock), (lock), release_lock(*self, lock))

#define SOONER_LIFETIME_HOOK(name, parameters, arguments)    \
  SOONER_HOOK int name parameters noexcept {                 \
    if (const Hook self{#name}) reset_object(*self, object); \
    return SOONER_REAL(name) arguments;                      \
  }
SOONER_LIFETIME_HOOK(pthread_mutex_init, (pthread_mutex_t * object, const pthread_mutexattr_t* attributes),
                     (object, attributes))
SOONER_LIFETIME_HOOK(pthread_mutex_destroy, (pthread_mutex_t * object), (object))
SOONER_LIFETIME_HOOK(pthread_rwlock_destroy, (pthread_rwlock_t * object), (object))
SOONER_LIFETIME_HOOK(pthread_cond_destroy, (pthread_cond_t * object), (object))
SOONER_LIFETIME_HOOK(sem_init, (sem_t * object, int is_shared, unsigned value), (object, is_shared, value))
SOONER_LIFETIME_HOOK(sem_destroy, (sem_t * object), (object))

// The stream's real lock is not acquired, because a fiber that blocked on it would block all other fibers.
SOONER_HOOK void flockfile(FILE* stream) noexcept {
  const Hook self("flockfile");
  if (!self) {
    SOONER_REAL(flockfile)(stream);
    return;
  }
  Object& lock = get_object(stream);
  if (lock.holders.has(self->id)) {
    ++lock.depth;
  } else {
    acquire_lock(*self, stream, Action::lock, never);
  }
}

SOONER_HOOK void funlockfile(FILE* stream) noexcept {
  const Hook self("funlockfile");
  if (!self) {
    SOONER_REAL(funlockfile)(stream);
    return;
  }
  Object& lock = get_object(stream);
  if (lock.depth > 0) {
    --lock.depth;
  } else {
    release_lock(*self, stream);
  }
}

SOONER_HOOK int pthread_once(pthread_once_t* flag, void (*initialise)()) {
  constexpr pthread_once_t done = 2;
  const void* caller = __builtin_return_address(0);
  if (running_thread == nullptr || !is_user_code(caller)) return SOONER_REAL(pthread_once)(flag, initialise);
  if (!begin_once(*Hook("pthread_once", caller), flag, [&] { return *flag == done; })) return 0;
  try {
    initialise();
  } catch (...) {
    end_once(*Hook("pthread_once", caller), flag);
    throw;
  }
  end_once(*Hook("pthread_once", caller), flag);
  *flag = done;
  return 0;
}

}  // namespace sooner::weave

// Hooks for function-local statics. Compiler-generated code reads the guard's first byte before it calls
// these.
namespace __cxxabiv1 {

using sooner::weave::Hook;

SOONER_HOOK int __cxa_guard_acquire(__guard* guard) {
  const Hook self("__cxa_guard_acquire");
  if (!self) return SOONER_REAL(__cxa_guard_acquire)(guard);
  return sooner::weave::begin_once(*self, guard, [&] { return *reinterpret_cast<char*>(guard) != 0; }) ? 1
                                                                                                       : 0;
}

SOONER_HOOK void __cxa_guard_release(__guard* guard) noexcept {
  const Hook self("__cxa_guard_release");
  if (!self) {
    SOONER_REAL(__cxa_guard_release)(guard);
    return;
  }
  sooner::weave::end_once(*self, guard);
  *reinterpret_cast<char*>(guard) = 1;
}

SOONER_HOOK void __cxa_guard_abort(__guard* guard) noexcept {
  const Hook self("__cxa_guard_abort");
  if (self) {
    sooner::weave::end_once(*self, guard);
  } else {
    SOONER_REAL(__cxa_guard_abort)(guard);
  }
}

}  // namespace __cxxabiv1
