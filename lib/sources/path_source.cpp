#include "lib/sources/path_source.hpp"

#include <filesystem>

namespace sooner {

std::string PathArgument::get_name() const {
  return qualifier.empty() ? escape_to_single_line(std::filesystem::path(path).filename().string())
                           : qualifier;
}

std::string get_file_version(const std::string& path) {
  std::error_code ignored;
  return std::to_string(std::filesystem::last_write_time(path, ignored).time_since_epoch().count());
}

}  // namespace sooner
