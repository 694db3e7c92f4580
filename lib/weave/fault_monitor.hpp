#pragma once

#include <chrono>
#include <csignal>
#include <cstdint>
#include <ctime>
#include <exception>
#include <functional>

namespace sooner::weave {

/// Reports a schedule that crashes, calls std::terminate or stalls outside the hooks. The handlers are
/// installed for the lifetime of the object.
class FaultMonitor {
 public:
  /// `crash_callback` runs on the host thread after a crash, before the regular crash handler.
  explicit FaultMonitor(std::function<void()> crash_callback);
  FaultMonitor(const FaultMonitor&) = delete;
  FaultMonitor& operator=(const FaultMonitor&) = delete;
  ~FaultMonitor();

  /// Starts the stall timer. Call this again in a forked child, which does not inherit timers.
  void start_timer();
  /// Resets the stall timer, at most every 100 ms of the real time `now`. Call this between schedules, so
  /// that the timer does not interrupt the system calls of schedules that make progress.
  void record_progress(std::chrono::nanoseconds now);

 private:
  static void on_crash(int signal, void* context);
  static void on_tick(int signal, siginfo_t* info, void* context);
  [[noreturn]] static void on_terminate();

  static inline FaultMonitor* current_ = nullptr;

  std::function<void()> crash_callback_;
  struct sigaction previous_tick_action_{};
  std::terminate_handler previous_terminate_handler_;
  timer_t timer_{};
  std::chrono::nanoseconds last_reset_time_{};
  std::uint64_t progress_ = 0;
};

}  // namespace sooner::weave
