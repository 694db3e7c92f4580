#pragma once

#include <span>
#include <string>

namespace sooner {

/// Runs `sooner watch` until a signal ends it, and returns the exit code. `arguments` start with "watch".
int execute_watch_command(std::span<const std::string> arguments);

}  // namespace sooner
