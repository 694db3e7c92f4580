#include "lib/runner/selection.hpp"

#include <absl/strings/str_join.h>
#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "lib/runner/errors.hpp"
#include "lib/runner/pattern_index.hpp"
#include "lib/runner/text.hpp"

namespace sooner {
namespace {

/// The tags or the bugs.
using Labels = std::vector<std::string_view> TestMetadata::*;
using LabelSet = std::set<std::string_view>;

bool has_any_label(const TestInfo& test, Labels labels, const LabelSet& expected) {
  return std::ranges::any_of(test.metadata->*labels,
                             [&](std::string_view label) { return expected.contains(label); });
}

/// A test whose metadata is incomplete may have any label.
bool may_have_any_label(const TestInfo& test, Labels labels, const LabelSet& expected) {
  return expected.empty() || test.metadata->is_incomplete || has_any_label(test, labels, expected);
}

void require_known_labels(const TestCatalog& catalog, Labels labels,
                          const std::vector<std::string>& requested, std::string_view noun) {
  if (requested.empty()) return;
  std::set<std::string, std::less<>> known;
  for (const TestInfo& test : catalog.tests) {
    for (const std::string_view label : test.metadata->*labels) known.emplace(label);
  }
  for (const std::string& label : requested) {
    if (known.contains(label)) continue;
    throw UsageError(fmt::format("no test has the {0} '{1}'. The {0}s in use are: {2}.", noun, label,
                                 known.empty() ? "none" : absl::StrJoin(known, ", ")));
  }
}

/// Returns a text that occurs in every name that `glob` matches. Searching for it is much faster than
/// matching.
std::string_view find_longest_literal(std::string_view glob) {
  const std::vector<std::string_view> literals = extract_literals(glob);
  return literals.empty() ? "" : std::ranges::max(literals, {}, &std::string_view::size);
}

/// A binary that could not list its tests may have had any of those that `patterns` ask for, so this makes
/// them select its placeholder.
std::vector<std::string> redirect_to_placeholders(const TestCatalog& catalog,
                                                  std::vector<std::string> patterns) {
  if (patterns.empty()) return patterns;
  const auto may_match_any_binary = [](const std::string& pattern) {
    return pattern.find_first_of("*?[") < pattern.find(':');
  };
  for (const TestInfo& test : catalog.tests | std::views::filter(&TestInfo::is_placeholder)) {
    const std::string prefix = concat(test.name, ':');
    const bool is_named =
        std::erase_if(patterns, [&](const std::string& pattern) { return pattern.starts_with(prefix); }) > 0;
    if (is_named || std::ranges::any_of(patterns, may_match_any_binary)) patterns.emplace_back(test.name);
  }
  return patterns;
}

/// Whether the two paths may name one file, because one ends with all of the other after its leading dots.
bool may_be_same_file(std::string_view first, std::string_view second) {
  for (std::string_view* const path : {&first, &second}) {
    while (path->starts_with("./") || path->starts_with("../")) path->remove_prefix(path->find('/') + 1);
  }
  if (first.size() < second.size()) std::swap(first, second);
  return first == second || (first.ends_with(second) && first[first.size() - second.size() - 1] == '/');
}

/// Returns the tests whose declaration is the last one at or above `location`, in each file that it may name.
std::vector<const TestInfo*> find_tests_at(const TestCatalog& catalog, SourceLocation location) {
  std::map<std::string_view, std::vector<const TestInfo*>> tests_by_file;
  for (const TestInfo& test : catalog.tests) {
    const auto [file, line] = test.declaration->location;
    if (line == 0 || line > location.line || !may_be_same_file(file, location.file)) continue;
    std::vector<const TestInfo*>& tests = tests_by_file[file];
    if (!tests.empty() && tests.front()->declaration->location.line < line) tests.clear();
    if (tests.empty() || tests.front()->declaration->location.line == line) tests.push_back(&test);
  }
  return {std::from_range, tests_by_file | std::views::values | std::views::join};
}

/// Returns for each test of `catalog` whether the patterns of `filter` select it.
std::vector<bool> match_patterns(const TestCatalog& catalog, const Filter& filter) {
  const std::vector<std::string> patterns = redirect_to_placeholders(catalog, filter.patterns);
  std::vector<bool> is_matched(catalog.tests.size(), patterns.empty());
  PatternIndex included(catalog, patterns);
  for (const std::string& pattern : patterns) {
    std::vector<const TestInfo*> tests = included.find_tests(pattern);
    if (tests.empty()) tests = NameIndex(catalog).require_tests(pattern);
    for (const TestInfo* const test : tests) is_matched[test->number] = true;
  }
  PatternIndex excluded(catalog, filter.excluded_patterns);
  for (const std::string& pattern : filter.excluded_patterns) {
    std::vector<const TestInfo*> tests = excluded.find_tests(pattern);
    if (tests.empty()) tests = NameIndex(catalog).find_group(pattern);
    for (const TestInfo* const test : tests) is_matched[test->number] = false;
  }
  return is_matched;
}

}  // namespace

std::vector<const TestInfo*> NameIndex::find_tests(const std::string& pattern) {
  if (sorted_tests_.empty()) {
    sorted_tests_ = catalog_.select_all();
    std::ranges::sort(sorted_tests_, {}, &TestInfo::name);
  }
  const auto find_first_from = [&](std::string_view name) {
    return std::ranges::lower_bound(sorted_tests_, name, {}, &TestInfo::name);
  };
  if (const auto exact = find_first_from(pattern); exact != sorted_tests_.end() && (*exact)->name == pattern)
    return {*exact};
  const std::size_t wildcard_offset = pattern.find_first_of("*?[\\");
  if (wildcard_offset == std::string::npos) {
    const std::string prefix = pattern + ':';
    const auto is_of_program = [&](const TestInfo* test) {
      return test->get_program()->name_prefix == prefix;
    };
    const auto has_prefix = [&](const TestInfo* test) { return test->name.starts_with(prefix); };
    return {std::from_range, std::span(find_first_from(prefix), sorted_tests_.end()) |
                                 std::views::take_while(has_prefix) | std::views::filter(is_of_program)};
  }

  const std::string_view prefix = std::string_view(pattern).substr(0, wildcard_offset);
  const std::string_view literal = find_longest_literal(pattern);
  std::vector<const TestInfo*> tests;
  for (const TestInfo* const test : std::span(find_first_from(prefix), sorted_tests_.end())) {
    if (!test->name.starts_with(prefix)) break;
    if (test->name.contains(literal) && fnmatch(pattern.c_str(), test->name.data(), 0) == 0)
      tests.push_back(test);
  }
  return tests;
}

std::vector<const TestInfo*> NameIndex::find_group(const std::string& pattern) const {
  std::vector<const TestInfo*> tests;
  for (const TestInfo& test : catalog_.tests) {
    if (is_in_group(test.name, pattern) || is_in_group(test.get_local_name(), pattern))
      tests.push_back(&test);
  }
  return tests.empty() ? find_tests_at(catalog_, parse_location(pattern)) : tests;
}

std::vector<const TestInfo*> NameIndex::require_tests(const std::string& pattern) {
  if (std::vector<const TestInfo*> tests = find_tests(pattern); !tests.empty()) return tests;
  if (std::vector<const TestInfo*> tests = find_group(pattern); !tests.empty()) return tests;
  std::string hint;
  for (const std::string& wider : {"*:" + pattern, "*" + pattern + (pattern.ends_with('*') ? "" : "*")}) {
    const std::size_t match_count = find_tests(wider).size();
    if (match_count == 0) continue;
    hint = fmt::format(" {} would match {}.", quote_shell_argument(wider), format_count(match_count, "test"));
    break;
  }
  const auto names = catalog_.tests | std::views::transform(&TestInfo::name) | std::ranges::to<std::vector>();
  throw UsageError(fmt::format("no test matches '{}'. The nearest name is '{}'.{}", pattern,
                               find_closest_match(pattern, names), hint));
}

Selection select_tests(const TestCatalog& catalog, const Filter& filter) {
  require_known_labels(catalog, &TestMetadata::tags, filter.tags, "tag");
  require_known_labels(catalog, &TestMetadata::bugs, filter.bugs, "bug");
  const std::vector<bool> is_matched = match_patterns(catalog, filter);
  const LabelSet tags(std::from_range, filter.tags);
  const LabelSet excluded_tags(std::from_range, filter.excluded_tags);
  const LabelSet bugs(std::from_range, filter.bugs);

  Selection selection;
  for (const TestInfo& test : catalog.tests) {
    if (is_matched[test.number] && !has_any_label(test, &TestMetadata::tags, excluded_tags) &&
        may_have_any_label(test, &TestMetadata::tags, tags) &&
        may_have_any_label(test, &TestMetadata::bugs, bugs))
      selection.push_back(&test);
  }
  if (selection.empty())
    throw UsageError("together, the patterns, tags and exclusions leave no test to run.");
  return selection;
}

}  // namespace sooner
