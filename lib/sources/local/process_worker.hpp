#pragma once

#include "lib/sources/local/supervised_process.hpp"

namespace sooner {

/// Runs tests in a process that is replaced whenever it dies or a test leaves it changed.
class ProcessWorker final : public Worker {
 public:
  ProcessWorker(const PoolContext& context, std::size_t index);
  ProcessWorker(const ProcessWorker&) = delete;
  ~ProcessWorker() override;

  void start(std::span<const TestInfo* const> batch, BatchOptions options) override;
  std::size_t cancel_pending_tests() override;
  void collect(Duration now, WorkerResults& results) override;
  void request_shutdown() override { process_->request_shutdown(); }
  void release(bool is_run_over) override;
  void kill_process() override;
  [[nodiscard]] bool is_busy() const override;
  [[nodiscard]] std::optional<RunningTest> get_running_test(Duration now) const override {
    return process_->get_running_test(now);
  }

  [[nodiscard]] std::vector<pid_t> list_fork_servers() const;

 private:
  const PoolContext& context_;
  std::size_t index_;
  /// The worker's own TEST_TMPDIR, or empty. It is not removed if a test fails or errors.
  std::string temp_directory_;
  bool has_failed_test_ = false;
  std::unique_ptr<SupervisedProcess> process_;
  /// The processes that have shut down, and wait for the end of the run to exit.
  std::vector<std::unique_ptr<SupervisedProcess>> parked_;
  /// A batch that waits for the previous process to exit.
  std::vector<const TestInfo*> pending_batch_;
  BatchOptions pending_options_;
};

}  // namespace sooner
