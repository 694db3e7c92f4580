// A test program is a binary that the selftests run. Each of its tests states its expected verdict, and the
// expected substrings of its message, note and output, separated by " … ". A test that states nothing must
// pass. Some are also built with sooner-lite, and then LITE is defined.
#pragma once

#include <sooner/sooner.hpp>

#include <fstream>
#include <string>

inline sooner::Annotation expect_pass(const std::string& expected_substrings) {
  return sooner::summary("passed: " + expected_substrings);
}
inline sooner::Annotation expect_fail(const std::string& expected_substrings = "") {
  return sooner::summary("failed: " + expected_substrings);
}
inline sooner::Annotation expect_error(const std::string& expected_substrings = "") {
  return sooner::summary("error: " + expected_substrings);
}
inline sooner::Annotation expect_skip(const std::string& expected_substrings = "") {
  return sooner::summary("skipped: " + expected_substrings);
}

/// Appends `line` to the file `trace` in the working directory.
inline void trace(const std::string& line) { std::ofstream("trace", std::ios::app) << line + "\n"; }
