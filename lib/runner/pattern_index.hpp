// Matches many patterns against the names in a catalog, without comparing every pattern with every name.
#pragma once

#include <span>

#include "lib/runner/selection.hpp"

namespace sooner {

/// Returns substrings of `glob` that occur in every name that it matches.
std::vector<std::string_view> extract_literals(std::string_view glob);

/// One pass over the names finds those that contain each literal of the patterns. A glob is then compared
/// only with the names that contain its rarest literal.
class PatternIndex {
 public:
  /// `catalog` and `patterns` must outlive the index.
  PatternIndex(const TestCatalog& catalog, std::span<const std::string> patterns);

  /// Returns the tests that NameIndex::find_tests returns for `pattern`, in any order. Only the constructor's
  /// `patterns` are indexed.
  std::vector<const TestInfo*> find_tests(const std::string& pattern);

 private:
  struct Literal {
    std::string_view text;
    /// The tests whose names contain `text`.
    std::vector<const TestInfo*> tests;
  };

  void record_prefixes(std::string_view suffix, const TestInfo& test);
  [[nodiscard]] const Literal* find_rarest_literal(std::string_view glob) const;

  NameIndex names_;
  /// Sorted by text.
  std::vector<Literal> literals_;
};

}  // namespace sooner
