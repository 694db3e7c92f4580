// The verdict that CTest or Meson gives to a process that has terminated before its timeout.
#pragma once

#include "lib/sources/projects/entry.hpp"

namespace sooner {

struct EntryVerdict {
  /// One of passed, skipped, failed and error. A crash is a failure.
  Verdict verdict = Verdict::passed;
  /// One or more sentences that give the reason. Empty for a pass.
  std::string message = {};
};

/// `output` is all of stdout if `rules.parses_stdout()`, and otherwise all of stdout and stderr. It is not
/// read if `rules.uses_only_exit_code()`.
EntryVerdict compute_entry_verdict(const VerdictRules& rules, int wait_status, std::string_view output);

}  // namespace sooner
