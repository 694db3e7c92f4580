// The verdicts of entries, by the rules of CTest and Meson.
#include <sooner/sooner.hpp>

#include <csignal>

#include "lib/sources/projects/cmake_regex.hpp"
#include "lib/sources/projects/entry_verdict.hpp"

using namespace sooner;
using enum Verdict;
using enum VerdictRules::Protocol;

namespace {

constexpr int exit_with(int code) { return code << 8; }

struct VerdictCase {
  std::string name;
  VerdictRules rules;
  int wait_status;
  std::string output;
  Verdict expected;
};

struct RegexCase {
  std::string name;
  std::string pattern;
  std::string text;
  bool should_match;
};

void check_verdict(const VerdictCase& row) {
  const EntryVerdict result = compute_entry_verdict(row.rules, row.wait_status, row.output);
  CHECK_EQ(result.verdict, row.expected);
  CHECK_EQ(result.message.empty(), row.expected == passed);
}

}  // namespace

TEST_CASES(
    EntryVerdicts, follow_ctest,
    std::vector<VerdictCase>{
        {"zero", {}, 0, "", passed},
        {"nonzero", {}, exit_with(77), "", failed},
        {"will_fail", {.is_inverted = true}, exit_with(1), "", passed},
        {"will_fail_but_passes", {.is_inverted = true}, 0, "", failed},
        {"will_fail_but_crashes", {.is_inverted = true}, SIGSEGV, "", failed},
        {"skip_code", {.is_inverted = true, .skip_exit_code = 3}, exit_with(3), "", skipped},
        {"pass_pattern_hides_the_exit_code", {.pass_patterns = {"no", "o+k"}}, exit_with(1), "ook", passed},
        {"pass_pattern_is_missing", {.pass_patterns = {"ok"}}, 0, "", failed},
        {"pass_pattern_and_crash", {.pass_patterns = {"ok"}}, SIGABRT, "ok", failed},
        {"line_ends", {.pass_patterns = {"^a\nb\n$"}}, 0, "a\r\nb", passed},
        {"fail_pattern_wins", {.pass_patterns = {"ok"}, .fail_patterns = {"bad"}}, 0, "ok bad", failed},
        {"skip_pattern_wins",
         {.fail_patterns = {"a"}, .skip_patterns = {"a"}},
         exit_with(1),
         "a",
         skipped}}) {
  check_verdict(row);
}

TEST_CASES(
    EntryVerdicts, follow_meson,
    std::vector<VerdictCase>{
        {"skip", {meson_exit_code, true}, exit_with(77), "", skipped},
        {"hard_error", {meson_exit_code, true}, exit_with(99), "", error},
        {"should_fail_and_crashes", {meson_exit_code, true}, SIGSEGV, "", passed},
        {"should_fail_but_passes", {meson_exit_code, true}, 0, "", failed},
        {"expected_code", {.protocol = meson_exit_code, .pass_exit_code = 77}, exit_with(77), "", passed},
        {"unexpected_zero", {.protocol = meson_exit_code, .pass_exit_code = 1}, 0, "", failed},
        {"rust", {meson_rust}, 0, "test a::b ... ok\ntest c ... ignored\ntest result: ok.\n", passed},
        {"rust_failure", {meson_rust}, exit_with(101), "test a ... FAILED\n", failed},
        {"rust_crash", {meson_rust}, SIGABRT, "test a ... ok\n", error},
        {"rust_without_tests", {meson_rust}, 0, "", skipped}}) {
  check_verdict(row);
}

TEST_CASES(EntryVerdicts, follow_tap,
           std::vector<VerdictCase>{
               {"plain", {meson_tap}, 0, "1..2\r\nok 1\r\nnoise\r\nok 2 # SKIP\r\n", passed},
               {"failure", {meson_tap}, 0, "ok\nnot ok\n1..2\n", failed},
               {"exit_code", {meson_tap}, exit_with(1), "1..1\nok 1\n", error},
               {"too_few", {meson_tap}, 0, "1..2\nok 1\n", error},
               {"plan_and_no_test", {meson_tap}, 0, "1..2\n", error},
               {"all_skipped", {meson_tap}, 0, "1..0 # SKIP no device\n", skipped},
               {"todo", {meson_tap}, 0, "not ok 1 # todo later\n", passed},
               {"todo_that_passes", {meson_tap}, 0, "ok 1 # TODO\n", failed},
               {"failed_skip", {meson_tap}, 0, "not ok 1 # SKIP\n", failed},
               {"bail_out", {meson_tap}, 0, "ok 1\nBail out! no disk\n", error},
               {"numbers", {meson_tap}, 0, "ok 2\n", error},
               {"numbers_in_any_order", {meson_tap}, 0, "ok 2\nok 1\n", passed},
               {"late_plan", {meson_tap}, 0, "ok\n1..2\nok\n", error},
               {"yaml", {meson_tap}, 0, "TAP version 13\nok\n  ---\n  not ok\n  ...\n", passed},
               {"open_yaml", {meson_tap}, 0, "TAP version 13\nok\n  ---\n", error},
               {"inverted", {meson_tap, true}, 0, "not ok\n", passed}}) {
  check_verdict(row);
}

TEST_CASES(CMakeRegex, has_its_own_dialect,
           std::vector<RegexCase>{{"braces", "a{2}", "a{2}", true},
                                  {"no_repeat_count", "a{2}", "aa", false},
                                  {"no_classes", R"(\d\w)", "dw", true},
                                  {"escaped_bracket", R"(\[  SKIPPED \])", "[  SKIPPED ] A.b", true},
                                  {"backslash_in_brackets", R"([\n])", "\\", true},
                                  {"no_named_classes", "[[:alpha:]]", "b", false},
                                  {"bracket_first", "[^]a]", "]a", false},
                                  {"dot_takes_a_newline", "a.b", "a\nb", true},
                                  {"inner_anchor", "a\n^b", "a\nb", false},
                                  {"anchors_are_not_for_lines", "^b", "a\nb", false}}) {
  CHECK_EQ(search_cmake_regex(row.pattern, row.text).value(), row.should_match);
}

TEST(CMakeRegex, refuses_an_invalid_pattern) {
  CHECK(!search_cmake_regex("(a", ""));
  CHECK(!search_cmake_regex("[a", ""));
  // Each of these took gigabytes to compile.
  CHECK(!search_cmake_regex('a' + std::string(100, '+'), ""));
  std::string nested = "a";
  for (int depth = 0; depth < 30; ++depth) nested.insert(0, "(").append(")+");
  CHECK(!search_cmake_regex(nested, ""));
}

TEST(CMakeRegex, matches_escaped_text_literally) {
  const std::string text = R"(a.[b]*(c)|{1}\^$+?)";
  CHECK(search_cmake_regex('^' + escape_cmake_regex(text) + '$', text).value());
  CHECK(!search_cmake_regex(escape_cmake_regex("a.c"), "abc").value());
}
