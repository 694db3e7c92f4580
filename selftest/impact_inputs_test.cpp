// Which tests a change outside the code selects.
#include <set>

#include "selftest/harness.hpp"

namespace {

using Names = std::set<std::string>;

// The tag excludes these from sanitized builds, whose runtime intercepts libc, so that every test is
// selected.
TEST_FIXTURE(Inputs, sooner::tag("compiles")) {
  SET_UP() {
    run_checked(
        "mkdir -p directory tree/deep out sixsix && echo 1 | tee sixsix/a file directory/c "
        "tree/deep/leaf setting child_input");
    run_checked("reading --changed-only");
  }

  /// Runs the shell command `change`, and then `reading --changed-only` with the assignments in
  /// `environment`. Returns the names of the selected tests.
  static Names run_selected_tests_after(const std::string& change, const std::string& environment = "") {
    run_checked(change);
    const Lines names = run_with_report(environment + " reading --changed-only 'Reads.*'").get_names();
    return {names.begin(), names.end()};
  }
};

TEST(Inputs, that_have_not_changed_select_nothing) {
  CHECK_THAT(run_shell("touch file directory/c; echo 2 >unread; UNREAD=1 reading --changed-only 'Reads.*'"),
             ExitsWith{0, "--changed-only left out 13 of 13 tests"});
}

TEST(Inputs, select_the_tests_that_read_them) {
  CHECK_THAT(run_shell("echo 2 >file; reading --changed-only --explain 'Reads.*'"),
             ExitsWith{0, "Reads.a_file  (changed: … /file;"});
  CHECK_EQ(run_selected_tests_after(":"), Names{"Reads.a_file"});
  CHECK_EQ(run_selected_tests_after("echo 2 >directory/c"), Names{"Reads.a_file_from_c"});
  CHECK_EQ(run_selected_tests_after("touch absent"), Names{"Reads.whether_a_file_exists"});
  CHECK_EQ(run_selected_tests_after("touch directory/new"), Names{"Reads.a_listing"});
  CHECK_EQ(run_selected_tests_after("echo 2 >tree/deep/leaf"), Names{"Reads.what_it_declares"});
  CHECK_EQ(run_selected_tests_after("rm child_input"), Names{"Reads.in_a_child"});
  CHECK_EQ(run_selected_tests_after("mkdir lock"), Names{"Reads.whether_it_can_create_a_directory"});
  CHECK_EQ(run_selected_tests_after("rm -r out"), Names{"Reads.whether_it_can_write"});
  CHECK_EQ(run_selected_tests_after("echo 2 >sixsix/a"),
           Names{"Reads.what_it_failed_to_remove_or_only_looks_like_its_own"});
  CHECK_EQ(run_selected_tests_after(":", "COLOUR="), Names{"Reads.a_variable"});
}

TEST(Inputs, of_the_start_up_select_all) {
  CHECK_THAT(run_shell("echo 2 >setting && reading --changed-only --explain"),
             ExitsWith{0, "Reads.nothing  (before the first test, changed: … /setting"});
  CHECK_EQ(run_selected_tests_after(":").size(), 13);
  CHECK_THAT(run_shell("mkdir other; cp -r file directory tree setting child_input other; cd other; reading "
                       "--changed-only "
                       "--explain"),
             ExitsWith{0, "Reads.nothing  (before the first test, changed: the working directory"});
}

TEST(Inputs, that_cannot_be_tracked_make_a_test_run_every_time) {
  const CommandResult result = run_with_report("reading --changed-only");
  CHECK_EQ(result.get_names().size(), 8);
  for (const auto& [test, reason] : Record{{"by_annotation", "it has the annotation always_run"},
                                           {"with_a_missing_input", "its input misspelt does not exist"},
                                           {"loading_a_library", "it calls dlopen"},
                                           {"starting_a_program", "it calls system"},
                                           {"opening_a_socket", "it calls socket"},
                                           {"reading_the_kernel", "it opens /proc/uptime"},
                                           {"reading_all_variables", "the environment"},
                                           {"changing_its_input", "counter changed after it was read"}}) {
    CHECK_THAT(result.get_test("Always." + test)["reason"], ContainsInOrder{reason});
  }
}

TEST(Inputs, that_are_restored_still_select_a_test_that_crashed) {
  CHECK_EQ(run_selected_tests_after("echo crash >file"), Names{"Reads.a_file"});
  CHECK_EQ(run_selected_tests_after("echo 1 >file"), Names{"Reads.a_file"});
  CHECK_EQ(run_selected_tests_after(":"), Names());
}

TEST(Inputs, count_as_changed_if_their_records_are_corrupt) {
  for (const char* topic : {"impact record", "impact"}) {
    const std::string corrupting_sql =
        "UPDATE shelf SET value = 'x' || substr(value, 2) WHERE topic = '" + std::string(topic) + "'";
    CHECK_EQ(run_selected_tests_after("sqlite3 history.db \"" + corrupting_sql + "\"").size(), 13);
    CHECK_EQ(run_selected_tests_after(":"), Names());
  }
  CHECK_EQ(run_selected_tests_after("echo nonsense >history.db").size(), 13);
}

TEST(Inputs, can_be_listed_without_changing_the_history) {
  CHECK_THAT(
      run_shell(
          "cp history.db before; echo 2 >setting; reading --changed-only --explain && cmp before history.db"),
      ExitsWith{0});
}

TEST_FIXTURE(Since) {
  SET_UP() {
    run_checked(R"(
      git init -q repository && cd repository && mkdir sub
      commit() { echo "$2" >>"$1"; git add .; git -c user.name=a -c user.email=a@b commit -qm "$2"; }
      commit 'a [b].c' 'Fix #123, as in version 1.12'
      commit sub/power.c $'Save power\n\nFixes rig-7.'
      commit other.c 'Fix 12'
    )");
  }

  static CommandResult explain_since(const std::string& change, const std::string& revision) {
    return run_shell("cd repository; " + change + "; cd sub; reading 'Rig.*' --explain --since " + revision);
  }
};

TEST(Since, moves_forward_the_tests_of_past_bugs_in_changed_files) {
  const Lines lines = explain_since("echo >>'a [b].c'", "HEAD").get_lines();
  REQUIRE_EQ(lines.size(), 3);
  CHECK_THAT(lines[0], ContainsInOrder{"Rig.measures  (changed: a [b].c, whose commit  … names bug 123"});
  CHECK_THAT(lines[1] + lines[2], DoesNotContain{"changed"});
  CHECK_THAT(explain_since("git checkout -q .; git mv sub/power.c sub/moved.c", "HEAD").get_lines().at(0),
             ContainsInOrder{"Rig.sleeps"});
  CHECK_THAT(explain_since(":", "HEAD~1"),
             ExitsWith{0, "Rig.boots  (changed: other.c … Rig.sleeps  (changed"});
}

TEST(Since, needs_a_repository_and_a_revision) {
  CHECK_THAT(explain_since(":", "nowhere"), ExitsWith{2, "has no revision 'nowhere'"});
  CHECK_THAT(run_shell("cd repository; reading --since=--output=x"), ExitsWith{2, "has no revision"});
  CHECK_THAT(run_shell("test ! -e repository/x"), ExitsWith{0});
  CHECK_THAT(run_shell("GIT_CEILING_DIRECTORIES=$PWD/.. reading --since HEAD"),
             ExitsWith{2, "--since needs git, and a working directory in a repository"});
}

}  // namespace
