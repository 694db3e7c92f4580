#pragma once

#include "lib/app/toml_file.hpp"
#include "lib/runner/overrides.hpp"

namespace sooner {

/// Returns the overrides of `setting`, the key "override" of the config file at `path`. Throws UsageError
/// with the path and the line.
std::vector<Override> parse_overrides(const Setting& setting, const std::string& path);

}  // namespace sooner
