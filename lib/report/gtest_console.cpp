// GoogleTest's own console format, for the editors and build tools that read it.
#include <fmt/format.h>

#include <set>

#include "lib/report/reporters.hpp"
#include "lib/runner/text.hpp"

namespace sooner {
namespace {

using namespace std::chrono_literals;

std::string format_lines(std::string_view text) {
  return text.empty() ? "" : indent_lines(escape_control_characters(text), "");
}

/// Returns `message` under a failure heading. Tools take the location of a failure from a line that ends in
/// ": Failure". The message of an external check starts with such a line, and any other gets one for
/// `location`.
std::string format_failure(SourceLocation location, const std::string& message,
                           std::span<const Problem> problems) {
  if (!problems.empty() && problems.front().kind == ProblemKind::external_check) return format_lines(message);
  return fmt::format("{}: Failure\n{}", location.file.empty() ? "unknown file" : format_location(location),
                     format_lines(message));
}

class GtestConsoleReport final : public Listener {
 public:
  GtestConsoleReport(OutputStream out, const Selection& tests, const ReportSettings& settings)
      : terminal_(std::move(out), settings.color, false), settings_(settings) {
    std::set<std::string_view> suites;
    for (const TestInfo* test : tests) {
      if (is_disabled(*test)) continue;
      suites.insert(test->declaration->get_suite_name());
      ++enabled_count_;
    }
    suite_count_text_ = format_count(suites.size(), "test suite");
  }

  void on(const RunStarted& /*event*/) override {
    if (settings_.quiet) return;
    terminal_.write(escape_control_characters(settings_.preamble));
    write_line(Style::green, "[==========]",
               fmt::format("Running {} from {}.", format_count(enabled_count_, "test"), suite_count_text_));
  }

  void on(const TestStarted& event) override {
    if (!event.test->is_external && !settings_.quiet) write_start(*event.test);
    // The test is about to print to the same stream.
    terminal_.publish();
  }

  void on(const TestFinished& result) override {
    const TestInfo& test = *result.test;
    if (result.verdict == Verdict::not_run) return;
    if (is_disabled(test)) {
      ++disabled_count_;
      if (!settings_.quiet) write_line(Style::yellow, "[ DISABLED ]", test.name);
      return;
    }
    std::string title(test.name);
    if (is_failure_or_error(result.verdict) && test.is_external && !test.metadata->summary.empty())
      title += ", where " + escape_to_single_line(test.metadata->summary);
    if (is_failure_or_error(result.verdict)) failed_titles_.push_back(title);
    if (result.verdict == Verdict::skipped) skipped_titles_.push_back(title);
    if (!settings_.quiet || is_failure_or_error(result.verdict)) write_result(result, title);
    if (result.is_order_dependent) on(NoteEmitted{fmt::format("{}: {}", test.name, result.note)});
  }

  void on(const RunFailed& failure) override {
    terminal_.write(format_lines(failure.output) + format_failure({}, failure.message, failure.problems));
    failed_titles_.push_back("a failure " + failure.where);
  }

  void on(const NoteEmitted& note) override { terminal_.write(format_lines("Note: " + note.message)); }

  void on(const RunFinished& event) override {
    const std::size_t not_run_count = event.get_count(Verdict::not_run);
    write_line(Style::green, "[==========]",
               fmt::format("{} from {} ran.{}", format_count(enabled_count_ - not_run_count, "test"),
                           suite_count_text_, format_duration_suffix(event.elapsed, " total")));
    write_line(Style::green, "[  PASSED  ]", format_count(event.get_count(Verdict::passed), "test") + '.');
    if (!settings_.quiet) {
      write_list(Style::green, "[  SKIPPED ]", skipped_titles_);
      write_list(Style::red, "[  FAILED  ]", failed_titles_);
    } else if (!skipped_titles_.empty()) {
      write_line(Style::green, "[  SKIPPED ]", format_count(skipped_titles_.size(), "test") + '.');
    }
    if (!failed_titles_.empty() && !settings_.quiet)
      terminal_.write(fmt::format("\n{:2} FAILED {}\n", failed_titles_.size(),
                                  failed_titles_.size() == 1 ? "TEST" : "TESTS"));
    if (disabled_count_ > 0) {
      terminal_.write(fmt::format("{}  YOU HAVE {} DISABLED {}\n\n", failed_titles_.empty() ? "\n" : "",
                                  disabled_count_, disabled_count_ == 1 ? "TEST" : "TESTS"));
    }
    if (not_run_count > 0)
      terminal_.write(fmt::format("Stopped by {}: {} did not run.\n", event.stopped_by,
                                  format_count(not_run_count, "test")));
    if (event.is_failed_by_flakiness) terminal_.write("A flaky test fails the run under --fail-on-flaky.\n");
  }

  void flush() override { terminal_.flush(); }

 private:
  /// Returns whether to report `test` as disabled. Tools recognize a disabled test only by the prefix of its
  /// name, so any other disabled test is reported as skipped.
  static bool is_disabled(const TestInfo& test) {
    return test.metadata->disabled && test.name.contains("DISABLED_");
  }

  [[nodiscard]] std::string format_duration_suffix(Duration duration, std::string_view suffix = "") const {
    return settings_.prints_durations ? fmt::format(" ({} ms{})", duration / 1ms, suffix) : "";
  }

  void write_line(Style style, std::string_view status, std::string_view text) {
    terminal_.write(fmt::format("{}{}\n", terminal_.apply_style(style, fmt::format("{} ", status)),
                                escape_to_single_line(text)));
  }

  void write_start(const TestInfo& test) { write_line(Style::green, "[ RUN      ]", test.name); }

  void write_result(const TestFinished& result, const std::string& title) {
    const TestInfo& test = *result.test;

    const bool has_started = settings_.host_prints_progress && result.process != 0 &&
                             (!test.is_external || result.failure_scope == FailureScope::test);
    if (!has_started) write_start(test);
    terminal_.write(format_lines(result.output));

    // The host has printed its own verdict, but cannot report a crash, a timeout or a sanitizer's report.
    const bool is_printed_by_host = has_started && test.is_external;
    const bool omits_external_checks = is_printed_by_host && result.message_without_external_checks;
    const std::string& message =
        omits_external_checks ? *result.message_without_external_checks : result.message;
    if (is_printed_by_host && (!is_failure_or_error(result.verdict) || message.empty())) return;

    const std::string title_with_duration = title + format_duration_suffix(result.duration);
    if (is_failure_or_error(result.verdict)) {
      terminal_.write(format_failure(test.declaration->location, message,
                                     omits_external_checks ? std::span<const Problem>() : result.problems));
      write_line(Style::red, "[  FAILED  ]", title_with_duration);
    } else if (result.verdict == Verdict::skipped) {
      terminal_.write(
          fmt::format("{}: Skipped\n{}", format_location(test.declaration->location), format_lines(message)));
      write_line(Style::green, "[  SKIPPED ]", title_with_duration);
    } else {
      write_line(Style::green, "[       OK ]", title_with_duration);
    }
  }

  void write_list(Style style, std::string_view status, const std::vector<std::string>& names) {
    if (!names.empty()) write_line(style, status, format_count(names.size(), "test") + ", listed below:");
    for (const std::string& name : names) write_line(style, status, name);
  }

  Terminal terminal_;
  ReportSettings settings_;
  std::string suite_count_text_;
  std::size_t enabled_count_ = 0;
  std::size_t disabled_count_ = 0;
  std::vector<std::string> skipped_titles_;
  std::vector<std::string> failed_titles_;
};

}  // namespace

std::unique_ptr<Listener> make_gtest_console(OutputStream out, const Selection& tests,
                                             const ReportSettings& settings) {
  return std::make_unique<GtestConsoleReport>(std::move(out), tests, settings);
}

}  // namespace sooner
