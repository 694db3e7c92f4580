// Reads the entries of a CMake project from `ctest --show-only=json-v1`.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "lib/sources/projects/project.hpp"

namespace sooner {

/// Returns the entries of `listing`, which the program `ctest` has printed in the absolute `directory`.
/// Throws UsageError if their dependencies form a cycle.
std::vector<Entry> parse_ctest_listing(const nlohmann::json& listing, const std::filesystem::path& directory,
                                       const std::string& ctest);

/// Throws UsageError if CTest fails, or the project needs something of it that sooner does not do.
Project read_ctest_project(const std::filesystem::path& directory);

}  // namespace sooner
