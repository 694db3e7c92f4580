#include <algorithm>
#include <csignal>
#include <filesystem>

#include "selftest/harness.hpp"

TEST_MATRIX(Faults, affect_only_their_own_test,
            (flags, "-j2", "-j4 --policy random", "-j2 --isolation fresh")) {
  // AddressSanitizer would replace sooner's segfault report with its own.
  const CommandResult result = run_with_report("ASAN_OPTIONS=handle_segv=0 misbehaving " + flags);
  CHECK(result.get_names().size() > 20);
  CHECK(result.get_events("run_failure").empty());
  check_expectations(result);
  CHECK_EQ(result.get_test("Child.made_by_clone_crashes_alone")["message"], "");
  CHECK_THAT(result.output, DoesNotContain{"\x1b"});
  wait_for_children_to_exit();
}

TEST_MATRIX(Faults, under_stress_get_the_expected_verdicts, (jobs, "1", "4"),
            (policy, "declared", "jaccard")) {
  const CommandResult result =
      run_with_report("STRESS_SEED=" + jobs + " stress -q -j" + jobs + " --policy " + policy);
  CHECK_EQ(result.get_names().size(), 2000);
  check_expectations(result);
  wait_for_children_to_exit();
}

TEST_MATRIX(Faults, in_process_end_the_run_with_complete_reports,
            (test, "Exit.plainly", "Exit.at_once", "Exit.quickly", "Crash.by_abort", "Hang.shows_a_backtrace",
             "Require.where_it_cannot_throw")) {
  const CommandResult result =
      run_with_report("misbehaving --isolation none --policy declared Rest.still_run " + test);
  CHECK_EQ(result.exit_code, 1);
  CHECK_EQ(result.get_test(test)["verdict"], test == "Hang.shows_a_backtrace" ? "error" : "failed");
  CHECK_EQ(result.get_names("not_run"), Lines{"Rest.still_run"});
}

TEST(Faults, in_process_include_an_exit_of_the_thread) {
  const CommandResult result = run_with_report("scripted --isolation none Thread.exits");
  CHECK_EQ(result.exit_code, 1);
  CHECK_EQ(result.get_test("Thread.exits")["message"], "The test's thread exited or was cancelled.");
}

TEST_MATRIX(Timeouts, of_one_test_do_not_apply_to_shared_hooks, (isolation, "agent", "none")) {
  CHECK_THAT(run_with_report("scripted 'SlowHooks.*' --isolation " + isolation), ExitsWith{0});
  CHECK_THAT(run_with_report("scripted 'SlowHooks.*' --timeout 250ms --isolation " + isolation),
             ExitsWith{1, "FIXTURE_SET_UP) Timed out after 250ms"});
}

TEST(Output, that_is_too_long_is_truncated) {
  const std::string output = run_with_report("misbehaving Output.floods").get_test("Output.floods")["output"];
  CHECK_THAT(output, ContainsInOrder{"the start … the end"});
  CHECK_LT(output.size(), 70'000);
}

TEST(Output, is_hidden_for_a_pass_unless_requested) {
  CHECK_THAT(run_checked("scripted 'Plain.passes*'").output, DoesNotContain{"hidden"});
  CHECK_THAT(run_shell("scripted 'Plain.passes*' --live-output"), ExitsWith{0, "hidden"});
  CHECK_THAT(run_shell("scripted 'Plain.passes*' -v"), ExitsWith{0, "hidden"});
}

TEST(Pollution, of_stream_formatting_is_reset_without_a_new_worker) {
  const CommandResult result = run_with_report(
      "polluting 'CorruptsState.reversibly*' 'Unrelated.*' -j1 --policy declared --repeat 2 -v");
  CHECK_THAT(result, ExitsWith{0});
  CHECK_EQ(result.get_names("passed").size(), 6);
  for (Record test : result.get_events("test")) CHECK_EQ(test["worker_cost"], "");
}

TEST(Pollution, of_any_other_kind_restarts_the_worker) {
  const CommandResult result = run_with_report(
      "polluting 'CorruptsState.irreversibly*' 'Quiet.*' -j1 --policy declared --repeat 2 -v");
  CHECK_THAT(
      result,
      ExitsWith{0, "Worker restarted: it changed the working directory … Worker restarted: it redirected"});
  CHECK_GT(result.get_names("passed").size(), 40);
}

TEST(Fresh, processes_are_used_for_annotated_tests) {
  run_checked("polluting 'Fresh.*' -j1 --policy declared");
  CHECK_EQ(read_file("trace"), "1\n2\n1\n1\n1\n");
}

TEST(Fresh, processes_are_used_for_all_tests_by_flag) {
  run_checked("polluting 'Fresh.*' -j1 --isolation fresh");
  CHECK_EQ(read_file("trace"), "1\n1\n1\n1\n1\n");
}

TEST(Workers, have_the_threads_that_main_started) {
  CHECK_THAT(run_with_report("START_THREAD=1 scripted 'Helper.*' 'Plain.passes*' -j2"), ExitsWith{0});
}

TEST(Workers, that_cannot_start_fail_the_run) {
  const CommandResult result = run_with_report("FAIL_FORK=1 scripted 'Plain.passes*'");
  CHECK_THAT(result, ExitsWith{1, "No worker could be started"});
  CHECK_EQ(result.get_names("error").size(), 3);
}

TEST(Workers, get_a_new_fork_server_and_the_run_fails) {
  const CommandResult result = run_with_report("scripted 'ForkServer.*' -j1 --policy declared");
  CHECK_THAT(result, ExitsWith{1, "fork server"});
  CHECK_EQ(result.get_names("passed"), Lines{"ForkServer.is_replaced"});
}

TEST(Resources, serialize_their_tests_while_others_run) {
  CHECK_THAT(run_with_report("scripted 'Port.*' -j3 --policy declared --timeout 20s"), ExitsWith{0});
}

TEST(TempDir, is_private_and_kept_only_after_a_failure) {
  const CommandResult result = run_with_report("scripted 'TempDirectory.*' -j1 --policy declared");
  const Lines directories = split_lines(read_file("trace"));
  REQUIRE_EQ(directories.size(), 2);
  CHECK_EQ(result.get_names("passed").size(), 1);
  CHECK(!std::filesystem::exists(directories[0]));
  CHECK(std::filesystem::exists(directories[1] + "/evidence"));
  CHECK_THAT(result.output, ContainsInOrder{directories[1]});
}

TEST_MATRIX(Interrupts, leave_complete_reports_and_no_process, (number, SIGINT, SIGTERM, SIGHUP)) {
  BackgroundProcess runner("scripted 'Stuck.*' -j1 --policy declared");
  wait_until("[ -s trace ]");
  runner.send_signal(number);
  const CommandResult result = runner.wait_for_exit();
  CHECK_EQ(result.exit_code, 128 + number);
  CHECK_EQ(result.get_names("passed"), Lines{"Stuck.after_this"});
  CHECK_EQ(result.get_names("not_run").size(), 2);
  wait_for_children_to_exit();
}

TEST(Interrupts, name_the_test_that_was_stuck) {
  BackgroundProcess runner("scripted 'Stuck.*' -j1 --slow 600ms");
  wait_until("grep -q SLOW background");
  runner.send_signal(SIGINT);
  CHECK_THAT(runner.wait_for_exit().output, ContainsInOrder{"Stuck.with_a_child had been running for"});
}

TEST(Interrupts, by_sigkill_leave_no_process) {
  BackgroundProcess runner("scripted 'Stuck.*' -j2");
  wait_until("[ -s trace ]");
  runner.send_signal(SIGKILL);
  runner.wait_for_exit();
  wait_for_children_to_exit();
}

TEST(Timeouts, follow_bazels_unless_a_flag_sets_one) {
  const std::string command = "HANG=1 BAZEL_TEST=1 TEST_TIMEOUT=1 scripted Campaign.hangs_if_requested";
  CHECK_THAT(run_shell(command), ExitsWith{1, "Timed out after 1.00s"});
  CHECK_THAT(run_shell(command + " --timeout 50ms"), ExitsWith{1, "Timed out after 50ms"});
}
