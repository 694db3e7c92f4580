// Snapshots, rows, INFO scopes and the flags for working on failures, in a program that is built once.
#include "lib/files/snapshot_paths.hpp"
#include "selftest/harness.hpp"

namespace {

/// Runs the test program with its sources in the temporary directory. They are named relative to it.
CommandResult run_program(const std::string& arguments) {
  run_checked("touch everyday.cpp");
  return run_shell("everyday --no-history -j1 " + arguments);
}

}  // namespace

TEST(Snapshots, are_written_only_under_the_flag) {
  CHECK_THAT(run_program("Snapshot"),
             ExitsWith{1, "(missing) … + one … --update-snapshots … 0 passed, 3 failed"});
  run_checked("test ! -e snapshots");
  CHECK_THAT(run_program("Snapshot --update-snapshots"), ExitsWith{0, "Created "});
  CHECK_EQ(read_file("snapshots/everyday.cpp-Snapshot.twice.snap"), "one\ntwo\n");
  CHECK_EQ(read_file("snapshots/everyday.cpp-Snapshot.twice@2.snap"), "{\n  1,\n  2\n}\n");
  CHECK_EQ(run_checked("ls -A snapshots").get_lines().size(), 4);
  CHECK_THAT(run_program("Snapshot"), ExitsWith{0, "3 passed"});

  write_file("snapshots/everyday.cpp-Snapshot.twice.snap", "\xef\xbb\xbfone\r\ntwo");
  CHECK_THAT(run_program("Snapshot"), ExitsWith{0});
  write_file("snapshots/everyday.cpp-Snapshot.twice.snap", "one\nthree\n");
  CHECK_THAT(run_program("Snapshot"), ExitsWith{1, "- three … + two"});
  CHECK_EQ(read_file("snapshots/everyday.cpp-Snapshot.twice.snap"), "one\nthree\n");
}

TEST(Snapshots, that_no_test_uses_are_named_by_a_whole_run) {
  REQUIRE_THAT(run_program("Snapshot --update-snapshots"), ExitsWith{0});
  run_checked(
      "touch other.cpp "
      "snapshots/{everyday.cpp-{Snapshot.twice@3,Old.test,Off.test},{other,gone}.cpp-A.b}.snap");
  CHECK_THAT(run_program("").output,
             ContainsInOrder{"No test uses 3 snapshots: … Old.test … twice@3 … gone.cpp"});
  CHECK_THAT(run_program("Snapshot").output, DoesNotContain{"No test uses"});
}

TEST(Snapshots, have_portable_and_distinct_names) {
  CHECK_EQ(sooner::format_snapshot_stem("dir/a.cpp", "A.b"), "a.cpp-A.b");
  CHECK_EQ(sooner::format_snapshot_stem("a.cpp", "/"), "a.cpp-_+af63a24c860189fe");
  CHECK_NE(sooner::format_snapshot_stem("a.cpp", "A.b/x=../a"),
           sooner::format_snapshot_stem("a.cpp", "A.b/x=..\\a"));
  CHECK_LT(sooner::format_snapshot_stem(std::string(999, 'a'), std::string(999, 'b')).size(), 230);
}

TEST(Info, survives_a_crash_and_a_timeout) {
  CHECK_THAT(run_program("Context.crashes"),
             ExitsWith{1, "SIGABRT … in CHECK(crash()) at everyday.cpp: … with:  index = 42"});
  CHECK_THAT(run_program("Context.hangs"), ExitsWith{1, "Timed out … with:  waiting"});
}

TEST(Info, of_another_exception_or_test_is_not_shown) {
  const CommandResult result = run_program("--policy declared 'Context.stale*'");
  CHECK_THAT(result, ExitsWith{1, "1 passed, 2 failed"});
  CHECK_THAT(result.output, DoesNotContain{"with:"});
}

TEST(Rows, show_their_fields_and_are_summarized_by_them) {
  CHECK_THAT(
      run_program("Table.rows"),
      ExitsWith{1, R"(row=#1 … row = Case{.mode = "dc", .volts = 2} … fails whenever mode=dc (2 rows))"});
  CHECK_THAT(run_program("--list --report jsonl Table.rows/row=#1"),
             ExitsWith{0, R"("mode":"dc" … "volts":"2")"});
}

TEST(Rows, have_the_types_in_their_names) {
  const CommandResult result = run_program("Sizes.match");
  CHECK_THAT(result, ExitsWith{0, "6 passed … 2 skipped"});
  CHECK_THAT(result.output, ContainsInOrder{"T=char/size=1/U=int  (matches)"});
  CHECK_THAT(result.output, ContainsInOrder{"T=int/size=4/U=int  (matches)"});
}

TEST(Patterns, may_be_a_location) {
  CHECK_EQ(run_program("--list everyday.cpp:1002").output, "Off.test\n");
  CHECK_EQ(run_program("--list /any/directory/everyday.cpp:1000").output, "Off.test\n");
  CHECK_THAT(run_program("day.cpp:1000"), ExitsWith{2, "no test matches"});
  CHECK_EQ(run_program("--list Off Table --exclude Table.rows").output, "Off.test\n");
}

TEST(Flags, for_working_on_failures_take_effect) {
  CHECK_THAT(run_program("Off"), ExitsWith{0, "1 skipped"});
  CHECK_THAT(run_program("Off --run-disabled"), ExitsWith{1, "CHECK(false) … --run-disabled Off.test"});
  CHECK_THAT(run_program("Off --run-disabled --break"), ExitsWith{1, "CHECK(false) … SIGTRAP"});
  CHECK_THAT(run_program("Snapshot --max-failures 2"),
             ExitsWith{1, "Stopped by --max-failures … 2 failed, 1 not run"});
  CHECK_THAT(run_program("Table Context.hangs --durations 1"),
             ExitsWith{1, "The slowest tests:\n … Context.hangs\n\nThese"});
}
