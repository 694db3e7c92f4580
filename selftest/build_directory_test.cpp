// `sooner run` and `sooner watch` on real CMake and Meson projects.
#include <regex>

#include "harness.hpp"

namespace {

void configure_cmake(const std::string& tests) {
  write_file("CMakeLists.txt", R"(cmake_minimum_required(VERSION 4.4)
    project(p NONE)
    enable_testing()
    function(add_script name script)
      add_test(NAME ${name} COMMAND sh -c "${script}")
      if(ARGN)
        set_tests_properties(${name} PROPERTIES ${ARGN})
      endif()
    endfunction()
  )" + tests);
  run_checked("cmake -S . -B build -G Ninja");
}

/// Maps the name of each test to "passed", "skipped" or "failed".
using Outcomes = std::map<std::string, std::string>;

Outcomes get_outcomes(const CommandResult& result) {
  Outcomes outcomes;
  for (Record test : result.get_events("test"))
    outcomes[test["name"]] = test["verdict"] == "error" ? "failed" : test["verdict"];
  return outcomes;
}

/// `pattern` captures a name and a status in a line of `result`.
Outcomes parse_outcomes(const CommandResult& result, const std::string& pattern) {
  const Outcomes statuses{{"Passed", "passed"},   {"OK", "passed"},    {"EXPECTEDFAIL", "passed"},
                          {"Skipped", "skipped"}, {"SKIP", "skipped"}, {"Not Run (Disabled)", "skipped"}};
  const std::regex regex(pattern);
  Outcomes outcomes;
  for (const std::string& line : result.get_lines()) {
    if (std::smatch match; std::regex_search(line, match, regex))
      outcomes[match[1]] = statuses.contains(match[2]) ? statuses.at(match[2]) : "failed";
  }
  return outcomes;
}

struct Framework {
  std::string name;
  std::string flags;
};

std::string find_name(const CommandResult& result, const std::string& verdict) {
  const Lines names = result.get_names(verdict);
  return names.size() == 1 ? names.front() : "";
}

}  // namespace

TEST(CMakeProject, gets_the_verdicts_of_ctest) {
  run_checked("echo true >script && chmod +x script");
  configure_cmake(R"cmake(
    add_script(passes "true")
    add_script(fails "exit 2")
    add_script(will_fail "exit 1" WILL_FAIL ON)
    add_script(crashes "kill -SEGV $$" WILL_FAIL ON)
    add_script(skips "exit 9" SKIP_RETURN_CODE 9)
    add_script(matches "echo a{1} >&2 && false" PASS_REGULAR_EXPRESSION "^a{1}\n$")
    add_script(warns "echo warning" FAIL_REGULAR_EXPRESSION "warn(ing)?")
    add_script(disabled "false" DISABLED ON)
    add_script(hangs "sleep 100" TIMEOUT 0.2 WILL_FAIL ON)
    add_script(hangs_later "echo go && sleep 100" TIMEOUT 100)
    set_property(TEST hangs_later PROPERTY TIMEOUT_AFTER_MATCH 0.2 go)
    add_script(variables "test $A$PWD = 12/" ENVIRONMENT A=1 ENVIRONMENT_MODIFICATION A=string_append:2 WORKING_DIRECTORY /)
    add_script(warns_late "(sleep 0.1 && echo warning) &" FAIL_REGULAR_EXPRESSION warning)
    add_script(leaves_its_output_open "sleep 0.6 &" TIMEOUT 0.2)
    add_test(NAME plain_script COMMAND ${CMAKE_SOURCE_DIR}/script)
    add_script(needs_a_file "true" REQUIRED_FILES missing)
    add_test(NAME unbuilt COMMAND ./missing)
    set_tests_properties(unbuilt PROPERTIES WILL_FAIL ON)
    add_script(down "rm state tool" FIXTURES_CLEANUP f)
    add_script(second "test -s state" FIXTURES_REQUIRED f DEPENDS first)
    add_script(first "test -e state && sleep 0.1 && echo >state" FIXTURES_REQUIRED f)
    add_test(NAME built_by_a_fixture COMMAND ./tool)
    set_tests_properties(built_by_a_fixture PROPERTIES FIXTURES_REQUIRED f)
    add_script(up "touch state && cp /bin/true tool" FIXTURES_SETUP f)
    add_script(broken_up "false" FIXTURES_SETUP g)
    add_script(blocked "true" FIXTURES_REQUIRED g)
    foreach(name locks_a locks_b)
      add_script(${name} "mkdir lock && sleep 0.1 && rmdir lock" RESOURCE_LOCK l)
    endforeach())cmake");
  const Outcomes expected = parse_outcomes(run_shell("ctest --test-dir build -j4"),
                                           R"(Test +#\d+: (\w+) \.+[ *]+(.*?) +[\d.]+ sec)");
  REQUIRE_EQ(expected.size(), 25);
  CHECK_EQ(get_outcomes(run_with_report("sooner run build -j4")), expected);
}

TEST(CMakeProject, keeps_the_daemon_of_a_fixture_until_its_clean_up) {
  configure_cmake(R"cmake(
    add_script(up "sleep 100 >/dev/null 2>&1 & echo $! >id" FIXTURES_SETUP f)
    add_script(user "kill -0 $(cat id)" FIXTURES_REQUIRED f LABELS db)
    add_script(down "kill $(cat id)\nwhile kill -0 $(cat id)\ndo sleep 0.01\ndone" FIXTURES_CLEANUP f TIMEOUT 20)
    add_script(other "false"))cmake");
  CHECK_EQ(run_with_report("sooner run build --tag db").get_names("passed"), Lines{"up", "user", "down"});
}

TEST(CMakeProject, serves_a_sooner_binary_test_by_test_with_overrides) {
  configure_cmake(R"cmake(
    add_test(NAME unit COMMAND stack_test)
    add_test(NAME constrained COMMAND stack_test)
    set_tests_properties(constrained PROPERTIES RUN_SERIAL ON)
    add_script(hangs "sleep 100"))cmake");
  write_file("c.toml", "[[override]]\ntests = 'hangs'\ntimeout = '50ms'\nretries = 1\n");
  const CommandResult result = run_with_report("sooner run build --config c.toml");
  CHECK(std::ranges::any_of(result.get_names("passed"),
                            [](const std::string& name) { return name.starts_with("unit:"); }));
  CHECK_EQ(result.get_test("constrained")["verdict"], "passed");
  CHECK_EQ(result.get_test("hangs")["attempts"], "2");
}

TEST_MATRIX(Overrides, reach_the_worker,
            (command, "misbehaving", "misbehaving --isolation none", "sooner run $(which misbehaving)")) {
  write_file("c.toml",
             "[[override]]\ntests = '*Hang.shows_a_backtrace'\ntimeout = '77ms'\ntags = 'chosen'\n");
  CHECK_THAT(run_shell(std::string(command) + " --config c.toml --tag chosen"),
             ExitsWith{1, "Timed out after 77"});
}

TEST(CMakeProject, has_stdout_for_its_report_alone) {
  configure_cmake("add_script(a true)");
  const Lines lines = run_checked("sooner run --build build --report jsonl 2>/dev/null").get_lines();
  REQUIRE_EQ(lines.size(), 3);
  CHECK(lines.front().starts_with(R"({"event":"start")"));
}

TEST(CMakeProject, runs_rebuilt_programs_first) {
  run_checked("for name in a b c; do cp /bin/true $name; done");
  configure_cmake(
      "foreach(name a b c)\nadd_test(NAME ${name} COMMAND ${CMAKE_SOURCE_DIR}/${name})\nendforeach()");
  run_checked("sooner run build");
  for (const std::string name : {"c", "b"})
    CHECK_EQ(run_with_report("touch " + name + "; sooner run build -j1").get_names().at(0), name);
}

TEST(CMakeProject, that_cannot_run_says_what_to_do) {
  write_file("CMakeLists.txt", "");
  CHECK_THAT(run_shell("sooner run build"), ExitsWith{2, "cmake -S . -B build"});
  configure_cmake("");
  CHECK_THAT(run_shell("sooner run build"), ExitsWith{2, "has no tests"});
  configure_cmake("add_test(NAME a COMMAND ./a)");
  CHECK_THAT(run_shell("sooner run build"), ExitsWith{2, "has not been built … sooner run --build build"});
}

TEST_MATRIX(CMakeProject, is_built_with_the_tests_that_are_not_default_targets,
            (generator, "Ninja", "Unix Makefiles"), sooner::tag("compiles")) {
  write_file("CMakeLists.txt",
             "cmake_minimum_required(VERSION 4.4)\nproject(p C)\nenable_testing()\n"
             "add_executable(t EXCLUDE_FROM_ALL t.c)\nset_target_properties(t PROPERTIES OUTPUT_NAME "
             "other)\nadd_test(NAME t COMMAND t)\n"
             "add_executable(bad EXCLUDE_FROM_ALL bad.c)\nadd_test(NAME bad COMMAND test -e "
             "${CMAKE_SOURCE_DIR}/bad.c)");
  write_file("bad.c", "must not compile");
  write_file("t.c", "int main() { return 0; }");
  run_checked("cmake -S . -B build -G '" + std::string(generator) + "'");
  CHECK_THAT(run_with_report("sooner run --build build"), ExitsWith{0, "2 passed"});
  write_file("t.c", "syntax error");
  const CommandResult result = run_shell("sooner run --build build");
  CHECK_THAT(result, ExitsWith{1, "the build failed"});
  CHECK_THAT(result.output, DoesNotContain{"passed"});
}

TEST(MesonProject, gets_the_verdicts_of_meson_test) {
  write_file("meson.build", R"meson(project('p')
    sh = find_program('sh')
    add_test_setup('default', env: ['FROM_SETUP=1'], exclude_suites: 'manual', is_default: true)
    path = environment()
    path.prepend('PATH', '/first')
    test('variables', sh, args: ['-c', 'test $FROM_SETUP$PWD = 1/ && test "${PATH#/first:}" != "$PATH"'], env: path, workdir: '/')
    test('omitted', sh, args: ['-c', 'false'], suite: 'manual')
    test('should_fail', sh, args: ['-c', 'false'], should_fail: true)
    test('should_have_failed', sh, args: ['-c', 'true'], should_fail: true)
    test('signals_its_group', sh, args: ['-c', 'trap "" TERM; kill 0'])
    test('skips', sh, args: ['-c', 'exit 77'])
    test('errors', sh, args: ['-c', 'exit 99'], should_fail: true)
    test('hangs', sh, args: ['-c', 'sleep 100'], timeout: 1)
    test('tap', sh, args: ['-c', 'echo ok; echo not ok >&2'], protocol: 'tap')
    test('tap_fails', sh, args: ['-c', 'echo not ok'], protocol: 'tap')
    test('reads', sh, args: ['-c', 'rm state'])
    test('writes', sh, args: ['-c', 'sleep 0.1; touch state'], priority: 1, is_parallel: false))meson");
  run_checked("meson setup build");
  const Outcomes expected =
      parse_outcomes(run_shell("meson test -C build"), R"(^ *\d+/\d+ (?:.*[ :])?([a-z_]+) +([A-Z]+) )");
  REQUIRE_EQ(expected.size(), 11);
  CHECK_EQ(get_outcomes(run_with_report("sooner run --build build -j4")), expected);
}

TEST_CASES(Frameworks, give_their_single_tests,
           std::vector<Framework>{{"googletest", "-lgtest_main -lgtest"},
                                  {"catch2", "-DUSE_CATCH2_V2 -lCatch2WithMain"},
                                  {"doctest", "-DUSE_DOCTEST"},
                                  {"boost", "-DUSE_BOOST -lboost_unit_test_framework"}},
           sooner::tag("compiles")) {
  run_checked("g++ -o t $SOURCES/selftest/programs/frameworks.cpp " + row.flags);
  configure_cmake("add_test(NAME e COMMAND ${CMAKE_SOURCE_DIR}/t)");
  CHECK_EQ(run_with_report("MODE=order sooner run build --no-history").get_names("passed").size(), 4);
  for (const std::string mode : {"fail", "crash", "exit"}) {
    INFO(mode);
    const CommandResult result = run_with_report("MODE=" + mode + " sooner run build --no-history");
    CHECK_THAT(find_name(result, "failed"), ContainsInOrder{"e: … third"});
  }
  CHECK_THAT(run_with_report("MODE=crash sooner run build --no-history --exclude '*third*'"),
             ExitsWith{0, "3 passed"});

  run_checked("SLOW=1 sooner run build");
  // An early run must leave no trace, nor show the failure that the sandbox has caused.
  CHECK(run_with_report("MODE=write SLOW=1 sooner run build").get_events("early_failure").empty());
  CHECK_EQ(read_file("build/third.log"), "ran");
}

TEST(Watch, restarts_on_an_edit_and_leaves_no_process) {
  write_file("t.sh", "echo $$ >id; sleep 100");
  configure_cmake("add_script(t \". ${CMAKE_SOURCE_DIR}/t.sh\")");
  run_checked("sooner watch build >.log 2>&1 & echo $! >.watch");
  wait_until("test -s build/id");
  write_file("t.sh", "exit 3");
  wait_until("grep -q 'exited with code 3' .log && grep -q Waiting .log");
  CHECK_THAT(run_shell("kill -0 $(cat build/id)"), ExitsWith{1});
  run_checked("kill $(cat .watch)");
  wait_until("! grep -qs 'State:.[^Z]' /proc/$(cat .watch)/status");
}
