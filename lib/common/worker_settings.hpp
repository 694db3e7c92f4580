// How a worker is to run tests. The runner decides this, and the worker's process follows it.
#pragma once

#include <algorithm>
#include <sooner/policy.hpp>
#include <tuple>

namespace sooner {

/// The most tests that a worker is given at once.
inline constexpr std::size_t max_batch_size = 512;

struct WorkerSettings {
  /// For a test without a timeout annotation. Zero means none.
  Duration timeout{};
  /// Scales every timeout. It is 0 under a debugger, where a test may stay at a breakpoint indefinitely.
  double timeout_multiplier = 1;
  /// Every test gets a process of its own.
  bool is_always_fresh = false;
  /// The output of tests is not captured.
  bool has_live_output = false;
  /// The framework that owns `main` prints the progress of its own tests.
  bool host_prints_progress = false;
  bool shows_full_values = false;
  bool updates_snapshots = false;
  bool traps_on_failure = false;
  /// Each worker gets its own TEST_TMPDIR, for tests that were not written to run in parallel.
  bool has_own_temp_directory = false;

  [[nodiscard]] Duration scale_timeout(Duration unscaled) const {
    constexpr double max_nanoseconds = 3e18;
    const double scaled =
        std::min(static_cast<double>(unscaled.count()) * timeout_multiplier, max_nanoseconds);
    return std::chrono::ceil<Duration>(std::chrono::duration<double, Duration::period>(scaled));
  }

  auto tie_fields() {
    return std::tie(timeout, timeout_multiplier, is_always_fresh, has_live_output, host_prints_progress,
                    shows_full_values, updates_snapshots, traps_on_failure, has_own_temp_directory);
  }
};

/// Returns the time on the steady clock, which all processes of a machine share.
inline Duration get_steady_time() { return std::chrono::steady_clock::now().time_since_epoch(); }

}  // namespace sooner
