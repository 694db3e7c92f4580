// The installed adapter, built as the manual says.
#include "selftest/harness.hpp"

TEST_FIXTURE(Adapted, sooner::tag("compiles")) {
  SET_UP() {
    write_file("t.cpp",
               "#include <gtest/gtest.h>\nTEST(A, Passes) {}\nTEST(A, Skips) { GTEST_SKIP(); "
               "}\nTEST(A, Exits) { exit(0); }\n");
  }
};

TEST_MATRIX(Adapted, builds_under_the_suites_own_flags,
            (compiler, "g++ -std=c++11 -fno-exceptions -fno-rtti",
             "clang++-22 -std=c++17 -fsanitize=address")) {
  CHECK_THAT(run_shell(compiler +
                       " -Wall -Wextra -Wshadow -Wconversion -Werror t.cpp $(pkg-config --variable=source "
                       "sooner-gtest) -o t "
                       "$(pkg-config --cflags --libs sooner-gtest) -lgtest_main -lgtest && setarch -R ./t"),
             ExitsWith{1, "exited with code 0 … 1 passed, 1 failed, 1 skipped in"});
}

TEST(Adapted, runs_from_sooners_own_main) {
  CHECK_THAT(
      run_shell("g++ t.cpp $(pkg-config --variable=source sooner-gtest) -o t $(pkg-config --cflags --libs "
                "sooner) -lgtest && ./t"),
      ExitsWith{1, "1 passed, 1 failed"});
}

TEST(Adapted, works_with_cmakes_discovery) {
  write_file("CMakeLists.txt", R"(cmake_minimum_required(VERSION 4.4)
project(t CXX)
enable_testing()
find_package(GTest REQUIRED)
add_executable(t t.cpp)
target_link_libraries(t GTest::gtest_main)
find_package(PkgConfig REQUIRED)
pkg_check_modules(SOONER REQUIRED IMPORTED_TARGET sooner-gtest)
pkg_get_variable(SOONER_SOURCE sooner-gtest source)
target_sources(t PRIVATE ${SOONER_SOURCE})
target_link_libraries(t PkgConfig::SOONER)
gtest_discover_tests(t)
)");
  CHECK_THAT(run_shell("cmake -B b && cmake --build b && ctest --test-dir b"),
             ExitsWith{8, "A.Passes … Passed … A.Skips … Skipped … A.Exits … Failed"});
}

TEST(Adapted, works_with_mesons_protocol) {
  write_file("meson.build", R"(project('t', 'cpp')
sooner = dependency('sooner-gtest')
t = executable('t', 't.cpp', sooner.get_variable('source'), dependencies: [sooner, dependency('gtest', main: true)])
test('t', t, protocol: 'gtest')
)");
  CHECK_THAT(run_shell("meson setup b && meson test -C b"), ExitsWith{1, "FAIL"});
  CHECK_THAT(read_file("b/meson-logs/testlog.junit.xml"), ContainsInOrder{"name=\"Exits\" … <failure"});
}
