// How early in the run the failures were known.
#pragma once

#include "lib/runner/events.hpp"

namespace sooner {

/// Sums the durations of the tests in the order in which they finish.
class TimeToFailureGain {
 public:
  void add_result(const TestFinished& result);

  /// Returns a sentence that compares the test time up to the last failure with the total. Returns nothing if
  /// no test failed, if a test did not run, or if less than 100 ms followed the last failure.
  [[nodiscard]] std::optional<std::string> format_summary() const;

 private:
  Duration total_duration_{};
  Duration duration_at_last_failure_{};
  std::size_t failure_count_ = 0;
  bool is_run_complete_ = true;
};

}  // namespace sooner
