// sooner run, on binaries.
#include <csignal>

#include "selftest/harness.hpp"

namespace {

Record get_verdicts(const CommandResult& result, const std::string& prefix = "") {
  Record verdicts;
  for (Record test : result.get_events("test")) verdicts[prefix + test["name"]] = test["verdict"];
  return verdicts;
}

/// A command prefix that links the test programs into the current test's temporary directory.
const std::string link_test_programs =
    "ln -sf $BUILD/selftest/{checks,fixtures,googletest,misbehaving,scripted} .; ";

TEST_MATRIX(Project, gives_each_test_the_verdict_that_its_binary_gives, (jobs, "-j1", "-j3")) {
  Record expected_verdicts;
  for (const std::string binary : {"fixtures", "googletest", "checks"})
    expected_verdicts.merge(
        get_verdicts(run_with_report("$BUILD/selftest/" + binary + " --no-history"), binary + ':'));
  const CommandResult result =
      run_with_report(link_test_programs + "sooner run fixtures googletest checks ./checks " + jobs);
  REQUIRE(!expected_verdicts.empty());
  CHECK_EQ(get_verdicts(result), expected_verdicts);
}

TEST(Project, reports_that_names_start_with_their_binary) {
  CHECK_THAT(run_shell(link_test_programs + "sooner run scripted -- 'Plain.*'"),
             ExitsWith{2, "'*:Plain.*' would match 7 tests"});
  CHECK_THAT(run_shell("sooner run scripted --exclude 'Plain.*' -- '*:Plain.passes*'"),
             ExitsWith{0, "matches no test … '*:Plain.*'"});
}

TEST(Project, recovers_from_crashes_and_hangs) {
  check_expectations(
      run_with_report(link_test_programs + "ASAN_OPTIONS=handle_segv=0 sooner run misbehaving"));
}

TEST(Project, starts_with_the_last_recorded_failure) {
  run_checked("for name in a b c; do cp $BUILD/samples/own_policy_test $name; done");
  const std::string command =
      link_test_programs +
      "sooner run -j1 a b c scripted --report jsonl:report.jsonl -- '[abc]:*' 'scripted:Plain.*' #";
  const CommandResult first = run_with_report(command);
  REQUIRE_EQ(first.get_names("failed").size(), 1);
  CHECK_THAT(first, ExitsWith{1, "Rerun: sooner run scripted -- " + first.get_names("failed").front()});
  CHECK_EQ(run_with_report(command).get_names().front(), first.get_names("failed").front());
}

TEST(Project, moves_up_similar_tests_of_other_binaries) {
  const CommandResult result = run_with_report(
      "cp $BUILD/samples/meter_test one; cp one other; sooner run one other -j1 --policy jaccard --budget "
      "2s");
  const std::string failure = result.get_names("failed").at(0);
  CHECK_THAT(result.get_test("other" + failure.substr(3))["reason"],
             ContainsInOrder{"similar to " + failure});
}

TEST(Project, derives_the_verdict_of_any_other_executable_from_its_exit_code) {
  write_file("good", "#!/bin/sh\necho run $# >>log");
  write_file("bad", "#!/bin/sh\necho oh no; exit 3");
  write_file("slow", "#!/bin/sh\nsleep 100");
  run_checked("chmod +x good bad slow && mkdir sub && cp good sub/");
  CHECK_EQ(run_checked("sooner run good sub/good --list").get_lines(), Lines{"good", "sub/good"});
  CHECK_THAT(run_shell("test ! -e log"), ExitsWith{0});
  const CommandResult result = run_with_report("sooner run good bad slow --timeout 1s");
  CHECK_EQ(get_verdicts(result), Record{{"good", "passed"}, {"bad", "failed"}, {"slow", "error"}});
  CHECK_THAT(result, ExitsWith{1, "It exited with code 3. … oh no"});
  CHECK_EQ(read_file("log"), "run 0\n");
  wait_for_children_to_exit();
}

TEST(Project, distinguishes_executables_with_the_same_name) {
  run_checked("mkdir a b && cp /bin/false a/p && cp /bin/true b/p");
  run_checked("sooner run a/p", 1);
  run_checked("sooner run b/p");
  CHECK_EQ(run_with_report("sooner run b/p --failed-only").get_names(), Lines());
  CHECK_EQ(run_with_report("sooner run a/p --failed-only").get_names("failed"), Lines{"p"});
}

TEST(Project, rejects_paths_that_contain_no_test) {
  CHECK_THAT(run_shell("sooner run"), ExitsWith{2, "needs the path"});
  CHECK_THAT(run_shell("sooner run nothing"), ExitsWith{2, "there is no nothing"});
  CHECK_THAT(run_shell("touch plain; sooner run plain"), ExitsWith{2, "plain is neither an executable"});
  CHECK_THAT(run_shell("mkdir directory; sooner run directory"), ExitsWith{2, "has a TEST.ROOT"});
  CHECK_THAT(run_shell(link_test_programs + "sooner run checks -- Check.x"), ExitsWith{2, "no test matches"});
}

TEST(Project, terminates_its_children_when_it_is_interrupted) {
  write_file("slow", "#!/bin/sh\ntouch started; sleep 100");
  run_checked("chmod +x slow");
  BackgroundProcess background("sooner run slow");
  wait_until("[ -e started ]");
  background.send_signal(SIGTERM);
  CHECK_EQ(background.wait_for_exit().get_names("not_run"), Lines{"slow"});
  wait_for_children_to_exit();
}

TEST_FIXTURE(Built, sooner::tag("compiles")) {};

TEST(Built, binaries_that_cannot_start_are_errors_and_the_rest_run) {
  build_test_program(R"(
    #include <unistd.h>
    #include <cerrno>
    #include <cstdio>
    #include <cstdlib>
    const char letter = std::getenv("BROKEN") != nullptr ? 'c' : *program_invocation_short_name;
    int started = (letter == 'c' ? (std::fputs("dying\n", stderr), std::abort(), 0) : letter == 'h' ? pause() : 0);
    WORKER_SET_UP() { REQUIRE(letter != 'w'); }
    TEST(T, a) {}
    TEST(T, b) {})");
  const CommandResult result = run_with_report(
      "for name in crashes hangs worker; do cp t $name; done; sooner run crashes hangs worker t --timeout "
      "1s");
  CHECK_EQ(get_verdicts(result), Record{{"crashes", "error"},
                                        {"hangs", "error"},
                                        {"worker:T.a", "error"},
                                        {"worker:T.b", "error"},
                                        {"t:T.a", "passed"},
                                        {"t:T.b", "passed"}});
  CHECK_THAT(result.get_test("crashes")["message"], ContainsInOrder{"SIGABRT … dying"});
  CHECK_THAT(result.get_test("hangs")["message"], ContainsInOrder{"timed out"});
  CHECK_THAT(run_shell("sooner run crashes t -- '*T.a'"), ExitsWith{1, "1 passed, 0 failed, 1 error"});
  CHECK_THAT(run_shell("sooner run crashes t -- t:T.a"), ExitsWith{0});
  CHECK_THAT(run_shell("BROKEN=1 sooner run t"), ExitsWith{1, "1 error"});
  CHECK_THAT(run_shell("sooner run t --failed-only"), ExitsWith{0, "2 passed"});
  wait_for_children_to_exit();
}

TEST(Built, binaries_share_exclusive_resources_and_a_bounded_number_of_processes) {
  build_test_program(R"(
    #include <sys/stat.h>
    #include <unistd.h>
    #include <cstdlib>
    TEST(T, holds, sooner::exclusive("directory")) {
      REQUIRE_EQ(mkdir("held", 0700), 0);
      usleep(5000);
      rmdir("held");
    }
    TEST(T, counts) {
      CHECK_EQ(std::system("n=$(ls -l /proc/[0-9]*/exe 2>/dev/null | grep -c \" $PWD/\"); [ $n -ge 1 ] && [ $n -le 9 ]"), 0);
    })");
  CHECK_THAT(run_shell("for i in {1..12}; do cp t t$i; done; sooner run t[0-9]* -j3"),
             ExitsWith{0, "24 passed"});
}

TEST(Built, binaries_run_only_the_tests_that_a_change_affects) {
  const std::string source =
      "[[gnu::noinline]] int f() { return EDIT; }\nTEST(T, calls) { CHECK(f() < 2); }\nTEST(T, not) {}";
  const auto run_selected_tests = [] {
    return run_with_report("sooner run one t --changed-only").get_names();
  };
  build_test_program(source, "-DEDIT=0 && cp t one");
  CHECK_EQ(run_selected_tests().size(), 4);
  CHECK_EQ(run_selected_tests(), Lines());
  build_test_program(source, "-DEDIT=2");
  CHECK_THAT(run_shell("sooner run one t --changed-only --explain"),
             ExitsWith{0, "t:T.calls  (changed: f()"});
  for (int run_index = 0; run_index < 2; ++run_index) CHECK_EQ(run_selected_tests(), Lines{"t:T.calls"});
  build_test_program(source, "-DEDIT=1");
  CHECK_EQ(run_selected_tests(), Lines{"t:T.calls"});
  CHECK_EQ(run_selected_tests(), Lines());
}

}  // namespace
