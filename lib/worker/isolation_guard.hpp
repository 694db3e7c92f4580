// Decides, inside a worker's process, whether that process can be reused for another test.
#pragma once

#include "lib/process/syscall_detector.hpp"
#include "lib/worker/batch_executor.hpp"
#include "lib/worker/descendants.hpp"
#include "lib/worker/process_state.hpp"
#include "lib/worker/retirement.hpp"
#include "lib/worker/sanitizers.hpp"
#include "lib/worker/worker_context.hpp"

namespace sooner {

class IsolationGuard final : public ExecutionHooks {
 public:
  explicit IsolationGuard(const WorkerContext& context)
      : context_(context), shared_(context.shared), set_up_start_time_(context.start_time) {}

  bool can_run(const WorkItem& item, const BatchEntry& entry, const TestExecutor& executor) override;
  void before_step(const WorkItem& item, Phase phase, Duration now) override;
  void after_set_up(const WorkItem& item) override;
  void before_test(const WorkItem& item) override;
  bool after_test(bool was_set_up) override;
  bool after_fixture() override;
  std::uint64_t measure_output() override;

  [[nodiscard]] const ProcessUsage& get_usage() const { return usage_; }

 private:
  /// The process state that is expected after each test.
  struct Snapshot {
    explicit Snapshot(const ProcessStats& stats)
        : kernel(stats), thread_count(stats.count_threads()), descriptor_count(stats.count_descriptors()) {}

    KernelState kernel;
    LibraryState library;
    std::size_t thread_count;
    std::size_t descriptor_count;
    std::size_t unconnected_socket_count = 0;
  };

  /// The process state after a one-time set-up. `baselines_` holds that of the worker, and then that of the
  /// active fixture.
  struct Baseline {
    std::vector<pid_t> descendants;
    Duration set_up_start_time;
    Duration set_up_end_time;
    /// Null if no other test will run in this process.
    std::unique_ptr<Snapshot> snapshot = {};
    std::optional<SyscallDetector> syscalls = {};
    /// Whether both stdout and stderr lead to the capture.
    bool is_output_captured = false;
  };

  [[nodiscard]] bool needs_fresh_process(const WorkItem& item) const;
  [[nodiscard]] bool keeps_process(const WorkItem& item) const;
  [[nodiscard]] Duration get_set_up_time(std::size_t baseline_count) const;
  [[nodiscard]] bool can_share_trace(const WorkItem& item, const BatchEntry& entry,
                                     const TestExecutor& executor) const;
  [[nodiscard]] bool is_set_up_unamortized(std::size_t baseline_count) const;
  /// Returns whether the process matches the last baseline, and records a RestartRequired event for a change.
  /// KernelState, descendants, threads and descriptors are compared only if `checks_kernel_state` is set.
  bool check_state_unchanged(bool checks_kernel_state);
  StateChange find_change(bool checks_kernel_state);
  StateChange find_leaked_resources();
  bool adopt_leaked_resources();

  const WorkerContext& context_;
  WorkerSharedState& shared_;
  Descendants descendants_;
  std::optional<ProcessStats> stats_;
  std::vector<Baseline> baselines_;
  LeakChecker leak_checker_;
  Duration set_up_start_time_;
  ProcessUsage usage_;
  /// The last result of `measure_output`, until a one-time hook runs.
  std::optional<std::uint64_t> output_size_;
  /// The next result of `measure_output`, if the last test's writes have all been counted.
  std::optional<std::uint64_t> counted_output_size_;
  /// Whether BatchEntry::may_share_trace was true for every test of this process.
  bool may_share_trace_ = true;
  /// The threads that tests have leaked, and that keep running during later tests.
  std::vector<pid_t> adopted_threads_;
  /// The total number of adopted threads and descriptors.
  std::size_t adopted_count_ = 0;
};

}  // namespace sooner
