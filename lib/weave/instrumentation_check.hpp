// Detects code that weave cannot observe. Such code has no steps, so its races could never be detected, and
// what it orders would look like a race.
#pragma once

#include <absl/container/flat_hash_set.h>

#include <expected>
#include <initializer_list>
#include <string>

namespace sooner::weave {

enum class CheckedCode {
  /// Only code that may synchronise threads: atomic instructions, and inline assembly that writes to memory.
  synchronising,
  /// Also user code that was compiled without instrumentation.
  all,
};

/// Checks the code in and called by `functions`, which holds an address in each instrumented function that
/// has run. Code whose function or module name starts with a prefix in `trusted` is exempt. The error is a
/// message with the cause and the fix.
std::expected<void, std::string> check_instrumentation(const absl::flat_hash_set<const void*>& functions,
                                                       std::initializer_list<const char*> trusted,
                                                       CheckedCode checked_code);

}  // namespace sooner::weave
