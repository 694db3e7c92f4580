#pragma once

#include <sys/types.h>

#include <chrono>
#include <functional>

#include "lib/process/child_process.hpp"
#include "lib/process/output_capture.hpp"

namespace sooner {

/// A fork of this process that forks one worker at a time, on request, so that each worker starts from the
/// same memory. The server is the subreaper of its worker's descendants, and kills them when the worker
/// terminates. It kills the worker too when this process terminates, for any reason.
class ForkServer {
 public:
  struct WorkerExit {
    int wait_status = 0;
    /// The errno of a fork that failed, and otherwise 0.
    int fork_error = 0;
  };

  struct Callbacks {
    /// Runs once in the server, before the first worker is forked.
    std::function<void()> initialize;
    /// Runs in each worker, and must not return.
    std::function<void()> run_worker;
    /// Runs in the server after a worker and its descendants have been reaped, or a fork has failed.
    std::function<void(WorkerExit)> on_worker_exit;
    /// Runs in the server while a worker exists, and returns the maximum interval until the next call.
    std::function<std::chrono::milliseconds(pid_t worker_id)> supervise_worker;
    /// While this returns true, the server does not kill the orphans of a worker that has terminated.
    std::function<bool()> should_wait_for_orphans;
    /// The server drains this capture continuously.
    CaptureDrain output;
  };

  /// Forks the server, in which the constructor does not return. Throws std::system_error on failure.
  explicit ForkServer(const Callbacks& callbacks);
  ForkServer(const ForkServer&) = delete;
  ForkServer& operator=(const ForkServer&) = delete;
  /// Tells the server to kill its descendants and exit, and reaps it.
  ~ForkServer();

  /// Lets the server exit, so that the destructor need not wait as long. No other request may follow.
  void request_exit() const;
  /// Requests a worker. The previous worker must have been reported to `on_worker_exit`.
  void start_worker() const;
  /// Makes the server send `signal` to its worker, if it has one.
  void signal_worker(int signal) const;

  /// Returns whether the server has not terminated. Call it every few milliseconds, since it also continues a
  /// server that a test has stopped.
  [[nodiscard]] bool is_alive();
  /// Returns the server's process id, or 0 once `is_alive` has returned false.
  [[nodiscard]] pid_t get_id() const { return process_.is_running() ? process_.get_id() : 0; }

 private:
  void send_command(signed char command) const;

  ChildProcess process_;
  UniqueFd command_socket_;
  /// The number of consecutive calls of `is_alive` that have found the server stopped.
  int stopped_count_ = 0;
};

}  // namespace sooner
