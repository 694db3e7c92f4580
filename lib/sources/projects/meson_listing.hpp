// Reads the entries of a Meson project, through list_meson_tests.py.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "lib/sources/projects/project.hpp"

namespace sooner {

/// Returns the entries of `listing`, which that script has printed for the absolute `directory`. Entries of
/// one name get their first suite as a prefix, as in "parser/basic", where that tells them apart.
std::vector<Entry> parse_meson_listing(const nlohmann::json& listing, const std::filesystem::path& directory);

/// Throws UsageError if Meson fails.
Project read_meson_project(const std::filesystem::path& directory);

}  // namespace sooner
