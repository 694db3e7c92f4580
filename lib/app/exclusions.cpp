#include "lib/app/exclusions.hpp"

#include <fmt/format.h>

#include <ranges>
#include <set>

#include "lib/runner/pattern_index.hpp"
#include "lib/runner/text.hpp"

namespace sooner {
namespace {

/// A hint scans every name or tag, so only this many messages get one.
constexpr std::size_t max_hint_count = 5;

std::string suggest_pattern(const TestCatalog& catalog, NameIndex& index, const std::string& pattern) {
  if (const std::size_t match_count = index.find_tests("*:" + pattern).size(); match_count > 0)
    return fmt::format(" {} would match {}.", quote_shell_argument("*:" + pattern),
                       format_count(match_count, "test"));
  const auto names = catalog.tests | std::views::transform(&TestInfo::name) | std::ranges::to<std::vector>();
  return names.empty() ? "" : fmt::format(" The nearest name is '{}'.", find_closest_match(pattern, names));
}

void add_unmatched_patterns(const TestCatalog& catalog, const Filter& filter,
                            std::vector<std::string>& messages) {
  PatternIndex patterns(catalog, filter.excluded_patterns);
  NameIndex names(catalog);
  for (const std::string& pattern : filter.excluded_patterns) {
    if (!patterns.find_tests(pattern).empty() || !names.find_group(pattern).empty()) continue;
    const std::string hint = messages.size() < max_hint_count ? suggest_pattern(catalog, names, pattern) : "";
    messages.push_back(fmt::format("--exclude {} matches no test.{}", quote_shell_argument(pattern), hint));
  }
}

void add_unmatched_tags(const TestCatalog& catalog, const Filter& filter,
                        std::vector<std::string>& messages) {
  if (filter.excluded_tags.empty()) return;
  std::set<std::string_view> known_tags;
  for (const TestInfo& test : catalog.tests) known_tags.insert_range(test.metadata->tags);
  const std::vector<std::string_view> choices(known_tags.begin(), known_tags.end());
  for (const std::string& tag : filter.excluded_tags) {
    if (known_tags.contains(tag)) continue;
    const bool has_hint = !choices.empty() && messages.size() < max_hint_count;
    const std::string hint =
        has_hint ? fmt::format(" The nearest tag is '{}'.", find_closest_match(tag, choices)) : "";
    messages.push_back(fmt::format("--exclude-tag {} matches no test.{}", quote_shell_argument(tag), hint));
  }
}

}  // namespace

std::vector<std::string> describe_unmatched_exclusions(const TestCatalog& catalog, const Filter& filter) {
  std::vector<std::string> messages;
  add_unmatched_patterns(catalog, filter, messages);
  add_unmatched_tags(catalog, filter, messages);
  return messages;
}

}  // namespace sooner
