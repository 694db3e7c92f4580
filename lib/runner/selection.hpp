// Selects tests by name and by annotation.
#pragma once

#include "lib/runner/test_catalog.hpp"

namespace sooner {

struct Filter {
  std::vector<std::string> patterns = {};
  std::vector<std::string> excluded_patterns = {};
  std::vector<std::string> tags = {};
  std::vector<std::string> excluded_tags = {};
  std::vector<std::string> bugs = {};
};

/// Finds the tests that a pattern stands for: the one with exactly that name, or else those of the binary or
/// the entry with that name, or else those that match it as a glob.
class NameIndex {
 public:
  /// `catalog` must outlive the index.
  explicit NameIndex(const TestCatalog& catalog) : catalog_(catalog) {}

  /// Returns the tests for `pattern`, sorted by name.
  std::vector<const TestInfo*> find_tests(const std::string& pattern);
  /// Returns the tests of the fixture, the matrix or the table named `pattern`, or else those at FILE:LINE.
  std::vector<const TestInfo*> find_group(const std::string& pattern) const;
  /// As find_tests and then find_group, but throws UsageError with the closest name if there is none.
  std::vector<const TestInfo*> require_tests(const std::string& pattern);

 private:
  const TestCatalog& catalog_;
  /// Built on first use.
  std::vector<const TestInfo*> sorted_tests_;
};

/// Throws UsageError if a pattern, a tag or a bug of `filter` matches no test, or if no test remains.
Selection select_tests(const TestCatalog& catalog, const Filter& filter);

}  // namespace sooner
