#include "lib/process/signals.hpp"

#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include <algorithm>
#include <array>
#include <atomic>

#include "lib/process/proc_files.hpp"
#include "lib/process/syscall_detector.hpp"
#include "lib/process/threads.hpp"
#include "lib/process/unique_fd.hpp"

namespace sooner {
namespace {

constexpr std::array interrupt_signals{SIGINT, SIGTERM, SIGHUP, SIGPIPE};
constexpr std::array crash_signals{SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP, SIGSYS};

/// Linux never raises this signal, and unlike a real-time signal it does not count toward RLIMIT_SIGPENDING.
constexpr int backtrace_signal = SIGSTKFLT;

std::array<struct sigaction, interrupt_signals.size()> previous_actions;
std::atomic<int> first_interrupt_signal = 0;
void (*interrupt_handler)() = nullptr;
void (*crash_handler)(int) = nullptr;
void (*crash_observer)(int, void*) = nullptr;
void (*deadline_handler)() = nullptr;
void (*backtrace_handler)() = nullptr;

struct sigaction get_signal_action(int signal) {
  struct sigaction action{};
  sigaction(signal, nullptr, &action);
  return action;
}

void set_signal_handler(int signal, void (*handler)(int), int flags) {
  struct sigaction action{};
  action.sa_handler = handler;
  action.sa_flags = flags;
  sigaction(signal, &action, nullptr);
}

void handle_interrupt(int signal) {
  const int saved_errno = errno;
  int no_signal = 0;
  first_interrupt_signal.compare_exchange_strong(no_signal, signal);
  interrupt_handler();
  errno = saved_errno;
}

void handle_crash(int signal, siginfo_t* info, void* context) {
  if (SyscallDetector::handle_trap(*info, context)) return;
  set_signal_handler(signal, SIG_DFL, 0);
  if (crash_observer != nullptr) crash_observer(signal, context);
  crash_handler(signal);
  raise(signal);
}

void handle_backtrace_request(int /*signal*/) {
  // The detector must stop first, since a system call would trap.
  static_cast<void>(SyscallDetector::stop());
  const int saved_errno = errno;
  backtrace_handler();
  errno = saved_errno;
}

bool blocks_backtrace_signal(pid_t process_id, pid_t thread_id) {
  const std::string status = read_proc_file(fmt::format("/proc/{}/task/{}/status", process_id, thread_id));
  constexpr std::string_view label = "\nSigBlk:";
  const std::size_t label_offset = status.find(label);
  return label_offset == std::string::npos ||
         (std::strtoull(&status[label_offset + label.size()], nullptr, 16) >> (backtrace_signal - 1) & 1) !=
             0;
}

}  // namespace

InterruptGuard::InterruptGuard(void (*on_interrupt)()) {
  interrupt_handler = on_interrupt;
  for (std::size_t index = 0; index < interrupt_signals.size(); ++index) {
    previous_actions[index] = get_signal_action(interrupt_signals[index]);
    // An ignored signal is deliberate, except SIGINT, which a shell ignores for every background job.
    const bool is_ignored =
        previous_actions[index].sa_handler == SIG_IGN && interrupt_signals[index] != SIGINT;
    if (!is_ignored) set_signal_handler(interrupt_signals[index], handle_interrupt, SA_RESTART);
  }
}

int InterruptGuard::get_received_signal() { return first_interrupt_signal; }

void InterruptGuard::restore_handlers() {
  for (std::size_t index = 0; index < interrupt_signals.size(); ++index) {
    if (get_signal_action(interrupt_signals[index]).sa_handler != handle_interrupt) continue;
    sigaction(interrupt_signals[index], &previous_actions[index], nullptr);
  }
}

void set_crash_observer(void (*observer)(int, void*)) { crash_observer = observer; }

void install_crash_handlers(void (*on_crash)(int)) {
  constexpr std::size_t stack_size = 1 << 20;
  crash_handler = on_crash;
  stack_t stack{};
  sigaltstack(nullptr, &stack);
  // A sanitizer's stack is too small for reading debug information, as a crash in the runner's process does.
  if ((stack.ss_flags & SS_DISABLE) != 0 || stack.ss_size < stack_size) {
    stack = {mmap(nullptr, stack_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 0,
             stack_size};
    if (stack.ss_sp != MAP_FAILED) sigaltstack(&stack, nullptr);
  }
  struct sigaction action{};
  action.sa_sigaction = handle_crash;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER;
  for (const int signal : crash_signals) {
    if (get_signal_action(signal).sa_handler == SIG_DFL) sigaction(signal, &action, nullptr);
  }
}

void remove_crash_handlers() {
  for (const int signal : crash_signals) {
    if (get_signal_action(signal).sa_sigaction == handle_crash) set_signal_handler(signal, SIG_DFL, 0);
  }
}

void install_backtrace_handler(void (*on_request)()) {
  backtrace_handler = on_request;
  set_signal_handler(backtrace_signal, handle_backtrace_request, SA_RESTART | SA_ONSTACK);
}

std::size_t request_backtraces(pid_t process_id) {
  std::size_t count = 0;
  for (const pid_t thread_id : list_threads(process_id)) {
    if (thread_id == gettid() || blocks_backtrace_signal(process_id, thread_id)) continue;
    if (tgkill(process_id, thread_id, backtrace_signal) == 0) ++count;
  }
  return count;
}

bool has_only_crash_handlers() {
  sigset_t blocked{};
  pthread_sigmask(SIG_SETMASK, nullptr, &blocked);
  for (int signal = 1; signal < NSIG; ++signal) {
    const struct sigaction action = get_signal_action(signal);
    if (action.sa_handler == handle_backtrace_request) continue;
    const bool is_crash =
        std::find(crash_signals.begin(), crash_signals.end(), signal) != crash_signals.end();
    if (is_crash ? action.sa_sigaction != handle_crash
                 : action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN)
      return false;
  }
  return sigismember(&blocked, SIGSYS) == 0;
}

void ignore_sigxfsz() {
  rlimit limit{};
  if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
    set_signal_handler(SIGXFSZ, SIG_IGN, 0);
}

void start_handler_timeout() {
  set_signal_handler(SIGALRM, SIG_DFL, 0);
  alarm(10);
}

DefaultSigchldGuard::DefaultSigchldGuard() : previous_action_(get_signal_action(SIGCHLD)) {
  set_signal_handler(SIGCHLD, SIG_DFL, 0);
}
DefaultSigchldGuard::~DefaultSigchldGuard() { sigaction(SIGCHLD, &previous_action_, nullptr); }

DeadlineTimer::DeadlineTimer(void (*on_expiry)()) : previous_action_(get_signal_action(SIGRTMAX - 1)) {
  deadline_handler = on_expiry;
  set_signal_handler(SIGRTMAX - 1, [](int) { deadline_handler(); }, SA_RESTART);
  sigevent event{};
  event.sigev_notify = SIGEV_SIGNAL;
  event.sigev_signo = SIGRTMAX - 1;
  check_syscall(timer_create(CLOCK_MONOTONIC, &event, &timer_), "timer_create");
}

DeadlineTimer::~DeadlineTimer() {
  timer_delete(timer_);
  sigaction(SIGRTMAX - 1, &previous_action_, nullptr);
}

void DeadlineTimer::set_deadline(std::chrono::nanoseconds deadline) {
  using namespace std::chrono_literals;
  constexpr auto slack = 20ms;
  if (deadline == armed_deadline_ || (deadline < armed_deadline_ && armed_deadline_ <= deadline + slack))
    return;
  armed_deadline_ = deadline == 0ns ? deadline : deadline + slack;
  const itimerspec expiry{{}, {armed_deadline_ / 1s, (armed_deadline_ % 1s).count()}};
  timer_settime(timer_, TIMER_ABSTIME, &expiry, nullptr);
}

}  // namespace sooner
