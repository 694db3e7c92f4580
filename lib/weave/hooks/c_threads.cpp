// Hooks for <threads.h>. The C library implements it with internal calls that cannot be interposed, on types
// that have the layout of their pthread counterparts.
#include <pthread.h>
#include <threads.h>

#include <cerrno>

#include "lib/weave/hooks/hook.hpp"

namespace sooner::weave {
namespace {

int to_status(int error) {
  switch (error) {
    case 0: return thrd_success;
    case EBUSY: return thrd_busy;
    case ETIMEDOUT: return thrd_timedout;
    case ENOMEM: return thrd_nomem;
    default: return thrd_error;
  }
}

/// Calls the hook `function`, which attributes its steps to the caller of the function that this is inlined
/// in.
[[gnu::always_inline]] inline int call_for_user(auto function, auto... arguments) {
  Thread* const self = running_thread;
  if (self != nullptr) self->forwarded_caller = __builtin_return_address(0);
  const int error = function(arguments...);
  if (self != nullptr) self->forwarded_caller = nullptr;
  return to_status(error);
}

pthread_mutex_t* to_pthread(mtx_t* mutex) { return reinterpret_cast<pthread_mutex_t*>(mutex); }
pthread_cond_t* to_pthread(cnd_t* condition) { return reinterpret_cast<pthread_cond_t*>(condition); }

struct ThreadStart {
  thrd_start_t routine;
  void* argument;
};

[[gnu::section(".sooner_gate")]] void* run_thread(void* erased) {
  const ThreadStart start = *static_cast<ThreadStart*>(erased);
  delete static_cast<ThreadStart*>(erased);
  return reinterpret_cast<void*>(static_cast<std::intptr_t>(start.routine(start.argument)));
}

}  // namespace

// These are outside sooner's code, so that the pthread hooks treat their calls as the user's.
#define SOONER_FORWARD SOONER_HOOK [[gnu::section(".sooner_gate")]]

SOONER_FORWARD int mtx_lock(mtx_t* mutex) { return call_for_user(pthread_mutex_lock, to_pthread(mutex)); }
SOONER_FORWARD int mtx_trylock(mtx_t* mutex) {
  return call_for_user(pthread_mutex_trylock, to_pthread(mutex));
}
SOONER_FORWARD int mtx_unlock(mtx_t* mutex) { return call_for_user(pthread_mutex_unlock, to_pthread(mutex)); }
SOONER_FORWARD int mtx_timedlock(mtx_t* mutex, const timespec* end) {
  return call_for_user(pthread_mutex_timedlock, to_pthread(mutex), end);
}
SOONER_FORWARD void mtx_destroy(mtx_t* mutex) { pthread_mutex_destroy(to_pthread(mutex)); }

SOONER_FORWARD int cnd_signal(cnd_t* condition) {
  return call_for_user(pthread_cond_signal, to_pthread(condition));
}
SOONER_FORWARD int cnd_broadcast(cnd_t* condition) {
  return call_for_user(pthread_cond_broadcast, to_pthread(condition));
}
SOONER_FORWARD int cnd_wait(cnd_t* condition, mtx_t* mutex) {
  return call_for_user(pthread_cond_wait, to_pthread(condition), to_pthread(mutex));
}
SOONER_FORWARD int cnd_timedwait(cnd_t* condition, mtx_t* mutex, const timespec* end) {
  return call_for_user(pthread_cond_timedwait, to_pthread(condition), to_pthread(mutex), end);
}
SOONER_FORWARD void cnd_destroy(cnd_t* condition) { pthread_cond_destroy(to_pthread(condition)); }

SOONER_FORWARD void call_once(once_flag* flag, void (*initialise)()) {
  pthread_once(&flag->__data, initialise);
}
SOONER_FORWARD int tss_create(tss_t* key, tss_dtor_t destroy) {
  return to_status(pthread_key_create(key, destroy));
}
SOONER_FORWARD int tss_set(tss_t key, void* value) { return to_status(pthread_setspecific(key, value)); }

SOONER_FORWARD int thrd_create(thrd_t* id, thrd_start_t routine, void* argument) {
  auto* const start = new ThreadStart{routine, argument};
  const int error = pthread_create(id, nullptr, run_thread, start);
  if (error != 0) delete start;
  return to_status(error);
}

SOONER_FORWARD int thrd_join(thrd_t id, int* result) {
  void* value = nullptr;
  const int error = pthread_join(id, &value);
  if (error == 0 && result != nullptr) *result = static_cast<int>(reinterpret_cast<std::intptr_t>(value));
  return to_status(error);
}

SOONER_FORWARD int thrd_detach(thrd_t id) { return to_status(pthread_detach(id)); }
SOONER_FORWARD void thrd_exit(int result) {
  pthread_exit(reinterpret_cast<void*>(static_cast<std::intptr_t>(result)));
}
SOONER_FORWARD void thrd_yield() { sched_yield(); }
SOONER_FORWARD int thrd_sleep(const timespec* delay, timespec* remaining) {
  return nanosleep(delay, remaining) == 0 ? 0 : errno == EINTR ? -1 : -2;
}

}  // namespace sooner::weave
