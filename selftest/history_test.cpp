#include <csignal>
#include <filesystem>
#include <random>
#include <thread>

#include "lib/history/schema.hpp"
#include "selftest/harness.hpp"

using namespace std::chrono_literals;

namespace {

CommandResult execute_sql(const std::string& statement) {
  return run_checked("sqlite3 history.db \"" + statement + "\"");
}

}  // namespace

TEST(History, puts_the_last_failure_first) {
  run_checked("scripted 'Plain.*' --policy declared", 1);
  CHECK_THAT(run_checked("scripted 'Plain.*' -j1", 1).get_lines().at(1),
             ContainsInOrder{"Plain.fails  (failed last run)"});
  CHECK_THAT(
      run_shell("scripted 'Plain.*' Late.passes --explain -j1"),
      ExitsWith{
          0, "Plain.fails  (failed last run; failed in 2 of its last 2 runs; … Late.passes  (new; … Plain."});
  CHECK_EQ(run_checked("scripted 'Plain.*' --list --no-history").get_lines().at(0), "Plain.passes/n=1");
}

TEST(History, is_created_beside_the_binary_but_not_under_bazel_or_by_a_listing) {
  const std::string command = "unset SOONER_HISTORY; cp $BUILD/selftest/scripted t; ";
  CHECK_THAT(run_shell(command + "./t --list && ./t --explain && ./t Late.passes --no-history && "
                                 "BAZEL_TEST=1 ./t Late.passes && test ! -e .sooner"),
             ExitsWith{0});
  CHECK_THAT(run_shell(command + "./t 'Plain.*'; test -f .sooner/t.db && ./t 'Plain.*' --explain"),
             ExitsWith{0, "failed last run"});
}

TEST(History, is_not_changed_by_a_listing) {
  run_checked("scripted 'Plain.*'", 1);
  run_checked("cp history.db before && scripted --explain");
  CHECK_THAT(run_shell("cmp before history.db"), ExitsWith{0});
}

TEST(History, restores_what_a_test_recorded) {
  const std::string command = "scripted 'Records.*' -j1 --policy jaccard";
  CHECK_EQ(run_with_report(command).get_names().at(1), "Records.as_it_runs/n=2");
  CHECK_EQ(run_with_report(command).get_names().at(1), "Records.as_it_runs/n=5");
}

TEST(History, stays_bounded) {
  const auto measure_size_after_runs = [] {
    run_checked("for i in {1..110}; do stack_test || exit; done");
    return std::filesystem::file_size(sooner::temp_dir() + std::string("/history.db"));
  };
  const auto size = measure_size_after_runs();
  CHECK_LE(measure_size_after_runs(), size + 8192);
  CHECK_EQ(execute_sql("SELECT count(*) FROM runs").output, "100\n");
}

TEST(History, is_shared_by_concurrent_runs) {
  const CommandResult result = run_shell("for i in {1..16}; do scripted 'Plain.*' & done; wait");
  CHECK_THAT(result.output, DoesNotContain{"history"});
  CHECK_THAT(run_shell("scripted --explain 'Plain.*'"), ExitsWith{0, "failed in 16 of its last 16 runs"});
}

TEST(History, keeps_its_locks_when_the_process_opens_it_again) {
  const std::string path = sooner::temp_dir() + std::string("/history.db");
  sooner::Database database = sooner::open_to_write(path);
  database.execute_script("PRAGMA wal_checkpoint");
  CHECK(sooner::is_database(path));
  CHECK(sooner::open_to_read(path).has_value());
  // A process that gets the only lock deletes the log when it closes the database.
  run_checked("sqlite3 history.db 'SELECT count(*) FROM runs' && test -e history.db-wal");
}

struct UnusableHistory {
  std::string name;
  std::string command;
  std::string reason;
};

TEST_CASES(History, that_is_unusable_is_not_modified,
           std::vector<UnusableHistory>{
               {"text", "echo hello >history.db", "damaged"},
               {"newer", "sqlite3 history.db 'PRAGMA user_version = 99'", "format 99 … newer"},
               {"other_schema", "rm history.db; sqlite3 history.db 'CREATE TABLE own (x)'", "not a history"},
               {"truncated", "truncate -s 5000 history.db", "malformed"},
               {"corrupt_results",
                "sqlite3 history.db \"UPDATE results SET packed = x'ffffffffffffffffffffffffffffffff'\"",
                "damaged"}}) {
  run_checked("scripted 'Plain.*'", 1);
  run_checked(row.command + " && cp history.db before");
  const CommandResult result = run_with_report("scripted 'Plain.*' --failed-only");
  CHECK_THAT(result,
             ExitsWith{1, "without the history … history.db … " + row.reason + " … 6 passed, 1 failed"});
  CHECK_THAT(run_shell("scripted Late.passes && cmp before history.db"), ExitsWith{0});
}

TEST(History, that_is_overwritten_beside_its_log_is_not_modified) {
  CHECK_THAT(run_shell("unset SOONER_HISTORY; cp $BUILD/samples/stack_test t && ./t && seq 9999 | tee before "
                       ">.sooner/t.db && ./t && cmp before .sooner/t.db"),
             ExitsWith{0, "damaged"});
}

TEST(History, that_cannot_be_written_changes_no_verdict) {
  CHECK_THAT(run_shell("scripted Late.passes --history /dev/null/h.db"),
             ExitsWith{0, "without the history … Not a directory … 1 passed"});
  CHECK_THAT(run_shell("set -o pipefail; (ulimit -f 1; scripted 'Plain.passes*' --history small.db) | cat"),
             ExitsWith{0, "without the history … 3 passed"});
  CHECK_THAT(run_shell("scripted Late.passes --report junit:history.db"),
             ExitsWith{2, "overwrite the history"});
  // The trigger simulates a disk that becomes full during the run.
  run_checked("scripted Late.passes");
  execute_sql("CREATE TRIGGER full BEFORE INSERT ON results BEGIN SELECT raise(ABORT, 'disk is full'); END");
  CHECK_THAT(run_with_report("scripted Late.passes"), ExitsWith{0, "not saved … disk is full … 1 passed"});
}

TEST(History, survives_200_runs_killed_at_random_moments) {
  std::mt19937 random(1);
  for (int run_index = 0; run_index < 200; ++run_index) {
    BackgroundProcess runner("zlib_test -j2 'Zlib.*level=[01]/*'");
    std::this_thread::sleep_for(random() % 40'000 * 1us);
    runner.send_signal(SIGKILL);
    runner.wait_for_exit();
  }
  CHECK_EQ(execute_sql("PRAGMA integrity_check").output, "ok\n");
  const CommandResult result = run_shell("zlib_test");
  CHECK_THAT(result, ExitsWith{0});
  CHECK_THAT(result.output, DoesNotContain{"history"});
}

TEST(FailedOnly, selects_all_at_first_then_failures_and_new_tests) {
  CHECK_EQ(run_with_report("scripted 'Plain.*' --failed-only").get_names().size(), 7);
  CHECK_EQ(run_with_report("scripted 'Plain.*' Late.passes --failed-only -j1").get_names(),
           Lines{"Plain.fails", "Late.passes"});
  const CommandResult result = run_with_report("scripted Late.passes --failed-only");
  CHECK_THAT(result, ExitsWith{0, "nothing to do"});
  CHECK(result.get_names().empty());
}

TEST(FailedOnly, does_not_trust_a_history_that_later_runs_could_not_write) {
  // Root ignores file permissions unless it drops CAP_DAC_OVERRIDE.
  const std::string command =
      "$( ((EUID == 0)) && echo setpriv --bounding-set=-dac_override ) scripted Late.passes --history "
      "old/h.db";
  run_checked(command + " && chmod -R a-w old");
  CHECK_THAT(run_shell(command + " --failed-only"), ExitsWith{0, "without the history … 1 passed"});
  CHECK_THAT(run_shell(command + " --explain"), ExitsWith{0, "of its last 1 run"});
}

TEST(FailedOnly, selects_errors_and_tests_that_did_not_run) {
  run_checked("scripted 'Plain.*'", 1);
  run_checked("scripted 'Plain.*' --policy declared -j1 --fail-fast", 1);
  run_checked("FAIL_WORKER_SET_UP=1 scripted Plain.passes/n=2", 1);
  CHECK_EQ(run_checked("scripted 'Plain.*' --failed-only --list --policy declared").get_lines(),
           Lines{"Plain.passes/n=2", "Plain.fails", "Plain.comes_later/n=1", "Plain.comes_later/n=2",
                 "Plain.comes_later/n=3"});
}

TEST(FailedOnly, selects_a_failure_after_a_skip_and_one_outside_tests) {
  run_checked("scripted Plain.fails", 1);
  run_checked("echo Plain.fails >known && scripted Plain.fails --problem-list known");
  run_checked("FAIL_TEAR_DOWN=1 scripted Late.passes", 1);
  CHECK_EQ(run_checked("scripted Plain.fails Late.passes --failed-only --list").get_lines().size(), 2);
}

TEST_FIXTURE(Resume) {
  const std::string command = "./t 'Campaign.*' -j1 --policy declared";

  SET_UP() { run_checked("cp $BUILD/selftest/scripted t"); }

  void interrupt_run(int signal, const std::string& flags = "") {
    BackgroundProcess runner("env FAIL_CAMPAIGN=1 HANG=1 " + command + flags);
    wait_until("grep -qs middle trace");
    if (flags.empty()) wait_until("[[ $(sqlite3 history.db 'SELECT count(*) FROM results') == 1 ]]");
    runner.send_signal(signal);
    runner.wait_for_exit();
  }
};

TEST_MATRIX(Resume, continues_and_reports_the_whole_campaign, (signal, SIGINT, SIGKILL)) {
  interrupt_run(signal);
  run_checked("./t Late.passes");
  const CommandResult result = run_with_report(command + " --resume --fail-fast");
  CHECK_THAT(result, ExitsWith{1, "Resuming … FAIL_CAMPAIGN … 2 passed, 1 failed"});
  CHECK_EQ(read_file("trace"), "failure\nmiddle\nmiddle\nend\n");
  CHECK_THAT(run_with_report(command + " --resume"), ExitsWith{0, "starts a new one … 3 passed"});
}

TEST(Resume, continues_after_an_interrupt_in_process) {
  interrupt_run(SIGINT, " --isolation none");
  CHECK_THAT(run_with_report(command + " --resume"), ExitsWith{1, "Resuming … 2 passed, 1 failed"});
}

TEST(Resume, restarts_if_the_binary_has_changed) {
  interrupt_run(SIGTERM);
  run_checked("echo >>t");
  CHECK_THAT(run_with_report(command + " --resume"), ExitsWith{0, "binary has changed … 3 passed"});
}

TEST(Resume, reruns_later_failures_and_former_known_problems) {
  run_checked(
      "echo Plain.passes/n=2 >known && ./t 'Plain.*' -j1 --policy declared --fail-fast --problem-list known",
      1);
  run_checked("FAIL_WORKER_SET_UP=1 ./t Plain.passes/n=1", 1);
  CHECK_THAT(run_with_report("./t 'Plain.*' --resume"),
             ExitsWith{1, "2 of 7 tests had finished … 6 passed, 1 failed"});
}

TEST_MATRIX(Resume, reruns_an_interrupted_teardown, (signal, SIGINT, SIGKILL),
            (flag, "--resume", "--failed-only")) {
  run_checked("./t Late.passes");
  BackgroundProcess runner("env HANG=1 ./t Late.passes");
  wait_until("[[ $(sqlite3 history.db 'SELECT count(*) FROM results') == 2 ]]");
  runner.send_signal(signal);
  runner.wait_for_exit();
  CHECK_THAT(run_with_report("FAIL_TEAR_DOWN=1 ./t Late.passes " + flag), ExitsWith{1, "FIXTURE_TEAR_DOWN"});
}

TEST(Resume, reports_an_earlier_failure_outside_tests) {
  run_checked("FAIL_TEAR_DOWN=1 ./t 'Late*' -j1 --policy declared --fail-fast", 1);
  CHECK_THAT(run_with_report("./t 'Late*' --resume"), ExitsWith{1, "FIXTURE_TEAR_DOWN … 2 passed"});
}

TEST(Bisect, finds_the_polluters_and_a_command_that_reproduces_the_failure) {
  CHECK_THAT(run_shell("scripted -j1 --policy given Shared.state_is_restored 'Shared.*n=[6-9]' 'Shared.*n=*' "
                       "Shared.victim"),
             ExitsWith{1, "--bisect"});
  const CommandResult result = run_shell("scripted --bisect Shared.victim");
  CHECK_THAT(result, ExitsWith{0,
                               "10 tests that ran before it … together\n  Shared.state_is_modified/n=7\n  "
                               "Shared.state_is_modified/n=3\nReproduce"});
  CHECK_THAT(run_shell(result.get_lines().back().substr(sizeof "Reproduce:")),
             ExitsWith{1, "2 passed, 1 failed"});
}

TEST(Bisect, tries_declared_order_without_a_history) {
  CHECK_THAT(run_shell("scripted --bisect Shared.victim 'Shared.*n=*'"), ExitsWith{0, "n=3\n … n=7\n"});
}

TEST(Bisect, excludes_known_problems) {
  CHECK_THAT(
      run_shell(
          "echo 'Shared.*n=3' >known; scripted --bisect Shared.victim 'Shared.*n=*' --problem-list known"),
      ExitsWith{1, "No order was found"});
}

TEST(Bisect, reports_when_the_order_is_not_the_cause) {
  CHECK_THAT(run_shell("scripted --bisect Plain.fails"),
             ExitsWith{1, "fails alone … 1 == 2 … no other test is the cause"});
  CHECK_THAT(run_shell("scripted --bisect Late.passes 'Plain.*'"), ExitsWith{1, "No order was found"});
  CHECK_THAT(run_shell("scripted --bisect 'Plain.*'"), ExitsWith{2, "one test"});
}
