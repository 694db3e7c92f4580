// Decides for how long short tests share one traced process. Each of them then depends on all that the
// process executes and reads, so a process is used only until it has amortized its cost.
#pragma once

#include <atomic>

#include <sooner/policy.hpp>

namespace sooner {

/// While this is true, the process runs no traced test, and its library calls need not be observed.
inline std::atomic<bool> is_tracing_paused = false;

/// Measures how long it takes to replace a worker's traced process. It outlives those processes in shared
/// memory, where all zeros is its initial state.
class ProcessCost {
 public:
  /// Called when a process refuses a test so that the test gets another trace.
  void begin_replacement(Duration now) { replacement_start_time_ = now; }

  /// Called when a process is about to run its first test.
  void end_replacement(Duration now) {
    if (replacement_start_time_ == Duration()) return;
    const Duration sample = now - replacement_start_time_;
    replacement_start_time_ = {};
    ++replacement_count_;
    if (minimum_ == Duration() || sample < minimum_) minimum_ = sample;
  }

  /// Returns the shortest replacement so far, which load distorts least, or 0 before the first.
  [[nodiscard]] Duration get_estimate() const { return minimum_; }
  [[nodiscard]] std::size_t get_replacement_count() const { return replacement_count_; }

 private:
  Duration replacement_start_time_;
  Duration minimum_;
  std::size_t replacement_count_;
};

/// Returns whether a process that has run tests for `elapsed` should run another, if replacing it takes
/// `process_cost` and its worker has had `replacement_count` replacements. Another suite tends to execute
/// other code, so it joins a process only once many have been used.
constexpr bool should_share_trace(Duration elapsed, Duration process_cost, std::size_t replacement_count,
                                  bool is_same_suite) {
  if (is_same_suite) return elapsed < process_cost * 20;
  return replacement_count >= 20 && elapsed < process_cost * 12;
}

}  // namespace sooner
