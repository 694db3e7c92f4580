#include "selftest/harness.hpp"

TEST(Console, shows_a_failure_at_once_and_again_at_the_end) {
  CHECK_THAT(
      run_shell("scripted 'Plain.*' -j1 --policy declared"),
      ExitsWith{
          1,
          " FAIL … Plain.fails … scripted.cpp: … CHECK(1 == 2) … left:  1 … Rerun: … Plain.comes_later … "
          "need attention … Plain.fails … 6 passed, 1 failed"});
}

TEST(Console, gives_a_command_that_runs_the_test_alone) {
  CHECK_THAT(run_shell("eval \"$(scripted 'TempDirectory.*' | sed -n 's/ *Rerun: //p')\""),
             ExitsWith{1, "Running 1 test … passes=false"});
}

TEST(Console, announces_a_slow_test_while_it_runs) {
  CHECK_THAT(run_shell("scripted Slow.sleeps/n=1 --slow 10ms"), ExitsWith{0, "SLOW … still running … PASS"});
}

TEST(Console, has_a_live_bar_and_colours_only_on_a_terminal) {
  const std::string on_terminal = "TERM=xterm script -qec 'scripted Slow.sleeps/n=1' /dev/null";
  CHECK_THAT(run_shell("unset NO_COLOR; " + on_terminal), ExitsWith{0, "0/1 … \x1b[32m"});
  CHECK_THAT(run_checked("NO_COLOR=1 " + on_terminal).output, DoesNotContain{"\x1b[32m"});
  CHECK_THAT(run_checked("scripted Slow.sleeps/n=1").output, DoesNotContain{"\x1b"});
}

TEST(Console, reports_why_tests_moved_and_which_variants_are_affected) {
  CHECK_THAT(run_shell("meter_test -j1 --policy jaccard"),
             ExitsWith{1,
                       "moved up: similar to Meter.reads_volts … moved back: similar to Meter.stays_cool … "
                       "fails whenever volts=12 and variant=b200|b210|b220|b230 (4 rows)"});
}

TEST(Jsonl, uses_stdout_exclusively) {
  const CommandResult result =
      run_shell("scripted 'Plain.passes*' --isolation none --report jsonl 2>/dev/null");
  CHECK_EQ(result.get_lines().size(), 5);
  for (const std::string& line : result.get_lines()) CHECK(line.starts_with("{\"event\":"));
}

TEST(Jsonl, carries_annotations) {
  Record test = run_with_report("fixtures Annotated.by_all").get_test("Annotated.by_all");
  CHECK_EQ(test["tags"] + test["bugs"] + test["parameters"], R"(["fast"]["77"]{"board":"3"})");
}

TEST_MATRIX(Reports, that_cannot_be_written_fail_the_run,
            (destination, "--report jsonl:/dev/full", ">/dev/full")) {
  CHECK_THAT(run_shell("scripted Late.passes " + destination), ExitsWith{1, "No space left"});
}

TEST(Jsonl, lists_what_is_known_of_each_test) {
  CHECK_THAT(
      run_shell("fixtures --list --report jsonl Annotated.by_all"),
      ExitsWith{0, R"({"event":"test_info","name":"Annotated.by_all", … "location":" … fixtures.cpp: … )"
                   R"("tags":["fast"] … "parameters":{"board":"3"})"});
  CHECK_THAT(run_shell("echo results >r; SOONER_REPORT=jsonl:r scripted --list Late.passes && cat r"),
             ExitsWith{0, "Late.passes\nresults\n"});
}
