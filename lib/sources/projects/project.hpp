// Reads the entries of a build directory through its build system's own listing.
#pragma once

#include <filesystem>

#include "lib/sources/projects/entry.hpp"

namespace sooner {

enum class BuildSystem : std::uint8_t { cmake, meson };

struct Project {
  /// In declared order.
  std::vector<Entry> entries = {};
  /// The project's timeout for an entry that has none of its own. Zero means none.
  Duration default_timeout{};
  /// To be shown at the start of the run.
  std::vector<std::string> notes = {};
};

/// Returns the build system that has configured `directory`, or nothing if it is not a build directory.
std::optional<BuildSystem> detect_build_system(const std::filesystem::path& directory);

/// Returns the message for a `directory` that holds a project's sources, or that is in such a directory, and
/// may not exist. It says which command configures the project. Returns nothing for any other path.
std::optional<std::string> describe_unconfigured_directory(const std::filesystem::path& directory);

/// Throws UsageError, with the command that corrects it, if `directory` has not been built or has no entry.
Project read_project(const std::filesystem::path& directory, BuildSystem system);

}  // namespace sooner
