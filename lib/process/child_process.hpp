// The owner of a child process. Every fork in sooner goes through this class.
#pragma once

#include <sys/types.h>

#include <csignal>
#include <functional>
#include <optional>

#include "lib/process/unique_fd.hpp"

namespace sooner {

struct ForkOptions {
  /// The kernel sends this signal to the child when the thread that forked it terminates.
  int parent_death_signal = SIGKILL;
  /// If true, the child inherits the parent's core limit. Otherwise it dumps no core, even after exec.
  bool allows_core_dump = false;
  /// If true, all C streams are flushed before the fork, so that the child cannot write their buffers again.
  bool flushes_stdio = true;
};

/// Owns a child process. The destructor kills and reaps the child, but only in its parent: a copy of the
/// object that another process inherited through fork has no effect.
class ChildProcess {
 public:
  /// Forks, and returns in both processes; `is_child` tells them apart. Throws std::system_error on failure.
  [[nodiscard]] static ChildProcess fork(const ForkOptions& options = {});
  /// Forks, and returns only in the parent. The child calls `function`, and then `_exit` with code 0, or with
  /// code 1 if `function` throws. Throws std::system_error if the fork fails.
  [[nodiscard]] static ChildProcess start(const std::function<void()>& function,
                                          const ForkOptions& options = {});

  /// Creates an object that owns no process, like one that has been moved from.
  ChildProcess() = default;
  ChildProcess(ChildProcess&& other) noexcept;
  /// Kills and reaps the process that this object owned before.
  ChildProcess& operator=(ChildProcess other) noexcept;
  ~ChildProcess();

  /// Returns true in the child that `fork` created.
  [[nodiscard]] bool is_child() const { return state_ == State::in_child; }
  /// Returns whether this object owns a process that it has not yet reaped. It makes no system call.
  [[nodiscard]] bool is_running() const { return state_ == State::running; }
  /// Returns the child's process id, even after it is reaped. Returns 0 in the child, or with no process.
  [[nodiscard]] pid_t get_id() const { return id_; }

  /// Returns a descriptor that becomes readable when the child terminates. Throws std::system_error.
  [[nodiscard]] UniqueFd open_pidfd() const;

  /// Sends `signal` to the child. Does nothing unless `is_running`, so a reused process id is never hit.
  void send_signal(int signal) const;

  // The next four functions reap a child that has terminated, and return the same wait status from then on.
  // The status is 0 if there is no process, or if other code has reaped it.

  /// Returns the wait status, or nothing if the child has not terminated. It does not block.
  std::optional<int> poll();
  /// Is like `poll`, but also returns a status for WIFSTOPPED or WIFCONTINUED, once for each such change.
  std::optional<int> poll_state_change();
  /// Blocks until the child terminates, and returns its wait status.
  int wait();
  /// Sends SIGKILL unless the child has terminated, and returns its wait status.
  int kill();

  /// Gives up ownership with no system call, as is needed after `waitpid(-1)` has reaped the child.
  void release();

 private:
  enum class State { empty, in_child, running, reaped };

  std::optional<int> query_wait_status(int waitpid_flags);

  State state_ = State::empty;
  pid_t id_ = 0;
  int wait_status_ = 0;
};

}  // namespace sooner
