#pragma once

#include <deque>

#include "lib/runner/test_info.hpp"

namespace sooner {

/// All the tests that the sources of a run have listed.
struct TestCatalog {
  TestCatalog() = default;
  TestCatalog(const TestCatalog&) = delete;

  /// Adds a copy of `first_row` for each row of its declaration, and sets their `name`, `row` and `number`.
  /// `index_in_program` counts up from that of `first_row`. Throws UsageError past max_test_count.
  void add_rows(TestInfo first_row);
  /// Throws UsageError if two tests have the same name.
  void check_unique_names() const;
  [[nodiscard]] Selection select_all() const;

  /// In declared order.
  std::vector<TestInfo> tests;
  /// Every origin of `tests` is here, as is that of a file that has listed none.
  std::deque<TestOrigin> origins;
  /// To be shown at the start of the run.
  std::vector<std::string> notes;

  // A source may use these to own what its tests point to.
  std::deque<TestDeclaration> declarations;
  std::deque<TestMetadata> metadata;
  std::deque<SharedFixture> shared_fixtures;
};

}  // namespace sooner
