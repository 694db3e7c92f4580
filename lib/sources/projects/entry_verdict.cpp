#include "lib/sources/projects/entry_verdict.hpp"

#include <fmt/format.h>
#include <sys/wait.h>

#include "lib/process/wait_status.hpp"
#include "lib/sources/projects/cmake_regex.hpp"
#include "lib/sources/projects/meson_protocols.hpp"

namespace sooner {
namespace {

using Protocol = VerdictRules::Protocol;

std::string describe_exit(int wait_status) { return fmt::format("It {}.", format_wait_status(wait_status)); }

/// Returns null if none of `patterns` matches `text`.
const std::string* find_matching_pattern(const std::vector<std::string>& patterns, std::string_view text) {
  const auto found = std::ranges::find_if(
      patterns, [&](const std::string& pattern) { return search_cmake_regex(pattern, text).value(); });
  return found != patterns.end() ? &*found : nullptr;
}

EntryVerdict invert_verdict(EntryVerdict verdict, std::string_view property) {
  if (verdict.verdict == Verdict::failed) return {};
  if (verdict.verdict != Verdict::passed) return verdict;
  return {Verdict::failed, fmt::format("It succeeded, but has {}.", property)};
}

EntryVerdict compute_ctest_verdict(const VerdictRules& rules, int wait_status, std::string_view output) {
  if (!WIFEXITED(wait_status)) return {Verdict::failed, describe_exit(wait_status)};
  // CTest reads the output by lines, and ends each with a newline.
  std::string text = replace_all(std::string(output), "\r\n", "\n");
  if (!text.empty() && !text.ends_with('\n')) text += '\n';

  if (rules.skip_exit_code == WEXITSTATUS(wait_status)) return {Verdict::skipped, describe_exit(wait_status)};
  if (const std::string* const pattern = find_matching_pattern(rules.skip_patterns, text))
    return {Verdict::skipped, fmt::format("Its output matches the SKIP_REGULAR_EXPRESSION '{}'.", *pattern)};

  EntryVerdict verdict;
  if (const std::string* const pattern = find_matching_pattern(rules.fail_patterns, text)) {
    verdict = {Verdict::failed,
               fmt::format("Its output matches the FAIL_REGULAR_EXPRESSION '{}'.", *pattern)};
  } else if (rules.pass_patterns.empty()) {
    if (wait_status != 0) verdict = {Verdict::failed, describe_exit(wait_status)};
  } else if (find_matching_pattern(rules.pass_patterns, text) == nullptr) {
    verdict = {Verdict::failed, fmt::format("Its output matches no PASS_REGULAR_EXPRESSION, such as '{}'.",
                                            rules.pass_patterns.front())};
  }
  return rules.is_inverted ? invert_verdict(verdict, "WILL_FAIL") : verdict;
}

EntryVerdict compute_meson_verdict(const VerdictRules& rules, int wait_status, std::string_view output) {
  const Protocol protocol = rules.protocol;
  constexpr int skip_exit_code = 77;
  constexpr int error_exit_code = 99;
  if (protocol == Protocol::meson_exit_code) {
    const int exit_code = WIFEXITED(wait_status) ? WEXITSTATUS(wait_status) : -1;
    if (exit_code == rules.pass_exit_code) return {};
    if (exit_code == skip_exit_code) return {Verdict::skipped, describe_exit(wait_status)};
    return {exit_code == error_exit_code ? Verdict::error : Verdict::failed, describe_exit(wait_status)};
  }
  EntryVerdict verdict =
      protocol == Protocol::meson_tap ? compute_tap_verdict(output) : compute_rust_verdict(output);
  // Rust's harness exits with an error code when a test fails, and a TAP program must not.
  if (wait_status == 0 || (protocol == Protocol::meson_rust && verdict.verdict == Verdict::failed))
    return verdict;
  if (verdict.verdict == Verdict::skipped) verdict.message.clear();
  append_line(verdict.message, describe_exit(wait_status));
  return {Verdict::error, verdict.message};
}

}  // namespace

EntryVerdict compute_entry_verdict(const VerdictRules& rules, int wait_status, std::string_view output) {
  if (rules.protocol == Protocol::ctest) return compute_ctest_verdict(rules, wait_status, output);
  const EntryVerdict verdict = compute_meson_verdict(rules, wait_status, output);
  return rules.is_inverted ? invert_verdict(verdict, "should_fail") : verdict;
}

}  // namespace sooner
