// A run's row in the history: inserting a new row, or resuming the row of an unfinished run.
#pragma once

#include "lib/history/schema.hpp"
#include "lib/history/teardowns.hpp"
#include "lib/runner/events.hpp"
#include "lib/runner/selection.hpp"

namespace sooner {

struct RunRecord {
  std::int64_t run_id = 0;
  /// The test results from before the run was resumed. The vector is empty for a new run.
  std::vector<TestFinished> results = {};
  /// The failures outside tests from before the run was resumed.
  std::vector<RunFailed> failures = {};
  /// The highest process number that the run used before it was resumed.
  std::uint32_t last_process = 0;
  /// Tells the user whether the run was resumed. The note is empty unless resuming was requested.
  std::string note = {};
};

struct RunRecordOptions {
  const Selection& tests;
  /// Holds one entry for each of `tests`, as `load_history` returns them.
  std::span<const Past> pasts;
  /// The number of tests in the binary, selected or not.
  std::size_t binary_test_count;
  /// A run is resumed only if this value is unchanged, so it must change whenever earlier results may be
  /// invalid. In a sharded run it ends with the result of `format_shard_suffix`.
  std::string binary_identity;
  bool should_resume;
  SkipPredicate is_skipped = {};
};

/// Returns the suffix that encodes `shard` in a binary identity.
std::string format_shard_suffix(const Shard& shard);
/// Returns the shard that is encoded at the end of `binary_identity`, or nullopt if there is none.
std::optional<Shard> parse_shard_suffix(const std::string& binary_identity);

/// Resumes the last run of `options.tests` if that is requested and possible. Otherwise inserts a new run and
/// prunes the oldest runs, so that the history holds about 100 complete runs. Must be called outside a
/// transaction. Throws HistoryError if `database` is damaged or cannot be written.
RunRecord begin_run_record(Database& database, const RunRecordOptions& options);

}  // namespace sooner
