// Regains control from a test that would end the runner's own process, under --isolation none.
//
// The handler of a crash, an exit, a timeout or an interrupt only records a backtrace, and then jumps back to
// `call` with siglongjmp. The runner then finishes the reports in its normal loop. The test's frames are
// abandoned, so the process must exit soon after. An alarm ends it if a lock that the test held blocks it.
#pragma once

#include <pthread.h>

#include <atomic>
#include <csetjmp>
#include <csignal>
#include <exception>
#include <functional>

#include "lib/common/worker_settings.hpp"
#include "lib/process/signals.hpp"

namespace sooner {

/// Only one may exist at a time.
class FatalErrorTrap {
 public:
  FatalErrorTrap();
  FatalErrorTrap(const FatalErrorTrap&) = delete;
  ~FatalErrorTrap();

  /// Returns false if `code` did not return. For a crash, an exit or a timeout, an event then says so.
  bool call(const std::function<void()>& code);
  /// Ends the current `call` once `timeout` has passed since `now`. Zero means never.
  void set_timeout(Duration now, Duration timeout);
  /// For the handler of an interrupt. It returns only if no `call` is in progress.
  static void handle_interrupt();

 private:
  enum class Cause { crash, exit, thread_exit, timeout, test_aborted, interrupt };

  static void escape(Cause cause, int signal = 0);
  static void handle_timeout();
  static void handle_terminate();
  static void handle_escape_signal(int signal);
  void record_cause() const;

  /// The trap that exists, and whether a handler may still claim its `call`.
  static inline FatalErrorTrap* instance = nullptr;
  static inline std::atomic<bool> is_armed = false;

  sigjmp_buf jump_target_{};
  pthread_t test_thread_ = pthread_self();
  std::atomic<Cause> cause_ = Cause::crash;
  std::atomic<int> crash_signal_ = 0;
  Duration timeout_{};
  Duration deadline_{};
  DeadlineTimer timer_{handle_timeout};
  std::terminate_handler previous_terminate_handler_;
};

}  // namespace sooner
