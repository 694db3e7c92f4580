// The pure functions from a test's events to its verdict.
#pragma once

#include "lib/runtime/metadata.hpp"
#include "lib/runtime/test_events.hpp"

namespace sooner {

constexpr bool is_failure_or_error(Verdict verdict) {
  return verdict == Verdict::failed || verdict == Verdict::error;
}

struct Property {
  PropertyScope scope;
  std::string key;
  std::string value;
};

/// A ProblemFound event that owns its strings.
struct Problem {
  ProblemKind kind = ProblemKind::fault;
  std::string message = {};
  std::string file = {};
  int line = 0;

  [[nodiscard]] SourceLocation get_location() const { return {file, line}; }
};

/// The tests that a verdict holds for. It is wider than one test if a one-time set-up failed or skipped.
enum class FailureScope : std::uint8_t { test, fixture, program };

struct TestOutcome {
  Verdict verdict = Verdict::passed;
  FailureScope failure_scope = FailureScope::test;
  bool is_note_urgent = false;
  /// The problems, backtraces and skip reasons, each starting on a new line.
  std::string message;
  /// The problems in `message`, for reports that need their fields.
  std::vector<Problem> problems;
  /// If any of `problems` is an external check: `message` without the external checks.
  std::optional<std::string> message_without_external_checks;
  /// To be shown whatever the verdict.
  std::string note;
  /// Why the worker's process had to be replaced. Empty if it was not.
  std::string restart_reason;
  std::vector<Parameter> recorded_items;
  std::vector<Property> properties;
  /// The paths of the files of CHECK_SNAPSHOT.
  std::vector<std::string> snapshots;
  /// The path of the test's temp_dir(), if it asked for one.
  std::string temp_directory;
};

/// Returns the outcome of one execution of a test. `failed_check_count` also counts the failed checks that
/// have no event in `records`.
TestOutcome compute_verdict(const TestMetadata& metadata, std::span<const EventRecord> records,
                            std::uint32_t failed_check_count, std::uint32_t row = 0);

/// Returns a phrase such as "in SET_UP".
std::string_view describe_phase(Phase phase);
/// Returns the message of `problem`, after its location.
std::string format_problem(const ProblemFound& problem);
Problem copy_problem(const ProblemFound& problem);

}  // namespace sooner
