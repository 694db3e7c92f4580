#include "lib/diff/text_diff.hpp"

#include <algorithm>

#include "lib/diff/edit_script.hpp"
#include "lib/runtime/printer.hpp"
#include "lib/runtime/text.hpp"

namespace sooner {
namespace {

std::size_t find_mismatch(std::string_view left, std::string_view right) {
  return std::mismatch(left.begin(), left.end(), right.begin(), right.end()).first - left.begin();
}

/// Whether the first difference involves a character outside ASCII, which may be invisible or a look-alike.
bool differs_outside_ascii(std::string_view left, std::string_view right) {
  const std::size_t offset = find_mismatch(left, right);
  return (offset < left.size() && (left[offset] & 0x80) != 0) ||
         (offset < right.size() && (right[offset] & 0x80) != 0);
}

/// As escape_string_literal, and also replaces each character outside ASCII by its code point.
std::string escape_to_ascii(std::string_view text) {
  std::string result;
  for (std::size_t size = 0; !text.empty(); text.remove_prefix(size)) {
    size = std::max<std::size_t>(measure_utf8_character(text), 1);
    unsigned code_point = text[0] & (0x7f >> size);
    for (const char byte : text.substr(1, size - 1)) code_point = code_point << 6 | (byte & 0x3f);
    result += size == 1 ? escape_string_literal(text.substr(0, 1))
                        : concat("\\u{", size == 4 ? format_hex_byte(code_point >> 16) : "",
                                 format_hex_byte(code_point >> 8), format_hex_byte(code_point), '}');
  }
  return result;
}

std::string format_excerpts(std::string_view left, std::string_view right, std::string_view indentation) {
  constexpr std::size_t bytes_before = 24;
  constexpr std::size_t bytes_after = 40;
  const auto escape = differs_outside_ascii(left, right) ? escape_to_ascii : escape_string_literal;
  const std::size_t offset = find_mismatch(left, right);
  const std::size_t middle = find_character_start(left, offset);
  const std::size_t begin = find_character_start(left, middle - std::min(middle, bytes_before));
  const std::string prefix =
      (begin > 0 ? "...\"" : "\"") + escape_string_literal(left.substr(begin, middle - begin));
  const auto format_excerpt = [&](std::string_view text) {
    const std::size_t end = std::max(middle, find_character_start(text, middle + bytes_after));
    return concat('\n', indentation, "  ", prefix, escape(text.substr(middle, end - middle)),
                  end < text.size() ? "\"..." : "\"");
  };
  const auto column = std::ranges::count_if(prefix, [](char byte) { return (byte & 0xc0) != 0x80; });
  return concat('\n', indentation, "first difference at byte ", offset, ':', format_excerpt(left),
                format_excerpt(right), '\n', indentation, "  ", std::string(column, ' '), '^');
}

struct Lines {
  /// Each line includes its newline.
  explicit Lines(std::string_view text) {
    while (!text.empty()) {
      texts.push_back(text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1));
      hashes.push_back(std::hash<std::string_view>()(texts.back()));
      text.remove_prefix(texts.back().size());
    }
  }

  std::vector<std::string_view> texts;
  std::vector<std::uint64_t> hashes;
};

class LineDiff {
 public:
  LineDiff(std::string_view left, std::string_view right, std::string_view indentation)
      : left_(left), right_(right), indentation_(indentation) {}

  std::string format() {
    const std::vector<Edit> edits = compute_edits(left_.hashes, right_.hashes);
    const std::size_t max_edit_count = is_full_ ? 1000 : 8;
    std::size_t next_line = 0;
    for (std::size_t index = 0; index < std::min(edits.size(), max_edit_count); ++index) {
      const Edit& edit = edits[index];
      const std::size_t begin =
          std::max(next_line, edit.left_begin - std::min(edit.left_begin, context_size));
      if (begin > next_line || index == 0) add_text(concat("@@ line ", edit.left_begin + 1, " @@"));
      add_lines(' ', left_, begin, edit.left_begin, nullptr);
      add_lines('-', left_, edit.left_begin, edit.left_end, &edit);
      add_lines('+', right_, edit.right_begin, edit.right_end, &edit);
      next_line = std::min(edit.left_end + context_size,
                           index + 1 < edits.size() ? edits[index + 1].left_begin : left_.texts.size());
      add_lines(' ', left_, edit.left_end, next_line, nullptr);
    }
    if (edits.size() > max_edit_count)
      add_text(concat("and ", format_count(edits.size() - max_edit_count, "more change")));
    return std::move(text_);
  }

 private:
  static constexpr std::size_t context_size = 2;

  void add_text(std::string_view line) { text_ += concat('\n', indentation_, line); }

  void add_lines(char mark, const Lines& lines, std::size_t begin, std::size_t end, const Edit* edit) {
    const std::size_t count = std::min<std::size_t>(end - begin, is_full_ ? 1000 : 10);
    for (std::size_t index = 0; index < count; ++index) {
      const bool is_paired = edit != nullptr && edit->left_begin + index < edit->left_end &&
                             edit->right_begin + index < edit->right_end;
      const std::size_t mismatch = is_paired ? find_mismatch(left_.texts[edit->left_begin + index],
                                                             right_.texts[edit->right_begin + index])
                                             : 0;
      add_line(mark, lines.texts[begin + index], mismatch);
    }
    if (begin + count < end) add_text(concat(mark, " ... ", format_count(end - begin - count, "more line")));
  }

  /// Of a long `line`, this shows the part around the offset `mismatch`.
  void add_line(char mark, std::string_view line, std::size_t mismatch) {
    const std::size_t max_size = is_full_ ? 10'000 : 120;
    const bool has_newline = line.ends_with('\n');
    if (has_newline) line.remove_suffix(1);
    const std::size_t begin =
        mismatch + 20 > max_size ? find_character_start(line, mismatch - max_size / 2) : 0;
    const std::size_t end = find_character_start(line, begin + max_size);
    std::string shown = escape_to_single_line(line.substr(begin, end - begin));
    if (mark != ' ' && end == line.size() && shown.ends_with(' '))
      shown.replace(shown.size() - 1, 1, "\\x20");
    add_text(concat(mark, ' ', begin > 0 ? "..." : "", shown, end < line.size() ? "..." : ""));
    if (mark != ' ' && !has_newline && has_final_newline(mark == '-' ? right_ : left_))
      add_text("\\ no newline at the end");
  }

  static bool has_final_newline(const Lines& lines) {
    return !lines.texts.empty() && lines.texts.back().ends_with('\n');
  }

  const Lines left_;
  const Lines right_;
  const std::string_view indentation_;
  const bool is_full_ = get_run_format_options().limits == ValueLimits::full;
  std::string text_;
};

bool has_several_lines(std::string_view text) {
  return text.find('\n') < text.size() - std::min<std::size_t>(text.size(), 1);
}

}  // namespace

std::string format_line_diff(std::string_view left, std::string_view right, std::string_view indentation) {
  return LineDiff(left, right, indentation).format() +
         (differs_outside_ascii(left, right) ? format_excerpts(left, right, indentation) : "");
}

std::string format_text_difference(std::string_view left, std::string_view right,
                                   std::string_view indentation) {
  constexpr std::size_t max_short_size = 12;
  if (left == right) return "";
  if (has_several_lines(left) || has_several_lines(right))
    return concat('\n', indentation,
                  "line diff (- left, + right):", format_line_diff(left, right, concat(indentation, "  ")));
  const bool is_plain =
      std::min(left.size(), right.size()) <= max_short_size && !differs_outside_ascii(left, right);
  return is_plain ? "" : format_excerpts(left, right, indentation);
}

}  // namespace sooner
