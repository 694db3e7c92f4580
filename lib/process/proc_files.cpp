#include "lib/process/proc_files.hpp"

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <dirent.h>
#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "lib/process/unique_fd.hpp"

namespace sooner {

std::string read_proc_file(int descriptor) {
  std::string text;
  std::array<char, 4096> block;
  for (;;) {
    const ssize_t size = pread(descriptor, block.data(), block.size(), static_cast<off_t>(text.size()));
    if (size <= 0) return text;
    text.append(block.data(), size);
  }
}

std::string read_proc_file(const std::string& path) {
  return read_proc_file(UniqueFd(open(path.c_str(), O_RDONLY | O_CLOEXEC)).get());
}

std::vector<int> parse_numbers(const std::string& text) {
  std::vector<int> numbers;
  for (const auto token : absl::StrSplit(text, ' ')) {
    if (int number = 0; absl::SimpleAtoi(token, &number)) numbers.push_back(number);
  }
  return numbers;
}

std::vector<int> list_numeric_entries(const std::string& path) {
  std::vector<int> numbers;
  DIR* directory = opendir(path.c_str());
  if (directory == nullptr) return numbers;
  while (const dirent* entry = readdir(directory)) {
    if (int number = 0; absl::SimpleAtoi(entry->d_name, &number)) numbers.push_back(number);
  }
  closedir(directory);
  std::ranges::sort(numbers);
  return numbers;
}

std::vector<int> list_descriptors() {
  std::vector<int> descriptors = list_numeric_entries("/proc/self/fd");
  // The list includes the descriptor that opendir used, which is closed by now.
  std::erase_if(descriptors, [](int descriptor) { return fcntl(descriptor, F_GETFD) < 0; });
  return descriptors;
}

bool holds_file_lock(int descriptor) {
  return read_proc_file(fmt::format("/proc/self/fdinfo/{}", descriptor)).contains("\nlock:");
}

}  // namespace sooner
