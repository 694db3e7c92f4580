// The default console report: a line for each result, the details of failures, and a progress bar.
#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "lib/report/console_summary.hpp"
#include "lib/report/reporters.hpp"
#include "lib/report/terminal.hpp"

#include "lib/runner/text.hpp"

namespace sooner {
namespace {

using namespace std::chrono_literals;

struct Status {
  std::string_view label;
  Style style;
};

Status get_status(const TestFinished& result) {
  if (result.is_flaky) return {"FLAKY", Style::yellow};
  if (result.is_order_dependent) return {"ORDER", Style::yellow};
  switch (result.verdict) {
    case Verdict::passed: return {result.test->metadata->expected_failure ? "XFAIL" : " PASS", Style::green};
    case Verdict::failed: return {" FAIL", Style::red};
    case Verdict::error: return {"ERROR", Style::magenta};
    default: return {" SKIP", Style::yellow};
  }
}

class ConsoleReport final : public Listener {
 public:
  ConsoleReport(OutputStream out, const Selection& tests, const ReportSettings& settings)
      : terminal_(std::move(out), settings.color, !settings.shares_terminal),
        test_count_(tests.size()),
        settings_(settings),
        summary_(tests, settings.slowest_test_count) {}

  void on(const RunStarted& event) override {
    terminal_.write(fmt::format(
        "Running {} on {}, in {} order{}{}\n",
        terminal_.apply_style(Style::bold, format_count(event.test_count, "test")),
        format_count(event.worker_count, "worker"), event.policy,
        event.seed ? fmt::format(" (--seed {})", *event.seed) : "",
        event.shard ? fmt::format(", as shard {} of {}", event.shard->index, event.shard->count) : ""));
  }

  void on(const TestFinished& result) override {
    summary_.add_result(result);
    ++finished_count_;
    if (is_failure_or_error(result.verdict)) ++failure_count_;
    next_slow_warnings_.erase(result.test);
    const bool needs_attention =
        is_failure_or_error(result.verdict) || result.is_flaky || result.is_note_urgent;
    if (!needs_attention && (result.verdict == Verdict::not_run || settings_.quiet)) return;

    start_line(get_status(result), format_duration(result.duration), result.test->name);
    if (needs_attention) summary_.add_attention_line(buffer_);
    if (result.verdict == Verdict::skipped) add_remark(result.message);
    if (result.attempt_count > 1 && result.failed_attempt_count > 0)
      add_remark(fmt::format("{} of {} attempts failed or errored", result.failed_attempt_count,
                             result.attempt_count));
    if (result.verdict != Verdict::skipped) add_remark(result.reason);
    buffer_ += '\n';
    if (needs_attention || settings_.verbose) {
      add_details(result);
    } else {
      add_block(result.note);
    }
    terminal_.write(buffer_);
  }

  void on(const EarlyFailure& failure) override {
    start_line({"FAIL?", Style::red}, "", failure.name);
    add_remark(failure.is_in_declared_order ? "its entry is still running"
                                            : "out of declared order, which has yet to confirm it");
    buffer_ += '\n';
    add_block(failure.message);
    add_output(failure.output);
    buffer_ += '\n';
    terminal_.write(buffer_);
  }

  void on(const RunFailed& failure) override {
    start_line({" FAIL", Style::red}, "", failure.where);
    summary_.add_attention_line(buffer_);
    buffer_ += '\n';
    add_block(failure.message);
    add_output(failure.output);
    buffer_ += '\n';
    terminal_.write(buffer_);
  }

  void on(const NoteEmitted& note) override {
    terminal_.write(fmt::format("{} {}\n", terminal_.apply_style(Style::yellow, " NOTE"),
                                escape_control_characters(note.message)));
  }

  void on(const ProgressUpdated& progress) override {
    summary_.set_running_tests(progress.running_tests);
    for (const RunningTest& running : progress.running_tests) warn_if_slow(running);
    const bool is_due = !terminal_.has_live_lines() || progress.elapsed - last_draw_time_ > 100ms;
    if (terminal_.can_redraw() && is_due) draw_progress(progress);
  }

  void on(const RunFinished& event) override {
    if (!buffer_.ends_with("\n\n")) terminal_.write("\n");
    terminal_.write(summary_.format(event, terminal_));
  }

  void flush() override { terminal_.flush(); }

 private:
  void start_line(Status status, std::string_view duration, std::string_view name) {
    // fmt::format here would take a sixth of the time of an empty test.
    constexpr std::size_t duration_width = 7;
    buffer_.clear();
    buffer_ += terminal_.apply_style(status.style, status.label);
    buffer_.append(1 + duration_width - std::min(duration.size(), duration_width), ' ');
    buffer_.append(duration).append("  ").append(escape_to_single_line(name));
  }

  void add_remark(std::string_view text) {
    if (!text.empty())
      buffer_ += terminal_.apply_style(Style::dim, fmt::format("  ({})", escape_to_single_line(text)));
  }

  void add_block(std::string_view text) {
    if (!text.empty()) buffer_ += indent_lines(escape_control_characters(text), console_indent);
  }

  void add_output(std::string_view output) {
    if (output.empty()) return;
    buffer_ +=
        fmt::format("{}{}\n{}", console_indent, terminal_.apply_style(Style::dim, "Output:"),
                    indent_lines(escape_control_characters(output), fmt::format("{}  ", console_indent)));
  }

  void add_details(const TestFinished& result) {
    const TestMetadata& metadata = *result.test->metadata;
    add_block(metadata.summary);
    const bool lists_attempts = !result.failed_attempts.empty();
    for (const FailedAttempt& attempt : result.failed_attempts) {
      add_block(fmt::format("Attempt {}:\n{}", attempt.number, attempt.message));
      add_output(attempt.output);
    }
    if (result.verdict != Verdict::skipped && !lists_attempts) add_block(result.message);
    add_block(result.note);
    if (settings_.verbose && !result.restart_reason.empty())
      add_block(fmt::format("Worker restarted: {}.", result.restart_reason));
    if (!lists_attempts) add_output(result.output);
    if (!result.last_output.empty()) add_block("The attempt that passed:");
    add_output(result.last_output);
    if (!is_failure_or_error(result.verdict) && !result.is_flaky) return;
    for (const std::string_view bug : metadata.bugs) add_block(fmt::format("Bug: {}", bug));
    if (!settings_.rerun_prefix.empty()) add_rerun_command(*result.test);
    buffer_ += '\n';
  }

  void add_rerun_command(const TestInfo& test) {
    const std::string& arguments = test.origin->rerun_arguments;
    std::string command = settings_.rerun_prefix;
    if (!arguments.empty()) command += ' ' + arguments;
    if (!arguments.empty() || test.name.starts_with('-')) command += " --";
    buffer_ += fmt::format("{}{} {} {}\n", console_indent, terminal_.apply_style(Style::dim, "Rerun:"),
                           command, escape_to_single_line(quote_shell_argument(test.name)));
  }

  /// Writes a SLOW line when `running` has run for --slow, and again each time its elapsed time has doubled.
  void warn_if_slow(const RunningTest& running) {
    if (settings_.slow == 0s || running.elapsed < settings_.slow) return;
    Duration& threshold = next_slow_warnings_.try_emplace(running.test, settings_.slow).first->second;
    if (running.elapsed < threshold) return;
    start_line({" SLOW", Style::yellow}, format_duration(threshold), running.test->name);
    add_remark("still running");
    buffer_ += '\n';
    terminal_.write(buffer_);
    threshold *= 2;
  }

  void draw_progress(const ProgressUpdated& progress) {
    constexpr std::size_t bar_width = 30;
    constexpr std::size_t max_running_test_count = 8;
    last_draw_time_ = progress.elapsed;
    std::vector<std::string> lines;
    for (const RunningTest& running :
         progress.running_tests.first(std::min(progress.running_tests.size(), max_running_test_count))) {
      start_line({"  ...", Style::dim}, format_duration(running.elapsed), running.test->name);
      lines.push_back(buffer_);
    }
    const std::string bar = fmt::format(
        "[{:<{}}]", std::string(bar_width * finished_count_ / std::max<std::size_t>(test_count_, 1), '='),
        bar_width);
    // The numbers come first, because a narrow terminal truncates the line.
    lines.push_back(
        fmt::format("{:>13}  {}/{}{} {}", format_duration(progress.elapsed), finished_count_, test_count_,
                    failure_count_ > 0 ? fmt::format(", {} failed or errored", failure_count_) : "",
                    terminal_.apply_style(failure_count_ > 0 ? Style::red : Style::green, bar)));
    terminal_.draw_live_lines(lines);
  }

  Terminal terminal_;
  std::size_t test_count_;
  ReportSettings settings_;
  ConsoleSummary summary_;
  std::size_t finished_count_ = 0;
  std::size_t failure_count_ = 0;
  /// The text of the current entry. After that is written, it stays here until the next entry starts.
  std::string buffer_;
  /// For each slow test, the elapsed time at which its next SLOW line is due.
  std::map<const TestInfo*, Duration> next_slow_warnings_;
  Duration last_draw_time_{};
};

}  // namespace

std::unique_ptr<Listener> make_console(OutputStream out, const Selection& tests,
                                       const ReportSettings& settings) {
  return std::make_unique<ConsoleReport>(std::move(out), tests, settings);
}

}  // namespace sooner
