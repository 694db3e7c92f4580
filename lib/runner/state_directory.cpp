#include "lib/runner/state_directory.hpp"

#include <fstream>

namespace sooner {

namespace fs = std::filesystem;

std::error_code create_state_directory(const fs::path& directory) {
  std::error_code error;
  if (!fs::exists(directory, error) && directory.has_relative_path()) {
    if (const std::error_code parent_error = create_state_directory(directory.parent_path()))
      return parent_error;
  }
  if (fs::create_directory(directory, error) && directory.filename() == ".sooner")
    std::ofstream(directory / ".gitignore") << "*\n";
  return error == std::errc::file_exists ? make_error_code(std::errc::not_a_directory) : error;
}

}  // namespace sooner
