#include <algorithm>

#include "selftest/harness.hpp"

TEST_MATRIX(Verdicts, are_those_that_the_test_program_expects, (program, "checks", "values", "fixtures"),
            (flags, "-j1", "-j3 --policy random", "--isolation fresh", "--isolation none")) {
  const CommandResult result = run_with_report(program + " " + flags);
  CHECK_EQ(result.exit_code, 1);
  CHECK(result.get_names().size() > 20);
  CHECK(result.get_events("run_failure").empty());
  check_expectations(result);
}

TEST_MATRIX(Hooks, run_bases_first_and_unwind_in_reverse, (isolation, "agent", "none")) {
  run_checked("fixtures Order.first Order.second -j1 --policy declared --isolation " + isolation, 1);
  CHECK_EQ(
      split_lines(read_file("trace")),
      Lines{"worker up", "base once up", "once up", "base up", "up", "first", "down", "base down", "base up",
            "up", "second", "down", "base down", "once down", "base once down", "worker down"});
}

TEST(Hooks, tear_down_only_what_was_set_up) {
  run_checked("fixtures 'HalfSetUp.*'", 1);
  CHECK_EQ(split_lines(read_file("trace")),
           Lines{"worker up", "base once up", "base up", "base down", "base once down", "worker down"});
}

TEST_MATRIX(Hooks, never_set_a_fixture_up_twice_in_a_process, (isolation, "agent", "none")) {
  CHECK_THAT(run_shell("fixtures Order.second Order.last Other.between -j1 --policy jaccard --isolation " +
                       isolation),
             ExitsWith{0});
  const Lines trace = split_lines(read_file("trace"));
  const auto set_up_count = std::ranges::count(trace, "once up");
  CHECK_GT(set_up_count, 0);
  CHECK_EQ(set_up_count, std::ranges::count(trace, "worker up"));
}

struct LateFailure {
  std::string name;
  std::string expected_substrings;
};

TEST_CASES(LateFailures, fail_the_run_and_name_the_phase,
           std::vector<LateFailure>{{"FAIL_TEAR_DOWN", "in FIXTURE_TEAR_DOWN, after Late.passes"},
                                    {"CRASH_TEAR_DOWN", "in FIXTURE_TEAR_DOWN … SIGABRT"},
                                    {"EXIT_TEAR_DOWN", "in FIXTURE_TEAR_DOWN … exited"},
                                    {"FAIL_WORKER_TEAR_DOWN", "in WORKER_TEAR_DOWN"},
                                    {"FAIL_BEFORE_MAIN", "outside any test … FAIL_BEFORE_MAIN"},
                                    {"FAIL_AFTER_MAIN", "at the worker's exit … FAIL_AFTER_MAIN"}}) {
  const CommandResult result = run_with_report(row.name + "=1 scripted 'Late*' -j1 --policy declared");
  CHECK_THAT(result, ExitsWith{1, row.expected_substrings});
  CHECK_EQ(result.get_names("passed").size(), 2);
  CHECK_EQ(result.get_events("run_failure").size(), 1);
  if (row.name != "EXIT_TEAR_DOWN")
    CHECK_EQ(run_shell(row.name + "=1 scripted 'Late*' --isolation none").exit_code, 1);
}

TEST(LateFailures, of_a_workers_set_up_are_errors_of_every_test) {
  CHECK_EQ(run_with_report("FAIL_WORKER_SET_UP=1 scripted 'Plain.*'").get_names("error").size(), 7);
}

TEST(Names, of_rows_are_the_same_in_every_run) {
  CHECK_EQ(run_checked("fixtures --list --policy declared 'Product.*' 'Rows.[wot]*' 'Types.*'").get_lines(),
           Lines{"Product.gets_its_axis_before_set_up/variant=a100/volts=1",
                 "Product.gets_its_axis_before_set_up/variant=a100/volts=5",
                 "Product.gets_its_axis_before_set_up/variant=b200/volts=1",
                 "Product.gets_its_axis_before_set_up/variant=b200/volts=5",
                 "Rows.without_a_print_are_numbered/row=#0", "Rows.without_a_print_are_numbered/row=#1",
                 "Rows.of_pointers_are_numbered/row=#0", "Rows.that_repeat_get_distinct_names/row=4",
                 "Rows.that_repeat_get_distinct_names/row=4#1", "Types.each_get_a_test/T=int",
                 "Types.each_get_a_test/T=std::vector<char>"});
}

TEST_MATRIX(Samples, pass, (sample, "stack_test", "zlib_test", "own_policy_test")) {
  CHECK_THAT(run_with_report(sample), ExitsWith{0});
}
