#include "lib/history/statistics.hpp"

#include <absl/container/flat_hash_map.h>

#include "lib/history/failed_attempts.hpp"
#include "lib/history/schema.hpp"

namespace sooner {
namespace {

/// Maps the ID of a test list to the indexes of its tests in Statistics::tests.
using TestLists = absl::flat_hash_map<std::int64_t, std::vector<std::size_t>>;

/// Returns the test lists in `database`, and appends an entry to `tests` for each distinct test name.
TestLists read_test_lists(Database& database, std::vector<TestStatistics>& tests) {
  TestLists test_lists;
  absl::flat_hash_map<std::string, std::size_t> indexes_by_name;
  for (Statement row = database.prepare_statement("SELECT id, names FROM rosters"); row.step();) {
    std::vector<std::size_t>& test_list = test_lists[row.get_integer(0)];
    for (const std::string_view name : split_terminated_lines(row.get_bytes(1))) {
      const auto [entry, is_new] = indexes_by_name.try_emplace(std::string(name), tests.size());
      if (is_new) tests.push_back({.name = std::string(name)});
      test_list.push_back(entry->second);
    }
  }
  return test_lists;
}

}  // namespace

Statistics read_statistics(Database& database) {
  Statistics statistics;
  statistics.run_count = database.execute_sql("SELECT count(*) FROM runs");
  TestLists test_lists = read_test_lists(database, statistics.tests);
  Statement row = database.prepare_statement(
      "SELECT run, roster, packed FROM results JOIN runs ON runs.id = run ORDER BY run, results.id");
  while (row.step()) {
    const std::vector<std::size_t>& test_list = test_lists[row.get_integer(1)];
    for (const StoredResult& result : unpack_results(row.get_bytes(2), test_list.size())) {
      if (result.verdict == Verdict::skipped) continue;
      TestStatistics& test = statistics.tests[test_list[result.test_index]];
      ++test.run_count;
      test.total_seconds += result.seconds;
      if (is_failure_or_error(result.verdict)) ++test.failure_count;
      if (result.is_flaky == 0) continue;
      ++test.flaky_count;
      if (auto message = find_last_failure_message(database, row.get_integer(0), result.test_index))
        test.flaky_message = std::move(*message);
    }
  }
  std::erase_if(statistics.tests, [](const TestStatistics& test) { return test.run_count == 0; });
  return statistics;
}

}  // namespace sooner
