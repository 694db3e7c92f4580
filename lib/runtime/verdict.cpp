#include "lib/runtime/verdict.hpp"

#include <algorithm>

namespace sooner {
namespace {

/// In ascending order. The most severe event decides the verdict.
enum class Severity { none, skip, expected_failure, error, failure };

/// Folds events into a TestOutcome. It has a call operator for each type of event.
class OutcomeBuilder {
 public:
  explicit OutcomeBuilder(const TestMetadata& metadata) : metadata_(metadata) {}

  void add(const EventRecord& record) {
    phase_ = record.phase;
    if (affects_verdict(record.event)) {
      if (phase_ == Phase::fixture_set_up) outcome_.failure_scope = FailureScope::fixture;
      if (phase_ == Phase::worker_set_up) outcome_.failure_scope = FailureScope::program;
    }
    std::visit(*this, record.event);
  }

  void operator()(const ProblemFound& problem) {
    const bool is_external = problem.kind == ProblemKind::external_check;
    const bool is_check = is_external || problem.kind == ProblemKind::failed_check;
    if (is_check) ++shown_check_count_;
    if (problem.kind == ProblemKind::error || is_set_up(phase_)) {
      raise_severity(Severity::error);
    } else {
      raise_severity(is_check ? get_check_severity() : Severity::failure);
    }
    outcome_.problems.push_back(copy_problem(problem));
    if (is_external && !outcome_.message_without_external_checks)
      outcome_.message_without_external_checks = outcome_.message;
    const std::string prefix = phase_ == Phase::body ? "" : concat('(', describe_phase(phase_), ") ");
    add_line(prefix + format_problem(problem), is_external);
  }

  void operator()(const TestSkipped& skip) {
    raise_severity(Severity::skip);
    add_line(skip.reason);
  }

  void operator()(const NoteAdded& note) {
    append_line(outcome_.note, note.message);
    outcome_.is_note_urgent |= note.is_urgent;
  }

  void operator()(const SignatureItemRecorded& item) {
    outcome_.recorded_items.push_back({std::string(item.id), std::string(item.value)});
  }

  void operator()(const PropertySet& property) {
    outcome_.properties.push_back({property.scope, std::string(property.key), std::string(property.value)});
  }

  void operator()(const RestartRequired& restart) { outcome_.restart_reason = restart.reason; }
  void operator()(const TempDirectoryCreated& directory) { outcome_.temp_directory = directory.path; }
  void operator()(const BacktraceCaptured& /*backtrace*/) {}
  void operator()(const BacktraceSymbolized& backtrace) {
    if (!backtrace.text.empty()) add_line(backtrace.text);
  }
  void operator()(const SnapshotUsed& snapshot) { outcome_.snapshots.emplace_back(snapshot.path); }

  TestOutcome finish(std::uint32_t row, std::uint32_t failed_check_count) {
    if (failed_check_count > shown_check_count_) {
      // A process can die between counting a check and reporting it.
      if (shown_check_count_ == 0) raise_severity(get_check_severity());
      append_line(outcome_.message, concat(format_count(failed_check_count, "check"), " failed, and ",
                                           shown_check_count_, " are shown (--full-values shows more)."));
    }
    set_verdict();
    for (std::size_t axis = 0;
         is_failure_or_error(outcome_.verdict) && metadata_.has_rows() && axis < metadata_.axes.size();
         ++axis) {
      const Axis& values = metadata_.axes[axis];
      const std::size_t index = metadata_.get_value_index(row, axis);
      if (outcome_.failure_scope == FailureScope::test && index < values.descriptions.size() &&
          !values.descriptions[index].empty())
        add_line(concat(values.id, " = ", values.descriptions[index]));
    }
    if (!outcome_.temp_directory.empty() && is_failure_or_error(outcome_.verdict))
      append_line(outcome_.message, "Its temp_dir() is kept: " + outcome_.temp_directory);
    return std::move(outcome_);
  }

 private:
  [[nodiscard]] Severity get_check_severity() const {
    return metadata_.expected_failure ? Severity::expected_failure : Severity::failure;
  }

  void raise_severity(Severity severity) { severity_ = std::max(severity_, severity); }

  void add_line(std::string_view line, bool is_external = false) {
    append_line(outcome_.message, line);
    if (!is_external && outcome_.message_without_external_checks)
      append_line(*outcome_.message_without_external_checks, line);
  }

  void set_verdict() {
    switch (severity_) {
      case Severity::failure: outcome_.verdict = Verdict::failed; break;
      case Severity::error: outcome_.verdict = Verdict::error; break;
      case Severity::skip: outcome_.verdict = Verdict::skipped; break;
      case Severity::expected_failure:
        outcome_.message.insert(0, concat("Failed as expected: ", *metadata_.expected_failure, '\n'));
        break;
      case Severity::none:
        if (!metadata_.expected_failure) break;
        outcome_.verdict = Verdict::failed;
        add_line(concat("It passed, but is marked expect_failure(\"", *metadata_.expected_failure,
                        "\"). If that is fixed, remove the annotation."));
    }
  }

  const TestMetadata& metadata_;
  TestOutcome outcome_;
  Phase phase_ = Phase::body;
  Severity severity_ = Severity::none;
  std::uint32_t shown_check_count_ = 0;
};

}  // namespace

TestOutcome compute_verdict(const TestMetadata& metadata, std::span<const EventRecord> records,
                            std::uint32_t failed_check_count, std::uint32_t row) {
  OutcomeBuilder builder(metadata);
  for (const EventRecord& record : records) builder.add(record);
  return builder.finish(row, failed_check_count);
}

std::string_view describe_phase(Phase phase) {
  switch (phase) {
    case Phase::worker_set_up: return "in WORKER_SET_UP";
    case Phase::fixture_set_up: return "in FIXTURE_SET_UP";
    case Phase::set_up: return "in SET_UP";
    case Phase::body: return "in the test body";
    case Phase::tear_down: return "in TEAR_DOWN";
    case Phase::fixture_tear_down: return "in FIXTURE_TEAR_DOWN";
    case Phase::worker_tear_down: return "in WORKER_TEAR_DOWN";
    case Phase::exit: return "at the worker's exit";
    default: return "outside any test";
  }
}

std::string format_problem(const ProblemFound& problem) {
  if (problem.location.file.empty()) return std::string(problem.message);
  // An external check has GoogleTest's heading, which editors recognize.
  const char* const separator = problem.kind == ProblemKind::external_check ? ": Failure\n" : ": ";
  return concat(format_location(problem.location), separator, problem.message);
}

Problem copy_problem(const ProblemFound& problem) {
  return {problem.kind, std::string(problem.message), std::string(problem.location.file),
          problem.location.line};
}

}  // namespace sooner
