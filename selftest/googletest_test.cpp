// The adapter. `googletest` is a suite written for GoogleTest, and `mixed` is that with sooner's `mocks`
// beside it.
#include <algorithm>
#include <csignal>

#include "selftest/harness.hpp"

namespace {

std::string get_expected_verdict(const std::string& name) {
  if (ContainsInOrder{"DISABLED_"}.matches(name) || ContainsInOrder{"Skips"}.matches(name)) return "skipped";
  return ContainsInOrder{"Fails"}.matches(name) ? "failed" : "passed";
}

std::string evaluate_xpath(const std::string& path, const std::string& file = "r.xml") {
  return run_checked("xmllint --xpath \"string(" + path + ")\" " + file).get_lines().at(0);
}

}  // namespace

TEST_MATRIX(GoogleTest, tests_keep_their_verdicts,
            (flags, "", "--policy declared", "-j2 --policy random", "--isolation fresh", "--repeat 2",
             "--isolation none --exclude 'Abnormal.FailsBy[CE]*'")) {
  // A threadsafe death test starts the binary again by the name that it was given.
  const CommandResult result = run_with_report("$BUILD/selftest/googletest " + flags);
  CHECK_EQ(result.exit_code, 1);
  CHECK(result.get_names().size() >= 24);
  for (Record test : result.get_events("test")) {
    INFO(test["name"], "\n", test["message"]);
    CHECK_EQ(test["verdict"], get_expected_verdict(test["name"]));
  }
  CHECK_EQ(result.get_events("run_failure"), std::vector<Record>());
  CHECK_THAT(result.get_test("Plain.Fails")["message"],
             ContainsInOrder{"googletest.cpp: … : Failure … the context"});
}

TEST_MATRIX(GoogleTest, hooks_and_listeners_run_in_their_order, (isolation, "agent", "none")) {
  CHECK_THAT(run_shell("googletest Plain.Passes 'Shared.*' --policy declared --isolation " + isolation),
             ExitsWith{0, "on 1 worker"});
  CHECK_EQ(split_lines(read_file("trace")),
           Lines{"[", "environment up", "<Plain", ">", "<Shared", "up Shared", "first", "second", "down", ">",
                 "environment down", "3]", "end of main"});
}

struct HookFailure {
  std::string name;
  std::string verdict;
  std::string expected_substrings;
};

TEST_CASES(GoogleTest, a_failure_outside_tests_fails_the_run,
           std::vector<HookFailure>{{"FAIL_SUITE_SET_UP", "error", "FAIL_SUITE_SET_UP"},
                                    {"FAIL_SUITE_TEAR_DOWN", "passed", "FAIL_SUITE_TEAR_DOWN"},
                                    {"THROW_IN_SUITE_SET_UP", "error", "no suite"},
                                    {"THROW_IN_SUITE_TEAR_DOWN", "passed", "no suite"},
                                    {"THROW_IN_LISTENER", "failed", "listener error"},
                                    {"RUN_TWICE", "passed", "a second time"},
                                    {"EXIT_IN_ENVIRONMENT", "error", "exited with code 0"},
                                    {"FAIL_ENVIRONMENT_NONFATALLY", "passed", "FAIL_ENVIRONMENT_NONFATALLY"},
                                    {"FAIL_ENVIRONMENT", "error", "FAIL_ENVIRONMENT"},
                                    {"THROW_IN_ENVIRONMENT", "error", "no environment"},
                                    {"FAIL_ENVIRONMENT_TEAR_DOWN", "passed", "FAIL_ENVIRONMENT_TEAR_DOWN"},
                                    {"LEAK_MOCK", "passed", "Mocks.LeakPasses … leaked mock"},
                                    {"FAIL_MAIN", "passed", "exited with code 3"}}) {
  const std::string command = row.name + "=1 googletest 'Shared.*' Mocks.LeakPasses Own.EndOfMainPasses";
  const CommandResult result = run_with_report(command);
  CHECK_THAT(result, ExitsWith{1, row.expected_substrings});
  CHECK_EQ(result.get_test("Shared.SecondPasses")["verdict"], row.verdict);
  CHECK_NE(run_shell(command + " --isolation none").exit_code, 0);
}

TEST(GoogleTest, the_rest_of_main_runs_although_no_test_does) {
  CHECK_THAT(run_shell("googletest --gtest_filter=Nothing && grep -c 'end of main' trace"),
             ExitsWith{0, "\n1\n"});
  CHECK_THAT(run_shell("RUN_TWICE=1 googletest --gtest_filter=Nothing"), ExitsWith{1, "a second time"});
}

TEST(GoogleTest, an_environment_can_skip_everything) {
  const CommandResult result = run_with_report("SKIP_ENVIRONMENT=1 googletest 'Plain.*'");
  CHECK_THAT(result, ExitsWith{0, "no environment … 4 skipped"});
}

TEST(GoogleTest, workers_have_the_threads_that_main_started) {
  CHECK_THAT(run_with_report("START_THREAD=1 googletest 'Own.*' -j2"), ExitsWith{0, "5 passed"});
}

TEST(GoogleTest, each_of_several_workers_has_its_own_temporary_directory) {
  CHECK_THAT(
      run_shell("googletest Own.TempDirPasses -j2 && grep -c \"^$PWD/sooner-\" trace && ! ls -d sooner-*"),
      ExitsWith{0});
  CHECK_THAT(run_shell("googletest Own.TempDirPasses && grep -x $PWD/ trace"), ExitsWith{0});
}

TEST(GoogleTest, parameters_and_types_are_items_but_dumps_are_not) {
  const CommandResult result = run_with_report("googletest 'Small/*' 'Typed/*'");
  CHECK_EQ(result.get_test("Small/Grid.Passes/1")["parameters"],
           R"({"instance":"Small","row":"1","value0":"2","value1":"\"a, b\""})");
  CHECK_EQ(result.get_test("Typed/1.Passes")["parameters"], R"({"type":"char"})");
}

TEST(GoogleTest, program_arguments_reach_main_but_typos_are_rejected) {
  CHECK_THAT(run_shell("EXPECT_FLAG=1 googletest --own 7 --timeout 1m Own.FlagPasses"),
             ExitsWith{0, "left to the program: --own 7 … 1 passed"});
  CHECK_THAT(run_shell("googletest --own 7 Own.FlagPasses"),
             ExitsWith{1, "Rerun: googletest --own 7 Own.FlagPasses"});
  CHECK_THAT(run_shell("googletest --own Plain.Passes 'Plain.F*'"), ExitsWith{1, "Running 1 test"});
  CHECK_THAT(run_shell("SOONER_PROGRAM_FLAGS=--config googletest --config absent Plain.Passes"),
             ExitsWith{0, "left to the program: --config absent"});
  CHECK_THAT(run_shell("googletest --fail-fsat"), ExitsWith{2, "--fail-fast"});
  CHECK_THAT(run_shell("googletest Plain.Pases"), ExitsWith{2, "Plain.Passes"});
  CHECK_THAT(run_shell("googletest --gtest_fliter=Plain.Fails"), ExitsWith{2, "no test has run"});
  CHECK_THAT(run_shell("googletest --help"), ExitsWith{0, "--gtest_list_tests … --policy"});
}

TEST(GoogleTest, its_flags_and_variables_work) {
  CHECK_EQ(run_with_report("GTEST_FILTER='Plain.*-*Fails' googletest --policy declared").get_names(),
           Lines{"Plain.Passes", "Plain.Skips"});
  CHECK_THAT(run_with_report("googletest --gtest_filter=Nothing"), ExitsWith{0});
  CHECK_EQ(
      run_with_report("googletest '*DISABLED*' --gtest_also_run_disabled_tests").get_names("failed").size(),
      1);
  CHECK_EQ(run_with_report("googletest Plain.Passes --gtest_repeat=3").get_test("Plain.Passes")["attempts"],
           "3");
  CHECK_EQ(run_with_report("googletest 'Plain.*' --gtest_fail_fast --policy declared").get_names("not_run"),
           Lines{"Plain.Skips"});
  CHECK_THAT(run_shell("GTEST_SHUFFLE=1 GTEST_RANDOM_SEED=5 googletest Plain.Passes"),
             ExitsWith{0, "random order (--seed 5)"});
}

TEST(GoogleTest, shards_contain_each_test_once) {
  Lines sharded_names;
  for (const std::string index : {"0", "1", "2"}) {
    const CommandResult result = run_with_report("GTEST_TOTAL_SHARDS=3 GTEST_SHARD_INDEX=" + index +
                                                 " mixed --gtest_filter=-*DISABLED*");
    for (const std::string& name : result.get_names()) sharded_names.push_back(name);
  }
  Lines listed_names = run_checked("mixed --list --exclude '*DISABLED*' 2>/dev/null").get_lines();
  REQUIRE(!listed_names.empty());
  std::sort(sharded_names.begin(), sharded_names.end());
  std::sort(listed_names.begin(), listed_names.end());
  CHECK_EQ(sharded_names, listed_names);
}

TEST(GoogleTest, has_a_premature_exit_file_until_the_run_finishes) {
  // The worker of the first test exits before the second test starts, and must not remove the file.
  BackgroundProcess runner(
      "env HANG=1 TEST_PREMATURE_EXIT_FILE=$PWD/early googletest Plain.Passes Own.HangPasses "
      "-j1 --policy declared --isolation fresh");
  wait_until("grep -qs '<Own' trace");
  CHECK_THAT(run_shell("test -e early"), ExitsWith{0});
  runner.send_signal(SIGKILL);
  runner.wait_for_exit();
  wait_for_children_to_exit();
  CHECK_THAT(run_shell("test -e early"), ExitsWith{0});
  CHECK_THAT(run_shell("TEST_PREMATURE_EXIT_FILE=$PWD/early googletest Plain.Passes && test ! -e early"),
             ExitsWith{0});
}

TEST(GoogleTest, a_backtrace_ends_at_the_test) {
  const std::string message =
      run_with_report("googletest Abnormal.FailsByCrashing").get_test("Abnormal.FailsByCrashing")["message"];
  CHECK_THAT(split_lines(message).back(), ContainsInOrder{"TestBody"});
}

TEST(GoogleTest, a_tool_gets_its_format) {
  CHECK_THAT(
      run_shell("googletest --gtest_filter='Plain.*:Abnormal.*Crash*' --policy declared"),
      ExitsWith{1,
                "[==========] Running 4 tests from 2 test suites.\n … [ RUN      ] Plain.Passes\n[       OK "
                "] Plain.Passes ( … "
                "[ RUN      ] Plain.Fails\n … googletest.cpp: … : Failure\nExpected … [  FAILED  ] "
                "Plain.Fails ( … [  SKIPPED ] Plain.Skips … "
                "[ RUN      ] Abnormal.FailsByCrashing\n … : Failure\n … SIGILL … [  PASSED  ] 1 test. …  2 "
                "FAILED TESTS … 1 DISABLED TEST"});
}

TEST(GoogleTest, output_gives_xml_and_json) {
  run_checked("FAIL_SUITE_TEAR_DOWN=1 googletest --gtest_output=xml:r.xml", 1);
  CHECK_EQ(evaluate_xpath("/testsuites/@tests"), "31");
  CHECK_EQ(evaluate_xpath("count(//testcase/failure)"), evaluate_xpath("/testsuites/@failures"));
  CHECK_EQ(evaluate_xpath("//testcase[@name='Passes'][@classname='Plain']//property[@name='answer']/@value"),
           "<42>");
  CHECK_EQ(evaluate_xpath("//testsuite[@name='Shared']/properties/property/@name"), "shared");
  CHECK_EQ(evaluate_xpath("//testcase[@name='DISABLED_Fails']/@status"), "notrun");
  CHECK_EQ(evaluate_xpath("//testcase[@name='Skips']/skipped/@message"), "no device");
  CHECK_EQ(evaluate_xpath("//testsuite[@name='Typed/0']/testcase/@type_param"), "int");
  CHECK_THAT(evaluate_xpath("//testsuite[@name='(outside tests)']/testcase[failure]/@name"),
             ContainsInOrder{"TEAR_DOWN"});
  CHECK_THAT(
      run_shell("for i in 1 2; do googletest Plain.Passes --gtest_output=xml:out/ || exit; done; ls out"),
      ExitsWith{0, "googletest.xml\ngoogletest_1.xml"});
  run_checked("googletest 'Plain.*' --gtest_output=json", 1);
  CHECK_THAT(read_file("test_detail.json"),
             ContainsInOrder{R"("failures": 1 … "name": "Plain" … "answer": "<42>" … "failure": )"});
}

TEST(Junit, is_valid_whatever_a_test_prints_and_is_never_left_stale) {
  run_checked("misbehaving Output.has_control_characters --report junit:r.xml", 1);
  CHECK_THAT(evaluate_xpath("//system-out"), ContainsInOrder{"]]><script>"});
  BackgroundProcess runner("scripted 'Stuck.*' -j1 --report junit:r.xml");
  wait_until("[ -s trace ]");
  CHECK_THAT(run_shell("test ! -e r.xml"), ExitsWith{0});
  runner.send_signal(SIGTERM);
  runner.wait_for_exit();
  CHECK_EQ(evaluate_xpath("/testsuites/@errors"), "1");
  CHECK_EQ(evaluate_xpath("//testcase[error]/@name"), "with_a_child");
}

TEST(Junit, puts_the_text_of_a_flaky_failure_in_a_stack_trace) {
  CHECK_THAT(run_shell("scripted Flaky.fails_first --retries 1 --report junit:r.xml"), ExitsWith{0});
  CHECK_THAT(evaluate_xpath("//flakyFailure/stackTrace"), ContainsInOrder{"create_directory"});
}

TEST_MATRIX(Mocks, fail_the_right_test, (binary, "mocks", "mixed"), (isolation, "agent", "none")) {
  const CommandResult result =
      run_with_report(binary + " '*.[a-z]*' -j1 --policy declared --isolation " + isolation);
  CHECK_EQ(result.get_names().size(), 12);
  CHECK(result.get_events("run_failure").empty());
  check_expectations(result);
}

TEST(Mixed, binaries_list_and_filter_both_kinds) {
  CHECK_THAT(run_shell("mixed --gtest_list_tests"), ExitsWith{0, "Plain.\n  Passes\n … Matchers.\n  hold\n"});
  CHECK_THAT(run_shell("mixed --gtest_list_tests --gtest_output=json:l >/dev/null && cat l"),
             ExitsWith{0, "\"hold\""});
  CHECK_EQ(run_with_report("mixed --gtest_filter=Matchers.hold").get_names("passed"), Lines{"Matchers.hold"});
  CHECK_EQ(run_with_report("mixed --gtest_filter='*hold:Plain.Passes'").get_names("passed").size(), 2);
}
