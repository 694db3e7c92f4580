#include "lib/runner/retry_state.hpp"

namespace sooner {
namespace {

int get_severity(Verdict verdict, bool is_flaky = false) {
  switch (verdict) {
    case Verdict::failed: return 4;
    case Verdict::error: return 3;
    case Verdict::passed: return is_flaky ? 2 : 1;
    default: return 0;
  }
}

}  // namespace

void RetryState::add_attempt(Attempt&& attempt) {
  constexpr std::size_t max_stored_count = 1001;
  ++result_.attempt_count;
  if (is_failure_or_error(attempt.verdict)) {
    ++result_.failed_attempt_count;
    if (max_retry_count_ > 0 && result_.failed_attempts.size() < max_stored_count)
      result_.failed_attempts.push_back(
          {result_.attempt_count, attempt.verdict, attempt.message, attempt.output});
  } else if (!worst_failure_) {
    end_repetition(std::move(attempt), false);
    return;
  }

  if (attempt.verdict == Verdict::passed) {
    result_.last_output = std::move(attempt.output);
    attempt.message = std::move(worst_failure_->message);
    attempt.problems = std::move(worst_failure_->problems);
    attempt.output = std::move(worst_failure_->output);
    attempt.parts = std::move(worst_failure_->parts);
    end_repetition(std::move(attempt), true);
    return;
  }
  // A skip on a retry is not a pass, so the verdict remains a failure.
  if (!worst_failure_ || get_severity(attempt.verdict) > get_severity(worst_failure_->verdict))
    worst_failure_ = std::move(attempt);
  if (retry_count_ == max_retry_count_) {
    end_repetition(std::move(*worst_failure_), false);
  } else {
    ++retry_count_;
  }
}

void RetryState::end_repetition(Attempt&& attempt, bool is_flaky) {
  remaining_repetitions_ = attempt.failure_scope == FailureScope::test ? remaining_repetitions_ - 1 : 0;
  if (!has_result_ ||
      get_severity(attempt.verdict, is_flaky) > get_severity(result_.verdict, result_.is_flaky)) {
    static_cast<Attempt&>(result_) = std::move(attempt);
    result_.is_flaky = is_flaky;
  }
  has_result_ = true;
  // `attempt` may refer to this member, so it is reset last.
  worst_failure_.reset();
  retry_count_ = 0;
}

TestFinished RetryState::take_result() {
  if (worst_failure_) end_repetition(std::move(*worst_failure_), false);
  return std::move(result_);
}

}  // namespace sooner
