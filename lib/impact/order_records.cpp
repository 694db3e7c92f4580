#include "lib/impact/order_records.hpp"

#include <absl/container/flat_hash_set.h>

#include <algorithm>

#include "lib/impact/impact_analysis.hpp"

namespace sooner::impact {
namespace {

using TestSet = absl::flat_hash_set<Hash>;

/// Returns null if the symbol is unchanged.
const Change* find_change(const SnapshotDiff& diff, SymbolId symbol_id) {
  const std::uint32_t number = symbol_id < diff.change_numbers.size() ? diff.change_numbers[symbol_id] : 0;
  return number != 0 ? &diff.changes[number - 1] : nullptr;
}

/// Erases the removed symbols from `symbol_ids`, because their IDs are reused. Returns the changed ones.
SymbolSet extract_changes(const SnapshotDiff& diff, SymbolSet& symbol_ids) {
  SymbolSet changed;
  bool has_removal = false;
  const std::vector<SymbolId> ids = symbol_ids.get_ids();
  for (const SymbolId symbol_id : ids) {
    const Change* const change = find_change(diff, symbol_id);
    if (change == nullptr) continue;
    has_removal |= change->is_removal();
    if (!change->is_removal()) changed.add(symbol_id);
  }
  if (!has_removal) return changed;
  symbol_ids = {};
  for (const SymbolId symbol_id : ids) {
    const Change* const change = find_change(diff, symbol_id);
    if (change == nullptr || !change->is_removal()) symbol_ids.add(symbol_id);
  }
  return changed;
}

/// A changed function that N tests execute gives each of them a share of 1/N, or half of that if only
/// something that it uses has changed. The shares of a test combine like independent probabilities.
std::uint32_t compute_weight(const SymbolSet& changed, const SnapshotDiff& diff,
                             std::span<const std::uint32_t> test_counts) {
  double complement = 1;
  for (const SymbolId symbol_id : changed.get_ids()) {
    const double directness = find_change(diff, symbol_id)->user.empty() ? 1 : 0.5;
    complement *= 1 - directness / test_counts[symbol_id];
  }
  return std::max(1U, static_cast<std::uint32_t>((1 - complement) * PendingImpact::max_weight));
}

std::vector<PendingImpact> compute_impacts(const SnapshotDiff& diff, std::vector<ExecutedFunctions>& sets) {
  std::vector<ExecutedFunctions> changed_sets;
  std::vector<std::uint32_t> test_counts(diff.change_numbers.size());
  for (ExecutedFunctions& set : sets) {
    SymbolSet changed = extract_changes(diff, set.symbol_ids);
    const std::vector<SymbolId> ids = changed.get_ids();
    for (const SymbolId symbol_id : ids) ++test_counts[symbol_id];
    if (!ids.empty()) changed_sets.push_back({set.test, std::move(changed)});
  }
  std::vector<PendingImpact> impacts;
  impacts.reserve(changed_sets.size());
  for (const auto& [test, changed] : changed_sets) {
    impacts.push_back({test, compute_weight(changed, diff, test_counts),
                       format_changes(changed, diff, /*includes_removals=*/false).value_or("")});
  }
  return impacts;
}

}  // namespace

void apply_changes(const SnapshotDiff& diff, std::span<const Hash> existing_tests,
                   std::vector<ExecutedFunctions>& sets, OrderIndex& index) {
  TestSet unaffected(existing_tests.begin(), existing_tests.end());
  std::erase_if(sets, [&](const ExecutedFunctions& set) { return !unaffected.contains(set.test); });
  std::vector<PendingImpact> impacts = compute_impacts(diff, sets);
  for (const PendingImpact& impact : impacts) unaffected.erase(impact.test);

  // An earlier edit counts for less than the latest.
  for (PendingImpact& impact : index.impacts) {
    impact.weight = std::max(1U, impact.weight / 2);
    if (unaffected.erase(impact.test) > 0) impacts.push_back(std::move(impact));
  }

  // A test without a record may execute the change, so it precedes those that are known not to.
  if (!sets.empty() && !std::ranges::all_of(diff.changes, &Change::is_removal)) {
    TestSet tests_with_sets(sets.size());
    for (const ExecutedFunctions& set : sets) tests_with_sets.insert(set.test);
    for (const Hash test : existing_tests) {
      if (!tests_with_sets.contains(test) && unaffected.erase(test) > 0)
        impacts.push_back({test, 1, "no record yet"});
    }
  }
  std::erase_if(index.recorded_tests, [&](Hash test) { return !unaffected.contains(test); });
  index.impacts = std::move(impacts);
}

}  // namespace sooner::impact
