// Loads the history's data about the selected tests.
#pragma once

#include "lib/history/schema.hpp"
#include "lib/history/teardowns.hpp"
#include "lib/runner/events.hpp"
#include "lib/runner/selection.hpp"

namespace sooner {

struct HistorySnapshot {
  /// Holds one entry for each selected test, or is empty if there is no history.
  std::vector<Past> pasts;
  /// The ID of the newest run, or 0 if there are no runs.
  std::int64_t last_run = 0;
  /// An entry is true if the test passed or was skipped in the last run that selected it, that run's results
  /// are confirmed, and no unconfirmed teardown requires rerunning the test.
  std::vector<bool> is_up_to_date;
  /// The items that each test recorded when it last ran, in the format of `format_recorded_items`.
  std::map<TestId, std::string> recorded_items;
  /// The last duration of each one-time set-up, by fixture name.
  std::map<std::string, Duration, std::less<>> set_up_durations;
  /// The values in `order_namespace` of the key-value store, by test name.
  std::map<std::string, std::string, std::less<>> order_dependences;
  /// The tests whose last run failed with the same binary as this run's. `load_history` leaves this empty.
  std::vector<TestId> failed_in_this_build;
  /// The tests that have not run since their TestOrigin::version changed. `load_history` leaves this empty.
  std::vector<TestId> rebuilt_tests;
};

/// The namespace in the key-value store for tests that depend on declared order.
constexpr std::string_view order_namespace = "order";

/// Loads the stored data of `tests`, which are matched by name. A test for which `is_skipped` returns true is
/// not chosen to trigger a teardown. Must be called within a transaction. Throws HistoryError if `database`
/// is damaged.
HistorySnapshot load_history(Database& database, const Selection& tests,
                             const SkipPredicate& is_skipped = {});

/// Returns the indexes of those `pasts` whose last verdict is a failure or an error from a run with
/// `binary_identity`.
std::vector<TestId> list_failures_of_binary(Database& database, std::span<const Past> pasts,
                                            std::string_view binary_identity);

/// Returns the names of `tests`, each followed by a newline.
std::string format_test_names(const Selection& tests);

/// Returns those `tests` that preceded `failing_test` in its process, in execution order, in the last run in
/// which `failing_test` failed or errored after any of them. Returns an empty vector if there is no such run.
std::vector<TestId> find_predecessors(Database& database, const Selection& tests, TestId failing_test);

/// Returns one line for each of `items`, with the ID and the value separated by a tab.
std::string format_recorded_items(std::span<const Parameter> items);
/// Returns the items in `text`, which is a result of `format_recorded_items`.
std::vector<Parameter> parse_recorded_items(std::string_view text);

}  // namespace sooner
