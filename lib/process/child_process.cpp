#include "lib/process/child_process.hpp"

#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <cstdio>
#include <utility>

#include "lib/process/unique_fd.hpp"

namespace sooner {
namespace {

void disable_core_dumps() {
  // A core_pattern that pipes to a program ignores every limit but 1, which is also too small for a file.
  // Unlike PR_SET_DUMPABLE, the limit survives exec and lets debuggers and LeakSanitizer attach.
  const rlimit one_byte{1, 1};
  if (setrlimit(RLIMIT_CORE, &one_byte) != 0) prctl(PR_SET_DUMPABLE, 0);
}

}  // namespace

ChildProcess ChildProcess::fork(const ForkOptions& options) {
  if (options.flushes_stdio) std::fflush(nullptr);
  ChildProcess process;
  process.id_ = check_syscall(::fork(), "fork");
  process.state_ = process.id_ == 0 ? State::in_child : State::running;
  if (process.is_child()) {
    prctl(PR_SET_PDEATHSIG, options.parent_death_signal);
    if (!options.allows_core_dump) disable_core_dumps();
  }
  return process;
}

ChildProcess ChildProcess::start(const std::function<void()>& function, const ForkOptions& options) {
  ChildProcess process = fork(options);
  if (!process.is_child()) return process;
  try {
    function();
  } catch (...) {
    // The child must not unwind into frames that belong to the parent.
    _exit(1);
  }
  _exit(0);
}

ChildProcess::ChildProcess(ChildProcess&& other) noexcept
    : state_(std::exchange(other.state_, State::empty)),
      id_(std::exchange(other.id_, 0)),
      wait_status_(std::exchange(other.wait_status_, 0)) {}

ChildProcess& ChildProcess::operator=(ChildProcess other) noexcept {
  std::swap(state_, other.state_);
  std::swap(id_, other.id_);
  std::swap(wait_status_, other.wait_status_);
  return *this;
}

ChildProcess::~ChildProcess() { kill(); }

UniqueFd ChildProcess::open_pidfd() const {
  return UniqueFd(static_cast<int>(check_syscall(syscall(SYS_pidfd_open, id_, 0), "pidfd_open")));
}

void ChildProcess::send_signal(int signal) const {
  if (is_running()) ::kill(id_, signal);
}

std::optional<int> ChildProcess::poll() { return query_wait_status(WNOHANG); }

std::optional<int> ChildProcess::poll_state_change() {
  return query_wait_status(WNOHANG | WUNTRACED | WCONTINUED);
}

int ChildProcess::wait() {
  // waitpid also reports the stops of a child that this process traces.
  while (is_running()) query_wait_status(0);
  return wait_status_;
}

int ChildProcess::kill() {
  // In any process but the parent, waitpid fails, so no signal is sent. That needs no getpid in `fork`.
  poll();
  send_signal(SIGKILL);
  return wait();
}

void ChildProcess::release() {
  state_ = State::empty;
  id_ = 0;
  wait_status_ = 0;
}

std::optional<int> ChildProcess::query_wait_status(int waitpid_flags) {
  if (!is_running()) return wait_status_;
  int status = 0;
  const pid_t changed_id = waitpid(id_, &status, waitpid_flags | __WALL);
  if (changed_id == 0 || (changed_id < 0 && errno == EINTR)) return std::nullopt;
  if (!WIFSTOPPED(status) && !WIFCONTINUED(status)) {
    state_ = State::reaped;
    wait_status_ = status;
  }
  return status;
}

}  // namespace sooner
