#include "lib/sources/projects/cmake_regex.hpp"

#include <regex.h>

#include <array>

#include "lib/runtime/text.hpp"

namespace sooner {
namespace {

constexpr std::string_view special_characters = "^$.[]|()?+*\\{}";

/// Removes a bracket expression from the start of `pattern`, which follows its '[', and returns it in POSIX's
/// syntax. That differs only in giving "[:", "[." and "[=" a meaning.
std::string take_bracket_expression(std::string_view& pattern) {
  const std::size_t first = pattern.starts_with('^') ? 1 : 0;
  const std::string_view content = pattern.substr(0, pattern.find(']', first + 1));
  std::string result = "[";
  for (const char character : content) {
    if (character == '[') {
      result += "[.[.]";
    } else {
      result += character;
    }
  }
  pattern.remove_prefix(content.size());
  if (pattern.empty()) return result;
  pattern.remove_prefix(1);
  return result + ']';
}

/// In CMake's dialect a backslash makes any character literal, and braces are always literal. Returns
/// the reason if `pattern` is refused.
std::expected<std::string, std::string> translate_to_posix(std::string_view pattern) {
  // The C library copies the operand of each +, so nesting takes exponential time and memory.
  constexpr int max_depth = 12;
  constexpr std::string_view quantifiers = "*+?";
  std::string result;
  int depth = 0;
  while (!pattern.empty()) {
    const char character = pattern.front();
    pattern.remove_prefix(1);
    if (character == '[') {
      result += take_bracket_expression(pattern);
    } else if (character == '\\' && !pattern.empty()) {
      result += escape_cmake_regex(pattern.substr(0, 1));
      pattern.remove_prefix(1);
    } else if (character == '^' || character == '$') {
      // Inside a pattern, glibc would match these two at a newline too.
      result += character == '^' ? "\\`" : "\\'";
    } else {
      if (character == '(' && ++depth > max_depth)
        return std::unexpected(concat("Groups nest more than ", max_depth, " deep"));
      if (character == ')' && depth > 0) --depth;
      if (quantifiers.contains(character) && pattern.find_first_of(quantifiers) == 0)
        return std::unexpected("A quantifier follows another");
      if (character == '{' || character == '}') result += '\\';
      result += character;
    }
  }
  return result;
}

}  // namespace

std::string escape_cmake_regex(std::string_view text) {
  std::string result;
  for (const char character : text) {
    if (special_characters.contains(character)) result += '\\';
    result += character;
  }
  return result;
}

std::expected<bool, std::string> search_cmake_regex(std::string_view pattern, std::string_view text) {
  const auto translated = translate_to_posix(pattern);
  if (!translated) return std::unexpected(translated.error());
  regex_t compiled;
  if (const int error = regcomp(&compiled, translated->c_str(), REG_EXTENDED | REG_NOSUB); error != 0) {
    std::array<char, 128> message{};
    regerror(error, &compiled, message.data(), message.size());
    return std::unexpected(message.data());
  }
  const bool is_found = regexec(&compiled, std::string(text).c_str(), 0, nullptr, 0) == 0;
  regfree(&compiled);
  return is_found;
}

}  // namespace sooner
