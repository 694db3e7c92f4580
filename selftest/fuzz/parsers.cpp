// Fuzz targets for the input that users write.
#include <absl/strings/match.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <fnmatch.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cassert>
#include <set>

#include "lib/runner/errors.hpp"
#include "lib/runner/name_filter.hpp"
#include "lib/runner/problem_list.hpp"
#include "lib/runner/selection.hpp"
#include "lib/runner/text_file.hpp"
#include "lib/sources/test_files/diagnostics.hpp"
#include "lib/sources/test_files/file_test.hpp"
#include "lib/weave/token.hpp"
#include "selftest/fuzz/targets.hpp"
#include "selftest/unit/fake_catalog.hpp"

namespace sooner::fuzz {
namespace {

using filetests::Arguments;

/// The textbook's table for * and ?. Brackets and backslashes are left to the C library.
bool matches_slowly(const std::string& pattern, const std::string& name) {
  if (pattern.find_first_of("[\\") != std::string::npos)
    return fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
  std::string reached = '\1' + std::string(name.size(), '\0');
  for (const char letter : pattern) {
    std::string next(reached.size(), letter == '*' && reached[0]);
    for (std::size_t i = 0; i < name.size(); ++i)
      next[i + 1] =
          letter == '*' ? reached[i + 1] | next[i] : reached[i] & (letter == '?' || letter == name[i]);
    reached = next;
  }
  return reached.back() != 0;
}

}  // namespace

/// The first line is a pattern, and the others are names.
void match_patterns(const std::string& input) {
  const Arguments lines = absl::StrSplit(input.c_str(), '\n');
  const std::string pattern = "F." + lines.front();
  std::set<std::string> names;
  for (std::size_t i = 1; i < lines.size(); ++i) names.insert("F." + lines[i]);
  const FakeCatalog catalog({names.begin(), names.end()});
  NameIndex index(catalog);
  Selection expected;
  for (const TestInfo& test : catalog.tests) {
    const std::string name(test.name);
    const bool matches = name == pattern || matches_slowly(pattern, name);
    if (names.contains(pattern) ? name == pattern : matches) expected.push_back(&test);
    assert(index.find_tests(name) == Selection{&test});
    const auto passes = [&](const std::string& filter) {
      return NameFilter(filter, std::span(&test.name, 1)).matches(name);
    };
    assert(passes(name) && passes(name + ":G.a-b"));
    assert(!passes('-' + name) && !passes("*-G.a:" + name));
    assert(passes(pattern) == matches || pattern.find_first_of("-:[\\") != pattern.npos);
  }
  // A pattern that matches no name stands for the fixture or matrix of that name.
  if (expected.empty()) {
    for (const TestInfo& test : catalog.tests) {
      if (test.name.starts_with(pattern + '.') || test.name.starts_with(pattern + '/')) return;
    }
  }
  try {
    Filter filter;
    filter.patterns = {pattern};
    assert(select_tests(catalog, filter) == expected);
  } catch (const UsageError&) {
    assert(expected.empty());
  }
}

void parse_test_descriptions(const std::string& input) {
  using namespace filetests;
  static const auto root = std::make_shared<const SuiteConfig>(SuiteConfig{SUITE, {"c++"}, {}, {"slow"}});
  for (const std::string path : {SUITE "/t.cpp", SUITE "/t.sh"}) {
    for (const std::vector<Tag>& tags : parse_descriptions(normalize_newlines(input), is_script(path))) {
      assert(tags.front().name == "test");
      FileTest test{root, path, "t"};
      apply_tags(test, tags);
      assert(test.metadata.error.empty() ? !test.actions.empty() : test.metadata.error.starts_with(path));
      for (const std::string& text : test.requirements) {
        const auto look_up = [](PlatformProperty fact) {
          return fact == PlatformProperty::os ? "linux" : "17";
        };
        assert(evaluate_requirement(text, look_up) == evaluate_requirement(text + " | os != linux", look_up));
      }
    }
  }
  assert(get_compiler_failure(W_EXITCODE(1, 0), input, false).has_value() ||
         !extract_messages(input).empty());
  get_compiler_property(PlatformProperty::standard, input);
}

void parse_problem_list(const std::string& input) {
  static const std::set<std::string> names{"A.a", "A.a b", "A.*", "B.b/v=[1]\t2"};
  static const int file = memfd_create("problems", 0);
  const std::string path = fmt::format("/dev/fd/{}", file);
  assert(ftruncate(file, 0) == 0 && pwrite(file, input.data(), input.size(), 0) == std::ssize(input));
  const FakeCatalog catalog({names.begin(), names.end()});
  ProblemList list;
  try {
    read_problem_list(path, catalog, list);
  } catch (const UsageError& error) {
    assert(absl::StartsWith(error.what(), path + ':'));
    return;
  }
  for (const TestInfo& test : catalog.tests)
    assert(list.reasons.contains(&test) || !absl::StrContains(input, fmt::format("\n{}\n", test.name)));
}

void parse_token(const std::string& input) {
  using weave::Token;
  Token made{Token::compute_test_tag(input), static_cast<unsigned>(input.size() + 1), input.size() % 2 == 1};
  for (const unsigned char thread : input) made.choices.push_back(thread);
  // A run of millions of choices is valid, and would take all the time.
  const bool is_long = std::search_n(input.begin(), input.end(), 6, 0, [](char letter, int) {
                         return letter >= '0' && letter <= '9';
                       }) != input.end();
  for (const auto& token :
       {input.empty() ? std::nullopt : std::optional(made), is_long ? std::nullopt : Token::parse(input)}) {
    if (!token) continue;
    const Token again = Token::parse(token->to_string()).value();
    assert(again.test_tag == token->test_tag && again.scenario == token->scenario);
    assert(again.is_leak == token->is_leak && again.choices == token->choices);
  }
}

}  // namespace sooner::fuzz
