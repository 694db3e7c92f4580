// Reads test files, scripts and reference outputs.
#pragma once

#include <string>

namespace sooner::filetests {

/// The size limit of a test file, a script and a reference output, in bytes.
constexpr std::size_t max_input_size = 64 << 20;

/// Returns the contents of the file at `path`. Throws std::runtime_error if it cannot be opened.
std::string read_file(const std::string& path);

/// Returns at most the first `max_size` bytes of the file at `path`. Throws std::runtime_error if it cannot
/// be opened.
std::string read_file_prefix(const std::string& path, std::size_t max_size);

/// Throws std::runtime_error if the file at `path` is larger than max_input_size.
void check_input_size(const std::string& path);

}  // namespace sooner::filetests
