// Condition variables, semaphores, barriers, and the futexes behind futures.
#include <linux/futex.h>
#include <semaphore.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstdarg>

#include "lib/weave/hooks/hook.hpp"

namespace sooner::weave {

void add_waiter(Thread& self, Object& object) {
  object.waiters.add(self.id);
  self.is_waiting = true;
}

bool wait_for_wake_up(Thread& self, Object& object, Time deadline) {
  self.awaited = &object;
  // The wait conflicts with another thread's notification only if it can time out.
  const bool has_timed_out =
      execution
          ->step(self, {Action::wake, deadline != never ? &object : nullptr, WaitCondition::woken, deadline})
          .has_failed;
  object.waiters.remove(self.id);
  return !has_timed_out;
}

int notify(Thread& self, const volatile void* address, int max_count) {
  Object& object = get_object(address);
  const StepId step =
      static_cast<StepId>(&execution->step(self, {Action::notify, &object}) - execution->steps.data());
  int count = 0;
  for (; count < max_count && !object.waiters.empty(); ++count) {
    const bool has_choice =
        max_count < max_threads && !(object.waiters - ThreadSet(object.waiters.get_first())).empty();
    const ThreadId woken = has_choice ? execution->choose(object.waiters) : object.waiters.get_first();
    object.waiters.remove(woken);
    execution->wake(self, woken);
  }
  execution->steps[step].after = count;
  if (count > 0) execution->record_shared_effect(self);
  return count;
}

namespace {

bool wakes_spuriously() {
  if (!execution->limits.has_spurious_wake_ups || execution->has_woken_spuriously) return false;
  execution->has_woken_spuriously = execution->choose(ThreadSet(0) | ThreadSet(1)) == 1;
  return execution->has_woken_spuriously;
}

int wait_on(Thread& self, pthread_cond_t* condition, pthread_mutex_t* mutex, Time deadline) {
  Object& object = get_object(condition);
  const StepId step =
      static_cast<StepId>(&execution->step(self, {Action::wait, &object}) - execution->steps.data());
  record_lock_use(self, condition);
  const bool is_spurious = wakes_spuriously();
  execution->steps[step].has_failed = is_spurious;
  if (!is_spurious) add_waiter(self, object);
  if (const int error = unlock(self, mutex)) return error;
  const bool is_woken = is_spurious || wait_for_wake_up(self, object, deadline);
  lock(self, mutex);
  return is_woken ? 0 : ETIMEDOUT;
}

clockid_t get_condition_clock(const pthread_cond_t* condition) {
  constexpr unsigned monotonic_bit = 2;
  return (condition->__data.__wrefs & monotonic_bit) != 0 ? CLOCK_MONOTONIC : CLOCK_REALTIME;
}

int signal(Thread& self, pthread_cond_t* condition, int max_count) {
  notify(self, condition, max_count);
  record_lock_use(self, condition);
  return 0;
}

int fail_with_errno(int error) {
  errno = error;
  return -1;
}

Object& get_semaphore(sem_t* semaphore) {
  Object& object = get_object(semaphore);
  if (object.is_new) {
    object.is_new = false;
    SOONER_REAL(sem_getvalue)(semaphore, &object.state);
  }
  return object;
}

int acquire_semaphore(Thread& self, sem_t* semaphore, Time deadline, int error) {
  Object& object = get_semaphore(semaphore);
  Step& step = execution->step(self, {Action::take, &object, WaitCondition::positive, deadline});
  if (step.has_failed) {
    execution->downgrade_to_read(step, object);
    return fail_with_errno(error);
  }
  --object.state;
  self.acquire(object.released);
  record_lock_use(self, semaphore);
  ++self.write_count;
  return 0;
}

long wait_on_futex(Thread& self, const int* word, int expected, Time deadline) {
  Object& object = get_object(word);
  Step& step = execution->step(self, {Action::wait, &object});
  execution->memory.observe_newest_store(self, object);
  if (*word != expected) {
    execution->downgrade_to_read(step, object);
    return fail_with_errno(EAGAIN);
  }
  add_waiter(self, object);
  return wait_for_wake_up(self, object, deadline) ? 0 : fail_with_errno(ETIMEDOUT);
}

long emulate_futex(Thread& self, const int* word, int request, int value, const timespec* timeout) {
  const clockid_t clock = (request & FUTEX_CLOCK_REALTIME) != 0 ? CLOCK_REALTIME : CLOCK_MONOTONIC;
  switch (request & FUTEX_CMD_MASK) {
    case FUTEX_WAIT: return wait_on_futex(self, word, value, compute_deadline(self, timeout));
    case FUTEX_WAIT_BITSET: return wait_on_futex(self, word, value, to_virtual_time(clock, timeout));
    case FUTEX_WAKE:
    case FUTEX_WAKE_BITSET: return notify(self, word, value);
    default:
      execution->abort_schedule(self, {Failure::Kind::unsupported,
                                       "weave does not support this futex operation.",
                                       {{self.id, self.location, "call"}}});
  }
}

}  // namespace

SOONER_HOOK int pthread_cond_wait(pthread_cond_t* condition, pthread_mutex_t* mutex) {
  const Hook self("pthread_cond_wait");
  return self ? wait_on(*self, condition, mutex, never) : SOONER_REAL(pthread_cond_wait)(condition, mutex);
}

SOONER_HOOK int pthread_cond_timedwait(pthread_cond_t* condition, pthread_mutex_t* mutex,
                                       const timespec* end) {
  const Hook self("pthread_cond_timedwait");
  return self ? wait_on(*self, condition, mutex, to_virtual_time(get_condition_clock(condition), end))
              : SOONER_REAL(pthread_cond_timedwait)(condition, mutex, end);
}

SOONER_HOOK int pthread_cond_clockwait(pthread_cond_t* condition, pthread_mutex_t* mutex, clockid_t clock,
                                       const timespec* end) {
  const Hook self("pthread_cond_clockwait");
  return self ? wait_on(*self, condition, mutex, to_virtual_time(clock, end))
              : SOONER_REAL(pthread_cond_clockwait)(condition, mutex, clock, end);
}

SOONER_HOOK int pthread_cond_signal(pthread_cond_t* condition) noexcept {
  const Hook self("pthread_cond_signal");
  return self ? signal(*self, condition, 1) : SOONER_REAL(pthread_cond_signal)(condition);
}

SOONER_HOOK int pthread_cond_broadcast(pthread_cond_t* condition) noexcept {
  const Hook self("pthread_cond_broadcast");
  return self ? signal(*self, condition, max_threads) : SOONER_REAL(pthread_cond_broadcast)(condition);
}

SOONER_HOOK int sem_wait(sem_t* semaphore) {
  const Hook self("sem_wait");
  return self ? acquire_semaphore(*self, semaphore, never, 0) : SOONER_REAL(sem_wait)(semaphore);
}

SOONER_HOOK int sem_trywait(sem_t* semaphore) noexcept {
  const Hook self("sem_trywait");
  return self ? acquire_semaphore(*self, semaphore, Time::min(), EAGAIN)
              : SOONER_REAL(sem_trywait)(semaphore);
}

SOONER_HOOK int sem_timedwait(sem_t* semaphore, const timespec* end) {
  const Hook self("sem_timedwait");
  return self ? acquire_semaphore(*self, semaphore, to_virtual_time(CLOCK_REALTIME, end), ETIMEDOUT)
              : SOONER_REAL(sem_timedwait)(semaphore, end);
}

SOONER_HOOK int sem_clockwait(sem_t* semaphore, clockid_t clock, const timespec* end) {
  const Hook self("sem_clockwait");
  return self ? acquire_semaphore(*self, semaphore, to_virtual_time(clock, end), ETIMEDOUT)
              : SOONER_REAL(sem_clockwait)(semaphore, clock, end);
}

SOONER_HOOK int sem_post(sem_t* semaphore) noexcept {
  const Hook self("sem_post");
  if (!self) return SOONER_REAL(sem_post)(semaphore);
  Object& object = get_semaphore(semaphore);
  self.step({Action::post, &object});
  ++object.state;
  record_lock_use(*self, semaphore);
  self->release_to(object.released);
  execution->record_shared_effect(*self);
  return 0;
}

SOONER_HOOK int sem_getvalue(sem_t* semaphore, int* value) noexcept {
  const Hook self("sem_getvalue");
  if (!self) return SOONER_REAL(sem_getvalue)(semaphore, value);
  Object& object = get_semaphore(semaphore);
  Step& step = self.step({Action::load, &object});
  *value = object.state;
  step.before = object.state;
  return 0;
}

SOONER_HOOK int pthread_barrier_wait(pthread_barrier_t* barrier) noexcept {
  const Hook self("pthread_barrier_wait");
  if (!self) return SOONER_REAL(pthread_barrier_wait)(barrier);
  // The C library stores the thread count in the third word of the barrier.
  const int count = reinterpret_cast<const int*>(barrier)[2];
  Object& object = get_object(barrier);
  self.step({Action::arrive, &object});
  self->release_to(object.released);
  if (++object.state < count) {
    add_waiter(*self, object);
    wait_for_wake_up(*self, object, never);
    return 0;
  }
  object.state = 0;
  self->acquire(object.released);
  std::exchange(object.waiters, {}).for_each([&](ThreadId waiter) {
    execution->get_thread(waiter).acquire(object.released);
    execution->wake(*self, waiter);
  });
  return PTHREAD_BARRIER_SERIAL_THREAD;
}

SOONER_HOOK long syscall(long number, ...) noexcept {
  std::array<long, 6> arguments{};
  std::va_list variadic_arguments;
  va_start(variadic_arguments, number);
  for (long& argument : arguments) argument = va_arg(variadic_arguments, long);
  va_end(variadic_arguments);
  if (number == SYS_futex) {
    if (const Hook self{"syscall"}) {
      return emulate_futex(*self, reinterpret_cast<const int*>(arguments[0]), static_cast<int>(arguments[1]),
                           static_cast<int>(arguments[2]), reinterpret_cast<const timespec*>(arguments[3]));
    }
  }
  return SOONER_REAL(syscall)(number, arguments[0], arguments[1], arguments[2], arguments[3], arguments[4],
                              arguments[5]);
}

}  // namespace sooner::weave
