// The events of a run, and the interface through which reports and the history receive them.
#pragma once

#include <array>
#include <utility>

#include "lib/runner/test_info.hpp"
#include "lib/runtime/verdict.hpp"

namespace sooner {

constexpr std::array all_verdicts{Verdict::passed, Verdict::failed, Verdict::error, Verdict::skipped,
                                  Verdict::not_run};

constexpr std::string_view get_verdict_name(Verdict verdict) {
  return std::array{"passed", "failed", "error", "skipped", "not_run"}[std::to_underlying(verdict)];
}

/// One execution of a test.
struct Attempt : TestOutcome {
  Duration duration{};
  /// The duration of the one-time set-ups that ran just before it.
  Duration set_up_duration{};
  std::string output = {};
  /// Numbers the processes of a run, from 1. It is 0 if the test did not run in any.
  std::uint32_t process = 0;
  /// The test was running when the run was interrupted. Its verdict is not_run.
  bool is_interrupted = false;
  /// For an entry that gives its single tests: an attempt for each that it was to run. No listener sees any.
  std::vector<Attempt> parts = {};
};

/// What a result keeps of an attempt that failed or errored.
struct FailedAttempt {
  /// Among all attempts of the test, from 1.
  std::uint32_t number = 0;
  Verdict verdict = Verdict::failed;
  std::string message = {};
  std::string output = {};
};

struct Shard {
  static constexpr std::uint32_t max_count = 100'000;

  /// From 1.
  std::uint32_t index = 0;
  std::uint32_t count = 0;
  /// A hash that is equal in two shards only if both have split the same tests in the same way.
  std::string split = {};
};

struct RunStarted {
  std::size_t test_count = 0;
  std::size_t worker_count = 0;
  std::string_view policy;
  /// Set if the order depends on it.
  std::optional<std::uint64_t> seed;
  std::optional<Shard> shard = {};
};

/// Sent before each attempt, but only under RunRules::announces_tests.
struct TestStarted {
  const TestInfo* test;
};

/// Every selected test gets exactly one. If the test ran several times, the Attempt is its worst.
struct TestFinished : Attempt {
  TestId id = 0;
  const TestInfo* test = nullptr;
  /// From 0.
  std::uint32_t worker = 0;
  /// When its last attempt started, from the start of the run.
  Duration start_time{};
  std::uint32_t attempt_count = 0;
  std::uint32_t failed_attempt_count = 0;
  /// Each failed attempt, if the test was retried. It is empty for --repeat without --retries.
  std::vector<FailedAttempt> failed_attempts;
  /// The output of the retry that passed, if there was one.
  std::string last_output;
  /// It passed on a retry. `message` and `output` are those of the attempt that failed.
  bool is_flaky = false;
  /// It failed out of declared order, and did not in declared order.
  bool is_order_dependent = false;
  /// It was read from the history, by --resume.
  bool is_resumed = false;
  /// The policy's reason for its position in the order.
  std::string reason;
};

/// A failure that belongs to no test's verdict. It fails the run.
struct RunFailed {
  /// A phrase such as "in FIXTURE_TEAR_DOWN, after Stack.pops".
  std::string where;
  std::string message;
  std::string output = {};
  bool is_resumed = false;
  bool is_in_tear_down = false;
  /// As TestOutcome::problems. It is empty unless the failure comes from a worker.
  std::vector<Problem> problems = {};
};

/// A failure that is not a result yet, because a pass in declared order, or its entry, has to confirm it.
struct EarlyFailure {
  /// The test's name, or a RunFailed::where.
  std::string name;
  std::string message;
  std::string output;
  /// The test has failed where its entry runs it, and only the entry's verdict is pending.
  bool is_in_declared_order = false;
};

/// A message for the user that changes no result.
struct NoteEmitted {
  std::string message;
};

struct RunningTest {
  const TestInfo* test;
  Duration elapsed;
};

/// Sent about every 10 ms while the run waits for workers.
struct ProgressUpdated {
  Duration elapsed;
  std::span<const RunningTest> running_tests;
};

struct RunFinished {
  std::array<std::size_t, all_verdicts.size()> verdict_counts{};
  std::size_t flaky_count = 0;
  std::size_t run_failure_count = 0;
  Duration elapsed{};
  /// What ended the run early, such as "--budget" or "SIGINT". Empty if nothing did.
  std::string stopped_by;
  /// The only reason for the exit code is a flaky or order-dependent test, under --fail-on-flaky.
  bool is_failed_by_flakiness = false;
  int exit_code = 0;

  [[nodiscard]] std::size_t get_count(Verdict verdict) const {
    return verdict_counts[std::to_underlying(verdict)];
  }
};

/// Gets RunStarted first and RunFinished last. Override only the events that you need.
class Listener {
 public:
  virtual ~Listener() = default;
  virtual void on(const RunStarted& /*event*/) {}
  virtual void on(const TestStarted& /*event*/) {}
  virtual void on(const TestFinished& /*event*/) {}
  virtual void on(const EarlyFailure& /*event*/) {}
  virtual void on(const RunFailed& /*event*/) {}
  virtual void on(const NoteEmitted& /*event*/) {}
  virtual void on(const ProgressUpdated& /*event*/) {}
  virtual void on(const RunFinished& /*event*/) {}

  /// Writes out what is buffered. Throws if any output has been lost, which fails the run unless the
  /// exception is a NonFatalError.
  virtual void flush() {}
};

}  // namespace sooner
