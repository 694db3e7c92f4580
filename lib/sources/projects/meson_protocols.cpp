#include "lib/sources/projects/meson_protocols.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>
#include <fmt/format.h>

#include <charconv>

namespace sooner {
namespace {

using absl::string_view;

/// Collects the lines that decide a verdict.
class LineVerdicts {
 public:
  void add_pass() { has_run_a_test_ = true; }
  void add_problem(Verdict verdict, string_view message) {
    constexpr std::size_t max_message_size = 4096;
    if (result_.verdict != Verdict::error) result_.verdict = verdict;
    if (result_.message.size() < max_message_size)
      append_line(result_.message, std::string(message.substr(0, max_message_size)));
  }

  [[nodiscard]] EntryVerdict get_result() const {
    if (result_.verdict != Verdict::passed || has_run_a_test_) return result_;
    return {Verdict::skipped, "It reported no test that it had run."};
  }

 private:
  EntryVerdict result_;
  bool has_run_a_test_ = false;
};

/// Removes the digits at the start of `text`, and returns their value.
std::optional<std::size_t> take_number(string_view& text) {
  std::size_t number = SIZE_MAX;
  const char* const end = std::from_chars(text.data(), text.data() + text.size(), number).ptr;
  if (end == text.data()) return std::nullopt;
  text.remove_prefix(end - text.data());
  return number;
}

enum class Directive : std::uint8_t { none, skip, todo };

Directive parse_directive(string_view line) {
  if (!absl::StrContains(line, '#')) return Directive::none;
  const string_view text = absl::StripLeadingAsciiWhitespace(line.substr(line.find('#') + 1));
  if (absl::StartsWithIgnoreCase(text, "skip")) return Directive::skip;
  const bool is_whole_word = text.size() <= 4 || !(absl::ascii_isalnum(text[4]) || text[4] == '_');
  return absl::StartsWithIgnoreCase(text, "todo") && is_whole_word ? Directive::todo : Directive::none;
}

class TapParser {
 public:
  void parse_line(string_view line) {
    ++line_number_;
    if (is_in_yaml_block(line)) return;
    string_view rest = line;
    if (absl::ConsumePrefix(&rest, "ok")) return parse_test(line, rest, true);
    if (absl::ConsumePrefix(&rest, "not ok")) return parse_test(line, rest, false);
    if (absl::ConsumePrefix(&rest, "1..")) return parse_plan(rest);
    if (absl::StartsWith(line, "Bail out!")) {
      has_bailed_out_ = true;
      verdicts_.add_problem(Verdict::error, line);
    } else if (absl::ConsumePrefix(&rest, "TAP version ")) {
      version_ = take_number(rest).value_or(version_);
      if (line_number_ != 1 || version_ < 13)
        reject("the version must be on the first line, and at least 13");
    }
  }

  EntryVerdict finish() {
    if (yaml_indent_) reject("a YAML block has no end");
    if (!has_bailed_out_ && planned_count_ && *planned_count_ != test_count_)
      reject(fmt::format("the plan has {}, but {} ran", format_count(*planned_count_, "test"), test_count_));
    if (highest_number_ != test_count_) reject("a test number is missing or repeated");
    return verdicts_.get_result();
  }

 private:
  void reject(std::string_view reason) {
    verdicts_.add_problem(Verdict::error, fmt::format("Its TAP output is invalid: {}.", reason));
  }

  bool is_in_yaml_block(string_view line) {
    const string_view content = absl::StripLeadingAsciiWhitespace(line);
    const string_view indent = line.substr(0, line.size() - content.size());
    const bool follows_test = std::exchange(follows_test_, false);
    if (follows_test && version_ >= 13 && !indent.empty() && absl::StartsWith(content, "---")) {
      yaml_indent_ = indent;
      return true;
    }
    if (!yaml_indent_) return false;
    const bool is_end = !indent.empty() && absl::StartsWith(content, "...");
    if (!is_end && absl::StartsWith(line, *yaml_indent_)) return true;
    yaml_indent_.reset();
    if (!is_end) reject("a YAML block has no end");
    return is_end;
  }

  void parse_test(string_view line, string_view rest, bool is_ok) {
    follows_test_ = true;
    ++test_count_;
    if (is_plan_late_) reject("a test follows a plan that follows tests");
    rest = absl::StripLeadingAsciiWhitespace(rest);
    last_number_ = take_number(rest).value_or(last_number_ + 1);
    highest_number_ = std::max(highest_number_, last_number_);
    const Directive directive = parse_directive(rest);
    if (is_ok == (directive == Directive::todo)) {
      verdicts_.add_problem(Verdict::failed, line);
    } else if (directive != Directive::skip) {
      verdicts_.add_pass();
    }
  }

  void parse_plan(string_view rest) {
    const std::optional<std::size_t> count = take_number(rest);
    if (!count) return;
    if (planned_count_) return reject("there is more than one plan");
    planned_count_ = count;
    is_plan_late_ = test_count_ > 0;
    const Directive directive = parse_directive(rest);
    if (directive == Directive::todo || (directive == Directive::skip && count > 0U))
      reject("the plan has an invalid directive");
  }

  LineVerdicts verdicts_;
  std::size_t line_number_ = 0;
  std::size_t version_ = 12;
  std::size_t test_count_ = 0;
  std::size_t last_number_ = 0;
  std::size_t highest_number_ = 0;
  std::optional<std::size_t> planned_count_;
  std::optional<string_view> yaml_indent_;
  bool is_plan_late_ = false;
  bool follows_test_ = false;
  bool has_bailed_out_ = false;
};

auto split_lines(std::string_view text) {
  return absl::StrSplit(string_view(text.data(), text.size()), '\n');
}

}  // namespace

EntryVerdict compute_tap_verdict(std::string_view output) {
  TapParser parser;
  for (const string_view line : split_lines(output))
    parser.parse_line(absl::StripTrailingAsciiWhitespace(line));
  return parser.finish();
}

EntryVerdict compute_rust_verdict(std::string_view output) {
  LineVerdicts verdicts;
  for (const string_view line : split_lines(output)) {
    const std::size_t separator = line.rfind(" ... ");
    if (!absl::StartsWith(line, "test ") || absl::StartsWith(line, "test result") ||
        separator == string_view::npos)
      continue;
    const string_view result = absl::StripTrailingAsciiWhitespace(line.substr(separator + 5));
    if (result == "ok") {
      verdicts.add_pass();
    } else if (!absl::StartsWith(result, "ignored")) {
      verdicts.add_problem(result == "FAILED" ? Verdict::failed : Verdict::error, line);
    }
  }
  return verdicts.get_result();
}

}  // namespace sooner
