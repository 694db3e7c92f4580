// Records that short tests share, in a program whose start-up queries the system.
#include <algorithm>
#include <set>

#include "selftest/harness.hpp"

namespace {

Lines run_selected_tests(const std::string& environment = "") {
  const CommandResult result = run_with_report(environment + " ./t --changed-only -j1");
  CHECK_THAT(result, ExitsWith{0});
  CHECK_THAT(result.output, DoesNotContain{"Every test runs"});
  return result.get_names();
}

// One test has all the steps, so that the program is compiled only twice.
TEST(SharedRecords, select_every_test_of_a_process, sooner::tag("compiles")) {
  run_checked("mkdir first second && ln -s first link");
  build_test_program("sharing.cpp", "-DEDIT=0");
  const Lines lines =
      run_checked("./t --changed-only -j1 --live-output | grep -o 'process [0-9]*$'").get_lines();
  CHECK_EQ(lines.size(), 300);
  CHECK_LT(std::set(lines.begin(), lines.end()).size(), 300);
  CHECK_EQ(run_selected_tests(), Lines());

  // Only the first test of each process executes the function and reads the file.
  build_test_program("sharing.cpp", "-DEDIT=1");
  CHECK_EQ(run_selected_tests().size(), 300);
  run_checked("touch input");
  CHECK_EQ(run_selected_tests().size(), 300);
  CHECK_EQ(run_selected_tests(), Lines());

  run_checked("ln -sfn second link");
  CHECK_EQ(run_selected_tests().size(), 301);

  // The tests that shared a process with the untracked one run once more, alone.
  run_selected_tests("UNTRACKED=1");
  run_selected_tests("UNTRACKED=1");
  CHECK_EQ(run_selected_tests("UNTRACKED=1"), Lines{"Short.test150"});

  CHECK_THAT(run_shell("SYMBOL=fopen ./t --changed-only Other.unrelated"),
             ExitsWith{0, "Every test runs, because … calls dlsym for fopen"});
}

}  // namespace
