#include "selftest/harness.hpp"

struct Toolchain {
  std::string name;
  std::string compiler;
  std::string standard;
};

TEST_CASES(Comparisons, that_compile_in_an_if_compile_in_a_check,
           std::vector<Toolchain>{{"gcc", "g++", "-std=c++26"}, {"clang", "clang++-22", "-std=c++20"}},
           sooner::tag("compiles")) {
  build_test_program(
      "comparisons.cpp",
      row.standard + " -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wsign-conversion -Werror",
      row.compiler);
  CHECK_THAT(run_shell("./t"), ExitsWith{0, "7 passed"});
}
