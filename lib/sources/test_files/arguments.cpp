#include "lib/sources/test_files/arguments.hpp"

#include <absl/strings/ascii.h>

#include "lib/sources/test_files/parse_error.hpp"

namespace sooner::filetests {

Arguments split_arguments(std::string_view text) {
  Arguments arguments;
  char quote = '\0';
  bool is_in_argument = false;
  for (const char character : text) {
    const bool is_separator = quote == '\0' && absl::ascii_isspace(character);
    if (!is_in_argument && !is_separator) arguments.emplace_back();
    is_in_argument = !is_separator;
    if (character == quote || (quote == '\0' && (character == '"' || character == '\''))) {
      quote = quote == '\0' ? character : '\0';
    } else if (!is_separator) {
      arguments.back() += character;
    }
  }
  if (quote != '\0') throw_parse_error("the quote {} is not closed", quote);
  return arguments;
}

}  // namespace sooner::filetests
