#pragma once

#include <pthread.h>

#include <cerrno>
#include <chrono>

namespace sooner {

/// A lock in shared memory that a process holds until it terminates.
class ExitLock {
 public:
  /// Must be called before any other member function.
  void initialize() {
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(&mutex_, &attributes);
    pthread_mutexattr_destroy(&attributes);
  }

  /// Returns false if another process still holds the lock after `timeout`.
  bool acquire_within(std::chrono::nanoseconds timeout) {
    using namespace std::chrono_literals;
    const auto end_time = std::chrono::steady_clock::now().time_since_epoch() + timeout;
    const timespec deadline{end_time / 1s, (end_time % 1s).count()};
    return pthread_mutex_clocklock(&mutex_, CLOCK_MONOTONIC, &deadline) != ETIMEDOUT;
  }

 private:
  pthread_mutex_t mutex_;
};

}  // namespace sooner
