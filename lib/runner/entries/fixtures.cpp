#include "lib/runner/entries/fixtures.hpp"

#include <algorithm>
#include <set>

namespace sooner {

Selection add_fixture_tests(Selection tests, const TestCatalog& catalog) {
  std::set<const EntryInfo*> visited;
  std::set<const EntryInfo*> needed;
  std::vector<const EntryInfo*> pending;
  for (const TestInfo* const test : tests) {
    if (test->get_entry() != nullptr && !test->metadata->disabled) pending.push_back(test->get_entry());
  }
  while (!pending.empty()) {
    const EntryInfo* const entry = pending.back();
    pending.pop_back();
    if (!visited.insert(entry).second) continue;
    for (const auto* const fixture_entries : {&entry->set_ups, &entry->clean_ups}) {
      needed.insert_range(*fixture_entries);
      pending.append_range(*fixture_entries);
    }
  }
  if (needed.empty()) return tests;

  for (const TestInfo& test : catalog.tests) {
    if (needed.contains(test.get_entry())) tests.push_back(&test);
  }
  std::ranges::sort(tests, {}, &TestInfo::number);
  tests.erase(std::ranges::unique(tests).begin(), tests.end());
  return tests;
}

}  // namespace sooner
