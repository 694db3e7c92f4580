#include "lib/runner/name_filter.hpp"

#include <absl/strings/str_replace.h>
#include <fnmatch.h>

#include <algorithm>
#include <ranges>

namespace sooner {
namespace {

/// Returns the length of the longest of `names` with which `filter` starts and that ends at a separator, or
/// 0.
std::size_t measure_name_prefix(std::string_view filter, const std::set<std::string_view>& names) {
  std::size_t length = 0;
  for (std::size_t end = 0; end < filter.size();) {
    end = std::min(filter.find_first_of(":-", end + 1), filter.size());
    const auto next = names.lower_bound(filter.substr(0, end));
    if (next == names.end() || !next->starts_with(filter.substr(0, end))) break;
    if (next->size() == end) length = end;
  }
  return length;
}

/// Returns the test names in `catalog`, or none if `filter` is the default "*", which does not need them.
std::vector<std::string_view> list_names(std::string_view filter, const TestCatalog& catalog) {
  if (filter == "*") return {};
  return {std::from_range, catalog.tests | std::views::transform(&TestInfo::name)};
}

}  // namespace

NameFilter::NameFilter(std::string_view filter, const TestCatalog& catalog)
    : NameFilter(filter, list_names(filter, catalog)) {}

NameFilter::NameFilter(std::string_view filter, std::span<const std::string_view> names) {
  std::set<std::string_view> special_names;
  for (const std::string_view name : names) {
    if (name.find_first_of(":-*?") != std::string_view::npos) special_names.insert(name);
  }
  if (filter.starts_with('-') && measure_name_prefix(filter, special_names) == 0) positive_.globs = {"*"};

  for (Patterns* patterns = &positive_; !filter.empty();) {
    const std::size_t name_length = measure_name_prefix(filter, special_names);
    const std::size_t end =
        name_length > 0 ? name_length : filter.find_first_of(patterns == &positive_ ? ":-" : ":");
    const std::string pattern(filter.substr(0, end));
    if (name_length > 0 || pattern.find_first_of("*?") == std::string::npos) {
      patterns->literals.insert(pattern);
    } else {
      patterns->globs.push_back(absl::StrReplaceAll(pattern, {{"[", "\\["}, {"\\", "\\\\"}}));
    }
    filter.remove_prefix(pattern.size());
    if (filter.starts_with('-')) patterns = &negative_;
    if (!filter.empty()) filter.remove_prefix(1);
  }
}

bool NameFilter::Patterns::matches(std::string_view name) const {
  return literals.contains(name) || std::ranges::any_of(globs, [&](const std::string& glob) {
           return glob == "*" || fnmatch(glob.c_str(), std::string(name).c_str(), 0) == 0;
         });
}

bool NameFilter::matches(std::string_view name) const {
  return positive_.matches(name) && !negative_.matches(name);
}

}  // namespace sooner
