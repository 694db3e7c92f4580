// Applies a config file to the flags of a command.
#pragma once

#include "lib/app/flags.hpp"
#include "lib/runner/overrides.hpp"

namespace sooner {

/// Sets each option of `app` that the TOML file at `path` names, unless the command line or the environment
/// has set it, and returns its overrides. Throws UsageError with the path and the line.
std::vector<Override> apply_config(CLI::App& app, const std::string& path);

}  // namespace sooner
