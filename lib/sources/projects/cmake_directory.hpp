// The files that CMake leaves in a build directory.
#pragma once

#include <filesystem>
#include <string>

namespace sooner {

/// Returns the content of the file at `path`, or an empty string if it cannot be read.
std::string read_file_if_any(const std::filesystem::path& path);

/// Returns the rest of the first line of `text` that starts with `prefix`, or an empty string.
std::string find_line_value(std::string_view text, std::string_view prefix);

/// Returns the directory with the CMakeCache.txt of `directory`, which may be below it. Returns `directory`
/// if there is none. The result is absolute.
std::filesystem::path find_cmake_root(const std::filesystem::path& directory);

/// Returns the value of the cache variable `name` for the build `directory`, or an empty string.
std::string read_cache_variable(const std::filesystem::path& directory, std::string_view name);

}  // namespace sooner
