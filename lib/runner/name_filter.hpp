// The filter syntax of GoogleTest and Bazel: "POSITIVE:POSITIVE-NEGATIVE:NEGATIVE", with the wildcards * and
// ?.
#pragma once

#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "lib/runner/test_catalog.hpp"

namespace sooner {

class NameFilter {
 public:
  /// Parses `filter`. `names` holds the names of all tests. A name may contain ':', '-', '*' and '?', so
  /// wherever `filter` contains one of `names`, that is a pattern which matches only this name.
  NameFilter(std::string_view filter, std::span<const std::string_view> names);
  /// Parses `filter` with the names of the tests in `catalog`.
  NameFilter(std::string_view filter, const TestCatalog& catalog);

  [[nodiscard]] bool matches(std::string_view name) const;

 private:
  struct Patterns {
    std::set<std::string, std::less<>> literals;
    /// The patterns with wildcards, escaped for fnmatch.
    std::vector<std::string> globs;

    [[nodiscard]] bool matches(std::string_view name) const;
  };

  Patterns positive_;
  Patterns negative_;
};

}  // namespace sooner
