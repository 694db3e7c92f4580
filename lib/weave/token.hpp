// A token names a test, one of its scenarios, and every choice of one schedule: "3fa2c19e-1-a2b5c3".
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lib/weave/thread_set.hpp"

namespace sooner::weave {

/// The environment variable in which the runner passes the token to the workers.
constexpr const char* replay_variable = "SOONER_WEAVE_REPLAY";

struct Token {
  /// The result of `compute_test_tag` for the name of the test.
  std::string test_tag;
  /// The 1-based number of the call of run, sweep or explore within the test.
  unsigned scenario = 1;
  /// True if the failure is a leak, which one schedule alone does not make a failure.
  bool is_leak = false;
  std::vector<ThreadId> choices = {};

  [[nodiscard]] std::string to_string() const;
  /// Parses the output of `to_string`. Returns nullopt if `text` is malformed or has over 100 million
  /// choices.
  static std::optional<Token> parse(std::string_view text);
  /// Returns the XXH32 hash of `test_name` as eight hexadecimal digits.
  static std::string compute_test_tag(std::string_view test_name);
};

}  // namespace sooner::weave
