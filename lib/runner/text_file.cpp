#include "lib/runner/text_file.hpp"

#include <absl/strings/str_replace.h>
#include <fmt/format.h>
#include <utf8cpp/utf8.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <fstream>

#include "lib/runner/errors.hpp"

namespace sooner {

std::string normalize_newlines(std::string text) {
  if (utf8::starts_with_bom(text.begin(), text.end())) text.erase(0, 3);
  return absl::StrReplaceAll(text, {{"\r\n", "\n"}, {"\r", "\n"}});
}

std::string read_text_file(const std::string& path, std::string_view file_kind) {
  constexpr std::size_t max_file_size = 64 << 20;
  std::ifstream file(path, std::ios::binary);
  std::string text;
  std::array<char, 1 << 16> chunk{};
  while (text.size() <= max_file_size && file.read(chunk.data(), chunk.size()).gcount() > 0) {
    text.append(chunk.data(), file.gcount());
  }
  if (text.size() > max_file_size)
    throw UsageError(fmt::format("the {} {} is larger than the limit of 64 MB.", file_kind, path));
  if (!file.eof())
    throw UsageError(fmt::format("cannot read the {} {}: {}.", file_kind, path, std::strerror(errno)));
  return validate_utf8_text(std::move(text), path, file_kind);
}

std::string validate_utf8_text(std::string text, const std::string& path, std::string_view file_kind) {
  text = normalize_newlines(std::move(text));
  const auto first_invalid_byte = std::find(text.begin(), utf8::find_invalid(text.begin(), text.end()), '\0');
  if (first_invalid_byte != text.end()) {
    throw UsageError(fmt::format("{}:{}: this is not UTF-8 text. Save the {} as UTF-8.", path,
                                 std::count(text.begin(), first_invalid_byte, '\n') + 1, file_kind));
  }
  return text;
}

}  // namespace sooner
