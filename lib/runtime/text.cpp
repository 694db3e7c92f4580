#include "lib/runtime/text.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <memory_resource>
#include <mutex>
#include <numeric>
#include <vector>

namespace sooner {
namespace {

bool is_continuation_byte(char byte) { return (byte & 0xc0) == 0x80; }
bool is_printable_ascii(char byte) { return byte >= ' ' && byte <= '~'; }
char to_lower_case(char byte) {
  return byte >= 'A' && byte <= 'Z' ? static_cast<char>(byte - 'A' + 'a') : byte;
}

/// Escapes invalid UTF-8, the printable characters in `escaped`, and the control characters not in `exempt`.
std::string escape(std::string_view text, std::string_view escaped, std::string_view exempt) {
  constexpr std::string_view named_characters = "\n\t\r\"\\";
  constexpr std::string_view names = "ntr\"\\";
  std::string result;
  result.reserve(text.size());
  for (std::size_t offset = 0; offset < text.size(); ++offset) {
    const char byte = text[offset];
    if (is_printable_ascii(byte) ? escaped.find(byte) == escaped.npos : exempt.find(byte) != exempt.npos) {
      result += byte;
      continue;
    }
    const std::size_t size = measure_utf8_character(text.substr(offset));
    const bool is_c1_control = size == 2 && byte == '\xc2' && (text[offset + 1] & 0xe0) == 0x80;
    if (size > 1 && !is_c1_control) {
      result += text.substr(offset, size);
      offset += size - 1;
    } else if (const std::size_t index = named_characters.find(byte); index != names.npos) {
      result += {'\\', names[index]};
    } else {
      result += "\\x" + format_hex_byte(static_cast<unsigned char>(byte));
    }
  }
  return result;
}

std::string pad_to_two_digits(long long number) { return concat(number < 10 ? "0" : "", number); }

}  // namespace

std::string_view copy_to_arena(std::string_view text) {
  static auto& arena = *new std::pmr::monotonic_buffer_resource(std::pmr::new_delete_resource());
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  auto* const copy = static_cast<char*>(arena.allocate(text.size() + 1, 1));
  *std::copy(text.begin(), text.end(), copy) = '\0';
  return {copy, text.size()};
}

std::string replace_all(std::string text, std::string_view pattern, std::string_view replacement) {
  for (std::size_t offset = text.find(pattern); offset != text.npos;
       offset = text.find(pattern, offset + replacement.size()))
    text.replace(offset, pattern.size(), replacement);
  return text;
}

void append_line(std::string& text, std::string_view line) {
  if (!text.empty()) text += '\n';
  text += line;
}

std::string indent_lines(std::string_view text, std::string_view prefix) {
  std::string result;
  do {
    const std::string_view line = text.substr(0, text.find('\n'));
    if (!line.empty()) result += prefix;
    result += line;
    result += '\n';
    text.remove_prefix(std::min(line.size() + 1, text.size()));
  } while (!text.empty());
  return result;
}

std::string escape_string_literal(std::string_view text) { return escape(text, "\"\\", ""); }
std::string escape_control_characters(std::string_view text) { return escape(text, "", "\t\n"); }

std::string escape_to_single_line(std::string_view text) {
  const bool is_plain = std::ranges::all_of(text, [](char byte) { return is_printable_ascii(byte); });
  return is_plain ? std::string(text) : escape(text, "", "");
}

std::size_t measure_utf8_character(std::string_view text) {
  if (text.empty()) return 0;
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return 1;
  const std::size_t size = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
  if (lead < 0xc2 || lead > 0xf4 || text.size() < size) return 0;
  if (!std::all_of(text.begin() + 1, text.begin() + size, is_continuation_byte)) return 0;
  // These ranges exclude overlong forms, surrogates, and code points above U+10FFFF.
  const auto second = static_cast<unsigned char>(text[1]);
  const unsigned min_second = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
  const unsigned max_second = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;
  return second >= min_second && second <= max_second ? size : 0;
}

std::size_t find_character_start(std::string_view text, std::size_t offset) {
  if (offset >= text.size()) return text.size();
  for (int step = 0; step < 3 && offset > 0 && is_continuation_byte(text[offset]); ++step) --offset;
  return offset;
}

void append_utf8(std::string& text, char32_t code_point) {
  if ((code_point >= 0xd800 && code_point <= 0xdfff) || code_point > 0x10ffff) code_point = 0xfffd;
  const int tail_size = code_point < 0x80 ? 0 : code_point < 0x800 ? 1 : code_point < 0x10000 ? 2 : 3;
  constexpr std::array<char32_t, 4> lead_bits{0, 0xc0, 0xe0, 0xf0};
  text += static_cast<char>(lead_bits[tail_size] | code_point >> 6 * tail_size);
  for (int index = tail_size - 1; index >= 0; --index)
    text += static_cast<char>(0x80 | (code_point >> 6 * index & 0x3f));
}

template <class Real>
std::string format_real(Real value) {
  std::array<char, 64> buffer{};
  std::to_chars(buffer.data(), &buffer.back(), value, std::chars_format::scientific);
  std::string text = buffer.data();
  if (!std::isfinite(value)) return text;
  const std::size_t exponent_offset = text.find('e');
  const int exponent = std::atoi(&text[exponent_offset + 1]);
  if (exponent < -4 || exponent >= 16) return text;

  // std::chars_format::fixed would give the exact digits of a large float, which are not the shortest.
  std::string digits = text.substr(0, exponent_offset);
  std::erase_if(digits, [](char character) { return character == '-' || character == '.'; });
  if (exponent < 0) digits.insert(0, -exponent, '0');
  const std::size_t integer_size = std::max(exponent, 0) + 1;
  digits.resize(std::max(digits.size(), integer_size), '0');
  if (digits.size() > integer_size) digits.insert(integer_size, ".");
  return concat(std::signbit(value) ? "-" : "", digits);
}

template std::string format_real(float);
template std::string format_real(double);
template std::string format_real(long double);

std::string format_duration(std::chrono::nanoseconds duration) {
  using namespace std::chrono_literals;
  if (duration < 10ms) return concat(duration / 1ms, '.', duration % 1ms / 100us, "ms");
  if (duration < 1s) return concat(duration / 1ms, "ms");
  if (duration < 1min) {
    const auto hundredths = (duration + 5ms) / 10ms;
    return concat(hundredths / 100, '.', pad_to_two_digits(hundredths % 100), 's');
  }
  if (duration < 1h) return concat(duration / 1min, 'm', pad_to_two_digits(duration % 1min / 1s), 's');
  return concat(duration / 1h, 'h', pad_to_two_digits(duration % 1h / 1min), 'm');
}

std::string format_count(std::size_t count, std::string_view noun) {
  return concat(count, ' ', noun, count == 1 ? "" : "s");
}

std::string format_hex_byte(unsigned char byte) {
  constexpr std::string_view digits = "0123456789abcdef";
  return {digits[byte / 16], digits[byte % 16]};
}

std::size_t compute_edit_distance(std::string_view first, std::string_view second) {
  const auto is_match = [&](std::size_t i, std::size_t j) {
    return to_lower_case(first[i - 1]) == to_lower_case(second[j - 1]);
  };
  // These are the last three rows of the dynamic programming table.
  std::vector<std::size_t> two_above(second.size() + 1);
  std::vector<std::size_t> above(second.size() + 1);
  std::vector<std::size_t> row(second.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (std::size_t i = 1; i <= first.size(); ++i) {
    std::swap(two_above, above);
    std::swap(above, row);
    row[0] = i;
    for (std::size_t j = 1; j <= second.size(); ++j) {
      row[j] = std::min({above[j] + 1, row[j - 1] + 1, above[j - 1] + (is_match(i, j) ? 0 : 1)});
      if (i > 1 && j > 1 && is_match(i, j - 1) && is_match(i - 1, j))
        row[j] = std::min(row[j], two_above[j - 2] + 1);
    }
  }
  return row.back();
}

std::string get_environment_variable(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr ? value : "";
}

}  // namespace sooner
