#include "lib/worker/fatal_error_trap.hpp"

#include <cxxabi.h>
#include <fmt/format.h>
#include <unistd.h>

#include "lib/process/raw_exit.hpp"
#include "lib/process/wait_status.hpp"
#include "lib/worker/crash_report.hpp"
#include "lib/worker/test_process.hpp"

namespace sooner {
namespace {

using namespace std::chrono_literals;

std::atomic<std::size_t> backtrace_count = 0;

/// Another thread sends this signal to the test's thread, since only that one can make the jump.
int get_escape_signal() { return SIGRTMAX - 2; }

[[noreturn]] void sleep_forever() {
  for (;;) pause();
}

void record_backtraces_of_other_threads() {
  const std::size_t requested_count = request_backtraces(getpid());
  for (int count = 0; count < 500 && backtrace_count < requested_count; ++count)
    std::this_thread::sleep_for(1ms);
}

}  // namespace

FatalErrorTrap::FatalErrorTrap() : previous_terminate_handler_(std::set_terminate(handle_terminate)) {
  instance = this;
  install_crash_handlers([](int signal) { escape(Cause::crash, signal); });
  install_backtrace_handler([] {
    record_backtrace();
    ++backtrace_count;
  });
  void (*const handle_exit)() = [] { escape(Cause::exit); };
  set_raw_exit_handler(handle_exit);
  std::atexit(handle_exit);
  std::at_quick_exit(handle_exit);
}

FatalErrorTrap::~FatalErrorTrap() {
  std::set_terminate(previous_terminate_handler_);
  remove_crash_handlers();
  instance = nullptr;
}

bool FatalErrorTrap::call(const std::function<void()>& code) {
  if (sigsetjmp(jump_target_, 0) != 0) {
    record_cause();
    return false;
  }
  is_armed = true;
  try {
    code();
  } catch (const abi::__forced_unwind&) {
    escape(Cause::thread_exit);
    throw;
  }
  if (is_armed.exchange(false)) return true;
  // Another thread has claimed this call, and is about to send the escape signal.
  sigset_t none;
  sigemptyset(&none);
  for (;;) sigsuspend(&none);
}

void FatalErrorTrap::set_timeout(Duration now, Duration timeout) {
  timeout_ = timeout;
  deadline_ = timeout == 0s ? timeout : now + timeout;
  timer_.set_deadline(deadline_);
}

void FatalErrorTrap::escape(Cause cause, int signal) {
  if (is_child_of_test_process() || !is_armed.exchange(false)) return;
  start_handler_timeout();
  if (cause == Cause::crash || cause == Cause::timeout) record_backtrace();
  instance->cause_ = cause;
  instance->crash_signal_ = signal;
  if (pthread_equal(pthread_self(), instance->test_thread_) != 0) siglongjmp(instance->jump_target_, 1);

  std::signal(get_escape_signal(), handle_escape_signal);
  // This thread must not answer a request for backtraces, but it may be the only one that takes the alarm.
  sigset_t blocked;
  sigfillset(&blocked);
  sigdelset(&blocked, SIGALRM);
  pthread_sigmask(SIG_SETMASK, &blocked, nullptr);
  pthread_kill(instance->test_thread_, get_escape_signal());
  sleep_forever();
}

void FatalErrorTrap::handle_escape_signal(int /*signal*/) {
  if (instance->cause_ == Cause::timeout) record_backtrace();
  siglongjmp(instance->jump_target_, 1);
}

void FatalErrorTrap::handle_interrupt() { escape(Cause::interrupt); }

void FatalErrorTrap::handle_timeout() {
  // A signal this late was pending while the process was suspended, so the timeout starts again.
  if (is_armed && get_steady_time() - instance->deadline_ > 150ms) {
    instance->set_timeout(get_steady_time(), instance->timeout_);
  } else {
    escape(Cause::timeout);
  }
}

void FatalErrorTrap::handle_terminate() {
  if (is_aborting_test()) escape(Cause::test_aborted);
  instance->previous_terminate_handler_();
}

void FatalErrorTrap::record_cause() const {
  switch (cause_) {
    case Cause::crash:
      record_event(ProblemFound{ProblemKind::fault,
                                fmt::format("The process {}.", format_wait_status(crash_signal_))});
      break;
    case Cause::exit: record_event(ProblemFound{ProblemKind::fault, "The process called exit."}); break;
    case Cause::thread_exit:
      record_event(ProblemFound{ProblemKind::fault, "The test's thread exited or was cancelled."});
      break;
    case Cause::timeout:
      record_event(
          ProblemFound{ProblemKind::error, fmt::format("Timed out after {}.", format_duration(timeout_))});
      record_backtraces_of_other_threads();
      break;
    case Cause::test_aborted:
    case Cause::interrupt: break;
  }
}

}  // namespace sooner
