#pragma once

#include <filesystem>

namespace sooner {

/// Creates `directory` and its parents, unless they exist. A new `.sooner` among them is hidden from git.
std::error_code create_state_directory(const std::filesystem::path& directory);

}  // namespace sooner
