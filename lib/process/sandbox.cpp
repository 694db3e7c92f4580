#include "lib/process/sandbox.hpp"

#include <poll.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include <array>
#include <thread>

#include "lib/process/child_process.hpp"
#include "lib/process/children.hpp"
#include "lib/process/sandbox_rules.hpp"

namespace sooner {
namespace {

constexpr int start_failure_exit_code = 127;

void answer_request(const UniqueFd& requests, const std::string& writable_directory, SandboxState& state) {
  seccomp_notif request{};
  if (ioctl(requests.get(), SECCOMP_IOCTL_NOTIF_RECV, &request) != 0) return;
  seccomp_notif_resp response{};
  response.id = request.id;
  if (is_request_allowed(request, writable_directory)) {
    response.flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE;
  } else {
    state.has_interfered = true;
    response.error = -EPERM;
  }
  ioctl(requests.get(), SECCOMP_IOCTL_NOTIF_SEND, &response);
}

[[noreturn]] void terminate_with(int wait_status) {
  if (WIFSIGNALED(wait_status)) {
    sigset_t none;
    sigemptyset(&none);
    std::signal(WTERMSIG(wait_status), SIG_DFL);
    std::raise(WTERMSIG(wait_status));
    sigprocmask(SIG_SETMASK, &none, nullptr);
  }
  _exit(WEXITSTATUS(wait_status));
}

}  // namespace

void exec_in_sandbox(const Command& command, const std::string& writable_directory, SandboxState& state) {
  sigset_t stop_signals;
  sigset_t original_mask;
  sigemptyset(&stop_signals);
  for (const int signal : {SIGTERM, SIGINT, SIGHUP}) sigaddset(&stop_signals, signal);
  sigprocmask(SIG_BLOCK, &stop_signals, &original_mask);
  const UniqueFd signals(signalfd(-1, &stop_signals, SFD_CLOEXEC));
  set_child_subreaper(true);

  const auto run_command = [&] {
    sigprocmask(SIG_SETMASK, &original_mask, nullptr);
    try {
      exec_command(command);
    } catch (const std::runtime_error&) {
      state.has_interfered = true;
      _exit(start_failure_exit_code);
    }
  };
  // A filter applies to one thread and its children, so the thread that answers the requests stays free.
  UniqueFd requests;
  ChildProcess child;
  std::thread([&] {
    requests = install_sandbox_filter();
    if (requests.get() >= 0) child = ChildProcess::start(run_command, {.parent_death_signal = 0});
  }).join();
  if (!child.is_running()) {
    state.has_interfered = true;
    _exit(start_failure_exit_code);
  }

  const UniqueFd pidfd = child.open_pidfd();
  std::array<pollfd, 3> events{
      {{requests.get(), POLLIN, 0}, {pidfd.get(), POLLIN, 0}, {signals.get(), POLLIN, 0}}};
  while (events[1].revents == 0 && events[2].revents == 0) {
    poll(events.data(), events.size(), -1);
    if ((events[0].revents & POLLIN) != 0) answer_request(requests, writable_directory, state);
    // The filter loses its last process some time before the child can be reaped.
    if ((events[0].revents & POLLHUP) != 0) events[0].fd = -1;
  }
  const int wait_status = child.kill();
  kill_children();
  terminate_with(wait_status);
}

}  // namespace sooner
