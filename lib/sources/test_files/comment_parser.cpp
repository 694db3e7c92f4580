#include "lib/sources/test_files/comment_parser.hpp"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "lib/runner/whitespace.hpp"

namespace sooner::filetests {
namespace {

constexpr int max_tag_count = 1000;

std::string_view strip_leading(std::string_view text, std::string_view characters) {
  return text.substr(std::min(text.find_first_not_of(characters), text.size()));
}

bool is_tag_name(std::string_view name) { return std::ranges::count(tag_names, name) > 0; }

class TagCollector {
 public:
  /// Parses `text`, which is line number `line` of the file without its comment delimiters.
  void add_line(std::string_view text, int line) {
    text = skip_spaces(text);
    // Text after an empty line is prose, not an argument of the previous tag.
    if (text.empty() && state_ == State::in_tag) state_ = State::between_tags;
    for (bool is_first = true; !text.empty(); is_first = false) {
      const std::string_view word = text.substr(0, measure_word(text));
      const std::string_view name = word.substr(0, word.find_first_of("/:"));
      const std::string lowercase_name =
          absl::AsciiStrToLower(std::string(name.substr(name.empty() ? 0 : 1)));
      const bool may_be_tag =
          is_first || (state_ == State::in_tag &&
                       (!is_in_prose() || (lowercase_name != "ignore" && is_tag_name(lowercase_name))));
      if (may_be_tag && name.size() > 1 && name[0] == '@' && absl::ascii_isalpha(name[1])) {
        std::string rest(word.substr(name.size()));
        if (rest.starts_with(':')) rest.replace(0, rest.find_first_not_of(':'), " ");
        add_tag({lowercase_name, rest, line});
      } else if (state_ == State::in_tag) {
        std::string& tag_text = descriptions_.back().back().text;
        tag_text += ' ';
        tag_text += word;
      }
      text = skip_spaces(text.substr(word.size()));
    }
  }

  std::vector<std::vector<Tag>> take_descriptions() {
    if (!descriptions_.empty()) std::ranges::move(misplaced_tags_, std::back_inserter(descriptions_.front()));
    return std::move(descriptions_);
  }

  void end_comment() { state_ = State::outside_description; }

 private:
  enum class State {
    /// The current comment has no @test so far.
    outside_description,
    /// Further words belong to the last tag.
    in_tag,
    /// An empty line has ended the last tag.
    between_tags,
  };

  void add_tag(Tag tag) {
    const bool starts_test = tag.name == "test";
    const bool is_in_description = starts_test || state_ != State::outside_description;
    if (is_in_description) state_ = State::in_tag;
    // A licence or a Doxygen comment may contain unrelated tags.
    if (!is_in_description && (!is_tag_name(tag.name) || tag.name == "bug" || tag.name == "summary")) return;
    // Beyond the limit, only the first @test is stored, because a file without one would report no error.
    if (tag_count_ > max_tag_count && !(starts_test && descriptions_.empty())) {
      end_comment();
      return;
    }
    if (!is_in_description) tag.error = fmt::format("@{} must follow a @test in the same comment", tag.name);
    ++tag_count_;
    if (tag_count_ > max_tag_count)
      tag.error = fmt::format("a file may have at most {} tags. Split it", max_tag_count);
    if (starts_test) descriptions_.emplace_back();
    std::vector<Tag>& tags = is_in_description ? descriptions_.back() : misplaced_tags_;
    tags.push_back(std::move(tag));
  }

  [[nodiscard]] bool is_in_prose() const {
    return state_ != State::in_tag || descriptions_.back().back().name == "summary" ||
           descriptions_.back().back().name == "ignore";
  }

  /// Returns the length of the first word of `text`, including quoted whitespace. In prose, a quote is an
  /// ordinary character.
  [[nodiscard]] std::size_t measure_word(std::string_view text) const {
    const bool is_prose = is_in_prose();
    std::size_t offset = 0;
    while (offset < text.size() && measure_space(text, offset) == 0) {
      const bool is_quote = (text[offset] == '"' || text[offset] == '\'') && (!is_prose || text[0] == '@');
      offset = std::min(is_quote ? text.find(text[offset], offset + 1) : offset, text.size() - 1) + 1;
    }
    return offset;
  }

  std::vector<std::vector<Tag>> descriptions_;
  std::vector<Tag> misplaced_tags_;
  int tag_count_ = 0;
  State state_ = State::outside_description;
};

}  // namespace

std::vector<std::vector<Tag>> parse_descriptions(std::string_view text, bool is_script) {
  TagCollector collector;
  int line = 1;
  bool is_in_block = false;
  bool follows_blank_line = false;
  while (!text.empty()) {
    std::string_view rest = skip_spaces(text.substr(0, text.find('\n')));
    text.remove_prefix(std::min(text.find('\n'), text.size() - 1) + 1);
    follows_blank_line |= rest.empty() && !is_in_block;
    if (rest.empty()) collector.add_line("", line);
    while (!rest.empty()) {
      if (!is_in_block && rest.starts_with(is_script ? "#" : "//")) {
        rest = skip_spaces(strip_leading(rest, is_script ? "#" : "/!"));
        // After a blank line the description continues only with a tag, so that no tag is silently ignored.
        if (follows_blank_line && !rest.starts_with('@')) collector.end_comment();
        follows_blank_line = false;
        collector.add_line(rest, line);
        rest = {};
      } else if (is_in_block || (!is_script && rest.starts_with("/*"))) {
        if (!is_in_block) {
          rest.remove_prefix(2);
          collector.end_comment();
        }
        const std::size_t end = rest.find("*/");
        const std::string_view comment_text = strip_leading(rest.substr(0, end), "*!");
        collector.add_line(
            comment_text.substr(0,
                                comment_text.find_last_not_of(end != std::string_view::npos ? "*" : "") + 1),
            line);
        is_in_block = end == std::string_view::npos;
        if (!is_in_block) collector.end_comment();
        rest = is_in_block ? "" : skip_spaces(rest.substr(end + 2));
      } else {
        return collector.take_descriptions();
      }
    }
    ++line;
  }
  return collector.take_descriptions();
}

}  // namespace sooner::filetests
