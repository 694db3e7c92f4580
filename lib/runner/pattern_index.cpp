#include "lib/runner/pattern_index.hpp"

#include <fnmatch.h>

#include <algorithm>

namespace sooner {
namespace {

constexpr std::string_view special_characters = "*?[\\";

bool is_glob(std::string_view pattern) {
  return pattern.find_first_of(special_characters) != std::string_view::npos;
}

/// Returns the size of the wildcard, escape or bracket expression with which `glob` starts. If that is not
/// certain, as with a character class, returns the size of `glob`.
std::size_t measure_wildcard(std::string_view glob) {
  if (glob.starts_with('\\')) return std::min<std::size_t>(2, glob.size());
  if (!glob.starts_with('[')) return 1;
  const bool is_negated = glob.starts_with("[!") || glob.starts_with("[^");
  const std::size_t end = glob.find(']', is_negated ? 3 : 2);
  if (end == std::string_view::npos || glob.find_first_of("[\\", 1) < end) return glob.size();
  return end + 1;
}

}  // namespace

std::vector<std::string_view> extract_literals(std::string_view glob) {
  std::vector<std::string_view> literals;
  while (!glob.empty()) {
    const std::string_view literal = glob.substr(0, glob.find_first_of(special_characters));
    if (!literal.empty()) literals.push_back(literal);
    glob.remove_prefix(literal.empty() ? measure_wildcard(glob) : literal.size());
  }
  return literals;
}

PatternIndex::PatternIndex(const TestCatalog& catalog, std::span<const std::string> patterns)
    : names_(catalog) {
  // For fewer globs, one scan of the names for each is faster than the index.
  constexpr std::ptrdiff_t min_glob_count = 32;
  if (std::ranges::count_if(patterns, is_glob) < min_glob_count) return;

  std::vector<std::string_view> texts;
  for (const std::string& pattern : patterns) {
    if (is_glob(pattern)) std::ranges::copy(extract_literals(pattern), std::back_inserter(texts));
  }
  std::ranges::sort(texts);
  texts.erase(std::unique(texts.begin(), texts.end()), texts.end());
  literals_.reserve(texts.size());
  for (const std::string_view text : texts) literals_.push_back({text, {}});

  for (const TestInfo& test : catalog.tests) {
    for (std::size_t offset = 0; offset < test.name.size(); ++offset)
      record_prefixes(test.name.substr(offset), test);
  }
}

/// Adds `test` to each literal with which `suffix` starts. The sorted literals serve as a trie.
void PatternIndex::record_prefixes(std::string_view suffix, const TestInfo& test) {
  std::span<Literal> candidates = literals_;
  for (std::size_t depth = 0; depth < suffix.size() && !candidates.empty(); ++depth) {
    const auto get_byte = [depth](const Literal& literal) {
      return static_cast<unsigned char>(literal.text[depth]);
    };
    candidates =
        std::ranges::equal_range(candidates, static_cast<unsigned char>(suffix[depth]), {}, get_byte);
    if (candidates.empty() || candidates.front().text.size() > depth + 1) continue;
    std::vector<const TestInfo*>& tests = candidates.front().tests;
    if (tests.empty() || tests.back() != &test) tests.push_back(&test);
    candidates = candidates.subspan(1);
  }
}

const PatternIndex::Literal* PatternIndex::find_rarest_literal(std::string_view glob) const {
  const Literal* rarest = nullptr;
  for (const std::string_view text : extract_literals(glob)) {
    const auto literal = std::ranges::lower_bound(literals_, text, {}, &Literal::text);
    if (literal == literals_.end() || literal->text != text) continue;
    if (rarest == nullptr || literal->tests.size() < rarest->tests.size()) rarest = &*literal;
  }
  return rarest;
}

std::vector<const TestInfo*> PatternIndex::find_tests(const std::string& pattern) {
  const Literal* literal = is_glob(pattern) ? find_rarest_literal(pattern) : nullptr;
  if (literal == nullptr) return names_.find_tests(pattern);
  std::vector<const TestInfo*> tests;
  for (const TestInfo* test : literal->tests) {
    if (test->name == pattern) return {test};
    if (fnmatch(pattern.c_str(), test->name.data(), 0) == 0) tests.push_back(test);
  }
  return tests;
}

}  // namespace sooner
