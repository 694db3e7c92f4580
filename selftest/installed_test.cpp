// Tests that compile programs against the installed copy, as a user does.
#include "selftest/harness.hpp"

TEST_FIXTURE(Installed, sooner::tag("compiles")) {};

TEST_MATRIX(Installed, macros_cause_no_warning, (compiler, "g++", "clang++-22"),
            (flags, "-std=c++20 -O0", "-std=c++26 -O2")) {
  const std::string strict_flags =
      compiler == "g++"
          ? " -Weffc++ -Wuseless-cast -Wcast-qual -Wundef -Wfloat-equal -Wsuggest-override "
            "-Wnon-virtual-dtor -Wctor-dtor-privacy -Wmissing-declarations "
            "-Wzero-as-null-pointer-constant -Wduplicated-branches -Wlogical-op"
          : " -Weverything -Wno-c++98-compat -Wno-c++98-compat-pedantic -Wno-padded -Wno-global-constructors "
            "-Wno-unsafe-buffer-usage -Wno-exit-time-destructors";
  build_test_program(
      "every_macro.cpp",
      flags + strict_flags +
          " -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wsign-conversion -Wold-style-cast -Werror",
      compiler);
  CHECK_THAT(run_shell("./t"), ExitsWith{0, "18 passed"});
}

TEST(Installed, a_formatter_needs_only_the_smallest_header_of_fmt) {
  const std::string test = R"(
    struct Point { bool operator==(const Point&) const { return false; } };
    template <> struct fmt::formatter<Point> {
      constexpr auto parse(format_parse_context& context) { return context.begin(); }
      auto format(Point, format_context& context) const { return fmt::format_to(context.out(), "{:>300}", "end"); }
    };
    TEST(A, b) { CHECK(Point() == Point()); })";
  for (const std::string flags : {"", "-include fmt/core.h"}) {
    build_test_program("#include <fmt/core.h>\n" + test, flags + " $(pkg-config --cflags --libs fmt)");
    CHECK_THAT(run_shell("./t --full-values"), ExitsWith{1, "left: …  end\n"});
  }
}

TEST(Installed, binaries_need_only_the_standard_libraries) {
  build_test_program("TEST(A, b) { CHECK(1 == 1); }");
  run_checked("ldd t >libraries");
  REQUIRE_THAT(read_file("libraries"), ContainsInOrder{"libc.so"});
  CHECK_EQ(
      run_checked("grep -vE 'vdso|ld-linux|lib(c|m|dl|pthread|stdc\\+\\+|gcc_s)\\.so' libraries", 1).output,
      "");
}

TEST(Installed, dependencies_export_no_symbol) {
  // The deleted member has only templates of the standard library, for matches_regex.
  run_checked(
      "set -o pipefail; cp \"$BUILD\"/installed/lib/libsooner.a . && ar d libsooner.a diff_regex.cpp.o && nm "
      "-gC --defined-only libsooner.a | "
      "grep -E '^[0-9a-f]+ ' | cut -c20- >symbols");
  REQUIRE_THAT(read_file("symbols"), ContainsInOrder{"sooner::run("});
  // grep exits with code 1 if it prints no line.
  CHECK_THAT(
      run_shell("grep -vE 'sooner::|\\.sooner$|^(__sanitizer_.*|__ubsan_.*|(__interceptor_)?_exit|_Exit|"
                "handle_contract_violation.*)$' symbols"),
      ExitsWith{1});
}

struct InvalidProgram {
  std::string name;
  std::string code;
  std::string expected_substrings;
};

TEST_CASES(Installed, inconsistent_declarations_are_usage_errors,
           std::vector<InvalidProgram>{
               {"no_tests", "", "no tests … --whole-archive"},
               {"one_name_twice", "TEST(A, b) {}\nnamespace n { TEST(A, b) {} }", "t.cpp:2 … t.cpp:3"},
               {"test_in_a_header", "#define T TEST(A, b) {}\nT namespace n { T }",
                "t.cpp:3 … compiled twice"},
               {"main_without_run", "TEST(A, b) {}\nint main() {}", "A.b … did not run … sooner::run"},
               {"unused_fixture", "TEST_FIXTURE(A) {};\nTEST(B, c) {}", "the fixture A has no test"},
               {"misspelt_fixture", "TEST_FIXTURE(Stack) {};\nTEST(Stack, a) {}\nTEST(Stakc, b) {}",
                "Did you mean Stack"},
               {"fixture_out_of_scope", "namespace n { TEST_FIXTURE(A) {}; TEST(A, a) {} }\nTEST(A, b) {}",
                "cannot see the fixture"}}) {
  build_test_program(row.code);
  CHECK_THAT(run_shell("./t"), ExitsWith{2, row.expected_substrings});
}

TEST_MATRIX(Installed, two_files_may_each_have_a_fixture_of_one_name, (compiler, "g++", "clang++-22")) {
  const auto format_source = [](const std::string& name, const std::string& number) {
    return "extern int seen;\nTEST_FIXTURE(F) { FIXTURE_SET_UP() { seen = " + number + "; } };\nTEST(F, " +
           name + ") { CHECK(seen == " + number + "); }\n";
  };
  write_file("a.cpp", "#include <sooner/sooner.hpp>\nint seen;\n" + format_source("in_a", "1"));
  build_test_program(format_source("in_t", "2"), "a.cpp $(pkg-config --libs sooner)", compiler);
  CHECK_THAT(run_shell("./t -j1"), ExitsWith{0, "F.in_a … F.in_t … 2 passed"});
}

TEST(Installed, a_fixture_in_a_header_is_set_up_once_in_a_process) {
  write_file(
      "f.hpp",
      "#include <sooner/sooner.hpp>\ninline int ups;\nTEST_FIXTURE(F) { FIXTURE_SET_UP() { ++ups; } };\n");
  write_file("a.cpp", "#include \"f.hpp\"\nTEST(F, in_a) { CHECK(ups == 1); }");
  build_test_program("#include \"f.hpp\"\nTEST(F, in_t) { CHECK(ups == 1); }",
                     "a.cpp $(pkg-config --libs sooner)");
  CHECK_THAT(run_shell("./t -j1"), ExitsWith{0, "2 passed"});
}

TEST(Installed, a_main_may_choose_not_to_run_the_tests) {
  build_test_program(
      "TEST(A, b) {}\nint main(int argc, char** argv) { return argc > 1 ? 0 : sooner::run(argc, argv); }",
      "-O2 -flto");
  CHECK_THAT(run_shell("./t helper"), ExitsWith{0});
  CHECK_THAT(run_shell("./t"), ExitsWith{0, "1 passed"});
}

TEST(Installed, a_rejected_run_leaves_no_stale_report) {
  build_test_program("");
  run_checked("scripted Late.passes --report junit:r.xml && test -s r.xml");
  CHECK_THAT(run_shell("./t --report junit:r.xml"), ExitsWith{2, "no tests"});
  CHECK_THAT(run_shell("test ! -e r.xml"), ExitsWith{0});
  CHECK_THAT(run_shell("./t --report junit:t"), ExitsWith{2, "would overwrite"});
}

TEST(Installed, require_without_exceptions_restarts_the_worker) {
  build_test_program("TEST(A, stops) { REQUIRE(false); __builtin_trap(); }\nTEST(A, continues) {}",
                     "-fno-exceptions -fno-rtti");
  const CommandResult result = run_with_report("./t -j1");
  CHECK_THAT(result, ExitsWith{1, "1 passed, 1 failed"});
  CHECK_THAT(result.output, DoesNotContain{"SIG"});
}

TEST(Installed, googletest_without_an_adapter_never_hides_a_failure) {
  build_test_program(
      "#include <gmock/gmock.h>\nTEST(A, stays) { EXPECT_EQ(1, 2); }\nTEST(A, passes) {}\n"
      "#ifdef STRAY\nGTEST_TEST(B, stray) {}\n#endif",
      "-lgmock -lgtest");
  CHECK_EQ(run_with_report("./t -j1").get_names("failed"), Lines{"A.stays"});
  build_test_program(read_file("t.cpp"), "-DSTRAY -lgmock -lgtest");
  CHECK_THAT(run_shell("./t"), ExitsWith{2, "written for GoogleTest"});
}

TEST_MATRIX(Installed, sanitizers_fail_the_faulty_test, (compiler, "g++", "clang++-22"),
            (group, "Address", "Undefined", "Thread")) {
  build_test_program("sanitized.cpp",
                     "-g -fsanitize=" + run_checked("tr A-Z a-z <<<" + group).get_lines().at(0), compiler);
  // Older sanitizers cannot map their shadow memory under high-entropy ASLR.
  const CommandResult result =
      run_with_report("setarch -R ./t -j1 --policy declared 'Clean.*' '" + group + ".*'");
  INFO(result);
  CHECK_EQ(result.get_names("passed"), Lines{"Clean.before", "Clean.failures_from_many_threads"});
  CHECK_EQ(result.get_names("failed").size(), group == "Address" ? 2 : 1);
  if (group != "Undefined") return;
  CHECK_THAT(run_shell("OVERFLOW_EARLY=1 ./t Clean.before"), ExitsWith{1, "before the first test"});
  CHECK_THAT(run_shell("./t 'Undefined.*' --isolation none --retries 1"), ExitsWith{1, "0 passed, 1 failed"});
}

TEST_MATRIX(Installed, coverage_counts_lines_that_ran_in_workers, (isolation, "agent", "fresh")) {
  build_test_program("int n;\nTEST_MATRIX(A, b, (i, 1, 2, 3)) {\nn += i;\n}", "--coverage");
  CHECK_THAT(run_shell("./t -j2 --isolation " + isolation + " && gcov -t t.gcda | grep 'n += i'"),
             ExitsWith{0, " 3:    4:n += i"});
}

TEST(Installed, an_error_under_valgrind_fails_the_run) {
  build_test_program(
      "int* volatile p;\nTEST(A, clean) { p = new int; delete p; }\nTEST(A, faulty) { p = new int; delete p; "
      "CHECK(*p != 77); }");
  CHECK_THAT(run_shell("valgrind -q --error-exitcode=9 ./t A.clean"), ExitsWith{0, "1 passed"});
  CHECK_THAT(run_shell("valgrind -q --error-exitcode=9 ./t A.faulty"), ExitsWith{1, "exited with code 9"});
}

TEST(Installed, a_debugger_stops_in_a_test) {
  build_test_program("int n;\nTEST(A, b) {\nn = 1;\n}", "-g");
  CHECK_THAT(run_shell("gdb -batch -nx -ex 'break t.cpp:4' -ex run -ex continue ./t"),
             ExitsWith{0, "Breakpoint 1, … 1 passed"});
}
