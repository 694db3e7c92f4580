#pragma once

#include <span>
#include <string>

namespace sooner {

/// Executes `sooner merge`, and returns its exit code. The first of `arguments` is "merge". Throws
/// UsageError.
int execute_merge_command(std::span<const std::string> arguments);

}  // namespace sooner
