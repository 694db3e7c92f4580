// Tests an adapted binary with the flags and environment variables that GoogleTest tools use.
#include <csignal>

#include "selftest/harness.hpp"

TEST_MATRIX(DrivenByTool, output_arrives_while_the_test_runs,
            (variable, "CTEST_INTERACTIVE_DEBUG_MODE=1", "MESON_TEST_ITERATION=1", "BAZEL_TEST=1")) {
  BackgroundProcess runner("env HANG=1 " + variable + " googletest 'Plain.Passes' Own.HangPasses");
  wait_until("grep -q 'second message' background");
  runner.send_signal(SIGKILL);
  CHECK_THAT(runner.wait_for_exit().output,
             ContainsInOrder{
                 "[ RUN      ] Plain.Passes\n[       OK ] … [ RUN      ] Own.HangPasses\nfirst message\n … "
                 ": Failure\n … second message"});
  wait_for_children_to_exit();
}

TEST(DrivenByTool, a_failure_is_printed_once) {
  CHECK_EQ(run_checked("googletest --gtest_filter=Plain.Fails | grep -ac 'the context'").output, "1\n");
  CHECK_EQ(run_checked("googletest --gtest_filter=Plain.Fails -j2 | grep -ac 'the context'").output, "1\n");
}

TEST(DrivenByTool, a_disabled_test_of_sooners_is_skipped_and_has_its_line) {
  CHECK_THAT(run_shell("mixed --gtest_filter=Mixed.IsDisabled --gtest_also_run_disabled_tests"),
             ExitsWith{0, "[  SKIPPED ] Mixed.IsDisabled"});
  CHECK_THAT(
      run_shell("mixed --gtest_list_tests --gtest_filter=Mixed.IsDisabled --gtest_output=json:l && cat l"),
      ExitsWith{0, R"("file": " … mocks.cpp", … "line": )"});
}

TEST(DrivenByTool, a_filter_may_name_a_row_with_a_minus) {
  CHECK_EQ(run_with_report("mixed --gtest_filter=Mixed.Row/value=-1:Plain.Fails:Plain.Skips-Plain.Skips")
               .get_names(),
           Lines{"Mixed.Row/value=-1", "Plain.Fails"});
}

TEST(DrivenByTool, repetitions_are_rounds_through_all_tests) {
  CHECK_THAT(
      run_shell("googletest --gtest_filter=Plain.Passes:Own.FlagPasses --gtest_repeat=2"),
      ExitsWith{0, "OK ] Plain.Passes … OK ] Own.FlagPasses … OK ] Plain.Passes … OK ] Own.FlagPasses"});
  for (const std::string flag : {"fail_fast", "break_on_failure", "throw_on_failure"}) {
    CHECK_EQ(run_with_report("googletest --gtest_filter=Plain.* --gtest_repeat=-1 --gtest_" + flag)
                 .get_names("failed"),
             Lines{"Plain.Fails"});
  }
}

TEST(DrivenByTool, json_has_skips_timestamps_and_single_failures) {
  CHECK_THAT(run_shell("googletest Plain.Skips Abnormal.FailsTwice --gtest_output=json:r.json"),
             ExitsWith{1});
  CHECK_THAT(read_file("r.json"),
             ContainsInOrder{R"("Skips" … "timestamp" … "skipped": [ … no device … "FailsTwice" … )"
                             R"("failure": … first … "type" … "failure": … second)"});
}

TEST(AdaptedMain, does_not_see_sooners_flags) {
  CHECK_THAT(
      run_shell(
          "REJECT_FLAGS=1 EXPECT_FLAG=1 googletest --failed-only --own 7 --timeout 1m -j1 Own.FlagPasses"),
      ExitsWith{0, "1 passed"});
}

TEST(AdaptedMain, keeps_its_history_where_only_the_temporary_directory_is_set) {
  CHECK_THAT(
      run_shell(
          "unset SOONER_HISTORY; cp $(which googletest) t; TEST_TMPDIR=$PWD ./t Plain.Passes && ls .sooner"),
      ExitsWith{0, "t.db"});
}
