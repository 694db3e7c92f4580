// Sends each event of a run to the listeners, counts the results, and decides the exit code.
#pragma once

#include "lib/runner/events.hpp"

namespace sooner {

constexpr int get_exit_code_for_signal(int signal) { return 128 + signal; }

/// What the exit code depends on, besides the events.
struct RunEnding {
  Duration elapsed{};
  /// As RunFinished::stopped_by.
  std::string stopped_by = {};
  /// Tests that did not run do not fail the run.
  bool allows_unrun_tests = false;
  /// The signal that interrupted the run, or 0.
  int signal = 0;
  /// The run has failed for a reason that no event shows.
  bool has_failed = false;
  bool fails_on_flaky = false;
  /// Replaces the exit code 0 if no test passed.
  int skip_exit_code = 0;
};

/// Whether `result` is a pass that --fail-on-flaky does not accept.
inline bool is_unreliable(const TestFinished& result) { return result.is_flaky || result.is_order_dependent; }

class ResultAggregator {
 public:
  /// The `listeners` must outlive the aggregator.
  ResultAggregator(std::size_t test_count, std::vector<Listener*> listeners)
      : listeners_(std::move(listeners)), verdicts_(test_count) {}

  template <class Event>
  void emit(const Event& event) {
    count(event);
    for (Listener* const listener : listeners_) listener->on(event);
  }

  /// Returns nothing if `test` has no result yet.
  [[nodiscard]] std::optional<Verdict> get_verdict(TestId test) const { return verdicts_[test]; }

  /// Flushes the listeners. One that throws gets no further event, and the others are told of it.
  void flush();

  /// Emits RunFinished, and returns the exit code. A test without a result makes that 1.
  int finish(const RunEnding& ending);

 private:
  [[nodiscard]] bool has_failures() const;
  [[nodiscard]] int compute_exit_code(const RunEnding& ending) const;
  void count(const TestFinished& event);
  void count(const RunFailed& /*event*/) { ++totals_.run_failure_count; }
  void count(const auto& /*event*/) {}

  std::vector<Listener*> listeners_;
  std::vector<std::optional<Verdict>> verdicts_;
  RunFinished totals_;
  bool has_unreliable_pass_ = false;
  bool has_finished_ = false;
};

}  // namespace sooner
