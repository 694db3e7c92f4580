#include "lib/impact/change_tracker.hpp"

#include <algorithm>
#include <ranges>

#include "lib/impact/adjacent_duplicates.hpp"
#include "lib/impact/serialization.hpp"
#include "lib/process/wait_status.hpp"

namespace sooner::impact {
namespace {

using Sets = std::vector<ExecutedFunctions>;

/// --changed-only never reads this namespace.
constexpr std::string_view order_namespace = "change order";
/// Each run after an edit rewrites the sets, so beyond this size they get no further test.
constexpr std::size_t max_sets_size = 32 << 20;

Hash hash_name(const TestInfo& test) { return hash(test.name); }

OrderIndex load_index(KeyValueStore& store) {
  return deserialize<OrderIndex>(store.get(order_namespace, "index")).value_or(OrderIndex());
}

}  // namespace

void ChangeTracker::start(KeyValueStore& store, bool retries_analysis) {
  identity_ = compute_program_identity();
  index_ = load_index(store);
  if (index_.identity == identity_) {
    const std::vector<std::uint32_t> unrecorded = list_unrecorded_tests(index_);
    if (unrecorded.empty()) return;
    if (const auto snapshot = deserialize<Snapshot>(store.get(order_namespace, "snapshot")))
      recorder_.publish_plan(*snapshot, unrecorded);
    return;
  }
  if (index_.unsupported_identity == identity_ && !retries_analysis) return;
  const Blobs previous{store.get(order_namespace, "snapshot"), store.get(order_namespace, "sets")};
  try {
    analysis_.emplace([&] { return analyze(previous); });
  } catch (const std::system_error& error) {
    analysis_error_ = error.what();
  }
}

/// Runs in the child process, and returns a serialized AnalysisResult.
std::string ChangeTracker::analyze(const Blobs& previous) {
  const std::optional<Snapshot> snapshot = deserialize<Snapshot>(previous.snapshot);
  std::optional<Sets> sets = deserialize<Sets>(previous.sets);
  AnalysisResult result{index_, {}};
  if (!snapshot || !sets) {
    sets.emplace();
    result.index = {};
  }
  SnapshotDiff diff = compare_snapshot_in_process(snapshot.value_or(Snapshot()), list_loaded_modules(),
                                                  TracingScope::repatchable_functions);
  const std::vector<Hash> existing_tests(std::from_range, catalog_.tests | std::views::transform(hash_name));
  add_entry_points(diff.snapshot, existing_tests, *sets);
  apply_changes(diff, existing_tests, *sets, result.index);
  recorder_.publish_plan(diff.snapshot, list_unrecorded_tests(result.index));

  result.blobs = {serialize(diff.snapshot), serialize(*sets)};
  result.index.identity = identity_;
  result.index.generation = hash(result.blobs.snapshot, hash(identity_));
  return serialize(result);
}

/// A test's own function may be impossible to patch, and then no record has it. `test_names` has the hash of
/// each work item's name.
void ChangeTracker::add_entry_points(const Snapshot& snapshot, std::span<const Hash> test_names,
                                     Sets& sets) const {
  absl::flat_hash_map<Hash, SymbolSet*> sets_by_test(sets.size());
  for (ExecutedFunctions& set : sets) sets_by_test[set.test] = &set.symbol_ids;
  const EntryPoints entry_points(tree_, snapshot);
  for (const auto& [item, name] : std::views::zip(tree_.work_items, test_names)) {
    if (const auto set = sets_by_test.find(name); set != sets_by_test.end())
      entry_points.add_to_set(item, *set->second);
  }
}

std::vector<std::uint32_t> ChangeTracker::list_unrecorded_tests(const OrderIndex& index) const {
  std::vector<std::uint32_t> work_items;
  for (const TestInfo* test : tests_) {
    if (!test->metadata->disabled && test->index_in_program < FunctionRecorder::max_test_count &&
        !std::ranges::binary_search(index.recorded_tests, hash_name(*test)))
      work_items.push_back(test->index_in_program);
  }
  return work_items;
}

void ChangeTracker::collect_analysis() {
  if (!analysis_) return;
  const ProcessOutcome outcome = analysis_->wait_for_outcome();
  analysis_.reset();
  if (!outcome) {
    analysis_error_ = outcome.error().message;
    index_.unsupported_identity = identity_;
  } else if (std::optional<AnalysisResult> result = deserialize<AnalysisResult>(outcome->output)) {
    index_ = std::move(result->index);
    new_blobs_ = std::move(result->blobs);
  } else {
    analysis_error_ = "the analysis " + format_wait_status(outcome->wait_status);
  }
}

std::expected<std::vector<ChangeImpact>, std::string> ChangeTracker::finish_analysis() {
  collect_analysis();
  if (index_.identity != identity_)
    return std::unexpected(analysis_error_.value_or("the analysis has failed"));
  std::vector<ChangeImpact> impacts;
  if (index_.impacts.empty()) return impacts;
  absl::flat_hash_map<Hash, const PendingImpact*> by_test;
  for (const PendingImpact& impact : index_.impacts) by_test[impact.test] = &impact;
  for (TestId id = 0; id < tests_.size(); ++id) {
    const auto found = by_test.find(hash_name(*tests_[id]));
    if (found == by_test.end()) continue;
    const PendingImpact& impact = *found->second;
    impacts.push_back({id, static_cast<double>(impact.weight) / PendingImpact::max_weight, impact.reason});
  }
  return impacts;
}

void ChangeTracker::merge_records(std::span<const FunctionRecorder::Record> records, OrderIndex& index,
                                  std::string& sets_blob) const {
  Sets sets = deserialize<Sets>(sets_blob).value_or(Sets());
  absl::flat_hash_map<Hash, std::size_t> set_indexes(sets.size());
  for (std::size_t set_index = 0; set_index < sets.size(); ++set_index)
    set_indexes[sets[set_index].test] = set_index;

  for (const auto& [work_item, symbol_ids] : records) {
    if (!finished_tests_.contains(work_item)) continue;
    const Hash test = hash_name(catalog_.tests[work_item]);
    index.recorded_tests.push_back(test);
    if (sets_blob.size() > max_sets_size && !set_indexes.contains(test)) continue;
    const auto [entry, is_new] = set_indexes.try_emplace(test, sets.size());
    if (is_new) sets.push_back({test});
    for (const SymbolId symbol_id : symbol_ids) sets[entry->second].symbol_ids.add(symbol_id);
  }
  std::ranges::sort(index.recorded_tests);
  erase_adjacent_duplicates(index.recorded_tests);
  sets_blob = serialize(sets);
}

void ChangeTracker::save(KeyValueStore& store) {
  if (identity_.empty() || is_analyzing()) return;
  collect_analysis();
  const std::vector<FunctionRecorder::Record> records = recorder_.list_records();
  if (!new_blobs_ && !analysis_error_ && records.empty() && index_.impacts.empty()) return;

  OrderIndex index = load_index(store);
  if (index_.identity != identity_) {
    index.unsupported_identity = index_.unsupported_identity;
    store.put(order_namespace, "index", serialize(index));
    return;
  }
  std::string sets_blob;
  if (index.generation == index_.generation) {
    if (!records.empty()) sets_blob = store.get(order_namespace, "sets");
  } else if (new_blobs_) {
    index = index_;
    sets_blob = std::move(new_blobs_->sets);
    store.put(order_namespace, "snapshot", new_blobs_->snapshot);
  } else {
    // A run of another build has replaced the snapshot that the records refer to.
    return;
  }
  new_blobs_.reset();

  if (!records.empty()) merge_records(records, index, sets_blob);
  if (!sets_blob.empty()) store.put(order_namespace, "sets", sets_blob);
  absl::flat_hash_set<Hash> finished_names;
  for (const std::uint32_t work_item : finished_tests_)
    finished_names.insert(hash_name(catalog_.tests[work_item]));
  std::erase_if(index.impacts,
                [&](const PendingImpact& impact) { return finished_names.contains(impact.test); });
  store.put(order_namespace, "index", serialize(index));
}

}  // namespace sooner::impact
