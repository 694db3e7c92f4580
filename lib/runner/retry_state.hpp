#pragma once

#include "lib/runner/events.hpp"

namespace sooner {

/// Folds the attempts at one test, under --repeat and --retries, into its result.
class RetryState {
 public:
  /// Each of the `repetition_count` repetitions may be retried `max_retry_count` times.
  RetryState(std::uint32_t repetition_count, std::uint32_t max_retry_count)
      : remaining_repetitions_(repetition_count), max_retry_count_(max_retry_count) {}

  void add_attempt(Attempt&& attempt);

  [[nodiscard]] bool needs_attempt() const { return remaining_repetitions_ > 0; }
  /// Whether the next attempt is a retry, and not the start of a repetition.
  [[nodiscard]] bool needs_retry() const { return worst_failure_.has_value(); }
  /// Whether a finished repetition has failed or errored.
  [[nodiscard]] bool has_failed() const { return is_failure_or_error(result_.verdict); }

  /// Returns the result so far, even if more attempts are needed.
  TestFinished take_result();

 private:
  void end_repetition(Attempt&& attempt, bool is_flaky);

  std::uint32_t remaining_repetitions_;
  std::uint32_t max_retry_count_;
  std::uint32_t retry_count_ = 0;
  bool has_result_ = false;
  /// The worst attempt of the repetition that is being retried.
  std::optional<Attempt> worst_failure_;
  TestFinished result_;
};

}  // namespace sooner
