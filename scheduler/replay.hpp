// Simulates a policy on recorded runs, one test at a time, and scores how early it detects their failures.
#pragma once

#include <sooner/policy.hpp>

namespace sooner {

struct ReplayDataset {
  struct Execution {
    /// An index into `names`.
    std::uint32_t test;
    /// An index into `signatures`.
    std::uint32_t signature;
    Duration duration;
    Verdict verdict;
  };

  struct Run {
    std::string label;
    /// The executions in declared order. There is at least one.
    std::vector<Execution> executions;

    [[nodiscard]] bool has_failure() const;
  };

  std::vector<std::string> names;
  Signatures signatures;
  /// The runs in chronological order.
  std::vector<Run> runs;
};

/// Each score is a mean over the runs that have a failure.
struct ReplayScores {
  /// 1 minus the mean time at the midpoint of a failing test, as a fraction of the run's duration.
  double apfdc = 0;
  /// 1 minus the mean position of the midpoint of a failing test, as a fraction of the test count.
  double apfd = 0;
  /// The fraction of the run's duration that has elapsed when the first failing test ends.
  double first_failure = 0;
  std::size_t runs = 0;
};

struct ReplaySettings {
  /// Supplies the knobs and the seed. It must have no tests.
  Suite suite;
  bool uses_history = true;
  /// If set, receives the order of every run, as indexes into its executions. Otherwise runs without a
  /// failure are not ordered.
  std::function<void(const ReplayDataset::Run&, std::span<const TestId>)> on_order = {};
};

/// Returns the scores of `policy` on `dataset`. For each run, the policy receives the history of the earlier
/// runs, and only the verdicts of the tests that it has already selected.
ReplayScores replay_policy(const ReplayDataset& dataset, const PolicyKind& policy,
                           const ReplaySettings& settings);

/// Returns the scores of the optimal order of `dataset`: failing tests first, and the shortest of them first.
ReplayScores compute_optimal_scores(const ReplayDataset& dataset);

}  // namespace sooner
