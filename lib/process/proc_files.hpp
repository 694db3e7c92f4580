// Readers of /proc. They call the C library directly, so that impact analysis does not record the files as a
// test's inputs.
#pragma once

#include <string>
#include <vector>

namespace sooner {

/// Returns the content of the file at `path`, or an empty string if it cannot be read.
std::string read_proc_file(const std::string& path);
/// Returns the content of the open file `descriptor` from offset 0, or an empty string if it cannot be read.
std::string read_proc_file(int descriptor);

/// Returns the numbers in `text`, which are separated by spaces. Any other token is skipped.
std::vector<int> parse_numbers(const std::string& text);

/// Returns the numeric names in the directory at `path`, in ascending order.
std::vector<int> list_numeric_entries(const std::string& path);

/// Returns the descriptors that this process has open, in ascending order.
std::vector<int> list_descriptors();

/// Returns whether the open file behind `descriptor` holds a lock from flock or fcntl.
bool holds_file_lock(int descriptor);

}  // namespace sooner
