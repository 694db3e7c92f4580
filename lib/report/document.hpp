// The model of the reports that are one document, which is written when the run has finished.
#pragma once

#include "lib/report/reporters.hpp"

namespace sooner {

/// The result of a test. A failure outside tests is a case too, because these formats have no element for it.
struct CaseReport {
  std::string name;
  Verdict verdict = Verdict::not_run;
  bool is_disabled = false;
  Duration duration{};
  /// The offset from the start of the run.
  Duration start_time{};
  std::string message;
  /// `message` split into single failures, if the verdict is failed or error.
  std::vector<std::string> failures;
  std::string output;
  /// The attempts that failed, if there was a retry, except the one that gives a failed test its message.
  std::vector<FailedAttempt> failed_attempts;
  SourceLocation location;
  std::vector<Parameter> attributes;
  std::vector<Parameter> properties;

  [[nodiscard]] bool is_skipped_or_not_run() const {
    return verdict == Verdict::skipped || verdict == Verdict::not_run;
  }
};

struct Totals {
  std::size_t test_count = 0;
  std::size_t failure_count = 0;
  std::size_t error_count = 0;
  /// Includes the tests that did not run, and excludes the disabled tests.
  std::size_t skipped_count = 0;
  std::size_t disabled_count = 0;
  Duration duration{};
  std::map<std::string, std::string> properties;
};

struct SuiteReport {
  std::string_view name;
  Totals totals;
  std::vector<std::reference_wrapper<const CaseReport>> cases;
};

struct RunReport {
  std::chrono::system_clock::time_point start_time;
  Totals totals;
  /// There is one suite for each fixture. Suites and their cases are in declared order.
  std::vector<SuiteReport> suites;
};

/// Returns the time `offset` after the start of the run in ISO 8601, as UTC with no suffix.
std::string format_timestamp(const RunReport& report, Duration offset = {});

/// Returns GoogleTest's `result` attribute for `test_case`: "completed", "skipped" or "suppressed".
std::string_view get_gtest_result(const CaseReport& test_case);

using DocumentWriter = void (*)(const RunReport&, OutputStream&);

/// Returns a listener that collects the results of `tests`. On RunFinished it calls `write_document` and
/// publishes `out`. `tests` must outlive the listener.
std::unique_ptr<Listener> make_document_report(OutputStream out, const Selection& tests,
                                               DocumentWriter write_document);

}  // namespace sooner
