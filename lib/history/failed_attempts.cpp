#include "lib/history/failed_attempts.hpp"

#include <absl/container/flat_hash_map.h>

#include "lib/history/schema.hpp"

namespace sooner {
namespace {

constexpr std::string_view table_name = "failed_attempts";

constexpr const char* schema = R"(
-- test_index is zero-based in the run's test list. number counts the test's attempts from 1, and is 0 for a
-- failure that was not retried. verdict is 1 for a failure and 2 for an error.
CREATE TABLE IF NOT EXISTS failed_attempts (run INTEGER, test_index INTEGER, number INTEGER, verdict INTEGER,
                                            bytes INTEGER, message TEXT, output TEXT);
CREATE INDEX IF NOT EXISTS failed_attempts_by_test ON failed_attempts (run, test_index);
)";

constexpr std::string_view insert_sql = "INSERT INTO failed_attempts VALUES (?, ?, ?, ?, ?, ?, ?)";

std::int64_t save_attempt(Database& database, std::int64_t run_id, TestId test, const FailedAttempt& attempt,
                          std::int64_t used_bytes) {
  constexpr std::int64_t row_overhead_bytes = 64;
  if (used_bytes >= max_failed_attempt_bytes / 2) return 0;
  if (used_bytes == 0) database.execute_script(schema);
  const bool is_within_limit = used_bytes < max_failed_attempt_bytes / 4;
  const std::string message =
      is_within_limit ? truncate_for_history(attempt.message) : truncate_for_history(attempt.message, 200);
  const std::string output =
      is_within_limit ? truncate_for_history(attempt.output) : truncate_for_history(attempt.output, 0);
  const std::int64_t bytes = row_overhead_bytes + std::ssize(message) + std::ssize(output);
  database.execute_sql(insert_sql, run_id, test, attempt.number, static_cast<std::int64_t>(attempt.verdict),
                       bytes, message, output);
  return bytes;
}

}  // namespace

std::int64_t save_failed_attempts(Database& database, std::int64_t run_id, const TestFinished& result,
                                  std::int64_t used_bytes) {
  if (result.failed_attempts.empty() && (is_failure_or_error(result.verdict) || result.is_flaky)) {
    const Verdict verdict = is_failure_or_error(result.verdict) ? result.verdict : Verdict::failed;
    return save_attempt(database, run_id, result.id, {0, verdict, result.message, result.output}, used_bytes);
  }
  std::int64_t bytes = 0;
  for (const FailedAttempt& attempt : result.failed_attempts)
    bytes += save_attempt(database, run_id, result.id, attempt, used_bytes + bytes);
  return bytes;
}

void trim_failed_attempts(Database& database) {
  if (!has_table(database, table_name)) return;
  if (database.execute_sql("SELECT sum(bytes) FROM failed_attempts") <= max_failed_attempt_bytes) return;
  // A quarter is freed, so that the next runs have nothing to trim.
  std::int64_t kept_bytes = 0;
  Statement row = database.prepare_statement(
      "SELECT bytes, run, test_index FROM failed_attempts ORDER BY run DESC, test_index DESC");
  while (row.step()) {
    kept_bytes += row.get_integer(0);
    if (kept_bytes <= max_failed_attempt_bytes / 4 * 3) continue;
    database.execute_sql("DELETE FROM failed_attempts WHERE (run, test_index) <= (?, ?)", row.get_integer(1),
                         row.get_integer(2));
    return;
  }
}

void delete_failed_attempts(Database& database, std::int64_t last_run_id) {
  if (has_table(database, table_name))
    database.execute_sql("DELETE FROM failed_attempts WHERE run <= ?", last_run_id);
}

void restore_failed_attempts(Database& database, std::int64_t run_id, std::span<TestFinished> results) {
  if (!has_table(database, table_name)) return;
  absl::flat_hash_map<std::int64_t, TestFinished*> results_by_test_index;
  for (TestFinished& result : results) {
    if (is_failure_or_error(result.verdict) || result.is_flaky)
      results_by_test_index.emplace(result.id, &result);
  }
  Statement row = database.prepare_statement(
      "SELECT test_index, number, verdict, message, output FROM failed_attempts WHERE run = ? AND number > 0 "
      "ORDER BY rowid",
      run_id);
  while (row.step()) {
    const auto entry = results_by_test_index.find(row.get_integer(0));
    if (entry == results_by_test_index.end()) continue;
    TestFinished& result = *entry->second;
    const auto attempt_number = static_cast<std::uint32_t>(row.get_integer(1));
    // Attempt numbers restart if the test was rerun when the run was previously resumed.
    if (!result.failed_attempts.empty() && attempt_number <= result.failed_attempts.back().number)
      result.failed_attempts.clear();
    const bool is_error = row.get_integer(2) == static_cast<std::int64_t>(Verdict::error);
    result.failed_attempts.push_back({attempt_number, is_error ? Verdict::error : Verdict::failed,
                                      std::string(row.get_bytes(3)), std::string(row.get_bytes(4))});
    result.failed_attempt_count = static_cast<std::uint32_t>(result.failed_attempts.size());
    result.attempt_count = result.is_flaky ? attempt_number + 1 : attempt_number;
  }
}

void copy_failed_attempts(Database& source, std::int64_t source_run_id, Database& target,
                          std::int64_t target_run_id) {
  if (!has_table(source, table_name)) return;
  target.execute_script(schema);
  Statement row = source.prepare_statement(
      "SELECT test_index, number, verdict, bytes, message, output FROM failed_attempts WHERE run = ? ORDER "
      "BY rowid",
      source_run_id);
  while (row.step()) {
    target.execute_sql(insert_sql, target_run_id, row.get_integer(0), row.get_integer(1), row.get_integer(2),
                       row.get_integer(3), row.get_bytes(4), row.get_bytes(5));
  }
}

void move_failed_attempts(Database& database, std::int64_t old_run_id, std::int64_t new_run_id) {
  if (has_table(database, table_name))
    database.execute_sql("UPDATE failed_attempts SET run = ? WHERE run = ?", new_run_id, old_run_id);
}

std::optional<std::string> find_last_failure_message(Database& database, std::int64_t run_id,
                                                     TestId test_index) {
  if (!has_table(database, table_name)) return std::nullopt;
  Statement row = database.prepare_statement(
      "SELECT message FROM failed_attempts WHERE run = ? AND test_index = ? ORDER BY rowid DESC LIMIT 1",
      run_id, test_index);
  if (!row.step()) return std::nullopt;
  return std::string(row.get_bytes(0));
}

}  // namespace sooner
