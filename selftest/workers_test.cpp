// Tests the invariants of replacing a worker, of retries and of timeouts.
#include <fmt/format.h>

#include "selftest/harness.hpp"

TEST(LateChecks, of_a_replaced_worker_fail_the_run_and_name_its_test) {
  const CommandResult result = run_with_report("leaking 'LateThread.*' -j1 --policy declared");
  CHECK_THAT(result, ExitsWith{1, "after LateThread.is_started … CHECK(1 == 2)"});
  CHECK_EQ(result.get_names("passed").size(), 2);
}

TEST(LateChecks, of_the_last_test_are_awaited) {
  CHECK_THAT(run_with_report("leaking LastThread.fails_soon"), ExitsWith{1, "CHECK(1 == 2)"});
}

TEST_MATRIX(Leaking, tests_get_their_verdicts, (flags, "-j1", "-j1 --isolation fresh")) {
  write_file("numbers", "1 2 3");
  const CommandResult result = run_with_report(
      "leaking 'Late.*' 'ExpectedFailure.*' 'Replaced.*' 'Inherited.*' 'Output.*' 'Orphan.*' " + flags);
  CHECK_EQ(result.get_names().size(), 38);
  CHECK_EQ(result.get_events("run_failure"), std::vector<Record>());
  check_expectations(result);
  CHECK_THAT(run_shell("test ! -e scratch"), ExitsWith{0});
  wait_for_children_to_exit();
}

TEST_MATRIX(WorkerExits, of_an_adapted_suite_remove_its_files_only_at_the_end,
            (flags, "--isolation fresh", "--isolation fresh -j3")) {
  CHECK_THAT(run_shell("ordered 'Global.*' Variable.IsSet Last.MayFail " + flags), ExitsWith{0, "4 passed"});
  CHECK_THAT(run_checked("ls").output, DoesNotContain{"scratch"});
}

TEST(WorkerExits, of_recorded_tests_remove_no_shared_file) {
  CHECK_THAT(run_with_report("ordered 'Global.*' Variable.IsSet Last.MayFail --changed-only"),
             ExitsWith{0, "4 passed"});
}

TEST(WorkerExits, at_the_end_of_a_run_do_not_overlap) {
  CHECK_THAT(run_shell("SLOW_EXIT=1 leaking 'Replaced.leaves_shared_files/a=1/*' -j4"),
             ExitsWith{0, "4 passed"});
}

TEST(WorkerExits, can_kill_their_own_children) {
  CHECK_THAT(run_shell("leaking 'Helper.*' -j1 --timeout 10s"), ExitsWith{0, "3 passed"});
}

TEST(Buffers, are_flushed_once) {
  CHECK_THAT(run_shell("BUFFER_LOG=1 leaking 'Replaced.keeps*' -j2"), ExitsWith{0});
  CHECK_EQ(read_file("buffered"), "from main\n");
}

TEST(SlowSetUps, are_not_repeated_for_a_pool_or_a_log) {
  CHECK_THAT(run_shell("leaking 'Lazy.*' -j1"), ExitsWith{0, "6 passed"});
  const std::size_t set_up_count = split_lines(read_file("trace")).size();
  CHECK_GE(set_up_count, 1);
  CHECK_LE(set_up_count, 3);
}

TEST(Restarts, report_a_check_that_fails_when_main_runs_again) {
  CHECK_THAT(run_with_report("LOCK=1 leaking 'Output.*'"), ExitsWith{1, "main ran again … flock … 2 errors"});
}

TEST(ForkServers, need_no_queued_signal) {
  CHECK_THAT(run_shell("ulimit -i 0; scripted 'Plain.passes*'"), ExitsWith{0, "3 passed"});
}

TEST(Retries, get_a_new_process_and_report_each_attempt) {
  const CommandResult result = run_with_report("leaking 'Retried.*' --retries 2 --report junit:r.xml");
  CHECK_THAT(result, ExitsWith{1, "Attempt 1 … call 1 … Attempt 2 … call 1 … Attempt 3 … call 1"});
  CHECK_THAT(result.get_test("Retried.fails_on_each_first_call")["failed_attempts"],
             ContainsInOrder{R"("number":3)"});
  CHECK_EQ(run_checked("grep -c '<rerunFailure' r.xml").output, "2\n");
}

TEST(Retries, that_pass_can_fail_the_run) {
  CHECK_THAT(run_with_report("scripted Flaky.fails_first --retries 1 --fail-on-flaky --report junit:r.xml"),
             ExitsWith{1, "FLAKY … --fail-on-flaky"});
  CHECK_THAT(read_file("r.xml"), ContainsInOrder{"<flakyFailure … <failure"});
}

TEST(Timeouts, show_every_thread_and_then_send_sigterm) {
  const CommandResult result = run_with_report("leaking 'Deadlock.*'");
  CHECK_THAT(result, ExitsWith{1, "Timed out … Backtrace of thread … drain_queue"});
  CHECK_THAT(result, ExitsWith{1, "Backtrace:\n … join"});
  CHECK_THAT(run_shell("test -e terminated"), ExitsWith{0});
  CHECK_THAT(run_shell("leaking 'Deadlock.*' --isolation none"), ExitsWith{1, "Timed out … drain_queue"});
}

TEST(Timeouts, give_children_sigterm_and_a_grace_period) {
  CHECK_THAT(run_shell("leaking 'Hanging.*'"), ExitsWith{1, "Timed out"});
  CHECK_THAT(run_shell("test -e terminated"), ExitsWith{0});
}

TEST(Timeouts, are_scaled_by_the_multiplier) {
  CHECK_THAT(run_shell("leaking Sleeping.too_long --timeout-multiplier 0.5"),
             ExitsWith{1, "Timed out after 50ms"});
  CHECK_THAT(run_shell("leaking Sleeping.too_long --timeout-multiplier 0"), ExitsWith{0});
  CHECK_THAT(run_shell("sooner run $BUILD/selftest/leaking --timeout-multiplier 100 -- '*too_long'"),
             ExitsWith{0});
  CHECK_THAT(run_shell("leaking --timeout-multiplier=-1"), ExitsWith{2, "from 0"});
}

TEST_MATRIX(Timeouts, do_not_count_a_suspension, (signal, "TSTP", "STOP")) {
  CHECK_THAT(
      run_shell("set -m; leaking Sleeping.in_steps & until [ -e started ]; do sleep 0.01; done; kill -" +
                signal + " -$!; sleep 1.2; kill -CONT -$!; sleep 0.1; mkdir continued; wait -f $!"),
      ExitsWith{0, "1 passed"});
}

TEST(Timeouts, are_enforced_while_the_console_is_blocked) {
  CHECK_THAT(
      run_shell(
          "leaking 'Stalled.*' -j2 | { until [ -e terminated ] || ((SECONDS > 20)); do sleep 0.01; done; "
          "ls terminated; tail -n 1; }; exit ${PIPESTATUS[0]}"),
      ExitsWith{1, "terminated\n0 passed, 3 failed, 1 error"});
}

TEST(Contracts, that_are_only_observed_fail_the_test, sooner::tag("compiles")) {
  build_test_program(
      "int halve(const int value) pre(value % 2 == 0) { return value / 2; }\nTEST(A, b) { halve(3); }",
      "-std=c++26 -fcontracts -fcontract-evaluation-semantic=observe -lstdc++exp");
  CHECK_THAT(run_shell("./t"), ExitsWith{1, "t.cpp:2 … precondition value % 2 == 0"});
}

TEST_MATRIX(Sanitizers, report_without_a_summary_and_from_a_child, (compiler, "g++", "clang++-22"),
            sooner::tag("compiles")) {
  build_test_program(R"(
    #include <sys/wait.h>
    #include <unistd.h>
    #include <cstdlib>
    void overflow() { volatile char* bytes = new char[4]; bytes[4] = 1; delete[] bytes; }
    TEST(A, overflows) { overflow(); }
    TEST(A, has_a_child) { if (fork() == 0) { overflow(); _exit(0); } wait(nullptr); }
    TEST(A, expects_a_death) { CHECK_DIES((overflow(), std::abort()), "heap-buffer-overflow"); }
    TEST(A, leaks) { for (int count = 0; count < 10; ++count) [[maybe_unused]] void* volatile block = std::malloc(77); })",
                     "-fsanitize=address -fsanitize-recover=address", compiler);
  for (const std::string summary : {"0", "1"}) {
    const CommandResult result =
        run_with_report("ASAN_OPTIONS=halt_on_error=0:print_summary=" + summary + " setarch -R ./t -j1");
    CHECK_EQ(result.get_names("passed"), Lines{"A.expects_a_death"});
    CHECK_EQ(result.get_events("run_failure"), std::vector<Record>());
  }
}

// The writes of short tests are counted instead of measured, and a run of failures shares batches.
TEST(Batches, give_each_test_its_own_output_and_verdict, sooner::tag("compiles")) {
  build_test_program(R"(
    #include <cstdio>
    #include <unistd.h>
    TEST_FIXTURE(T) { FIXTURE_SET_UP() { std::puts("set-up"); } };
    #define DIGITS 0, 1, 2, 3, 4, 5, 6, 7, 8, 9
    TEST_MATRIX(T, prints, (a, 0, 1, 2, 3, 4, 5), (b, DIGITS), (c, DIGITS)) {
      const int n = 100 * a + 10 * b + c;
      for (int i = 0; i < n % 12; ++i) std::fprintf(i % 2 == 0 ? stdout : stderr, "%d,", n);
      if (n % 50 == 7) getppid();
      if (n == 333) _exit(0);
      CHECK(n / 100 % 2 == 0);
    })");
  const CommandResult result = run_with_report("./t -j2 --policy declared");
  for (int n = 0; n < 600; ++n) {
    Record test = result.get_test(fmt::format("T.prints/a={}/b={}/c={}", n / 100, n / 10 % 10, n % 10));
    std::string expected_output;
    for (int i = 0; i < n % 12; ++i) expected_output += std::to_string(n) + ',';
    REQUIRE_EQ(test["verdict"], n / 100 % 2 == 0 ? "passed" : "failed");
    const std::string output = test["output"];
    REQUIRE_EQ(output.starts_with("set-up\n") ? output.substr(7) : output, expected_output);
  }
  CHECK_EQ(run_with_report("./t -j1 --policy declared --max-failures 40").get_names("failed").size(), 40);
}
