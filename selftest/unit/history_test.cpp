// Direct tests of the history database and of the readers for `sooner replay`.
#include <sooner/sooner.hpp>

#include <filesystem>
#include <fstream>
#include <random>

#include "lib/history/csv.hpp"
#include "lib/history/history_snapshot.hpp"
#include "lib/history/history_store.hpp"
#include "lib/history/history_writer.hpp"
#include "lib/history/merging.hpp"
#include "lib/history/recordings.hpp"
#include "lib/history/statistics.hpp"
#include "selftest/unit/fake_catalog.hpp"

namespace {

using namespace std::chrono_literals;
using sooner::Database;
using sooner::TestFinished;
using sooner::TestId;
using sooner::Verdict;
using Strings = std::vector<std::string>;
using TestIds = std::vector<TestId>;

std::string get_path(const std::string& name = "history.db") { return sooner::temp_dir() + ('/' + name); }

std::string write_text_file(const std::string& text) {
  std::string path = get_path("input");
  std::ofstream(path) << text;
  return path;
}

std::int64_t execute_sql(const std::string& sql, const std::string& path = get_path()) {
  return sooner::open_to_write(path).execute_sql(sql);
}

sooner::HistorySnapshot load_snapshot(const FakeCatalog& catalog, const std::string& path = get_path()) {
  Database database = sooner::open_to_read(path).value();
  return sooner::load_history(database, catalog.selection);
}

TestFinished make_result(TestId id, Verdict verdict = Verdict::passed, sooner::Duration duration = 1s) {
  TestFinished result;
  result.id = id;
  result.verdict = verdict;
  result.duration = duration;
  result.process = 1;
  return result;
}

struct RunSettings {
  std::string path = get_path();
  std::string binary_identity = "binary";
  bool should_resume = false;
};

/// Sends the events of one run of `tree` to a HistoryWriter.
class SimulatedRun {
 public:
  explicit SimulatedRun(const FakeCatalog& catalog, const RunSettings& settings = {}) : catalog_(catalog) {
    Database database = sooner::open_to_write(settings.path);
    const sooner::HistorySnapshot snapshot = sooner::load_history(database, catalog.selection);
    record = sooner::begin_run_record(database, {catalog.selection, snapshot.pasts, catalog.selection.size(),
                                                 settings.binary_identity, settings.should_resume});
    writer = std::make_unique<sooner::HistoryWriter>(std::move(database), settings.path, record, false);
    for (const auto& [test, items] : snapshot.recorded_items) writer->tests_with_recorded_items.insert(test);
    writer->on(sooner::RunStarted{catalog.selection.size(), 1, "declared", std::nullopt});
    for (const TestFinished& result : record.results) writer->on(result);
  }

  void add_result(TestFinished result) const {
    result.test = catalog_.selection[result.id];
    writer->on(result);
    writer->flush();
  }

  /// Adds `results` and ends the run. The run counts as stopped cleanly if some test has no result.
  void finish(const std::vector<TestFinished>& results = {}) const {
    for (const TestFinished& result : results) add_result(result);
    writer->on(sooner::RunFinished{});
    writer->flush();
  }

  sooner::RunRecord record;
  std::unique_ptr<sooner::HistoryWriter> writer;

 private:
  const FakeCatalog& catalog_;
};

TEST_FIXTURE(HistoryDatabase) {
  const FakeCatalog catalog{{"T.a", "T.b", "T.c"}};
};

TEST(HistoryDatabase, loads_the_verdicts_and_durations_of_written_runs) {
  SimulatedRun(catalog).finish({make_result(0, Verdict::passed, 2s), make_result(1, Verdict::failed)});
  SimulatedRun(catalog).finish({make_result(0, Verdict::passed, 4s), make_result(1)});
  const auto snapshot = load_snapshot(catalog);
  CHECK_EQ(snapshot.last_run, 2);
  CHECK_EQ(snapshot.pasts[0].seconds, 3.0F);
  CHECK_EQ(snapshot.pasts[1].failures, 0b10);
  CHECK(snapshot.pasts[2].is_new());
}

TEST(HistoryDatabase, matches_tests_by_name_across_selections) {
  SimulatedRun(catalog).finish({make_result(0), make_result(1), make_result(2, Verdict::error)});
  const auto snapshot = load_snapshot(FakeCatalog({"T.c", "T.new", "T.a"}));
  CHECK_EQ(snapshot.pasts[0].last_verdict, Verdict::error);
  CHECK_EQ(snapshot.is_up_to_date, std::vector{false, false, true});
}

TEST(HistoryDatabase, up_to_date_tests_match_a_reference_model_over_random_runs) {
  std::mt19937 random(7);
  std::vector<bool> has_uncleared_failure(3);
  for (int run_index = 0; run_index < 40; ++run_index) {
    std::vector<TestFinished> results;
    std::vector<bool> expected(3);
    for (TestId test = 0; test < 3; ++test) {
      const Verdict verdict = sooner::all_verdicts[random() % sooner::all_verdicts.size()];
      results.push_back(make_result(test, verdict));
      if (verdict == Verdict::passed) has_uncleared_failure[test] = false;
      if (verdict == Verdict::failed || verdict == Verdict::error) has_uncleared_failure[test] = true;
      expected[test] = verdict != Verdict::not_run && !has_uncleared_failure[test];
    }
    SimulatedRun(catalog).finish(results);
    REQUIRE_EQ(load_snapshot(catalog).is_up_to_date, expected);
  }
}

TEST(HistoryDatabase, failure_outside_tests_makes_every_test_out_of_date) {
  const SimulatedRun run(catalog);
  run.writer->on(sooner::RunFailed{"in teardown", "message", "output"});
  run.finish({make_result(0), make_result(1), make_result(2)});
  CHECK_EQ(load_snapshot(catalog).is_up_to_date, std::vector(3, false));
}

TEST(HistoryDatabase, lists_only_the_failures_of_the_given_binary) {
  SimulatedRun(catalog, {.binary_identity = "old"}).finish({make_result(0, Verdict::failed)});
  SimulatedRun(catalog, {.binary_identity = "new"}).finish({make_result(1, Verdict::error), make_result(2)});
  Database database = sooner::open_to_read(get_path()).value();
  CHECK_EQ(sooner::list_failures_of_binary(database, load_snapshot(catalog).pasts, "new"), TestIds{1});
}

TEST(HistoryDatabase, writer_buffers_results_while_another_connection_holds_the_lock) {
  const SimulatedRun run(catalog);
  Database other_connection = sooner::open_to_write(get_path());
  other_connection.begin_transaction();
  run.add_result(make_result(0));
  other_connection.execute_sql("COMMIT");
  CHECK(load_snapshot(catalog).pasts[0].is_new());
  run.writer->flush();
  CHECK_EQ(load_snapshot(catalog).pasts[0].runs, 1);
}

TEST(HistoryDatabase, resuming_restores_messages_and_failures_outside_tests) {
  TestFinished failure = make_result(1, Verdict::failed);
  failure.message = "1 != 2";
  failure.output = "log";
  const SimulatedRun run(catalog);
  run.writer->on(sooner::RunFailed{"in teardown", "leak", ""});
  run.finish({failure});
  const auto record = SimulatedRun(catalog, {.should_resume = true}).record;
  CHECK_EQ(record.run_id, 1);
  CHECK_EQ(record.note, "Resuming a run in which 1 of 3 tests had finished.");
  REQUIRE_EQ(record.results.size(), 1);
  CHECK_EQ(record.results[0].message, "1 != 2");
  CHECK_EQ(record.results[0].output, "log");
  REQUIRE_EQ(record.failures.size(), 1);
  CHECK_EQ(record.failures[0].message, "leak");
}

TEST(HistoryDatabase, resuming_a_complete_run_starts_a_new_run) {
  SimulatedRun(catalog).finish({make_result(0), make_result(1), make_result(2)});
  const auto record = SimulatedRun(catalog, {.should_resume = true}).record;
  CHECK_EQ(record.run_id, 2);
  CHECK(record.note.contains("starts a new one"));
}

TEST(HistoryDatabase, resuming_with_another_binary_starts_a_new_run) {
  SimulatedRun(catalog).finish({make_result(0)});
  const auto record = SimulatedRun(catalog, {.binary_identity = "rebuilt", .should_resume = true}).record;
  CHECK_EQ(record.run_id, 2);
  CHECK(record.results.empty());
}

TEST(HistoryDatabase, resuming_drops_a_pass_if_the_test_has_since_failed) {
  SimulatedRun(catalog).finish({make_result(0), make_result(1)});
  const FakeCatalog subset({"T.a"});
  SimulatedRun(subset).finish({make_result(0, Verdict::failed)});
  const auto record = SimulatedRun(catalog, {.should_resume = true}).record;
  REQUIRE_EQ(record.results.size(), 1);
  CHECK_EQ(record.results[0].id, 1);
}

TEST(HistoryDatabase, pruning_retains_100_complete_runs_and_their_test_lists) {
  const FakeCatalog old_tree({"Old.a"});
  SimulatedRun(old_tree).finish({make_result(0)});
  Database database = sooner::open_to_write(get_path());
  for (int count = 0; count < 102; ++count)
    sooner::begin_run_record(database, {catalog.selection, {}, 3, "binary", false});
  CHECK_EQ(execute_sql("SELECT count(*) FROM runs"), 100);
  CHECK_EQ(execute_sql("SELECT min(id) FROM runs"), 4);
  CHECK_EQ(execute_sql("SELECT count(*) FROM results"), 0);
  CHECK_EQ(execute_sql("SELECT count(*) FROM rosters"), 1);
}

TEST(HistoryDatabase, pruning_retains_three_runs_that_exceed_the_size_limit) {
  for (int count = 0; count < 5; ++count) {
    SimulatedRun(catalog).finish();
    execute_sql("UPDATE rosters SET bytes = 40000000");
  }
  CHECK_EQ(execute_sql("SELECT count(*) FROM runs"), 3);
}

TEST(HistoryDatabase, writer_throws_once_if_its_run_was_pruned) {
  const SimulatedRun run(catalog);
  execute_sql("DELETE FROM runs");
  CHECK_THROWS_WITH(run.add_result(make_result(0)), "pruned this run");
  run.finish({make_result(1)});
  CHECK_EQ(execute_sql("SELECT count(*) FROM results"), 0);
}

TEST(HistoryDatabase, recorded_items_persist_until_a_pass_records_none) {
  TestFinished result = make_result(1);
  result.recorded_items = {{"codec", "zstd"}, {"level", ""}};
  SimulatedRun(catalog).finish({result});
  SimulatedRun(catalog).finish({make_result(1, Verdict::failed)});
  const std::string text = load_snapshot(catalog).recorded_items.at(1);
  CHECK_EQ(text, "codec\tzstd\nlevel\t\n");
  CHECK(sooner::parse_recorded_items(text) == result.recorded_items);
  SimulatedRun(catalog).finish({make_result(1)});
  CHECK(load_snapshot(catalog).recorded_items.empty());
}

TEST(HistoryDatabase, saves_the_recorded_items_of_a_large_run) {
  Strings names;
  std::vector<TestFinished> results;
  for (TestId id = 0; id < 1100; ++id) {
    names.push_back("A.t" + std::to_string(id));
    results.emplace_back(make_result(id)).recorded_items = {{"id", std::to_string(id)}};
  }
  const FakeCatalog large_catalog(names);
  SimulatedRun(large_catalog).finish(results);
  const sooner::HistorySnapshot snapshot = load_snapshot(large_catalog);
  CHECK_EQ(snapshot.recorded_items.size(), names.size());
  CHECK_EQ(snapshot.recorded_items.at(1099), "id\t1099\n");
}

TEST(HistoryDatabase, predecessors_come_from_the_same_process_in_the_last_failing_run) {
  TestFinished other_process_result = make_result(0);
  other_process_result.process = 2;
  SimulatedRun(catalog).finish({make_result(0), make_result(1, Verdict::failed)});
  SimulatedRun(catalog).finish({other_process_result, make_result(2), make_result(1, Verdict::failed)});
  SimulatedRun(catalog).finish({make_result(0), make_result(1)});
  Database database = sooner::open_to_read(get_path()).value();
  CHECK_EQ(sooner::find_predecessors(database, catalog.selection, 1), TestIds{2});
  CHECK_EQ(sooner::find_predecessors(database, catalog.selection, 2), TestIds{});
}

TEST(HistoryDatabase, merging_orders_runs_by_start_time_and_skips_duplicates) {
  const std::string source_path = get_path("source.db");
  SimulatedRun(catalog, {.path = source_path}).finish({make_result(0, Verdict::failed)});
  execute_sql("UPDATE runs SET started = 100", source_path);
  SimulatedRun(catalog).finish({make_result(0)});
  std::vector<Database> sources;
  sources.push_back(sooner::open_to_read(source_path).value());
  sources.push_back(sooner::open_to_read(source_path).value());
  Database target = sooner::open_to_write(get_path());
  sooner::merge_histories(sources, target);
  const sooner::Past past = load_snapshot(catalog).pasts[0];
  CHECK_EQ(past.runs, 2);
  CHECK_EQ(past.failures, 0b10);
}

TEST(HistoryDatabase, reports_the_shard_of_the_last_run) {
  Database database = sooner::open_to_write(get_path());
  SimulatedRun(catalog, {.binary_identity = "id" + sooner::format_shard_suffix({2, 5, "abc"})}).finish();
  const sooner::Shard shard = sooner::find_last_shard(database).value();
  CHECK_EQ(std::tuple(shard.index, shard.count, shard.split), std::tuple(2U, 5U, std::string("abc")));
  SimulatedRun(catalog, {.binary_identity = "id shard 2"}).finish();
  CHECK(!sooner::find_last_shard(database));
}

TEST(HistoryDatabase, statistics_count_failures_and_flaky_passes_but_not_skips) {
  TestFinished flaky_result = make_result(0, Verdict::passed, 2s);
  flaky_result.is_flaky = true;
  flaky_result.failed_attempts = {{1, Verdict::failed, "refused", ""}};
  SimulatedRun(catalog).finish({flaky_result, make_result(1, Verdict::skipped)});
  SimulatedRun(catalog).finish({make_result(0, Verdict::error, 3s)});
  Database database = sooner::open_to_read(get_path()).value();
  const sooner::Statistics statistics = sooner::read_statistics(database);
  REQUIRE_EQ(statistics.tests.size(), 1);
  const sooner::TestStatistics& test = statistics.tests[0];
  CHECK_EQ(test.run_count, 2);
  CHECK_EQ(test.failure_count, 1);
  CHECK_EQ(test.flaky_count, 1);
  CHECK_EQ(test.total_seconds, 5.0);
  CHECK_EQ(test.flaky_message, "refused");
}

TEST(HistoryDatabase, replay_recording_is_in_declared_order_without_skips) {
  SimulatedRun(catalog).finish(
      {make_result(2, Verdict::failed), make_result(1, Verdict::skipped), make_result(0)});
  const auto recording = sooner::read_history_recording(get_path());
  const auto& executions = recording.runs.at(0).executions;
  REQUIRE_EQ(executions.size(), 2);
  CHECK_EQ(recording.names[executions[0].test], "T.a");
  CHECK_EQ(recording.names[executions[1].test], "T.c");
  CHECK_EQ(executions[1].verdict, Verdict::failed);
}

TEST_MATRIX(HistoryDatabase, loading_rejects_damaged_results,
            (sql, "UPDATE results SET packed = x'00'", "DELETE FROM runs",
             "UPDATE results SET packed = x'03000000010000000000000000000000'")) {
  SimulatedRun(catalog).finish({make_result(0)});
  execute_sql(sql);
  CHECK_THROWS_WITH(load_snapshot(catalog), "damaged");
}

TEST(HistoryFile, reading_a_missing_file_does_not_create_it) {
  CHECK(!sooner::open_to_read(get_path()));
  CHECK(!std::filesystem::exists(get_path()));
}

TEST(HistoryFile, text_file_is_rejected_and_not_overwritten) {
  const std::string path = write_text_file("hello");
  CHECK_THROWS_WITH(sooner::open_to_write(path), "not a history");
  CHECK_EQ(std::filesystem::file_size(path), 5);
}

TEST(HistoryFile, newer_format_is_rejected) {
  execute_sql("PRAGMA user_version = 2");
  CHECK_THROWS_WITH(sooner::open_to_read(get_path()), "format 2, from a newer sooner");
  CHECK_THROWS_AS(sooner::open_to_write(get_path()), sooner::HistoryError);
}

TEST(HistoryFile, truncation_does_not_split_a_utf8_character) {
  CHECK_EQ(sooner::truncate_for_history("aé", 3), "aé");
  CHECK(sooner::truncate_for_history("aé", 2).starts_with("a\n["));
}

TEST(HistoryKeyValueStore, replaces_and_erases_binary_values_within_one_namespace) {
  const std::string binary_value("a\0\xff", 3);
  Database database = sooner::open_to_write(get_path());
  sooner::HistoryStore store(&database, true);
  store.put("first", "key", "old");
  store.put("first", "key", binary_value);
  store.put("second", "key", "other");
  store.erase("second", "key");
  CHECK_EQ(store.get("first", "key"), binary_value);
  CHECK_EQ(store.get("second", "key"), "");
}

TEST(HistoryKeyValueStore, discards_writes_if_it_is_read_only) {
  Database database = sooner::open_to_write(get_path());
  sooner::HistoryStore(&database, true).put("namespace", "key", "old");
  sooner::HistoryStore store(&database, false);
  store.put("namespace", "key", "new");
  store.erase("namespace", "key");
  CHECK_EQ(store.get("namespace", "key"), "old");
  CHECK_EQ(sooner::HistoryStore(nullptr, false).get("namespace", "key"), "");
}

TEST(HistoryCsv, parses_quoted_fields_and_skips_empty_rows) {
  const std::string field = "a,\"b\"\nc";
  CHECK_EQ(sooner::quote_csv_field(field), "\"a,\"\"b\"\"\nc\"");
  std::vector<Strings> rows;
  sooner::for_each_csv_row(write_text_file("x,y\n\n,\n" + sooner::quote_csv_field(field) + ",z"),
                           [&](const Strings& fields, char /*delimiter*/) { rows.push_back(fields); });
  CHECK_EQ(rows, std::vector<Strings>{{"x", "y"}, {field, "z"}});
}

TEST(HistoryCsv, sorts_runs_numerically_and_accepts_decimal_commas) {
  const auto recording = sooner::read_csv_recording(
      write_text_file("Test;Run;Verdict;Duration_ms\na;10;FAILED;2,5\na;9;passed;0\nb;9;skipped;1\n"));
  REQUIRE_EQ(recording.runs.size(), 2);
  CHECK_EQ(recording.runs[0].label, "9");
  REQUIRE_EQ(recording.runs[0].executions.size(), 1);
  CHECK_EQ(recording.runs[0].executions[0].duration, 1ms);
  CHECK_EQ(recording.runs[1].executions.at(0).duration, 2500us);
}

TEST_MATRIX(HistoryCsv, reports_the_line_of_a_malformed_row,
            (text, "x,b,1,passed", "1,a,1,passed", "1,b,-1,passed", "1,b,1,unknown", "1,b,1",
             "1,\"b,1,passed")) {
  const std::string path =
      write_text_file(std::string("run,test,duration_ms,verdict\n1,a,1,passed\n\n") + text);
  CHECK_THROWS_WITH(sooner::read_csv_recording(path), "input:4: ");
}

}  // namespace
