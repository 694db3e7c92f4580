#include "lib/history/run_record.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "lib/history/failed_attempts.hpp"
#include "lib/history/history_snapshot.hpp"
#include "lib/history/pruning.hpp"
#include "lib/runner/text.hpp"

namespace sooner {
namespace {

/// Returns the value of `rosters.traits` for `tests`. The schema describes the format.
std::string format_traits(const Selection& tests) {
  std::string text;
  for (const TestInfo* test : tests) {
    text += test->get_family().suite_name;
    text += '\t';
    text += test->get_family().name;
    for (const auto& [id, value] : test->list_parameters()) {
      text += '\t';
      text += escape_to_single_line(id);
      text += '=';
      text += value;
    }
    for (const std::string_view tag : test->metadata->tags) {
      text += "\t#";
      text += escape_to_single_line(tag);
    }
    text += '\n';
  }
  return text;
}

/// Returns the ID of the test list that has the names of `tests`, inserting the list if necessary.
std::int64_t find_or_insert_test_list(Database& database, const Selection& tests) {
  const std::string names = format_test_names(tests);
  const std::int64_t test_count = std::ssize(tests);
  const std::int64_t existing_id =
      database.execute_sql("SELECT id FROM rosters WHERE size = ? AND names = ?", test_count, Blob{names});
  if (existing_id != 0) return existing_id;
  const std::string traits = format_traits(tests);
  database.execute_sql("INSERT INTO rosters VALUES (NULL, ?1, ?2 + ?3, zeroblob(?2), zeroblob(?3))",
                       test_count, std::ssize(names), std::ssize(traits));
  const std::int64_t id = sqlite3_last_insert_rowid(database.get_handle());
  database.write_blob("rosters", "names", id, names);
  database.write_blob("rosters", "traits", id, traits);
  return id;
}

/// Loads the results and failures of the run `run_id`, whose test list must equal `tests`.
RunRecord load_run_record(Database& database, const Selection& tests, std::int64_t run_id) {
  RunRecord record{run_id};
  // Maps a test index to an index into record.results.
  std::map<std::int64_t, std::size_t> result_indexes;
  for (Statement row =
           database.prepare_statement("SELECT packed FROM results WHERE run = ? ORDER BY id", run_id);
       row.step();) {
    for (const StoredResult& stored : unpack_results(row.get_bytes(0), tests.size())) {
      // A resumed run may have rerun a test. A later result does not replace a failure or an error.
      const auto [entry, is_new] = result_indexes.emplace(stored.test_index, record.results.size());
      if (is_new) record.results.emplace_back();
      TestFinished& result = record.results[entry->second];
      if (!is_new && is_failure_or_error(result.verdict)) continue;
      result.id = stored.test_index;
      result.test = tests[stored.test_index];
      result.verdict = stored.verdict;
      result.duration = stored.get_duration();
      result.is_flaky = stored.is_flaky != 0;
      result.process = stored.process;
      result.is_resumed = true;
      result.reason = "before the run was resumed";
      record.last_process = std::max(record.last_process, stored.process);
    }
  }
  for (Statement row = database.prepare_statement(
           "SELECT coalesce(place, -1), heading, message, output FROM details WHERE run = ?", run_id);
       row.step();) {
    if (const auto entry = result_indexes.find(row.get_integer(0)); entry != result_indexes.end()) {
      record.results[entry->second].message = row.get_bytes(2);
      record.results[entry->second].output = row.get_bytes(3);
      if (!row.get_bytes(1).empty())
        record.results[entry->second].problems = {
            copy_problem({.message = "", .location = parse_location(row.get_bytes(1))})};
    } else {
      record.failures.push_back({std::string(row.get_bytes(1)), std::string(row.get_bytes(2)),
                                 std::string(row.get_bytes(3)), true});
    }
  }
  restore_failed_attempts(database, run_id, record.results);
  return record;
}

/// Removes from `record` the results of the tests that must be rerun to trigger a teardown. The revocation is
/// stored, so that those tests stay pending if the resumed run stops before reaching them.
void revoke_results_for_teardowns(Database& database, RunRecord& record, const RunRecordOptions& options) {
  std::vector<TeardownState> states(options.tests.size(), {.is_pending = true});
  for (const TestFinished& result : record.results) {
    // A failure or an error is final, and fails the run regardless of the teardown.
    states[result.id] = {.unconfirmed_run = is_failure_or_error(result.verdict) ? 0U : 1U,
                         .seconds = std::chrono::duration<float>(result.duration).count()};
  }
  const std::vector<TestId> revoked_tests = select_teardown_tests(options.tests, states, options.is_skipped);
  if (revoked_tests.empty()) return;
  std::vector<StoredResult> revocations;
  revocations.reserve(revoked_tests.size());
  for (const TestId test : revoked_tests) {
    revocations.push_back({.test_index = test,
                           .process = 0,
                           .seconds = 0,
                           .verdict = Verdict::skipped,
                           .is_flaky = 0,
                           .is_revoked = 1});
  }
  database.execute_sql("INSERT INTO results VALUES (NULL, ?, ?)", record.run_id, pack_results(revocations));
  std::erase_if(record.results, [&](const TestFinished& result) {
    return std::ranges::binary_search(revoked_tests, result.id);
  });
}

/// Removes from `record` the results of the tests that the resumed run must run again.
void remove_stale_results(Database& database, RunRecord& record, const RunRecordOptions& options) {
  const auto scope = static_cast<UnconfirmedScope>(
      database.execute_sql("SELECT is_in_doubt FROM runs WHERE id = ?", record.run_id));
  const bool has_unconfirmed_teardowns =
      scope == UnconfirmedScope::teardowns ||
      (scope == UnconfirmedScope::all_tests && record.results.size() == options.tests.size());
  std::erase_if(record.results, [&](const TestFinished& result) {
    if (is_failure_or_error(result.verdict)) return false;
    // A test that was skipped without running is cheap to reevaluate, and the problem list may have changed.
    return result.process == 0 || is_failure_or_error(options.pasts[result.id].last_verdict);
  });
  if (has_unconfirmed_teardowns) revoke_results_for_teardowns(database, record, options);
  for (TestFinished& result : record.results) result.process = 0;
}

/// Resumes the run `run_id`. If that is impossible, returns a record whose `run_id` is 0 and whose `note`
/// gives the reason.
RunRecord try_resume_run(Database& database, std::int64_t run_id, const RunRecordOptions& options) {
  if (database.execute_sql("SELECT NOT is_whole FROM runs WHERE id = ?", run_id) == 0)
    return {.note = "No run of these tests is unfinished, so --resume starts a new one."};
  if (database.execute_sql("SELECT binary = ? FROM runs WHERE id = ?", options.binary_identity, run_id) == 0)
    return {
        .note =
            "The binary has changed since the unfinished run, or --repeat has, so --resume starts again."};
  RunRecord record = load_run_record(database, options.tests, run_id);
  remove_stale_results(database, record, options);
  record.note = fmt::format("Resuming a run in which {} of {} had finished.", record.results.size(),
                            format_count(options.tests.size(), "test"));
  return record;
}

}  // namespace

std::string format_shard_suffix(const Shard& shard) {
  return fmt::format(" shard {} {} {}", shard.index, shard.count, shard.split);
}

std::optional<Shard> parse_shard_suffix(const std::string& binary_identity) {
  const std::size_t offset = binary_identity.rfind(" shard ");
  if (offset == std::string::npos) return std::nullopt;
  std::istringstream stream(binary_identity.substr(offset));
  std::string keyword;
  Shard shard;
  stream >> keyword >> shard.index >> shard.count >> shard.split;
  if (stream.fail()) return std::nullopt;
  return shard;
}

RunRecord begin_run_record(Database& database, const RunRecordOptions& options) {
  database.begin_transaction();
  const std::int64_t test_list_id = find_or_insert_test_list(database, options.tests);
  const std::int64_t last_run_id =
      database.execute_sql("SELECT max(id) FROM runs WHERE roster = ?", test_list_id);
  RunRecord record;
  if (options.should_resume) record = try_resume_run(database, last_run_id, options);
  if (record.run_id == 0) {
    // Only the last run of a test list can be resumed, so the details of the previous run are obsolete.
    database.execute_sql("DELETE FROM details WHERE run = ?", last_run_id);
    database.execute_sql("UPDATE runs SET detail_bytes = 0 WHERE id = ? AND detail_bytes > 0", last_run_id);
    database.execute_sql("INSERT INTO runs VALUES (NULL, ?, ?, strftime('%s'), 0, 0, 0)", test_list_id,
                         options.binary_identity);
    record.run_id = sqlite3_last_insert_rowid(database.get_handle());
    prune_old_runs(database, static_cast<std::int64_t>(options.binary_test_count));
  }
  database.execute_sql("COMMIT");
  return record;
}

}  // namespace sooner
