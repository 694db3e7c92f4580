// Builds a project with its own tools.
#pragma once

#include "lib/sources/projects/project.hpp"

namespace sooner {

/// Builds the default targets of `directory` and the programs of its tests, with `job_count` jobs. The tools
/// print to stderr. Returns a sentence if the build has failed.
std::expected<void, std::string> build_project(const std::filesystem::path& directory, BuildSystem system,
                                               std::size_t job_count);

/// Returns the directory of the sources from which `directory` was configured. Throws UsageError if the build
/// directory does not say.
std::filesystem::path find_source_directory(const std::filesystem::path& directory, BuildSystem system);

}  // namespace sooner
