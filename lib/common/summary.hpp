#pragma once

#include <array>

#include "lib/runtime/text.hpp"

namespace sooner {

/// Returns a text such as "6 passed, 1 failed, 2 skipped". `verdict_counts` is indexed by Verdict.
inline std::string format_verdict_counts(const std::array<std::size_t, 5>& verdict_counts,
                                         std::size_t flaky_count, std::size_t run_failure_count) {
  const auto [passed_count, failed_count, error_count, skipped_count, not_run_count] = verdict_counts;
  std::string text = concat(passed_count, " passed");
  if (flaky_count > 0) text += concat(" (", flaky_count, " flaky)");
  text += concat(", ", failed_count, " failed");
  if (error_count > 0) text += ", " + format_count(error_count, "error");
  if (skipped_count > 0) text += concat(", ", skipped_count, " skipped");
  if (not_run_count > 0) text += concat(", ", not_run_count, " not run");
  if (run_failure_count > 0)
    text += concat(", ", format_count(run_failure_count, "failure"), " outside tests");
  return text;
}

}  // namespace sooner
