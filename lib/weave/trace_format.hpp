// Formats the failure of a schedule and the steps that led to it.
#pragma once

#include "lib/weave/execution.hpp"

namespace sooner::weave {

/// Returns the failure message of `schedule`, followed by a table of the preceding steps with a column for
/// each thread. The message is omitted if the failure is a check, which reports itself.
std::string format_failure_trace(const Execution& schedule);

}  // namespace sooner::weave
