// Finds out from the machine code whether a value that has just been read can still affect a verdict.
#pragma once

#include "lib/weave/thread.hpp"

namespace sooner::weave {

/// The calls that decide a verdict, of those that can follow some point in a function.
struct VerdictCalls {
  /// Any check.
  bool has_check = false;
  /// A call that is made only to fail: FAIL, a failed assert or GoogleTest expectation, or a throw.
  bool has_failure = false;
};

/// Returns the calls that can follow the return to `return_address` before its function returns, directly or
/// through user functions. Indirect calls are not followed.
VerdictCalls find_verdict_calls(const void* return_address);

/// Returns whether the scenario's remaining code, from the current hook of `thread` on, can check or fail.
bool may_reach_verdict(const Thread& thread);

}  // namespace sooner::weave
