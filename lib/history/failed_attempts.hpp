// The messages and output of failed attempts. Their table is created on demand, so a history without it has
// the same format. Call these functions within a transaction.
#pragma once

#include "lib/history/database.hpp"
#include "lib/runner/events.hpp"

namespace sooner {

/// The table's size limit in bytes. One process adds at most half of this limit.
constexpr std::int64_t max_failed_attempt_bytes = 8 << 20;

/// Stores the failed attempts of `result` and returns their size in bytes. `used_bytes` is the sum of the
/// earlier return values: as it grows, messages and output are truncated further, and finally nothing is
/// stored.
std::int64_t save_failed_attempts(Database& database, std::int64_t run_id, const TestFinished& result,
                                  std::int64_t used_bytes);

/// Deletes the oldest attempts until the table is within max_failed_attempt_bytes.
void trim_failed_attempts(Database& database);

/// Deletes the attempts of `last_run_id` and of all earlier runs.
void delete_failed_attempts(Database& database, std::int64_t last_run_id);

/// Loads from the run `run_id` the failed attempts of those `results` that were retried.
void restore_failed_attempts(Database& database, std::int64_t run_id, std::span<TestFinished> results);

/// Copies the attempts of `source_run_id` in `source` to `target_run_id` in `target`.
void copy_failed_attempts(Database& source, std::int64_t source_run_id, Database& target,
                          std::int64_t target_run_id);
/// Reassigns the attempts of `old_run_id` to `new_run_id`.
void move_failed_attempts(Database& database, std::int64_t old_run_id, std::int64_t new_run_id);

/// Returns the message of the last failed attempt of the test at `test_index` in the test list of the run
/// `run_id`, or nullopt if no attempt is stored.
std::optional<std::string> find_last_failure_message(Database& database, std::int64_t run_id,
                                                     TestId test_index);

}  // namespace sooner
