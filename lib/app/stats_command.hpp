#pragma once

#include <span>
#include <string>

namespace sooner {

/// Executes `sooner stats`, and returns its exit code. The first of `arguments` is "stats". Throws
/// UsageError.
int execute_stats_command(std::span<const std::string> arguments);

}  // namespace sooner
