// A catalog of tests that have names and no code, for calling the runner, the history and the reports
// directly.
#pragma once

#include "lib/runner/test_catalog.hpp"

struct FakeCatalog : sooner::TestCatalog {
  /// Each of `names` is "Suite.test". The suites whose names start with "Rig" have a shared fixture.
  explicit FakeCatalog(const std::vector<std::string>& names) {
    origins.push_back({.program = &program});
    for (const std::string& name : names) add_test(name);
  }

  /// Adds a declaration at "tests.cpp", with a test for each row of `test_metadata`, and updates `selection`.
  void add_test(std::string_view name, sooner::TestMetadata test_metadata = {}) {
    const int line = static_cast<int>(declarations.size()) + 1;
    const sooner::TestDeclaration& declaration = declarations.emplace_back(
        sooner::copy_to_arena(name), sooner::SourceLocation{"tests.cpp", line}, name.find('.'));
    const bool has_fixture = name.starts_with("Rig");
    if (has_fixture &&
        (shared_fixtures.empty() || shared_fixtures.back().name != declaration.get_suite_name()))
      shared_fixtures.push_back({declaration.get_suite_name()});
    const sooner::TestInfo* const previous_data = tests.data();
    add_rows({.declaration = &declaration,
              .metadata = &metadata.emplace_back(std::move(test_metadata)),
              .origin = &origins.front(),
              .shared_fixture = has_fixture ? &shared_fixtures.back() : nullptr,
              .index_in_program = static_cast<std::uint32_t>(tests.size())});
    if (tests.data() != previous_data) selection.clear();
    while (selection.size() < tests.size()) selection.push_back(&tests[selection.size()]);
  }

  sooner::ProgramInfo program;
  /// All the tests.
  sooner::Selection selection;
};
