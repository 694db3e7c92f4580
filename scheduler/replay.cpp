#include "scheduler/replay.hpp"

#include <algorithm>
#include <numeric>
#include <optional>

#include "scheduler/id_table.hpp"

namespace sooner {
namespace {

bool has_failed(const ReplayDataset::Execution& execution) { return execution.verdict == Verdict::failed; }

/// Updates the running `means` with `run` executed in `order`. A run without a failure is ignored.
void accumulate_scores(const ReplayDataset::Run& run, std::span<const TestId> order, ReplayScores& means) {
  double elapsed = 0;
  double failure_count = 0;
  double midpoint_sum = 0;
  double position_sum = 0;
  double first_failure_end = 0;
  for (std::size_t position = 0; position < order.size(); ++position) {
    const ReplayDataset::Execution& execution = run.executions[order[position]];
    const auto duration = static_cast<double>(execution.duration.count());
    elapsed += duration;
    if (!has_failed(execution)) continue;
    if (failure_count == 0) first_failure_end = elapsed;
    ++failure_count;
    midpoint_sum += elapsed - duration / 2;
    position_sum += static_cast<double>(position) + 0.5;
  }
  if (failure_count == 0) return;
  ++means.runs;
  const auto run_count = static_cast<double>(means.runs);
  means.apfdc += (1 - midpoint_sum / failure_count / elapsed - means.apfdc) / run_count;
  means.apfd +=
      (1 - position_sum / failure_count / static_cast<double>(order.size()) - means.apfd) / run_count;
  means.first_failure += (first_failure_end / elapsed - means.first_failure) / run_count;
}

/// Returns the signatures of `run`. Items are renumbered from 0, so that the size of a policy's tables
/// depends on the run and not on the whole dataset.
Signatures extract_signatures(const ReplayDataset& dataset, const ReplayDataset::Run& run) {
  Signatures signatures;
  IdTable item_ids;
  std::vector<ItemId> original_items;
  std::vector<ItemId> items;
  for (const ReplayDataset::Execution& execution : run.executions) {
    items.clear();
    for (const ItemId original : dataset.signatures.of(execution.signature)) {
      const ItemId item =
          item_ids.find_or_add(original, [&](ItemId other) { return original_items[other] == original; });
      items.push_back(item);
      if (item < original_items.size()) continue;
      original_items.push_back(original);
      if (dataset.signatures.is_parameter(original))
        signatures.add_parameter(item, dataset.signatures.get_parameter_label(original));
    }
    signatures.add(items);
  }
  return signatures;
}

std::vector<TestId> simulate_run(const ReplayDataset& dataset, const ReplayDataset::Run& run,
                                 std::span<const Past> histories, const PolicyKind& kind, Suite suite) {
  for (const ReplayDataset::Execution& execution : run.executions) {
    suite.tests.push_back({.name = dataset.names[execution.test], .past = histories[execution.test]});
  }
  std::optional<Signatures> signatures;
  suite.signatures = [&]() -> const Signatures& {
    if (!signatures) signatures = extract_signatures(dataset, run);
    return *signatures;
  };

  const std::unique_ptr<Policy> policy = kind.make(suite);
  std::vector<TestId> order(run.executions.size());
  for (TestId& test : order) {
    test = policy->next(0);
    policy->observe(test, run.executions.at(test).verdict, run.executions[test].duration);
  }
  return order;
}

}  // namespace

bool ReplayDataset::Run::has_failure() const {
  return std::any_of(executions.begin(), executions.end(), has_failed);
}

ReplayScores replay_policy(const ReplayDataset& dataset, const PolicyKind& policy,
                           const ReplaySettings& settings) {
  ReplayScores scores;
  Suite suite = settings.suite;
  std::vector<Past> histories(dataset.names.size());
  std::uint32_t run_number = 0;
  for (const ReplayDataset::Run& run : dataset.runs) {
    ++run_number;
    suite.seed = settings.suite.seed + run_number;
    if (run.has_failure() || settings.on_order) {
      const std::vector<TestId> order = simulate_run(dataset, run, histories, policy, suite);
      accumulate_scores(run, order, scores);
      if (settings.on_order) settings.on_order(run, order);
    }
    if (!settings.uses_history) continue;
    for (const ReplayDataset::Execution& execution : run.executions)
      histories[execution.test].add(run_number, execution.verdict, execution.duration);
  }
  return scores;
}

ReplayScores compute_optimal_scores(const ReplayDataset& dataset) {
  ReplayScores scores;
  for (const ReplayDataset::Run& run : dataset.runs) {
    std::vector<TestId> order(run.executions.size());
    std::iota(order.begin(), order.end(), 0);
    const auto get_sort_key = [&](TestId test) {
      return std::pair(!has_failed(run.executions[test]), run.executions[test].duration);
    };
    std::sort(order.begin(), order.end(),
              [&](TestId a, TestId b) { return get_sort_key(a) < get_sort_key(b); });
    accumulate_scores(run, order, scores);
  }
  return scores;
}

}  // namespace sooner
