// Tests the reports and the packages with the programs that consume them.
#include "selftest/harness.hpp"

namespace {

TEST_FIXTURE(Consumers, sooner::tag("compiles")) {
  SET_UP() {
    write_file("special.cpp", R"(
      #include <sooner/sooner.hpp>
      #include <cstdio>
      int main(int argc, char** argv) {
        sooner::add_test("T", "a # TODO; [x\\", [] { std::puts("ok 9\n</script><b>\n0 passed, 0 failed, 1 skipped in 1s"); FAIL("50%,\nok"); });
        sooner::add_test("T", "passes", [] { std::puts("not ok"); });
        sooner::add_test("T", "skips", [] { SKIP("why\nnot"); });
        return sooner::run(argc, argv);
      })");
  }

  static void build_special_character_tests() {
    run_checked("g++ -std=c++20 special.cpp -o t $(pkg-config --cflags --libs sooner)");
  }
};

TEST(Consumers, prove_and_meson_read_tap) {
  build_special_character_tests();
  CHECK_THAT(run_shell("prove -e '' ./t :: --report tap"), ExitsWith{1, "Failed 1/3 subtests … 1 skipped"});
  CHECK_THAT(run_shell("prove -e '' ./t :: --report tap T.passes T.skips"), ExitsWith{0, "Result: PASS"});
  run_checked("./t --report tap:stopped.tap --budget 0s", 1);
  REQUIRE_THAT(read_file("stopped.tap"), ContainsInOrder{"TAP version"});
  CHECK_THAT(run_shell("prove -e cat stopped.tap"), ExitsWith{1, "Result: FAIL"});
  write_file("meson.build", R"(project('p')
    test('all', find_program('t'), args: ['--report', 'tap'], protocol: 'tap')
    test('good', find_program('t'), args: ['--report', 'tap', 'T.passes'], protocol: 'tap'))");
  CHECK_THAT(run_shell("meson setup out >/dev/null && meson test -C out -v"),
             ExitsWith{1, "FAIL … Ok: …  1 … Fail: …  1"});
}

TEST(Consumers, github_gets_ten_annotations_with_all_text_escaped) {
  build_special_character_tests();
  CHECK_THAT(run_shell("GITHUB_WORKSPACE=$PWD/.. ./t --report github"),
             ExitsWith{1,
                       "::error file=sooner- … /special.cpp,line=5,title=T.a # TODO; [x\\::special.cpp:5: … "
                       "50%25,%0Aok\n1 passed"});
  const CommandResult annotations = run_checked("checks --report github", 1);
  CHECK_EQ(annotations.get_lines().size(), 11);
  CHECK_THAT(annotations.get_lines().at(9), ContainsInOrder{"more failed or errored::"});
}

TEST(Consumers, github_gets_the_path_of_a_file_compiled_from_another_directory) {
  CHECK_THAT(
      run_shell("mkdir out && (cd out && g++ -std=c++20 ../special.cpp -o t $(pkg-config --cflags --libs "
                "sooner)) && "
                "GITHUB_WORKSPACE=$PWD out/t --report github"),
      ExitsWith{1, "::error file=special.cpp,line=5"});
}

TEST(Consumers, html_escapes_markup_from_a_test) {
  build_special_character_tests();
  run_checked("./t --report html:run.html", 1);
  CHECK_THAT(read_file("run.html"), ContainsInOrder{R"(\u003c/script>\u003cb>)"});
  // The page closes its own two scripts, and refers to no URL.
  CHECK_EQ(run_checked("grep -oE '</script>|<b>|https?:' run.html").get_lines(),
           Lines{"</script>", "</script>"});
  CHECK_THAT(run_shell("sooner replay history.db --html replay.html >/dev/null && cat replay.html"),
             ExitsWith{0, "\"name\":\"adaptive\" … the optimum"});
}

TEST(Consumers, cmake_finds_the_package_and_its_tests) {
  write_file("g.cpp", "#include <gtest/gtest.h>\nTEST(G, passes) {}");
  write_file("CMakeLists.txt", R"(
    cmake_minimum_required(VERSION 4.4)
    project(p CXX)
    find_package(sooner 0.2 REQUIRED)
    enable_testing()
    add_executable(t special.cpp)
    target_link_libraries(t sooner::sooner)
    sooner_discover_tests(t)
    add_executable(w $ENV{SOURCES}/samples/generator_test.cpp)
    target_link_libraries(w sooner::weave)
    sooner_discover_tests(w TEST_PREFIX w: EXTRA_ARGS --exclude *Naive* PROPERTIES LABELS woven)
    add_executable(g g.cpp)
    target_link_libraries(g sooner::gtest gtest_main gtest)
    sooner_discover_tests(g))");
  run_checked(
      "cp -r $BUILD/installed 'moved here' && cmake -G Ninja -B out "
      "\"-DCMAKE_PREFIX_PATH=$PWD/moved here\"");
  CHECK_THAT(run_shell("ctest --test-dir out"), ExitsWith{8, "t_CANNOT_LIST_ITS_TESTS"});
  run_checked("cmake --build out -j1");
  CHECK_THAT(
      run_shell("ctest --test-dir out"),
      ExitsWith{8,
                "T.a # TODO; [x\\ … Failed … T.passes … Passed … T.skips … Skipped … Clever … Failed … "
                "Locked … Passed … G.passes … Passed … out of 7"});
}

TEST(Consumers, may_link_their_own_copies_of_our_dependencies) {
  build_test_program(R"(
    #include <absl/flags/flag.h>
    #include <cstdlib>
    ABSL_FLAG(int, timeout, 7, "the program's own");
    // These simulate other versions of the libraries: sooner would crash if it called them.
    extern "C" int sqlite3_open_v2() { std::abort(); }
    extern "C" int XXH64() { std::abort(); }
    namespace fmt { inline namespace v9 { namespace detail { void throw_format_error(const char*) { std::abort(); } } } }
    namespace CLI { struct App { void parse(int, const char* const*); }; void App::parse(int, const char* const*) { std::abort(); } }
    TEST(T, has_its_flag) { CHECK_EQ(absl::GetFlag(FLAGS_timeout), 7); })",
                     "$(pkg-config --libs absl_flags)");
  CHECK_THAT(run_shell("./t --timeout 3s --shard 1/1 && ./t --explain && ./t --version"),
             ExitsWith{0, "1 passed … its last 1 run … sooner 0."});
}

}  // namespace

TEST(Consumers, cmake_compiles_the_adapter_once) {
  write_file("g.cpp", "#include <gtest/gtest.h>\nTEST(G, passes) {}");
  write_file("CMakeLists.txt", R"(
    cmake_minimum_required(VERSION 4.4)
    project(p CXX)
    find_package(sooner REQUIRED)
    find_package(GTest REQUIRED)
    add_library(tests OBJECT g.cpp)
    foreach(name first second)
      add_executable(${name} $<TARGET_OBJECTS:tests>)
      target_link_libraries(${name} sooner::gtest GTest::gtest_main)
    endforeach())");
  run_checked("cmake -G Ninja -B out -DCMAKE_PREFIX_PATH=$BUILD/installed && cmake --build out -j1");
  CHECK_EQ(run_checked("find out -name sooner_gtest.cpp.o | wc -l").output, "1\n");
  CHECK_THAT(run_shell("out/first && out/second"),
             ExitsWith{0, "adaptive order … 1 passed … adaptive order … 1 passed"});
}
