#include "lib/sources/projects/cmake_directory.hpp"

#include <fstream>
#include <sstream>

#include "lib/runtime/text.hpp"

namespace sooner {

namespace fs = std::filesystem;

std::string read_file_if_any(const fs::path& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return std::move(text).str();
}

std::string find_line_value(std::string_view text, std::string_view prefix) {
  const std::string lines = concat('\n', text);
  const std::size_t start = lines.find(concat('\n', prefix));
  if (start == std::string::npos) return {};
  const std::size_t value_start = start + 1 + prefix.size();
  return lines.substr(value_start, lines.find_first_of("\r\n", value_start) - value_start);
}

fs::path find_cmake_root(const fs::path& directory) {
  fs::path start = fs::canonical(directory);
  for (fs::path path = start; path.has_relative_path(); path = path.parent_path()) {
    if (fs::exists(path / "CMakeCache.txt")) return path;
  }
  return start;
}

std::string read_cache_variable(const fs::path& directory, std::string_view name) {
  const std::string type_and_value =
      find_line_value(read_file_if_any(find_cmake_root(directory) / "CMakeCache.txt"), concat(name, ':'));
  return type_and_value.substr(type_and_value.find('=') + 1);
}

}  // namespace sooner
