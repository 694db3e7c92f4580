#include "lib/process/fork_server.hpp"

#include <poll.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <cstdio>

#include "lib/process/children.hpp"
#include "lib/process/huge_pages.hpp"
#include "lib/process/message_socket.hpp"
#include "lib/process/signals.hpp"
#include "lib/process/unique_fd.hpp"

namespace sooner {
namespace {

using namespace std::chrono_literals;

// A command is one byte. A value above 0 is a signal to forward to the worker.
constexpr signed char start_command = 0;
constexpr signed char quit_command = -1;

/// The event loop of the server process. All signals are blocked on entry.
class ServerLoop {
 public:
  ServerLoop(const ForkServer::Callbacks& callbacks, UniqueFd command_socket, const sigset_t& worker_mask)
      : callbacks_(callbacks), command_socket_(std::move(command_socket)), worker_mask_(worker_mask) {}

  [[noreturn]] void run(pid_t parent_id) {
    initialize();
    while (getppid() == parent_id) {
      std::array<pollfd, 3> events{{{command_socket_.get(), POLLIN, 0},
                                    {child_signals_.get(), POLLIN, 0},
                                    {should_delay_drain_ ? -1 : callbacks_.output.pipe, POLLIN, 0}}};
      const std::chrono::milliseconds timeout =
          worker_.is_running() ? callbacks_.supervise_worker(worker_.get_id()) : -1ms;
      poll(events.data(), events.size(), should_delay_drain_ ? 1 : static_cast<int>(timeout.count()));
      should_delay_drain_ = events[2].revents != 0 && drain_output();
      if (events[1].revents != 0) reap_children();
      if (events[0].revents != 0 && !execute_command()) break;
    }
    kill_children();
    _exit(0);
  }

 private:
  void initialize() {
    set_child_subreaper();
    InterruptGuard::restore_handlers();
    std::signal(SIGCHLD, SIG_DFL);
    callbacks_.initialize();

    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    child_signals_ = UniqueFd(signalfd(-1, &signals, SFD_CLOEXEC));
    if (child_signals_.get() < 0) _exit(1);

    // The server must be suspended along with its worker, or that time would count toward a timeout.
    sigemptyset(&signals);
    for (const int signal : {SIGTSTP, SIGTTIN, SIGTTOU}) {
      struct sigaction action{};
      if (sigaction(signal, nullptr, &action) == 0 && action.sa_handler == SIG_DFL)
        sigaddset(&signals, signal);
    }
    sigprocmask(SIG_UNBLOCK, &signals, nullptr);
  }

  /// Drains the capture. Returns whether the pipe held so few bytes that the next drain can be delayed, which
  /// saves a wake-up for each write.
  [[nodiscard]] bool drain_output() const {
    constexpr int large_size = 32 << 10;
    int size = 0;
    ioctl(callbacks_.output.pipe, FIONREAD, &size);
    callbacks_.output.drain();
    return size < large_size;
  }

  void wait_for_orphans() const {
    while (callbacks_.should_wait_for_orphans() && waitpid(-1, nullptr, WNOHANG | __WALL) >= 0) {
      callbacks_.output.drain();
      poll(nullptr, 0, 1);
    }
  }

  void reap_children() {
    signalfd_siginfo info;
    [[maybe_unused]] const ssize_t size = read(child_signals_.get(), &info, sizeof info);
    for (;;) {
      int status = 0;
      const pid_t child = waitpid(-1, &status, WNOHANG | __WALL);
      if (child <= 0) return;
      if (child != worker_.get_id()) continue;
      worker_.release();
      wait_for_orphans();
      kill_children();
      callbacks_.on_worker_exit({.wait_status = status});
    }
  }

  /// Reads and executes one command. Returns false if the server must exit.
  bool execute_command() {
    signed char command = quit_command;
    if (read(command_socket_.get(), &command, 1) != 1 || command == quit_command) return false;
    if (command == start_command) {
      fork_worker();
    } else {
      worker_.send_signal(command);
    }
    return true;
  }

  /// Returns only in the server. With `--isolation fresh` it runs for each test, so it flushes no stream.
  void fork_worker() {
    const pid_t server_id = getpid();
    // Collapsing costs about as much as this many forks, whatever the size of the process.
    constexpr int max_slow_fork_count = 32;
    if (slow_fork_count_ == max_slow_fork_count) {
      collapse_to_huge_pages();
      ++slow_fork_count_;
    }
    const auto start_time = std::chrono::steady_clock::now();
    try {
      worker_ = ChildProcess::fork({.allows_core_dump = true, .flushes_stdio = false});
    } catch (const std::system_error& error) {
      callbacks_.on_worker_exit({.fork_error = error.code().value()});
      return;
    }
    if (!worker_.is_child()) {
      if (std::chrono::steady_clock::now() - start_time > 500us) ++slow_fork_count_;
      return;
    }
    // The server may have terminated before the parent-death signal was set.
    if (getppid() != server_id) _exit(1);
    sigprocmask(SIG_SETMASK, &worker_mask_, nullptr);
    command_socket_ = UniqueFd();
    child_signals_ = UniqueFd();
    callbacks_.run_worker();
    _exit(1);
  }

  const ForkServer::Callbacks& callbacks_;
  UniqueFd command_socket_;
  UniqueFd child_signals_;
  sigset_t worker_mask_;
  ChildProcess worker_;
  bool should_delay_drain_ = false;
  std::int64_t slow_fork_count_ = 0;
};

}  // namespace

ForkServer::ForkServer(const Callbacks& callbacks) {
  auto [parent_end, server_end] = create_socket_pair();
  // Otherwise every worker would write the buffered output again. It may block, so signals are still enabled.
  std::fflush(nullptr);
  sigset_t all_signals;
  sigset_t previous_mask;
  sigfillset(&all_signals);
  pthread_sigmask(SIG_SETMASK, &all_signals, &previous_mask);
  const pid_t parent_id = getpid();
  try {
    // The parent-death signal only wakes the loop, which then kills the server's descendants.
    process_ = ChildProcess::fork(
        {.parent_death_signal = SIGCHLD, .allows_core_dump = true, .flushes_stdio = false});
  } catch (const std::system_error&) {
    pthread_sigmask(SIG_SETMASK, &previous_mask, nullptr);
    throw;
  }
  if (process_.is_child()) {
    parent_end = UniqueFd();
    ServerLoop(callbacks, std::move(server_end), previous_mask).run(parent_id);
  }
  pthread_sigmask(SIG_SETMASK, &previous_mask, nullptr);
  command_socket_ = std::move(parent_end);
}

ForkServer::~ForkServer() {
  send_command(quit_command);
  process_.wait();
}

void ForkServer::send_command(signed char command) const {
  if (!process_.is_running()) return;
  // A server that cannot receive commands is unusable, and `is_alive` reports its termination.
  if (send(command_socket_.get(), &command, 1, MSG_NOSIGNAL) != 1) process_.send_signal(SIGKILL);
  // A test may have stopped its parent.
  if (command != start_command) process_.send_signal(SIGCONT);
}

void ForkServer::request_exit() const { send_command(quit_command); }
void ForkServer::start_worker() const { send_command(start_command); }
void ForkServer::signal_worker(int signal) const { send_command(static_cast<signed char>(signal)); }

bool ForkServer::is_alive() {
  // When the whole run is being suspended, the server may stop shortly before this process does.
  constexpr int max_stopped_count = 100;
  const std::optional<int> wait_status = process_.poll_state_change();
  if (!process_.is_running()) return false;
  if (wait_status) {
    stopped_count_ = WIFSTOPPED(*wait_status) ? 1 : 0;
  } else if (stopped_count_ >= max_stopped_count) {
    process_.send_signal(SIGCONT);
  } else if (stopped_count_ > 0) {
    ++stopped_count_;
  }
  return true;
}

}  // namespace sooner
