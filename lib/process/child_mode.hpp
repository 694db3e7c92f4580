// The environment variable SOONER_CHILD, through which a sooner process gives a role to a binary that it
// executes.
#pragma once

#include <array>

namespace sooner {

enum class ChildMode {
  /// The binary runs its normal main function.
  none,
  /// The binary runs tests for the fork server that executed it.
  worker,
  /// The binary lists and runs its tests for a `sooner run` process.
  test_server,
  /// The binary runs its static initializers under a trace, and exits.
  startup_probe,
};

struct ChildRequest {
  ChildMode mode = ChildMode::none;
  /// The meaning of each descriptor depends on `mode`. An unused one is -1.
  std::array<int, 4> descriptors = {-1, -1, -1, -1};
  /// The shared memory file of an impact trace, or -1.
  int trace_descriptor = -1;
};

/// Stores `request` and the parent's process id in SOONER_CHILD, and clears FD_CLOEXEC on all descriptors of
/// `request`. Call it in the child, before exec.
void export_child_request(const ChildRequest& request);

/// Reads and unsets SOONER_CHILD, and sets FD_CLOEXEC on `descriptors`, but not on `trace_descriptor`.
/// Returns a default request, and changes no descriptor, if the variable is unset or malformed. It does the
/// same for `test_server` if the recorded process is not this one's parent, since a program that a static
/// initializer starts inherits the variable.
ChildRequest take_child_request();

/// Returns the trace descriptor of SOONER_CHILD in the null-terminated array `environment`, or -1. Erases
/// that field in place, so that neither `take_child_request` nor a program started later sees it. It uses no
/// allocation, getenv or locale, so it can be called from .preinit_array.
int take_trace_descriptor(char** environment);

}  // namespace sooner
