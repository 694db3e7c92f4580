// String formatting and escaping.
#pragma once

#include <charconv>
#include <chrono>
#include <string>
#include <string_view>
#include <type_traits>

namespace sooner {

/// Concatenates strings, characters and integers.
template <class... Parts>
std::string concat(const Parts&... parts) {
  std::string text;
  const auto append = [&text](const auto& part) {
    using Part = std::remove_cvref_t<decltype(part)>;
    if constexpr (std::is_integral_v<Part> && !std::is_same_v<Part, char>) {
      text += std::to_string(part);
    } else {
      text += part;
    }
  };
  (append(parts), ...);
  return text;
}

/// Returns a NUL-terminated copy of `text` that is never freed.
std::string_view copy_to_arena(std::string_view text);

std::string replace_all(std::string text, std::string_view pattern, std::string_view replacement);
/// Appends `line` to `text`, after a newline unless `text` is empty.
void append_line(std::string& text, std::string_view line);
/// Returns `text` with `prefix` before each non-empty line, and a newline after the last line.
std::string indent_lines(std::string_view text, std::string_view prefix);

/// Escapes `text` as the inside of a C++ string literal. Valid UTF-8 is not escaped.
std::string escape_string_literal(std::string_view text);
/// Escapes invalid UTF-8, and all control characters but tab and newline, so that a terminal prints `text`
/// and does not interpret it.
std::string escape_control_characters(std::string_view text);
/// As escape_control_characters, and also escapes tab and newline.
std::string escape_to_single_line(std::string_view text);

/// Returns the size of the UTF-8 character at the start of `text`, or 0 if that is not a valid one.
std::size_t measure_utf8_character(std::string_view text);
/// Returns the largest offset up to `offset` that does not split a UTF-8 character of `text`.
std::size_t find_character_start(std::string_view text, std::size_t offset);
/// Appends `code_point` as UTF-8, or U+FFFD if it is a surrogate or out of range.
void append_utf8(std::string& text, char32_t code_point);

/// Returns the shortest decimal text that parses back to `value`. Real is float, double or long double.
template <class Real>
std::string format_real(Real value);
/// Returns a text such as "0.4ms", "2.31s" or "3m05s".
std::string format_duration(std::chrono::nanoseconds duration);
/// Returns a text such as "1 test" or "2 tests".
std::string format_count(std::size_t count, std::string_view noun);
std::string format_hex_byte(unsigned char byte);

/// Returns whether all of `text` is a number, which may have a plus sign.
template <class Number>
bool parse_number(std::string_view text, Number& number) {
  if (text.starts_with('+')) text.remove_prefix(1);
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size();
}

/// Returns the edit distance, ignoring ASCII case. A transposition of adjacent characters is one edit.
std::size_t compute_edit_distance(std::string_view first, std::string_view second);

/// Returns the value of the environment variable `name`, or an empty string if it is not set.
std::string get_environment_variable(const char* name);

}  // namespace sooner
