// Determines which tests a change may have affected.
#pragma once

#include "lib/impact/test_dependencies.hpp"
#include "lib/runner/selection.hpp"

namespace sooner::impact {

struct TestImpact {
  /// Why the test must run. It is empty if none of the test's dependencies has changed since the test passed.
  std::string reason;
  /// Whether the test's record is missing or stale, so that the test must be traced.
  bool needs_record = false;
  /// As in TestDependencies.
  bool needs_own_process = false;
};

struct ImpactResult {
  /// If set, why the analysis is impossible and every test must run. `tests` is then empty.
  std::optional<std::string> fallback_reason;
  /// One element for each test of the selection, in the same order.
  std::vector<TestImpact> tests = {};
  AnalysisState state = {};
};

/// Returns why this process cannot be traced, or nullopt if it can.
std::optional<std::string> find_unsupported_reason();

/// Returns a message that names one change in `diff` to a symbol of `symbol_ids` and counts the others, or
/// nullopt if there is no such change.
std::optional<std::string> format_changes(const SymbolSet& symbol_ids, const SnapshotDiff& diff,
                                          bool includes_removals);

/// Updates the records in `store` for the running program, and returns the impact on each of `tests`. If
/// `may_probe` is false, the program is not re-executed to trace its start-up. Throws std::runtime_error with
/// the reason if the program cannot be analysed.
ImpactResult analyze_impact(const TestTree& tree, const Selection& tests, KeyValueStore& store,
                            InputTracker& input_tracker, bool may_probe);

}  // namespace sooner::impact
