#include "lib/history/history_snapshot.hpp"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <numeric>

#include "lib/history/history_store.hpp"

namespace sooner {
namespace {

constexpr TestId not_selected = UINT32_MAX;

/// Maps the runs and test lists in the history to the selected tests.
class RunIndex {
 public:
  struct TestList {
    /// Holds the ID of the selected test at each index of the list, or `not_selected`.
    std::vector<TestId> tests;
    /// The ID of the newest run of this list.
    std::uint32_t last_run = 0;
  };
  struct Run {
    std::uint32_t id;
    const TestList* test_list;
    UnconfirmedScope unconfirmed_scope;
  };

  RunIndex(Database& database, const Selection& tests) : tests_(tests) {
    const std::string selected_names = format_test_names(tests);
    for (Statement row = database.prepare_statement("SELECT id, names FROM rosters"); row.step();) {
      std::vector<TestId>& test_ids = test_lists[row.get_integer(0)].tests;
      if (row.get_bytes(1) == selected_names) {
        test_ids.resize(tests.size());
        std::iota(test_ids.begin(), test_ids.end(), 0);
      } else {
        for (const std::string_view name : split_terminated_lines(row.get_bytes(1)))
          test_ids.push_back(find_test(name));
      }
    }
    for (Statement row = database.prepare_statement("SELECT id, roster, is_in_doubt FROM runs ORDER BY id");
         row.step();) {
      TestList& test_list = test_lists[row.get_integer(1)];
      test_list.last_run = static_cast<std::uint32_t>(row.get_integer(0));
      const auto scope = static_cast<UnconfirmedScope>(row.get_integer(2));
      runs_[row.get_integer(0)] = {test_list.last_run, &test_list, scope};
      has_unconfirmed_teardowns |= scope == UnconfirmedScope::teardowns;
    }
  }

  /// Returns the ID of the selected test called `name`, or `not_selected`.
  TestId find_test(std::string_view name) {
    if (tests_by_name_.empty()) {
      tests_by_name_.reserve(tests_.size());
      for (TestId test = 0; test < tests_.size(); ++test) tests_by_name_.emplace(tests_[test]->name, test);
    }
    const auto entry = tests_by_name_.find(name);
    return entry != tests_by_name_.end() ? entry->second : not_selected;
  }

  /// Calls `visit(run, test_id, result)` for each stored result of a selected test, oldest first.
  template <class Visitor>
  void for_each_result(Database& database, const Visitor& visit) const {
    for (Statement row = database.prepare_statement("SELECT run, packed FROM results ORDER BY id");
         row.step();) {
      const auto entry = runs_.find(row.get_integer(0));
      if (entry == runs_.end())
        throw HistoryError("the file is damaged: results refer to the missing run " +
                           std::to_string(row.get_integer(0)));
      const Run& run = entry->second;
      const std::vector<TestId>& test_ids = run.test_list->tests;
      for (const StoredResult& result : unpack_results(row.get_bytes(1), test_ids.size())) {
        const TestId test = test_ids[result.test_index];
        if (test != not_selected) visit(run, test, result);
      }
    }
  }

  std::map<std::int64_t, TestList> test_lists;
  bool has_unconfirmed_teardowns = false;

 private:
  const Selection& tests_;
  absl::flat_hash_map<std::int64_t, Run> runs_;
  absl::flat_hash_map<std::string_view, TestId> tests_by_name_;
};

/// Fills in `snapshot.pasts` and `snapshot.is_up_to_date` from the stored results of `tests`.
void load_results(Database& database, const RunIndex& index, const Selection& tests,
                  const SkipPredicate& is_skipped, HistorySnapshot& snapshot) {
  snapshot.pasts.resize(tests.size());
  // For each test, the newest run that made it up to date, or 0 if it must be rerun.
  std::vector<std::uint32_t> up_to_date_runs(tests.size());
  std::vector<TeardownState> states(index.has_unconfirmed_teardowns ? tests.size() : 0);
  index.for_each_result(database, [&](const RunIndex::Run& run, TestId test, const StoredResult& result) {
    Past& past = snapshot.pasts[test];
    past.add(run.id, result.verdict, result.get_duration(), result.is_flaky != 0);
    // A skip does not change last_verdict, so it does not clear an earlier failure.
    const bool needs_rerun = is_failure_or_error(past.last_verdict) ||
                             run.unconfirmed_scope == UnconfirmedScope::all_tests || result.is_revoked != 0;
    up_to_date_runs[test] = needs_rerun ? 0 : std::max(up_to_date_runs[test], run.id);
    if (states.empty() || result.process == 0) return;
    if (run.unconfirmed_scope == UnconfirmedScope::none) states[test].confirmed_run = run.id;
    if (run.unconfirmed_scope == UnconfirmedScope::teardowns) states[test].unconfirmed_run = run.id;
    states[test].seconds = result.seconds;
  });

  for (const std::uint32_t run_id : up_to_date_runs) snapshot.is_up_to_date.push_back(run_id != 0);
  for (const auto& [id, test_list] : index.test_lists) {
    for (const TestId test : test_list.tests) {
      if (test != not_selected && up_to_date_runs[test] < test_list.last_run)
        snapshot.is_up_to_date[test] = false;
    }
  }
  if (states.empty()) return;
  for (TestId test = 0; test < tests.size(); ++test) states[test].is_pending = !snapshot.is_up_to_date[test];
  for (const TestId test : select_teardown_tests(tests, states, is_skipped))
    snapshot.is_up_to_date[test] = false;
}

}  // namespace

std::string format_test_names(const Selection& tests) {
  std::size_t size = 0;
  for (const TestInfo* test : tests) size += test->name.size() + 1;
  std::string names;
  names.reserve(size);
  for (const TestInfo* test : tests) {
    names += test->name;
    names += '\n';
  }
  return names;
}

HistorySnapshot load_history(Database& database, const Selection& tests, const SkipPredicate& is_skipped) {
  RunIndex index(database, tests);
  HistorySnapshot snapshot;
  snapshot.last_run = database.execute_sql("SELECT max(id) FROM runs");
  load_results(database, index, tests, is_skipped, snapshot);
  for (Statement row = database.prepare_statement("SELECT test, items FROM recorded"); row.step();) {
    if (const TestId test = index.find_test(row.get_bytes(0)); test != not_selected)
      snapshot.recorded_items[test] = row.get_bytes(1);
  }
  for (Statement row = database.prepare_statement("SELECT fixture, nanoseconds FROM set_ups"); row.step();)
    snapshot.set_up_durations.emplace(row.get_bytes(0), Duration(row.get_integer(1)));
  HistoryStore(&database, false)
      .for_each(order_namespace, [&](std::string_view name, std::string_view value) {
        snapshot.order_dependences.emplace(name, value);
      });
  return snapshot;
}

std::vector<TestId> list_failures_of_binary(Database& database, std::span<const Past> pasts,
                                            std::string_view binary_identity) {
  std::vector<TestId> tests;
  for (TestId test = 0; test < pasts.size(); ++test) {
    if (is_failure_or_error(pasts[test].last_verdict)) tests.push_back(test);
  }
  if (tests.empty()) return tests;
  std::vector<std::int64_t> run_ids;
  Statement row =
      database.prepare_statement("SELECT id FROM runs WHERE binary = ? ORDER BY id", binary_identity);
  while (row.step()) run_ids.push_back(row.get_integer(0));
  std::erase_if(tests, [&](TestId test) {
    return !std::ranges::binary_search(run_ids, static_cast<std::int64_t>(pasts[test].last_run));
  });
  return tests;
}

std::vector<TestId> find_predecessors(Database& database, const Selection& tests, TestId failing_test) {
  // The key is a run ID and a process number.
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::vector<TestId>> tests_by_process;
  std::vector<TestId> predecessors;
  const RunIndex index(database, tests);
  index.for_each_result(database, [&](const RunIndex::Run& run, TestId test, const StoredResult& result) {
    if (result.process == 0) return;
    std::vector<TestId>& earlier_tests = tests_by_process[{run.id, result.process}];
    if (test == failing_test && is_failure_or_error(result.verdict) && !earlier_tests.empty())
      predecessors = earlier_tests;
    earlier_tests.push_back(test);
  });
  return predecessors;
}

std::string format_recorded_items(std::span<const Parameter> items) {
  std::string text;
  for (const auto& [id, value] : items) {
    text += id;
    text += '\t';
    text += value;
    text += '\n';
  }
  return text;
}

std::vector<Parameter> parse_recorded_items(std::string_view text) {
  std::vector<Parameter> items;
  for (const std::string_view line : split_terminated_lines(text)) {
    const std::size_t tab_index = line.find('\t');
    items.push_back({std::string(line.substr(0, tab_index)), std::string(line.substr(tab_index + 1))});
  }
  return items;
}

}  // namespace sooner
