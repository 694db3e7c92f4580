#pragma once

#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <string>

namespace sooner {

/// The tests or the command line are invalid, so the run cannot start. The exit code is 2.
struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Returns the exit code.
inline int print_usage_error(const char* message) {
  std::fprintf(stderr, "sooner: %s\n", message);
  return 2;
}

/// Without exceptions, this prints `message` and exits.
[[noreturn]] inline void throw_usage_error(const std::string& message) {
#ifdef __cpp_exceptions
  throw UsageError(message);
#else
  std::exit(print_usage_error(message.c_str()));
#endif
}

}  // namespace sooner
