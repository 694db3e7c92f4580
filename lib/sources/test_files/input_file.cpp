#include "lib/sources/test_files/input_file.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "lib/sources/test_files/parse_error.hpp"

namespace sooner::filetests {

std::string read_file(const std::string& path) { return read_file_prefix(path, std::string::npos); }

std::string read_file_prefix(const std::string& path, std::size_t max_size) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw_parse_error("cannot read {}: {}", path, std::strerror(errno));
  std::string bytes;
  std::array<char, 1 << 14> chunk{};
  while (file && bytes.size() < max_size) {
    file.read(chunk.data(), static_cast<std::streamsize>(std::min(chunk.size(), max_size - bytes.size())));
    bytes.append(chunk.data(), file.gcount());
  }
  return bytes;
}

void check_input_size(const std::string& path) {
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(path, error);
  if (!error && size > max_input_size)
    throw_parse_error("{} is larger than the limit of {} MB", path, max_input_size >> 20);
}

}  // namespace sooner::filetests
