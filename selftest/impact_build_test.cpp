// What impact analysis makes of files that outlive a run, of sanitizer settings and of code models.
#include "lib/impact/sanitizer_settings.hpp"
#include "lib/impact/symbol_names.hpp"
#include "selftest/harness.hpp"

namespace {

using sooner::impact::get_registration_role;
using sooner::impact::RegistrationRole;

TEST(ImpactFiles, that_a_test_creates_select_it_until_they_are_stable, sooner::tag("compiles")) {
  build_test_program("changing_files.cpp");
  const std::string command = "./t --changed-only -j1 --policy declared";
  CHECK_THAT(run_with_report(command), ExitsWith{0, "9 passed"});
  Lines expected{"Leaves.a_cache_in_a_new_directory", "Leaves.a_directory", "Leaves.a_lock_file",
                 "Leaves.a_hard_link", "Leaves.a_marker_that_it_removes"};
  CHECK_EQ(run_with_report(command).get_names("failed"), expected);
  expected.emplace_back("Leaves.a_log_that_grows");
  const CommandResult third = run_with_report(command);
  CHECK_EQ(third.get_names("failed"), expected);
  CHECK_EQ(third.get_names("passed"), Lines());
}

TEST(ImpactSanitizers, name_files_in_their_options) {
  const std::string nested = sooner::temp_dir() + std::string("/t.options");
  write_file("t.options", "include=" + nested + "\nsuppressions=/nested\n");
  const std::string executable = sooner::temp_dir() + std::string("/t");
  CHECK_EQ(sooner::impact::list_sanitizer_files(
               "a=1:suppressions='/x y:z',include_if_exists=%d/%b.options b=", executable),
           Lines{"/x y:z", nested, "/nested"});
  CHECK_EQ(sooner::impact::list_sanitizer_files("print_suppressions=0 suppressions=list", "/bin/t"),
           Lines{"list", "/bin/list"});
}

TEST(ImpactSanitizers, select_every_test_when_their_settings_change, sooner::tag("compiles")) {
  const std::string source = R"(
    #include <cstdlib>
    extern "C" const char* __lsan_default_options() { return OPTIONS; }
    void* volatile pointer;
    [[gnu::noinline]] void leak_memory() { pointer = std::malloc(40); }
    TEST(T, leaks) { for (int count = 0; count < 9; ++count) leak_memory(); }
  )";
  const std::string command = "./t --changed-only";
  build_test_program(source, R"(-fsanitize=address -DOPTIONS='"suppressions=list"')");
  const auto record_passing_run = [&] {
    REQUIRE_THAT(run_shell("unset LSAN_OPTIONS; echo leak:leak_memory >list; " + command + " && " + command),
                 ExitsWith{0, "left out 1 of 1"});
  };
  record_passing_run();
  CHECK_THAT(run_shell(": >list; " + command), ExitsWith{1, "leak"});
  record_passing_run();
  CHECK_THAT(run_shell("LSAN_OPTIONS=suppressions=/dev/null " + command), ExitsWith{1, "leak"});
  record_passing_run();
  build_test_program(source, R"(-fsanitize=address -DOPTIONS='""')");
  CHECK_THAT(run_shell(command), ExitsWith{1, "leak"});
}

TEST(ImpactSanitizers, do_not_make_a_changed_global_select_every_test, sooner::tag("compiles")) {
  const std::string source = R"(
    int values[SIZE];
    volatile int last_index = 3;
    TEST(T, reads) { CHECK(values[last_index] == 0); }
    TEST(T, unrelated) {}
  )";
  build_test_program(source, "-fsanitize=address -DSIZE=4");
  run_checked("./t --changed-only");
  build_test_program(source, "-fsanitize=address -DSIZE=3");
  CHECK_THAT(run_shell("./t --changed-only"), ExitsWith{1, "left out 1 of 2 … global-buffer-overflow"});
}

TEST(ImpactNames, distinguish_user_symbols_from_googletest_registration) {
  for (const char* name : {"_ZN13gtest_helpersL8data_dirB5cxx11E", "_ZN13gtest_helpers4loadEv",
                           "_ZL16gtest_suite_name", "gtest_level"}) {
    INFO(name);
    CHECK(get_registration_role(name) == RegistrationRole::user_code);
  }
  for (const char* name : {"_ZN12T_param_Test24gtest_registering_dummy_E", "_ZL18gtest_allT_dummy_",
                           "_ZL14gtest_My_Typed", "_ZL25gtest_allT_EvalGenerator_v"}) {
    INFO(name);
    CHECK(get_registration_role(name) == RegistrationRole::registers);
  }
}

struct CodeModel {
  std::string name;
  std::string flags;
};

constexpr const char* large_table_source = R"(
  int table[40'000] = {0, VALUE};
  TEST(T, reads) { CHECK(table[1] == 1); }
  TEST(T, other) {}
)";

TEST_FIXTURE(ImpactCodeModels, sooner::tag("compiles")) {};

TEST_CASES(ImpactCodeModels, that_are_unsupported_run_every_test,
           std::vector<CodeModel>{
               {"medium", "-DVALUE=1 -fPIE -pie -mcmodel=medium"},
               {"large", "-DVALUE=1 -fPIE -pie -mcmodel=large -mlarge-data-threshold=1000000"},
               {"large-fixed", "-DVALUE=1 -fno-pie -no-pie -mcmodel=large"}}) {
  build_test_program(large_table_source, row.flags);
  CHECK_THAT(run_shell("./t --changed-only >first && ./t --changed-only"),
             ExitsWith{0, "Every test runs, because the binary has an unsupported code model … 2 passed"});
}

TEST(ImpactCodeModels, medium_is_analyzed_at_fixed_addresses) {
  const std::string flags = "-O2 -fno-pie -no-pie -mcmodel=medium -DVALUE=";
  build_test_program(large_table_source, flags + "1");
  run_checked("./t --changed-only");
  build_test_program(large_table_source, flags + "2");
  const CommandResult result = run_with_report("./t --changed-only");
  CHECK_EQ(result.get_names(), Lines{"T.reads"});
  CHECK_EQ(result.exit_code, 1);
}

}  // namespace
