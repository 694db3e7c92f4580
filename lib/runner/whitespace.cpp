#include "lib/runner/whitespace.hpp"

#include <utf8cpp/utf8.h>

namespace sooner {
namespace {

bool is_unicode_space(char32_t code_point) {
  constexpr std::u32string_view other_spaces =
      U"\x85\xa0\x1680\x180e\x2028\x2029\x202f\x205f\x2060\x3000\xfeff";
  // This range has the typographic spaces, the zero-width space and the directional marks.
  return (code_point >= 0x2000 && code_point <= 0x200f) ||
         other_spaces.find(code_point) != std::u32string_view::npos;
}

bool is_ascii(char byte) { return static_cast<unsigned char>(byte) < 0x80; }

}  // namespace

std::size_t measure_space(std::string_view text, std::size_t offset) {
  if (offset >= text.size()) return 0;
  const char byte = text[offset];
  if (is_ascii(byte)) return byte == ' ' || byte == '\t' || byte == '\f' || byte == '\v' ? 1 : 0;
  // Outside a UTF-8 sequence, this byte is the no-break space of Latin-1.
  if (byte == '\xa0') return offset == 0 || is_ascii(text[offset - 1]) ? 1 : 0;

  const std::string_view window = text.substr(offset, 3);
  const auto* const valid_end = utf8::find_invalid(window.data(), window.data() + window.size());
  const char* cursor = window.data();
  if (cursor == valid_end || !is_unicode_space(utf8::next(cursor, valid_end))) return 0;
  return cursor - window.data();
}

std::string_view skip_spaces(std::string_view text) {
  for (std::size_t size = measure_space(text, 0); size > 0; size = measure_space(text, 0))
    text.remove_prefix(size);
  return text;
}

std::size_t find_space(std::string_view text) {
  std::size_t offset = 0;
  while (offset < text.size() && measure_space(text, offset) == 0) ++offset;
  return offset;
}

}  // namespace sooner
