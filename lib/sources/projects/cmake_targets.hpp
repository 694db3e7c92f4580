// Finds the targets that a CMake project's tests run, through CMake's file API.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace sooner {

/// Asks CMake to describe the targets of the build directory `root` whenever it configures that. Returns
/// whether it has done so already.
bool request_target_descriptions(const std::filesystem::path& root);

/// Returns the executable targets that the test files of CTest name. Some may not be default targets. Throws
/// std::exception if CMake has not described the targets.
std::vector<std::string> list_test_targets(const std::filesystem::path& root);

}  // namespace sooner
