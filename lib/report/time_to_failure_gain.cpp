#include "lib/report/time_to_failure_gain.hpp"

#include <fmt/format.h>

#include "lib/runner/text.hpp"

namespace sooner {

void TimeToFailureGain::add_result(const TestFinished& result) {
  total_duration_ += result.duration;
  is_run_complete_ &= result.verdict != Verdict::not_run;
  if (result.verdict != Verdict::failed) return;
  ++failure_count_;
  duration_at_last_failure_ = total_duration_;
}

std::optional<std::string> TimeToFailureGain::format_summary() const {
  using namespace std::chrono_literals;
  if (failure_count_ == 0 || !is_run_complete_ || total_duration_ - duration_at_last_failure_ < 100ms)
    return std::nullopt;
  return fmt::format(
      "{} known after {} of {} of test time.",
      failure_count_ == 1 ? "The failure was" : fmt::format("All {} failures were", failure_count_),
      format_duration(duration_at_last_failure_), format_duration(total_duration_));
}

}  // namespace sooner
