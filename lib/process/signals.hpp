// Handlers for interrupts, crashes and deadlines. Each callback given here runs inside a signal handler.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <csignal>

namespace sooner {

/// While this object exists, SIGINT, SIGTERM, SIGHUP and SIGPIPE are recorded and call `on_interrupt`,
/// instead of terminating the process. An ignored signal other than SIGINT stays ignored.
class InterruptGuard {
 public:
  explicit InterruptGuard(void (*on_interrupt)());
  InterruptGuard(const InterruptGuard&) = delete;
  InterruptGuard& operator=(const InterruptGuard&) = delete;
  ~InterruptGuard() { restore_handlers(); }

  /// Returns the first of those signals that was received, or 0.
  static int get_received_signal();
  /// Restores the previous handlers. A forked child must call it.
  static void restore_handlers();
};

/// Makes each crash signal call `on_crash` on an alternate stack, and then terminate the process. A signal
/// that already has a handler, such as a sanitizer's, is not changed.
void install_crash_handlers(void (*on_crash)(int signal));
/// Makes a crash call `observer` before `on_crash`. A null `observer` removes the previous one.
void set_crash_observer(void (*observer)(int signal, void* context));
/// Restores the default action of each signal that `install_crash_handlers` handles.
void remove_crash_handlers();

/// Makes `request_backtraces` call `on_request` on each thread of this process.
void install_backtrace_handler(void (*on_request)());
/// Signals each thread of `process_id`, except the calling thread and those that block the signal. Returns
/// the number of threads signalled.
std::size_t request_backtraces(pid_t process_id);

/// Returns whether SIGSYS is not blocked, the crash handlers are all installed, and no other handler is,
/// apart from the backtrace handler.
bool has_only_crash_handlers();

/// Makes a write past `ulimit -f` fail, as on a full disk, instead of terminating the process.
void ignore_sigxfsz();

/// Terminates the process after 10 seconds, in case a handler deadlocks in code that is not
/// async-signal-safe.
void start_handler_timeout();

/// While this object exists, SIGCHLD has its default action, so that neither a handler of the program nor the
/// kernel reaps a child.
class DefaultSigchldGuard {
 public:
  DefaultSigchldGuard();
  DefaultSigchldGuard(const DefaultSigchldGuard&) = delete;
  ~DefaultSigchldGuard();

 private:
  struct sigaction previous_action_;
};

/// Calls `on_expiry` when a deadline on the steady clock has passed.
class DeadlineTimer {
 public:
  /// Throws std::system_error if the timer cannot be created.
  explicit DeadlineTimer(void (*on_expiry)());
  DeadlineTimer(const DeadlineTimer&) = delete;
  DeadlineTimer& operator=(const DeadlineTimer&) = delete;
  ~DeadlineTimer();

  /// Arms the timer for `deadline`, or disarms it if `deadline` is zero. The timer may expire up to 20 ms
  /// late, which saves a system call for each short test.
  void set_deadline(std::chrono::nanoseconds deadline);

 private:
  timer_t timer_{};
  struct sigaction previous_action_{};
  std::chrono::nanoseconds armed_deadline_{};
};

}  // namespace sooner
