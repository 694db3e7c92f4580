// The default order after an edit, in real processes.
#include <set>

#include "selftest/harness.hpp"

namespace {

/// Returns the names of the tests that --explain, with `flags`, attributes to a change.
std::set<std::string> list_affected_tests(const std::string& flags = "") {
  std::set<std::string> names;
  for (const std::string& line : run_checked("./t -j1 --explain " + flags).get_lines()) {
    if (line.contains("changed: ")) names.insert(line.substr(0, line.find(' ')));
  }
  return names;
}

}  // namespace

TEST(ChangeOrder, lifts_the_tests_of_an_edit_by_default_and_changes_no_verdict, sooner::tag("compiles")) {
  const std::string command = "./t -j1 --exclude-tag crash";
  build_test_program("change_order.cpp", "-g -DEDIT=0");
  // --changed-first waits for the analysis, so the records do not depend on the machine's load.
  run_checked(command + " --changed-first Edit.first Edit.unaffected");
  run_checked(command);
  const std::string plain =
      run_with_report("./t --no-history Edit.crashes").get_test("Edit.crashes")["message"];
  CHECK_THAT(plain, ContainsInOrder{"crash()"});
  CHECK_EQ(run_with_report("./t --changed-first Edit.crashes").get_test("Edit.crashes")["message"], plain);

  build_test_program("change_order.cpp", "-g -DEDIT=1");
  const std::set<std::string> expected{"Edit.calls_common", "Edit.calls_common_in_a_child",
                                       "Edit.calls_common_in_a_signal_handler", "Edit.calls_rare_in_threads"};
  CHECK_EQ(list_affected_tests(), expected);
  for (const char* flags : {"--no-change-order", "--policy static", "--isolation none"}) {
    INFO(flags);
    CHECK(list_affected_tests(flags).empty());
  }
  // These records are not sound.
  CHECK_THAT(run_shell("./t --changed-only --explain"), ExitsWith{0, "Edit.unaffected  (no record yet"});

  // An impact outlasts a run that leaves its test out.
  run_checked(command + " --changed-first Edit.first Edit.unaffected");
  const CommandResult result = run_with_report(command);
  Lines names = result.get_names("passed");
  std::erase(names, "Edit.first");
  REQUIRE_EQ(names.size(), 5);
  CHECK_EQ(names.front(), "Edit.calls_rare_in_threads");
  CHECK_EQ(names.back(), "Edit.unaffected");
  CHECK_EQ(result.get_test(names.front())["reason"], "changed: rare()");
  CHECK(list_affected_tests().empty());
}

TEST(ChangeOrder, skips_a_program_that_may_patch_its_own_code, sooner::tag("compiles")) {
  build_test_program("change_order.cpp", "-DEDIT=0 -DPROTECTS_CODE");
  CHECK_THAT(run_checked("./t --exclude-tag crash").output, DoesNotContain{"NOTE"});
  CHECK_THAT(run_shell("./t --changed-first Edit.unaffected"), ExitsWith{0, "the program calls mprotect"});
}

TEST(ChangeOrder, lifts_a_test_whose_own_function_cannot_be_patched, sooner::tag("compiles")) {
  // -O1 does not align functions, and a patch must lie within an aligned word.
  std::string source = "volatile int value;\n";
  for (int index = 0; index < 8; ++index)
    source += "TEST(T, t" + std::to_string(index) + ") { value = EDIT; }\n";
  build_test_program(source, "-O1 -DEDIT=1");
  run_checked("./t --changed-first");
  build_test_program(source, "-O1 -DEDIT=2");
  CHECK_EQ(list_affected_tests("--changed-first").size(), 8);
}
