// Enforces timeouts. It runs in the fork server, since the runner may be blocked in writing a report.
#pragma once

#include <sys/types.h>

#include "lib/runtime/test_tree.hpp"
#include "lib/worker/shared_state.hpp"

namespace sooner {

class Watchdog {
 public:
  Watchdog(const TestTree& tree, const WorkerSettings& settings, WorkerSharedState& shared)
      : tree_(tree), settings_(settings), shared_(shared) {}

  /// If `worker` has timed out, requests the backtraces of its threads, then sends SIGTERM, and after a grace
  /// period SIGKILL. Each call advances by at most one stage, and returns the maximum delay until the next
  /// call.
  std::chrono::milliseconds check(pid_t worker);

  /// Whether SIGTERM has been sent, and SIGKILL is not yet due.
  [[nodiscard]] bool is_in_grace_period() const;

 private:
  [[nodiscard]] Duration get_step_timeout() const;
  void discount_suspension(pid_t worker, Duration now);
  void start_timeout_if_due(pid_t worker, Duration now);

  const TestTree& tree_;
  const WorkerSettings& settings_;
  WorkerSharedState& shared_;
  pid_t worker_ = 0;
  Duration last_check_time_{};
  /// How long the step that began at `step_start_time_` has been suspended.
  Duration suspended_duration_{};
  Duration step_start_time_{};
  Duration stage_deadline_{};
  std::size_t requested_backtrace_count_ = 0;
};

}  // namespace sooner
