#include "lib/report/console_summary.hpp"

#include <fmt/format.h>

#include "lib/common/summary.hpp"
#include "lib/report/matrix_summary.hpp"
#include "lib/runner/text.hpp"

namespace sooner {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t max_attention_line_count = 30;

}  // namespace

void ConsoleSummary::add_result(const TestFinished& result) {
  verdicts_[result.id] = result.verdict;
  gain_.add_result(result);
  if (slowest_test_count_ > 0 && result.attempt_count > 0)
    slowest_tests_.emplace(result.duration, result.test);
  if (slowest_tests_.size() > slowest_test_count_) slowest_tests_.erase(std::prev(slowest_tests_.end()));
  if (result.verdict != Verdict::not_run)
    std::erase_if(running_tests_, [&](const RunningTest& running) { return running.test == result.test; });

  if (result.process >= used_processes_.size()) used_processes_.resize(result.process + 1);
  const bool has_predecessor = result.process != 0 && used_processes_[result.process];
  may_depend_on_order_ |= result.verdict == Verdict::failed && has_predecessor &&
                          result.test->origin->rerun_arguments.empty() && !result.test->is_external;
  used_processes_[result.process] = true;
}

void ConsoleSummary::add_attention_line(std::string_view line) {
  ++attention_line_count_;
  if (attention_line_count_ <= max_attention_line_count) attention_lines_ += concat(line, '\n');
}

std::string ConsoleSummary::format(const RunFinished& event, const Terminal& terminal) const {
  std::string text;
  if (!slowest_tests_.empty()) {
    text = concat(terminal.apply_style(Style::bold, "The slowest tests:"), '\n');
    for (const auto& [duration, test] : slowest_tests_)
      text += fmt::format("{:>13}  {}\n", format_duration(duration), escape_to_single_line(test->name));
    text += '\n';
  }
  if (attention_line_count_ > 0) {
    text += concat(terminal.apply_style(Style::bold, "These need attention:"), '\n', attention_lines_);
    if (attention_line_count_ > max_attention_line_count)
      text +=
          fmt::format("{}and {} more\n", console_indent, attention_line_count_ - max_attention_line_count);
    text += '\n';
  }
  for (const std::string& hint : list_hints(event)) text += escape_to_single_line(hint) + '\n';
  const Style style = event.exit_code == 0 ? Style::green : Style::red;
  return fmt::format(
      "{}{} in {}\n", text,
      terminal.apply_style(
          style, format_verdict_counts(event.verdict_counts, event.flaky_count, event.run_failure_count)),
      format_duration(event.elapsed));
}

std::vector<std::string> ConsoleSummary::list_hints(const RunFinished& event) const {
  std::vector<std::string> hints;
  if (event.get_count(Verdict::failed) + event.get_count(Verdict::error) > 0)
    hints = summarize_matrices(tests_, verdicts_);
  if (const std::optional<std::string> gain = gain_.format_summary()) hints.push_back(*gain);
  if (may_depend_on_order_)
    hints.emplace_back(
        "If a test passes alone, the order is the cause: try --policy declared, or --bisect TEST.");
  if (event.is_failed_by_flakiness) hints.emplace_back("A flaky test fails the run under --fail-on-flaky.");
  if (!event.stopped_by.empty()) hints.push_back(fmt::format("Stopped by {}.", event.stopped_by));
  for (const auto& [test, elapsed] : running_tests_) {
    if (elapsed < 500ms) continue;
    hints.push_back(
        fmt::format("{} had been running for {}. With a shorter --timeout, a backtrace shows where.",
                    test->name, format_duration(elapsed)));
  }
  return hints;
}

}  // namespace sooner
