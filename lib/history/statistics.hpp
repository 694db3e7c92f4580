// Totals for each test over all runs in a history.
#pragma once

#include <vector>

#include "lib/history/database.hpp"

namespace sooner {

struct TestStatistics {
  std::string name;
  /// The number of the test's results, excluding skips.
  std::size_t run_count = 0;
  /// The number of results that are failures or errors.
  std::size_t failure_count = 0;
  /// The number of results that are passes on a retry.
  std::size_t flaky_count = 0;
  double total_seconds = 0;
  /// The last stored message of a failed attempt in a flaky run. The string is empty if no message is stored.
  std::string flaky_message = {};
};

struct Statistics {
  std::size_t run_count = 0;
  /// The tests that have run at least once.
  std::vector<TestStatistics> tests;
};

/// Returns the totals over all runs in `database`. Must be called within a transaction. Throws HistoryError
/// if the history is damaged.
Statistics read_statistics(Database& database);

}  // namespace sooner
