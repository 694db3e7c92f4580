// The end of the console report: the tests that need attention, hints, and the counts.
#pragma once

#include "lib/report/terminal.hpp"
#include "lib/report/time_to_failure_gain.hpp"

namespace sooner {

/// The indentation of the details below a status line.
constexpr std::string_view console_indent = "      ";

class ConsoleSummary {
 public:
  /// `tests` must outlive the summary.
  ConsoleSummary(const Selection& tests, std::size_t slowest_test_count)
      : tests_(tests), slowest_test_count_(slowest_test_count), verdicts_(tests.size(), Verdict::not_run) {}

  void add_result(const TestFinished& result);
  /// Adds the status line `line` to the list that the summary repeats. Past 30 lines, it is only counted.
  void add_attention_line(std::string_view line);
  /// Records `tests`, so that the summary can name those that are still running when the run is interrupted.
  void set_running_tests(std::span<const RunningTest> tests) { running_tests_.assign_range(tests); }

  /// Returns the summary of the run that `event` ends, styled for `terminal`.
  [[nodiscard]] std::string format(const RunFinished& event, const Terminal& terminal) const;

 private:
  [[nodiscard]] std::vector<std::string> list_hints(const RunFinished& event) const;

  const Selection& tests_;
  std::size_t slowest_test_count_;
  /// At most that many tests, slowest first.
  std::multimap<Duration, const TestInfo*, std::greater<>> slowest_tests_;
  std::vector<Verdict> verdicts_;
  TimeToFailureGain gain_;
  /// Whether each process has finished a test, indexed by Attempt::process.
  std::vector<bool> used_processes_;
  /// A test failed in a process that had run another test before it.
  bool may_depend_on_order_ = false;
  std::string attention_lines_;
  std::size_t attention_line_count_ = 0;
  std::vector<RunningTest> running_tests_;
};

}  // namespace sooner
