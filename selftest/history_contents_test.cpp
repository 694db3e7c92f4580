// Tests of stored failed attempts, unconfirmed teardowns, test inventories and `sooner stats`.
#include "lib/history/failed_attempts.hpp"
#include "lib/history/history_snapshot.hpp"
#include "lib/history/history_writer.hpp"
#include "lib/history/inventory.hpp"
#include "selftest/harness.hpp"
#include "selftest/unit/fake_catalog.hpp"
#include "selftest/unit/fake_suite.hpp"

namespace {

using namespace std::chrono_literals;
using sooner::TestFinished;
using sooner::TestId;
using sooner::Verdict;
using TestIds = std::vector<TestId>;

std::string get_path(const std::string& name = "history.db") { return sooner::temp_dir() + ('/' + name); }

std::string query_database(const std::string& statement, const std::string& file = "history.db") {
  return run_shell("sqlite3 " + file + " \"" + statement + "\"").output;
}

/// Drives a HistoryWriter as a run does. Without a call of `finish`, the run counts as killed.
class RecordedRun {
 public:
  explicit RecordedRun(const FakeCatalog& tree, bool should_resume = false) : tree_(tree) {
    sooner::Database database = sooner::open_to_write(get_path());
    const sooner::HistorySnapshot snapshot = sooner::load_history(database, tree.selection);
    record = sooner::begin_run_record(
        database, {tree.selection, snapshot.pasts, tree.tests.size(), "binary", should_resume});
    writer_.emplace(std::move(database), get_path(), record, true);
    writer_->on(sooner::RunStarted{tree.tests.size(), 1, "declared", std::nullopt});
    for (const TestFinished& result : record.results) writer_->on(result);
  }

  RecordedRun& add_result(TestId test, Verdict verdict = Verdict::passed, sooner::Duration duration = 1ms,
                          const std::vector<sooner::FailedAttempt>& failed_attempts = {}) {
    TestFinished result;
    result.id = test;
    result.test = tree_.selection[test];
    result.process = 1;
    result.verdict = verdict;
    result.duration = duration;
    result.failed_attempts = failed_attempts;
    result.is_flaky = verdict == Verdict::passed && !failed_attempts.empty();
    writer_->on(result);
    writer_->flush();
    return *this;
  }

  RecordedRun& add_flaky_result(TestId test, const std::string& message) {
    return add_result(test, Verdict::passed, 1ms, {{1, Verdict::failed, message, ""}});
  }

  void finish(const std::string& stopped_by = "") {
    sooner::RunFinished event;
    event.stopped_by = stopped_by;
    writer_->on(event);
    writer_->flush();
  }

  /// Returns the tests whose results were restored when the run was resumed.
  [[nodiscard]] TestIds list_resumed_tests() const {
    TestIds tests;
    for (const TestFinished& result : record.results) tests.push_back(result.id);
    return tests;
  }

  sooner::RunRecord record;

 private:
  const FakeCatalog& tree_;
  std::optional<sooner::HistoryWriter> writer_;
};

sooner::HistorySnapshot load_snapshot(const FakeCatalog& tree, const sooner::SkipPredicate& is_skipped = {}) {
  sooner::Database database = sooner::open_to_read(get_path()).value();
  return sooner::load_history(database, tree.selection, is_skipped);
}

TEST_FIXTURE(FailedAttempts) {
  const FakeCatalog tree{{"Net.connects", "Net.parses"}};
};

TEST(FailedAttempts, are_explained_and_raise_the_failure_probability) {
  RecordedRun(tree).add_result(0).add_result(1).finish();
  for (int count = 0; count < 2; ++count)
    RecordedRun(tree).add_flaky_result(0, "refused").add_result(1).finish();
  const sooner::HistorySnapshot snapshot = load_snapshot(tree);
  FakeSuite suite(2);
  suite.tests[0].past = snapshot.pasts[1];
  suite.tests[1].past = snapshot.pasts[0];
  const auto policy = suite.make("adaptive");
  CHECK_THAT(policy->explain(1), ContainsInOrder{"needed a retry in 2 of its last 3 runs"});
  CHECK_THAT(policy->explain(0), DoesNotContain{"retry"});
  CHECK_EQ(policy->next(0), 1);
}

TEST(FailedAttempts, are_all_stored_merged_and_resumed) {
  RecordedRun(tree)
      .add_result(0, Verdict::passed, 1ms,
                  {{1, Verdict::failed, "first", "a"}, {2, Verdict::error, "second", "b"}})
      .finish("--budget");
  RecordedRun resumed_run(tree, true);
  const TestFinished result = resumed_run.record.results.at(0);
  resumed_run.add_result(1, Verdict::failed).finish();
  CHECK_EQ(result.attempt_count, 3);
  REQUIRE_EQ(result.failed_attempts.size(), 2);
  CHECK_EQ(result.failed_attempts[0].message, "first");
  CHECK_EQ(result.failed_attempts[1].verdict, Verdict::error);
  CHECK_EQ(result.failed_attempts[1].output, "b");

  // The target's own run is the later one, so it is renumbered to follow the merged run.
  run_checked("scripted Plain.fails --history merged.db", 1);
  query_database("UPDATE runs SET started = started + 60", "merged.db");
  REQUIRE_THAT(run_shell("sooner merge history.db --history merged.db"), ExitsWith{0});
  CHECK_THAT(query_database(
                 "SELECT run, test_index, number, message, output FROM failed_attempts ORDER BY run, rowid",
                 "merged.db"),
             ContainsInOrder{"2|0|1|first|a\n2|0|2|second|b\n2|1|0||\n3|0|0| … 1 == 2"});
}

TEST(FailedAttempts, stay_within_a_size_limit) {
  std::vector<sooner::FailedAttempt> attempts;
  for (std::uint32_t number = 1; number <= 80; ++number)
    attempts.push_back({number, Verdict::failed, std::string(20'000, 'm'), std::string(20'000, 'o')});
  for (int count = 0; count < 6; ++count)
    RecordedRun(tree).add_result(0, Verdict::failed, 1ms, attempts).add_result(1).finish();
  CHECK_LE(std::stol(query_database("SELECT sum(length(message) + length(output)) FROM failed_attempts")),
           sooner::max_failed_attempt_bytes);
  CHECK_EQ(query_database("SELECT count(*) FROM failed_attempts WHERE run = 6"), "80\n");
  CHECK_EQ(query_database("SELECT count(*) FROM failed_attempts WHERE run = 1"), "0\n");
}

TEST(FailedAttempts, are_pruned_with_their_run) {
  RecordedRun(tree).add_flaky_result(0, "old").add_result(1).finish();
  RecordedRun(tree).add_flaky_result(0, "kept").add_result(1).finish();
  for (int count = 0; count < 99; ++count) RecordedRun{tree};
  CHECK_EQ(query_database("SELECT message FROM failed_attempts"), "kept\n");
}

TEST(Stats, ranks_tests_and_shows_the_last_flaky_message_as_text) {
  const FakeCatalog tree({"T.flaky", "T.broken", "T.slow\x1b[2J", "T.rarely_flaky", "T.skipped"});
  RecordedRun(tree)
      .add_flaky_result(0, "early")
      .add_result(1, Verdict::failed)
      .add_result(2, Verdict::passed, 2s)
      .add_flaky_result(3, "rare")
      .add_result(4, Verdict::skipped)
      .finish();
  RecordedRun(tree)
      .add_flaky_result(0, "late {}\n\x1b[31m")
      .add_result(1, Verdict::error)
      .add_result(2, Verdict::passed, 4s)
      .add_result(3)
      .finish("--budget");
  const CommandResult stats = run_shell("sooner stats history.db");
  CHECK_THAT(stats,
             ExitsWith{0,
                       "2 runs of 4 tests … Flakiest … 2 of 2  T.flaky … late {} … 1 of 2  T.rarely_flaky … "
                       "rare … Most failing … 2 of 2  T.broken … Slowest … 3.00s  T.slow"});
  CHECK_THAT(stats.output, DoesNotContain{"\x1b"});
  CHECK_THAT(stats.output, DoesNotContain{"early"});
  CHECK_THAT(run_shell("sooner stats history.db --limit 1").output, DoesNotContain{"rarely"});
}

TEST(Stats, rejects_a_missing_invalid_or_damaged_file) {
  CHECK_THAT(run_shell("sooner stats missing.db"), ExitsWith{2, "missing.db: there is no such file"});
  CHECK_THAT(run_shell("echo text >text.db; sooner stats text.db"), ExitsWith{2, "text.db … not a history"});
  CHECK_THAT(
      run_shell("scripted Late.passes; sqlite3 history.db \"UPDATE results SET packed = x'ff'\"; sooner "
                "stats history.db"),
      ExitsWith{2, "damaged"});
}

TEST_FIXTURE(Teardowns) {
  const FakeCatalog tree{
      {"RigA.slow", "RigA.quick", "RigB.first", "RigB.second", "Plain.first", "Plain.second"}};

  /// Leaves RigB.second and Plain.second unfinished. An empty `stopped_by` simulates a killed process.
  void stop_run(const std::string& stopped_by) const {
    RecordedRun stopped_run(tree);
    stopped_run.add_result(0, Verdict::passed, 1h).add_result(1).add_result(2).add_result(4);
    if (!stopped_by.empty()) stopped_run.finish(stopped_by);
  }
};

TEST_MATRIX(Teardowns, that_are_unconfirmed_rerun_the_shortest_test_of_their_fixture,
            (stopped_by, "SIGINT", "")) {
  stop_run(stopped_by);
  CHECK_EQ(load_snapshot(tree).is_up_to_date, std::vector{true, false, true, false, true, false});
  CHECK_EQ(RecordedRun(tree, true).list_resumed_tests(), TestIds{0, 2, 4});
}

TEST_MATRIX(Teardowns, are_confirmed_by_a_clean_stop, (stopped_by, "--budget", "--fail-fast")) {
  stop_run(stopped_by);
  CHECK_EQ(load_snapshot(tree).is_up_to_date, std::vector{true, true, true, false, true, false});
  CHECK_EQ(RecordedRun(tree, true).list_resumed_tests(), TestIds{0, 1, 2, 4});
}

TEST(Teardowns, stay_pending_if_a_resumed_run_stops_before_them) {
  stop_run("SIGINT");
  RecordedRun(tree, true).add_result(3).finish("--budget");
  CHECK_EQ(load_snapshot(tree).is_up_to_date, std::vector{true, false, true, true, true, false});
  CHECK_EQ(RecordedRun(tree, true).list_resumed_tests(), TestIds{0, 2, 4, 3});
}

TEST(Teardowns, are_confirmed_by_a_later_run_of_their_fixture) {
  stop_run("SIGINT");
  const FakeCatalog rerun({"RigA.quick", "RigB.second", "Plain.second"});
  RecordedRun(rerun).add_result(0).add_result(1).add_result(2).finish();
  CHECK_EQ(load_snapshot(tree).is_up_to_date, std::vector(6, true));
}

TEST(Teardowns, are_not_assigned_to_a_test_that_will_be_skipped) {
  stop_run("SIGINT");
  const auto is_skipped = [](const sooner::TestInfo& test) {
    return test.name == "RigA.quick" || test.name == "RigB.second";
  };
  CHECK_EQ(load_snapshot(tree, is_skipped).is_up_to_date,
           std::vector{false, true, false, false, true, false});
}

TEST(Teardowns, of_the_worker_rerun_one_test) {
  RecordedRun(tree).add_result(4, Verdict::passed, 1s).add_result(5);
  CHECK_EQ(load_snapshot(FakeCatalog({"Plain.first", "Plain.second"})).is_up_to_date,
           std::vector{true, false});
}

Lines find_missing_tests(const Lines& names, const std::string& binary_path = "/a/t") {
  const FakeCatalog tree(names);
  sooner::Database database = sooner::open_to_write(get_path());
  const sooner::Inventory inventory{binary_path.substr(3), binary_path, "", tree.tests};
  return sooner::update_inventories(database, {&inventory, 1});
}

TEST(MissingTests, are_reported_once) {
  CHECK_EQ(find_missing_tests({"A.a", "B.a", "B.b"}), Lines());
  CHECK_EQ(find_missing_tests({"B.b", "A.a", "B.a", "C.a"}), Lines());
  CHECK_EQ(find_missing_tests({"A.a", "C.a"}), Lines{"B.b", "B.a"});
  CHECK_EQ(find_missing_tests({"A.a", "C.a"}), Lines());
  CHECK_EQ(find_missing_tests({"D.a"}), Lines{"A.a", "C.a"});
}

TEST(MissingTests, exclude_tests_of_another_binary) {
  find_missing_tests({"A.a", "B.a"});
  CHECK_EQ(find_missing_tests({"A.a"}, "/a/other"), Lines());
  CHECK_EQ(find_missing_tests({"A.a"}, "/b/t"), Lines{"B.a"});
  CHECK_EQ(find_missing_tests({"C.a"}, "/c/t"), Lines());
}

TEST(MissingTests, are_counted_and_the_first_five_are_listed) {
  CHECK_THAT(sooner::format_missing_tests_note(Lines{"a", "b", "c", "d", "e", "f", "g"}),
             ContainsInOrder{"7 tests … are missing … a, b, c, d, e and 2 more"});
}

TEST_MATRIX(MissingTests, are_reported_by_a_run, (command, "./t", "sooner run ./t")) {
  const std::string original_command = "cp $BUILD/selftest/scripted t; " + command;
  CHECK_THAT(run_shell(original_command + " -- '*Late.passes'; " + command +
                       " --shard 1/2 -- '*Plain.*'; sooner run $BUILD/samples/stack_test")
                 .output,
             DoesNotContain{"missing from the binary"});
  const std::string replaced_command = "cp $BUILD/samples/stack_test t; " + command;
  CHECK_THAT(run_shell(replaced_command), ExitsWith{0, "tests in the history are missing from the binary"});
  CHECK_THAT(run_shell(replaced_command).output, DoesNotContain{"missing from the binary"});
}

TEST(MissingTests, exclude_tests_hidden_by_a_googletest_filter) {
  const std::string command = "sooner run $BUILD/selftest/googletest";
  const std::string name = run_shell("googletest --list").get_lines().at(0);
  run_checked(command + " -- 'googletest:" + name + "'");
  CHECK_THAT(run_shell("GTEST_FILTER='" + name + "' " + command).output,
             DoesNotContain{"missing from the binary"});
}

}  // namespace
