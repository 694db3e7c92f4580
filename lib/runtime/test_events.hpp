// What a test reports while it runs. The strings of an event belong to whoever passes it on.
#pragma once

#include <atomic>
#include <cstdint>
#include <variant>

#include "lib/runtime/source_location.hpp"

namespace sooner {

/// The kind of code that a worker is running. The enumerators are in the order of execution.
enum class Phase : std::uint8_t {
  between_tests,
  worker_set_up,
  fixture_set_up,
  set_up,
  body,
  tear_down,
  fixture_tear_down,
  worker_tear_down,
  exit,
};

constexpr bool is_set_up(Phase phase) { return phase >= Phase::worker_set_up && phase <= Phase::set_up; }
/// Whether `phase` recurs for every test, unlike a one-time hook.
constexpr bool is_per_test(Phase phase) { return phase >= Phase::set_up && phase <= Phase::tear_down; }
/// Whether the events of `phase` decide a test's verdict. A failure in any other phase fails the run.
constexpr bool belongs_to_test(Phase phase) { return is_set_up(phase) || is_per_test(phase); }

enum class ProblemKind : std::uint8_t {
  /// A check or FAIL. Only a failed check, of either kind, can satisfy expect_failure.
  failed_check,
  /// A failed check of another framework, reported through source.hpp.
  external_check,
  /// An exception, a crash, an exit or a sanitizer's report.
  fault,
  /// The test has no pass or failure: TEST_ERROR, a timeout, or a failure in sooner itself.
  error,
};

struct ProblemFound {
  ProblemKind kind = ProblemKind::fault;
  /// It does not repeat `location`.
  std::string_view message;
  SourceLocation location = {};
  auto tie_fields() { return std::tie(kind, message, location); }
};

struct TestSkipped {
  std::string_view reason;
  auto tie_fields() { return std::tie(reason); }
};

struct NoteAdded {
  std::string_view message;
  /// The console shows the note even under --quiet.
  bool is_urgent = false;
  auto tie_fields() { return std::tie(message, is_urgent); }
};

/// The worker's process cannot run another test.
struct RestartRequired {
  std::string_view reason;
  auto tie_fields() { return std::tie(reason); }
};

/// From record_set or record_read.
struct SignatureItemRecorded {
  std::string_view id;
  std::string_view value;
  auto tie_fields() { return std::tie(id, value); }
};

enum class PropertyScope : std::uint8_t { test, suite, run };

struct PropertySet {
  PropertyScope scope = PropertyScope::test;
  std::string_view key;
  std::string_view value;
  auto tie_fields() { return std::tie(scope, key, value); }
};

struct TempDirectoryCreated {
  std::string_view path;
  auto tie_fields() { return std::tie(path); }
};

/// Raw stack frames. A process that has not crashed replaces this event by
/// BacktraceSymbolized.
struct BacktraceCaptured {
  enum class Cause : std::uint8_t { signal, exception, failed_check };
  /// 0 for the main thread.
  int thread_id = 0;
  std::string_view frames;
  Cause cause = Cause::signal;
  /// For a failed check: its location.
  SourceLocation location = {};
  auto tie_fields() { return std::tie(thread_id, frames, cause, location); }
};

struct BacktraceSymbolized {
  std::string_view text;
  /// It describes the event before it. Otherwise it describes a later one, which says how the test ended.
  bool follows_its_cause = false;
  auto tie_fields() { return std::tie(text, follows_its_cause); }
};

struct SnapshotUsed {
  std::string_view path;
  auto tie_fields() { return std::tie(path); }
};

using TestEvent =
    std::variant<ProblemFound, TestSkipped, NoteAdded, RestartRequired, SignatureItemRecorded, PropertySet,
                 TempDirectoryCreated, BacktraceCaptured, BacktraceSymbolized, SnapshotUsed>;

struct EventRecord {
  Phase phase = Phase::between_tests;
  TestEvent event;
  auto tie_fields() { return std::tie(phase, event); }
};

inline bool affects_verdict(const TestEvent& event) {
  return std::holds_alternative<ProblemFound>(event) || std::holds_alternative<TestSkipped>(event);
}

class EventSink {
 public:
  virtual ~EventSink() = default;
  /// Any thread, forked child or signal handler may call this.
  virtual void append(const EventRecord& record) = 0;
};

/// The counters of a worker. All zeros is their initial state, so they can live in shared memory.
struct TestProgress {
  std::atomic<Phase> phase;
  /// When the current test or one-time hook started, in nanoseconds on the steady clock.
  std::atomic<std::int64_t> step_start_time;
  /// For the current test. Only the first few failed checks have an event.
  std::atomic<std::uint32_t> failed_check_count;
  // These two only increase.
  std::atomic<std::uint32_t> problem_count;
  std::atomic<std::uint32_t> skip_count;

  /// Returns a number that changes with each event that affects a verdict.
  [[nodiscard]] std::uint32_t count_verdict_events() const { return problem_count + skip_count; }
};

}  // namespace sooner
