#include "lib/weave/fault_monitor.hpp"

#include <fmt/format.h>
#include <ucontext.h>
#include <unistd.h>
#include <unwind.h>

#include "lib/process/children.hpp"
#include "lib/process/current_process.hpp"
#include "lib/process/signals.hpp"
#include "lib/process/wait_status.hpp"
#include "lib/weave/hooks/hook.hpp"

namespace sooner::weave {
namespace {

constexpr int stall_timeout_seconds = 4;
constexpr itimerspec period{{stall_timeout_seconds, 0}, {stall_timeout_seconds, 0}};

int get_tick_signal() { return SIGRTMAX - 1; }

/// Returns the calling thread's timer, which is reused across scenarios. Creates a new one after fork,
/// because a child does not inherit timers.
timer_t get_thread_timer() {
  thread_local pid_t owner = 0;
  thread_local timer_t timer{};
  const pid_t self = gettid();
  if (owner == self) return timer;
  sigevent event{};
  event.sigev_notify = SIGEV_THREAD_ID;
  event.sigev_signo = get_tick_signal();
  event._sigev_un._tid = self;
  check_syscall(timer_create(CLOCK_MONOTONIC, &event, &timer), "timer_create");
  owner = self;
  return timer;
}

/// Returns the location at which a signal with the ucontext_t `context` interrupted `thread`, expressed as a
/// return address. Outside user code, returns the call that left it, or else the location of the thread's
/// last hook.
CodeLocation get_interrupted_location(const Thread& thread, void* context) {
  const auto* code =
      reinterpret_cast<const char*>(static_cast<ucontext_t*>(context)->uc_mcontext.gregs[REG_RIP]);
  if (is_user_code(code)) return {code + 1, thread.location.call};
  CodeLocation location = thread.location;
  const auto find_user_frame = [](_Unwind_Context* frame, void* result) {
    const auto* return_address = reinterpret_cast<const void*>(_Unwind_GetIP(frame));
    if (!is_user_code(return_address)) return _URC_NO_REASON;
    static_cast<CodeLocation*>(result)->code = return_address;
    return _URC_END_OF_STACK;
  };
  _Unwind_Backtrace(find_user_frame, &location);
  return location;
}

bool is_on_fiber(const Thread* thread) {
  return thread != nullptr && thread->fiber.get_id() == pthread_self();
}

}  // namespace

FaultMonitor::FaultMonitor(std::function<void()> crash_callback)
    : crash_callback_(std::move(crash_callback)),
      previous_terminate_handler_(std::set_terminate(on_terminate)) {
  current_ = this;
  set_crash_observer(on_crash);
  struct sigaction action{};
  action.sa_sigaction = on_tick;
  // The handler may never return, so its signal must not stay blocked.
  action.sa_flags = SA_SIGINFO | SA_NODEFER | SA_RESTART;
  sigaction(get_tick_signal(), &action, &previous_tick_action_);
  start_timer();
}

void FaultMonitor::start_timer() {
  timer_ = get_thread_timer();
  timer_settime(timer_, 0, &period, nullptr);
}

void FaultMonitor::record_progress(std::chrono::nanoseconds now) {
  if (last_reset_time_ == Time()) last_reset_time_ = now;
  if (now - last_reset_time_ < std::chrono::milliseconds(100)) return;
  last_reset_time_ = now;
  timer_settime(timer_, 0, &period, nullptr);
}

FaultMonitor::~FaultMonitor() {
  constexpr itimerspec disarmed{};
  timer_settime(timer_, 0, &disarmed, nullptr);
  sigaction(get_tick_signal(), &previous_tick_action_, nullptr);
  set_crash_observer(nullptr);
  std::set_terminate(previous_terminate_handler_);
  current_ = nullptr;
}

void FaultMonitor::on_crash(int signal, void* context) {
  Thread* thread = execution->current;
  if (!is_on_fiber(thread) || getpid() != execution->process) return;
  running_thread = nullptr;
  execution->fail({Failure::Kind::crash,
                   fmt::format("Crash by {}.", get_signal_name(signal)),
                   {{thread->id, get_interrupted_location(*thread, context), "crash"}}});
  execution->run_on_host(*thread, current_->crash_callback_);
}

void FaultMonitor::on_tick(int /*signal*/, siginfo_t* /*info*/, void* context) {
  Thread* thread = execution->current;
  if (!is_on_fiber(thread)) return;
  const std::uint64_t progress = (execution->schedules << 40) + (execution->steps.size() << 20) +
                                 thread->accesses_since_step + execution->calls.size();
  // Some system calls are not restarted after a signal, and would return as if their wait had completed.
  const bool is_interrupted = static_cast<ucontext_t*>(context)->uc_mcontext.gregs[REG_RAX] == -EINTR;
  const bool is_stalled = current_->progress_ == progress || is_interrupted;
  current_->progress_ = progress;
  if (!is_stalled || running_thread == nullptr) return;
  Thread* const managed_thread = std::exchange(running_thread, nullptr);
  if (is_under_debugger()) {
    running_thread = managed_thread;
    return;
  }
  execution->abort_schedule(
      *thread,
      {Failure::Kind::usage_error,
       fmt::format("Endless schedule: for {} s a thread has been in a loop that accesses no memory, or in a "
                   "call that weave does not model, such as a read from a pipe.",
                   stall_timeout_seconds),
       {{thread->id, get_interrupted_location(*thread, context), "last seen"}}});
}

void FaultMonitor::on_terminate() {
  Thread* thread = execution->current;
  if (!is_on_fiber(thread) || getpid() != execution->process) current_->previous_terminate_handler_();
  running_thread = nullptr;
  abort_schedule_for_exception(*thread);
}

}  // namespace sooner::weave
