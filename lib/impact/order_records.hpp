// What the history stores for ordering tests by changes, and how a change to the program updates it. A test
// is identified by the hash of its name.
#pragma once

#include "lib/impact/test_dependencies.hpp"

namespace sooner::impact {

/// The functions that a test has executed, in any run.
struct ExecutedFunctions {
  Hash test = 0;
  SymbolSet symbol_ids = {};

  auto fields() { return std::tie(test, symbol_ids); }
};

/// A change that affects a test, which has not run since.
struct PendingImpact {
  static constexpr std::uint32_t max_weight = 1 << 30;

  Hash test = 0;
  /// From 1 to `max_weight`. A higher weight is more specific.
  std::uint32_t weight = 1;
  std::string reason = {};

  auto fields() { return std::tie(test, weight, reason); }
};

/// The part of the records that a run needs even if the program has not changed.
struct OrderIndex {
  /// The identity of the program that the stored snapshot describes.
  std::string identity = {};
  /// Identifies that snapshot and its assignment of symbol IDs.
  Hash generation = 0;
  /// The identity of the last program that could not be analyzed.
  std::string unsupported_identity = {};
  /// The tests that have been recorded since a change last affected them, in ascending order.
  std::vector<Hash> recorded_tests = {};
  std::vector<PendingImpact> impacts = {};

  auto fields() { return std::tie(identity, generation, unsupported_identity, recorded_tests, impacts); }
};

/// Adds an impact to `index` for each test that `diff` affects, and removes that test from its
/// `recorded_tests`. Erases from `sets` and `index` all symbols that `diff` removes, and all tests but
/// `existing_tests`.
void apply_changes(const SnapshotDiff& diff, std::span<const Hash> existing_tests,
                   std::vector<ExecutedFunctions>& sets, OrderIndex& index);

}  // namespace sooner::impact
