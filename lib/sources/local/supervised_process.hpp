// The runner's handle on a fork server, and on the one worker process at a time that it forks.
#pragma once

#include "lib/process/fork_server.hpp"
#include "lib/process/inherited_files.hpp"
#include "lib/runtime/test_tree.hpp"
#include "lib/sources/local/worker_client.hpp"

namespace sooner {

/// What all workers of a pool have in common.
struct PoolContext {
  const TestTree& tree;
  PoolOptions options;
  /// It is constructed before the pool opens any file of its own.
  InheritedFiles inherited_files;
  SharedMemory<PoolSharedState> shared;
  /// Set if the workers execute the program again.
  std::uint64_t tree_hash;
  /// Kills the processes that this one has inherited from a dead fork server.
  std::function<void()> kill_orphans;
};

class SupervisedProcess {
 public:
  enum class State {
    absent,
    /// It waits for a batch.
    idle,
    /// It is running tests or teardowns, or is exiting.
    busy,
    /// It has run its teardowns, and waits to be released.
    shut_down,
  };

  /// `index` is that of the Worker. `temp_directory` becomes TEST_TMPDIR unless it is empty.
  SupervisedProcess(const PoolContext& context, std::size_t index, std::string temp_directory);
  SupervisedProcess(const SupervisedProcess&) = delete;

  [[nodiscard]] State get_state() const { return state_; }
  [[nodiscard]] bool can_be_parked() const { return shared_.can_be_parked; }
  [[nodiscard]] pid_t get_fork_server_id() const { return fork_server_ ? fork_server_->get_id() : 0; }
  /// Returns the number of worker processes that this process has started.
  static std::uint32_t get_started_count() { return started_count; }

  // These are as in Worker. `start` needs the state absent or idle. `request_shutdown` does nothing unless
  // the state is idle, and `release` does nothing unless it is shut_down.
  void start(std::span<const TestInfo* const> batch, BatchOptions options);
  void request_shutdown();
  void release();
  std::size_t cancel_pending_tests() { return client_.cancel_pending_tests(); }
  void kill_process();
  void collect(Duration now, WorkerResults& results);
  [[nodiscard]] std::optional<RunningTest> get_running_test(Duration now) const;

  /// Gives up the Worker's trace, which the next process of that Worker is about to use.
  void park();

 private:
  enum class TerminationReason { none, killed_by_runner, fork_server_lost };

  struct ExitProblem {
    Phase phase;
    ProblemKind kind;
    std::string message;
  };

  void start_fork_server();
  void start_process();
  [[nodiscard]] std::string explain_failed_start() const;
  /// Returns nothing if the exit was expected, or if an event already explains it.
  [[nodiscard]] std::optional<ExitProblem> explain_exit();
  void collect_exit(Duration now, WorkerResults& results);

  static inline std::uint32_t started_count = 0;

  const PoolContext& context_;
  std::size_t index_;
  std::string temp_directory_;
  Tracer* tracer_;
  std::optional<OutputCapture> capture_;
  WorkerClient client_;
  WorkerSharedState& shared_;
  std::optional<ForkServer> fork_server_;
  State state_ = State::absent;
  TerminationReason termination_reason_ = TerminationReason::none;
  bool has_failed_outside_tests_ = false;
  Duration last_liveness_check_{};
};

}  // namespace sooner
