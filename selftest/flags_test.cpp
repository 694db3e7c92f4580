#include "selftest/harness.hpp"

struct InvalidFlags {
  std::string name;
  std::string expected_substrings;
};

TEST_CASES(UsageErrors, exits_with_code_2_and_a_hint,
           std::vector<InvalidFlags>{
               {"--fail-fsat", "The nearest is --fail-fast"},
               {"--policy jacard", "The policies are: … jaccard"},
               {"--policy jaccard --tune rise=1", "raise, lower, error_neighbours"},
               {"--policy jaccard --tune raise=nan", "a number from 0"},
               {"--isolation some", "agent,fresh,none"},
               {"--timeout 5", "500ms"},
               {"-j0", "from 1 to"},
               {"--boost 'Plain.*'", "GLOB=POINTS"},
               {"--report xml", "console, jsonl"},
               {"--report jsonl --report console", "two reports"},
               {"--report jsonl:/dev/null/r", "/dev/null/r … Not a directory"},
               {"--tag lat", "late"},
               {"--problem-list absent", "absent … No such file"},
               {"Plain.fails Plain.fials", "'Plain.fials' … nearest name is 'Plain.fails'"},
               {"Plain.fails --exclude 'Plain.*'", "no test to run"}}) {
  CHECK_THAT(run_shell("scripted " + row.name), ExitsWith{2, row.expected_substrings});
}

TEST(Help, is_grouped) {
  CHECK_THAT(run_shell("scripted --help"),
             ExitsWith{0, "Selecting tests: … --exclude … Order: … --policy … Running:"});
}

TEST(Selection, combines_globs_tags_and_bugs) {
  CHECK_EQ(run_checked("scripted --list 'Plain.*' --exclude '*n=[12]' --exclude-tag late --policy declared")
               .get_lines(),
           Lines{"Plain.passes/n=3", "Plain.fails"});
  CHECK_EQ(run_checked("fixtures --list --tag fast --exclude 'Thrown.*'").get_lines(),
           Lines{"Annotated.by_all"});
  CHECK_EQ(run_checked("fixtures --list --bug 77 --exclude 'Thrown.*'").get_lines(),
           Lines{"Annotated.by_all"});
}

TEST(Selection, by_tag_keeps_a_test_whose_tags_are_unknown) {
  CHECK_THAT(run_shell("fixtures --tag fast"), ExitsWith{1, "Thrown.rows"});
}

TEST(Selection, by_a_listed_name_selects_only_that_test) {
  const Lines names = run_checked("fixtures --list 'Rows.hold*'").get_lines();
  CHECK_EQ(names.size(), 10);
  for (const std::string& name : names) {
    write_file("name", name);
    CHECK_EQ(run_with_report("fixtures \"$(<name)\"").get_names(), Lines{name});
  }
}

TEST(Selection, of_a_pattern_in_brackets_is_no_list) {
  CHECK_THAT(run_shell("scripted --list '[Plain.fails,Late.passes]'"),
             ExitsWith{2, "no test matches '[Plain"});
}

TEST(Order, follows_boosts_and_explains_itself) {
  CHECK_THAT(run_checked("scripted --explain --policy jaccard --boost 'Plain.comes_later/n=2=5' 'Plain.*'")
                 .get_lines()
                 .at(0),
             ContainsInOrder{"Plain.comes_later/n=2 … boost 5"});
}

TEST(Order, of_random_follows_the_seed) {
  const auto list_order = [](const std::string& seed) {
    return run_checked("scripted --list --policy random --seed " + seed).get_lines();
  };
  CHECK_EQ(list_order("1"), list_order("1"));
  CHECK_NE(list_order("1"), list_order("2"));
}

TEST(Order, can_be_a_users_own) {
  CHECK_THAT(run_shell("own_policy_test --list-policies"),
             ExitsWith{0, "jaccard … raise=100 … backwards … skip=0"});
  CHECK_THAT(run_shell("own_policy_test -j1 --policy backwards --tune skip=1"),
             ExitsWith{0, "n=0 … n=-1 … n=1"});
}

TEST(Sources, rank_the_command_line_above_variables_above_the_file) {
  write_file("config",
             "\xEF\xBB\xBF# Settings\r\n\r\nPolicy = \"random\"\r\nfail_fast = true\r\nexclude = [\"*n=1\", "
             "\"*n=2\"]\r\n");
  const std::string command = "scripted 'Plain.passes*' --config config";
  CHECK_THAT(run_shell(command), ExitsWith{0, "1 test … random order"});
  CHECK_THAT(run_shell("SOONER_POLICY=declared " + command), ExitsWith{0, "declared order"});
  CHECK_THAT(run_shell("SOONER_POLICY=declared " + command + " --policy jaccard"),
             ExitsWith{0, "jaccard order"});
  CHECK_THAT(run_shell("SOONER_CONFIG=config scripted 'Plain.passes*'"), ExitsWith{0, "random order"});
}

TEST(Sources, name_the_location_of_an_error) {
  write_file("config", "jobs = 2\njbos = 2\n");
  CHECK_THAT(run_shell("scripted --config config"), ExitsWith{2, "config:2 … --jobs"});
  CHECK_THAT(run_shell("SOONER_JOBS=many scripted Late.passes"), ExitsWith{2, "many"});
  CHECK_THAT(run_shell("SOONER_ISOLATION=some scripted Late.passes"), ExitsWith{2, "some"});
}

TEST(Sources, that_select_do_not_reach_tests) {
  CHECK_THAT(run_shell("SOONER_EXCLUDE_TAG=late scripted 'Variables.*'"), ExitsWith{0});
}

TEST_MATRIX(FailFast, starts_nothing_after_a_failure, (isolation, "agent", "none")) {
  const CommandResult result =
      run_with_report("scripted 'Plain.*' -j1 --policy declared --fail-fast --isolation " + isolation);
  CHECK_EQ(result.exit_code, 1);
  CHECK_EQ(result.get_names("not_run").size(), 3);
}

TEST(Budget, omits_tests_without_failing_the_run) {
  const CommandResult result = run_with_report("scripted 'Slow.*' -j1 --budget 500ms");
  CHECK_THAT(result, ExitsWith{0, "--budget … not run"});
  CHECK(!result.get_names("passed").empty());
}

TEST(Budget, in_which_nothing_ran_fails) {
  CHECK_THAT(run_with_report("scripted 'Slow.*' --budget 0"), ExitsWith{1});
}

TEST(Retries, mark_a_later_pass_as_flaky) {
  const CommandResult result = run_with_report("scripted Flaky.fails_first --retries 2");
  CHECK_THAT(result, ExitsWith{0, "FLAKY"});
  CHECK_EQ(result.get_test("Flaky.fails_first")["flaky"], "true");
  CHECK_EQ(run_with_report("scripted Plain.fails --retries 2").get_test("Plain.fails")["attempts"], "3");
}

TEST_MATRIX(Repeats, report_the_most_severe_result, (test, "Flaky.fails_first", "Flaky.fails_later")) {
  CHECK_EQ(run_with_report("scripted --repeat 3 " + test).get_names("failed"), Lines{test});
}

TEST(ProblemList, skips_with_the_bug_and_names_stale_entries) {
  write_file("problems", "\xEF\xBB\xBF# Known\r\n\r\nPlain.fails\t1234 wrong sum\r\nPlain.gone 99\r\n");
  const CommandResult result = run_with_report("scripted 'Plain.*' --problem-list problems");
  CHECK_THAT(result, ExitsWith{0, "problems:4 … Plain.gone"});
  CHECK_THAT(result.get_test("Plain.fails")["message"], ContainsInOrder{"1234"});
}

TEST(ProblemList, rejects_an_entry_that_is_too_long) {
  const std::string longest_entry = "Plain.fails " + std::string(4084, 'x');
  write_file("problems", "# " + longest_entry + '\n' + longest_entry + '\n' + longest_entry + 'x');
  CHECK_THAT(run_shell("scripted --problem-list problems"), ExitsWith{2, "problems:3: … at most 4096 bytes"});
}

TEST_MATRIX(ReplayTokens, that_encode_no_schedule_are_rejected, (runs, "a0", "a1b", "zz1", "a99999999b2")) {
  CHECK_THAT(run_shell("scripted --weave-replay=0123abcd-1-" + runs), ExitsWith{2, "is not a token"});
}
