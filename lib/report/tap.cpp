// The Test Anything Protocol, version 13.
#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include "lib/report/reporters.hpp"
#include "lib/runner/text.hpp"

namespace sooner {
namespace {

std::string format_directive(const TestFinished& result) {
  if (result.verdict == Verdict::skipped) return " # SKIP " + escape_to_single_line(result.message);
  return result.verdict == Verdict::not_run ? " # SKIP the run ended first" : "";
}

class TapReport final : public Listener {
 public:
  explicit TapReport(OutputStream out) : out_(std::move(out)) { out_.write("TAP version 13\n"); }

  void on(const TestFinished& result) override {
    write_test_point(!is_failure_or_error(result.verdict), result.test->name, format_directive(result));
    for (const FailedAttempt& attempt : result.failed_attempts)
      write_comments({fmt::format("Attempt {}:", attempt.number), attempt.message, attempt.output});
    if (result.failed_attempts.empty() && (is_failure_or_error(result.verdict) || result.is_flaky))
      write_comments({result.message, result.output});
    if (result.is_order_dependent) write_comments({result.note});
  }

  void on(const RunFailed& failure) override {
    write_test_point(false, failure.where, "");
    write_comments({failure.message, failure.output});
  }

  void on(const NoteEmitted& note) override { write_comments({note.message}); }

  void on(const RunFinished& event) override {
    if (event.exit_code != 0 && !has_failure_)
      write_test_point(
          false,
          event.is_failed_by_flakiness ? "a test was flaky" : "the run was stopped by " + event.stopped_by,
          "");
    out_.write(fmt::format("1..{}{}\n", test_point_count_,
                           test_point_count_ == 0 ? " # SKIP no test is to run" : ""));
    out_.publish();
  }

  void flush() override { out_.flush(); }

 private:
  void write_test_point(bool is_ok, std::string_view name, std::string_view directive) {
    has_failure_ |= !is_ok;
    ++test_point_count_;
    // Meson supports no escape for the '#' that starts a directive, so U+FF03 replaces it in a name.
    out_.write(fmt::format("{} {} - {}{}\n", is_ok ? "ok" : "not ok", test_point_count_,
                           absl::StrReplaceAll(escape_to_single_line(name), {{"#", "\xef\xbc\x83"}}),
                           directive));
  }

  void write_comments(std::initializer_list<std::string_view> texts) {
    for (const std::string_view text : texts) {
      if (!text.empty()) out_.write(indent_lines(escape_control_characters(text), "# "));
    }
  }

  OutputStream out_;
  std::size_t test_point_count_ = 0;
  bool has_failure_ = false;
};

}  // namespace

std::unique_ptr<Listener> make_tap(OutputStream out, const Selection& /*tests*/,
                                   const ReportSettings& /*settings*/) {
  return std::make_unique<TapReport>(std::move(out));
}

}  // namespace sooner
