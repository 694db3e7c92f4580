// A one-time teardown can fail a run after its tests have passed. If the run was interrupted or killed, the
// teardown may not have run, and only running a test of its fixture or program triggers it again.
#pragma once

#include "lib/runner/selection.hpp"

namespace sooner {

/// Returns whether a selected test will be skipped without running, as a known problem is. An empty function
/// skips no test.
using SkipPredicate = std::function<bool(const TestInfo&)>;

/// The stored state of the one-time teardowns that follow one test.
struct TeardownState {
  /// The ID of the last run that ran the test but may not have run its teardowns, or 0.
  std::uint32_t unconfirmed_run = 0;
  /// The ID of the last run that ran the test and all teardowns, or 0.
  std::uint32_t confirmed_run = 0;
  float seconds = 0;
  /// True if the test must run regardless of teardowns.
  bool is_pending = false;
};

/// Returns the tests to rerun, in ascending order: the shortest test of each fixture with one-time hooks, and
/// of each program, whose teardown is unconfirmed and follows no pending test. `states` has an entry for each
/// of `tests`. A test for which `is_skipped` returns true is never chosen.
std::vector<TestId> select_teardown_tests(const Selection& tests, std::span<const TeardownState> states,
                                          const SkipPredicate& is_skipped);

}  // namespace sooner
