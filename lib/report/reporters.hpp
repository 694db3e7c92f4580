// The factories of all report formats.
#pragma once

#include "lib/report/terminal.hpp"
#include "lib/runner/events.hpp"
#include "lib/runner/selection.hpp"

namespace sooner {

struct ReportSettings {
  /// The text before a test's name in a command that runs only that test. It is empty if unknown.
  std::string rerun_prefix;
  Color color = Color::on_terminal;
  /// The format that is written to stdout unless a --report uses stdout.
  std::string console = "console";
  bool quiet = false;
  bool verbose = false;
  /// Tests print directly to the terminal, so the progress bar cannot be redrawn there.
  bool shares_terminal = false;
  /// The console reports a test as slow after this duration. Zero disables that.
  Duration slow{};
  /// The console ends with a list of this many tests.
  std::size_t slowest_test_count = 0;

  // For GoogleTest's console format.
  std::string preamble;
  bool prints_durations = true;
  /// The framework in the worker prints the progress of its own tests.
  bool host_prints_progress = false;
};

// Each factory returns a listener that writes the report of `tests` to `out`. `tests` must outlive it.

std::unique_ptr<Listener> make_console(OutputStream out, const Selection& tests,
                                       const ReportSettings& settings);
std::unique_ptr<Listener> make_gtest_console(OutputStream out, const Selection& tests,
                                             const ReportSettings& settings);
std::unique_ptr<Listener> make_gtest_json(OutputStream out, const Selection& tests,
                                          const ReportSettings& settings);
std::unique_ptr<Listener> make_junit(OutputStream out, const Selection& tests,
                                     const ReportSettings& settings);
std::unique_ptr<Listener> make_tap(OutputStream out, const Selection& tests, const ReportSettings& settings);
std::unique_ptr<Listener> make_github(OutputStream out, const Selection& tests,
                                      const ReportSettings& settings);
std::unique_ptr<Listener> make_html(OutputStream out, const Selection& tests, const ReportSettings& settings);
std::unique_ptr<Listener> make_jsonl(OutputStream out, const Selection& tests,
                                     const ReportSettings& settings);

/// Writes a jsonl `test_info` event for `test`.
void write_test_info(OutputStream& out, const TestInfo& test);

}  // namespace sooner
