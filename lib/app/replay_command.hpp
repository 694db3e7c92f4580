#pragma once

#include <span>
#include <string>

namespace sooner {

/// Executes `sooner replay`, and returns its exit code. The first of `arguments` is "replay". Throws
/// UsageError.
int execute_replay_command(std::span<const std::string> arguments);

}  // namespace sooner
