// The flags of a lite binary, and the tests that they select.
#pragma once

#include "lib/runtime/test_context.hpp"

namespace sooner::lite {

struct Options {
  enum class Action { run, list, print_help, send_listing, serve };

  Action action = Action::run;
  std::vector<std::string> patterns;
  std::vector<std::string> excluded_patterns;
  std::vector<std::string> tags;
  std::vector<std::string> excluded_tags;
  std::vector<std::string> tunings;
  std::vector<std::string> boosts;
  std::string policy = "adaptive";
  std::optional<std::uint64_t> seed;
  bool fail_fast = false;
  bool quiet = false;
  ContextSettings settings;
};

extern const char* const help_text;

/// `arguments` excludes the program's name. An invalid one is a usage error.
Options parse_options(std::span<char* const> arguments);

/// Returns whether `name` matches `glob`, which may have *, ?, [ranges] and backslash escapes.
bool match_glob(std::string_view glob, std::string_view name);
/// Returns the indexes in `names` for `pattern`: an exact name, a glob, or the name of a fixture or a matrix.
std::vector<std::size_t> find_tests(const std::vector<std::string>& names, std::string_view pattern);

}  // namespace sooner::lite
