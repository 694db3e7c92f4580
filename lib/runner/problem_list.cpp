#include "lib/runner/problem_list.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <algorithm>

#include "lib/runner/errors.hpp"
#include "lib/runner/pattern_index.hpp"
#include "lib/runner/text_file.hpp"
#include "lib/runner/whitespace.hpp"

namespace sooner {
namespace {

/// Each word of an entry costs a search, and each test that it matches gets a copy of its remark.
constexpr std::size_t max_entry_size = 4096;

struct Entry {
  int line_number;
  /// The line without its bullets.
  std::string_view text;
};

/// Whether `word` marks an item of a list. As a glob, a word of asterisks would match every test.
bool is_bullet(std::string_view word) {
  if (word.empty()) return false;
  if (word.find_first_not_of("*-+") == std::string_view::npos || word == "•" || word == "–") return true;
  const std::size_t digit_count = word.find_first_not_of("0123456789");
  return digit_count > 0 && digit_count == word.size() - 1 && (word.ends_with('.') || word.ends_with(')'));
}

std::string_view skip_bullets(std::string_view text) {
  while (is_bullet(text.substr(0, find_space(text)))) text = skip_spaces(text.substr(find_space(text)));
  return text;
}

std::vector<Entry> parse_entries(const std::string& text, const std::string& path) {
  std::vector<Entry> entries;
  int line_number = 0;
  for (const absl::string_view raw_line : absl::StrSplit(text, '\n')) {
    ++line_number;
    const absl::string_view stripped = absl::StripTrailingAsciiWhitespace(raw_line);
    const std::string_view line = skip_spaces({stripped.data(), stripped.size()});
    if (line.empty() || line.starts_with('#')) continue;
    if (line.size() > max_entry_size) {
      throw UsageError(
          fmt::format("{}:{}: an entry may have at most {} bytes. Shorten its remark, or use a glob.", path,
                      line_number, max_entry_size));
    }
    entries.push_back({line_number, skip_bullets(line)});
  }
  return entries;
}

/// Returns the offset of each space in `text`, and then the size of `text`.
std::vector<std::size_t> find_word_ends(std::string_view text) {
  std::vector<std::size_t> ends;
  for (std::size_t offset = 0; offset < text.size(); ++offset) {
    if (measure_space(text, offset) > 0) ends.push_back(offset);
  }
  ends.push_back(text.size());
  return ends;
}

std::size_t count_words_of_longest_name(const TestCatalog& catalog) {
  std::size_t word_count = 1;
  for (const TestInfo& test : catalog.tests)
    word_count = std::max(word_count, find_word_ends(test.name).size());
  return word_count;
}

/// A name may contain spaces, so the pattern of an entry is the longest run of its first words that matches a
/// test. Returns those runs, the longest first.
std::vector<std::string> list_candidate_patterns(std::string_view text, std::size_t max_word_count) {
  std::vector<std::string> patterns;
  for (const std::size_t end : find_word_ends(text)) {
    if (patterns.size() == max_word_count) break;
    patterns.emplace_back(text.substr(0, end));
  }
  std::ranges::reverse(patterns);
  return patterns;
}

/// Adds to `list` the tests that match the first matching one of `patterns`, which are prefixes of `entry`.
/// Returns false if no pattern matches a test.
bool add_entry(const Entry& entry, std::span<const std::string> patterns, PatternIndex& index,
               ProblemList& list) {
  for (const std::string& pattern : patterns) {
    const std::vector<const TestInfo*> tests = index.find_tests(pattern);
    if (tests.empty()) continue;
    const std::string_view remark = skip_spaces(entry.text.substr(pattern.size()));
    const std::string reason = remark.empty() ? "known problem" : fmt::format("known problem: {}", remark);
    for (const TestInfo* test : tests) list.reasons.try_emplace(test, reason);
    return true;
  }
  return false;
}

}  // namespace

void read_problem_list(const std::string& path, const TestCatalog& catalog, ProblemList& list) {
  const std::string text = read_text_file(path, "problem list");
  const std::vector<Entry> entries = parse_entries(text, path);
  const std::size_t max_word_count = count_words_of_longest_name(catalog);

  std::vector<std::string> all_patterns;
  std::vector<std::size_t> offsets{0};
  for (const Entry& entry : entries) {
    std::ranges::move(list_candidate_patterns(entry.text, max_word_count), std::back_inserter(all_patterns));
    offsets.push_back(all_patterns.size());
  }
  PatternIndex index(catalog, all_patterns);

  for (std::size_t entry_index = 0; entry_index < entries.size(); ++entry_index) {
    const Entry& entry = entries[entry_index];
    const std::span<const std::string> patterns(all_patterns.data() + offsets[entry_index],
                                                all_patterns.data() + offsets[entry_index + 1]);
    if (add_entry(entry, patterns, index, list)) continue;
    list.stale_entries.push_back(fmt::format("{}:{}: this known problem matches no test: {}", path,
                                             entry.line_number,
                                             entry.text.empty() ? "it has only a bullet" : entry.text));
  }
}

}  // namespace sooner
