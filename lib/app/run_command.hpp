#pragma once

#include <span>
#include <string>

#include "lib/sources/projects/project.hpp"

namespace sooner {

/// Executes `sooner run`, and returns its exit code. The first of `arguments` is "run". Throws UsageError.
int execute_run_command(std::span<const std::string> arguments);

/// Does what `sooner run --build` does before it lists the tests, and returns the exit code.
int prepare_and_build(std::span<const std::string> arguments);

/// Returns those of `paths` that are build directories. Throws UsageError if none is.
std::vector<std::pair<std::string, BuildSystem>> find_build_directories(std::span<const std::string> paths);

}  // namespace sooner
