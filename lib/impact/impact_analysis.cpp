#include "lib/impact/impact_analysis.hpp"

#include <absl/container/flat_hash_set.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <random>

#include "lib/impact/adjacent_duplicates.hpp"
#include "lib/impact/serialization.hpp"
#include "lib/impact/trace_session.hpp"
#include "lib/process/current_process.hpp"
#include "lib/runner/text.hpp"
#include "lib/symbols/demangle.hpp"

namespace sooner::impact {

std::optional<std::string> find_unsupported_reason() {
#ifndef __x86_64__
  return "impact analysis needs an x86-64 processor";
#endif
  const char* preloaded = std::getenv("LD_PRELOAD");
  if (preloaded != nullptr && contains(preloaded, "vgpreload"))
    return "code cannot be patched under Valgrind";
  if (is_under_debugger()) return "code cannot be patched under a debugger";
  return std::nullopt;
}

namespace {

Hash generate_random_hash() {
  std::random_device device;
  return Hash{device()} << 32 | device();
}

/// Returns `symbol` demangled and shortened for a message. A test's own function is shown by the test's name.
std::string format_symbol_name(const std::string& symbol) {
  constexpr std::size_t max_length = 160;
  const std::string name = absl::StrReplaceAll(
      symbol.starts_with("_Z") ? demangle_symbol(symbol.c_str()) : symbol, {{"(anonymous namespace)::", ""}});
  constexpr std::string_view test_prefix = "sooner_test_";
  if (const std::size_t start = name.find(test_prefix); start != std::string::npos) {
    const std::size_t id_start = start + test_prefix.size();
    const std::string id = name.substr(id_start, name.find_first_of(":<>(", id_start) - id_start);
    return "the code of " + absl::StrReplaceAll(id, {{"_dot_", "."}});
  }
  return name.size() > max_length ? name.substr(0, find_character_start(name, max_length)) + "..." : name;
}

}  // namespace

std::optional<std::string> format_changes(const SymbolSet& symbol_ids, const SnapshotDiff& diff,
                                          bool includes_removals) {
  std::vector<const Change*> changes;
  for (const SymbolId symbol_id : symbol_ids.get_ids()) {
    const std::uint32_t change_number =
        symbol_id < diff.change_numbers.size() ? diff.change_numbers[symbol_id] : 0;
    if (change_number != 0 && (includes_removals || !diff.changes[change_number - 1].is_removal()))
      changes.push_back(&diff.changes[change_number - 1]);
  }
  if (changes.empty()) return std::nullopt;
  const auto get_sort_key = [](const Change* change) {
    // The user's functions sort first, because they are more informative than the library templates that they
    // use.
    const std::string_view name = change->changed;
    return std::tuple(change->is_removal(), name.starts_with("_ZNSt") || name.starts_with("_ZN7testing"),
                      name, std::string_view(change->user));
  };
  std::ranges::sort(changes, {}, get_sort_key);
  const Change& first = *changes.front();
  if (first.is_removal()) return "a function that it executed has been removed";
  std::erase_if(changes, [](const Change* change) { return change->is_removal(); });
  erase_adjacent_duplicates(changes, &Change::changed);
  const std::size_t other_count = changes.size() - 1;
  return fmt::format("changed: {}{}{}", format_symbol_name(first.changed),
                     first.user.starts_with("_Z") ? ", used by " + format_symbol_name(first.user) : "",
                     other_count > 0 ? fmt::format(", and {} more", other_count) : "");
}

namespace {

class ImpactAnalyzer {
 public:
  ImpactAnalyzer(const TestTree& tree, KeyValueStore& store, InputTracker& input_tracker,
                 AnalysisState& state)
      : tree_(tree), store_(store), input_tracker_(input_tracker), state_(state) {
    state = deserialize<AnalysisState>(store.get(program_namespace, "header")).value_or(AnalysisState());
    store.for_each(dependencies_namespace, [&](std::string_view name, std::string_view bytes) {
      if (auto record = deserialize<TestDependencies>(bytes)) records_.emplace(name, std::move(*record));
    });
  }

  /// Updates the stored snapshot, records and state if the program or an input of its start-up has changed.
  void update_state(bool may_probe) {
    const std::string identity = compute_program_identity();
    std::optional<std::string> reason = find_startup_input_change();
    if (identity == state_.identity && !reason) return;

    std::optional<Snapshot> snapshot = deserialize<Snapshot>(store_.get(program_namespace, "snapshot"));
    if (!snapshot || state_.identity.empty()) reason = "its records are missing";
    if (identity != state_.identity || !snapshot) {
      SnapshotDiff diff = compare_snapshot(snapshot.value_or(Snapshot()), list_loaded_modules());
      // Removals are ignored: a function that only registered a test is removed with that test, and any other
      // had a caller, which has changed.
      if (!reason) reason = format_changes(state_.startup_symbols, diff, /*includes_removals=*/false);
      if (!reason) mark_affected_tests(diff);
      erase_unused_shared_sets();
      remove_changed_startup_symbols(diff);
      snapshot = std::move(diff.snapshot);
      store_.put(program_namespace, "snapshot", serialize(*snapshot));
    }
    // An untracked input may have changed too.
    if (!reason && !state_.startup.untracked_reason.empty())
      reason = "the program " + state_.startup.untracked_reason;
    if (reason) begin_epoch(*reason);
    if (may_probe) {
      Observation startup = probe_startup(*snapshot, input_tracker_);
      state_.startup = std::move(startup.record);
      state_.startup_symbols.add(startup.symbol_ids);
    }
    state_.identity = identity;
    state_.generation = generate_random_hash();
    store_.put(program_namespace, "header", serialize(state_));
  }

  TestImpact get_test_impact(const TestInfo& test) {
    const auto found = records_.find(std::string(test.name));
    if (found == records_.end()) return {"no record yet", true};
    TestImpact impact = get_record_impact(test, found->second);
    impact.needs_own_process = found->second.needs_own_process;
    return impact;
  }

 private:
  TestImpact get_record_impact(const TestInfo& test, const TestDependencies& record) {
    if (record.epoch != state_.epoch) return {"before the first test, " + state_.epoch_reason, true};
    if (!record.pending_run_reason.empty()) return {record.pending_run_reason, true};
    if (record.annotations_hash != hash_annotations(test)) return {"changed: its annotations", true};
    if (const auto input = input_tracker_.find_change(record.inputs)) return {"changed: " + *input, true};
    return {record.untracked_reason.empty() ? "" : "always runs: it " + record.untracked_reason, false};
  }

  /// Returns why the start-up's record is stale regardless of the program's code, or nullopt if it is not.
  std::optional<std::string> find_startup_input_change() {
    if (!state_.startup.pending_run_reason.empty()) return state_.startup.pending_run_reason;
    if (const auto input = input_tracker_.find_change(state_.startup.inputs)) return "changed: " + *input;
    return std::nullopt;
  }

  /// Maps the key of each valid symbol set to the message for its changes, which is empty if it has none.
  using SetChanges = absl::flat_hash_map<std::string, std::string>;

  SetChanges find_set_changes(std::string_view name_space, const SnapshotDiff& diff) {
    SetChanges changes;
    store_.for_each(name_space, [&](std::string_view key, std::string_view bytes) {
      if (const auto symbol_ids = deserialize<SymbolSet>(bytes))
        changes.emplace(key, format_changes(*symbol_ids, diff, /*includes_removals=*/true).value_or(""));
    });
    return changes;
  }

  static std::string get_set_change(const SetChanges& changes, const std::string& key) {
    const auto found = changes.find(key);
    return found != changes.end() ? found->second : "its record is missing";
  }

  void erase_unused_shared_sets() {
    absl::flat_hash_set<std::string> unused_keys;
    store_.for_each(shared_sets_namespace,
                    [&](std::string_view key, std::string_view /*bytes*/) { unused_keys.emplace(key); });
    for (const auto& [name, record] : records_) unused_keys.erase(record.shared_set_key);
    for (const std::string& key : unused_keys) store_.erase(shared_sets_namespace, key);
  }

  /// Stores a `pending_run_reason` for each test that `diff` affects, and erases the records of removed
  /// tests.
  void mark_affected_tests(const SnapshotDiff& diff) {
    absl::flat_hash_map<std::string, const WorkItem*> tests(tree_.work_items.size());
    for (const WorkItem& item : tree_.work_items) tests.emplace(item.format_name(), &item);
    const EntryPoints entry_points(tree_, diff.snapshot);
    const SetChanges own_changes = find_set_changes(symbol_sets_namespace, diff);
    const SetChanges shared_changes = find_set_changes(shared_sets_namespace, diff);

    for (auto& [name, record] : records_) {
      const auto test = tests.find(name);
      if (test == tests.end()) {
        erase_record(name);
      } else if (record.pending_run_reason.empty()) {
        SymbolSet unused;
        record.pending_run_reason = get_set_change(own_changes, name);
        if (record.pending_run_reason.empty() && !record.shared_set_key.empty())
          record.pending_run_reason = get_set_change(shared_changes, record.shared_set_key);
        if (record.pending_run_reason.empty() &&
            entry_points.add_to_set(*test->second, unused) != record.entry_points)
          record.pending_run_reason = "changed: its fixture or its hooks";
        if (!record.pending_run_reason.empty()) store_.put(dependencies_namespace, name, serialize(record));
      }
    }
  }

  /// Removes changed and removed symbols from the start-up's set, because the ID of a removed symbol is
  /// reused.
  void remove_changed_startup_symbols(const SnapshotDiff& diff) {
    SymbolSet unchanged;
    for (const SymbolId symbol_id : state_.startup_symbols.get_ids()) {
      if (symbol_id < diff.change_numbers.size() && diff.change_numbers[symbol_id] == 0)
        unchanged.add(symbol_id);
    }
    state_.startup_symbols = std::move(unchanged);
  }

  void begin_epoch(const std::string& reason) {
    state_ = {.epoch = generate_random_hash(), .epoch_reason = reason};
  }

  void erase_record(std::string_view test) {
    store_.erase(dependencies_namespace, test);
    store_.erase(symbol_sets_namespace, test);
  }

  const TestTree& tree_;
  KeyValueStore& store_;
  InputTracker& input_tracker_;
  AnalysisState& state_;
  absl::flat_hash_map<std::string, TestDependencies> records_;
};

/// Returns why the annotations in `description` make the test always run, or nullopt if they do not.
std::optional<std::string> get_annotation_reason(const TestMetadata& metadata) {
  if (metadata.always_runs) return "always runs: it has the annotation always_run";
  for (const std::string_view path : metadata.inputs) {
    // Otherwise a typo in `path` would leave the real input unchecked.
    std::error_code ignored;
    if (!std::filesystem::exists(path, ignored))
      return fmt::format("always runs: its input {} does not exist", path);
  }
  return std::nullopt;
}

}  // namespace

ImpactResult analyze_impact(const TestTree& tree, const Selection& tests, KeyValueStore& store,
                            InputTracker& input_tracker, bool may_probe) {
  ImpactResult result{.fallback_reason = find_unsupported_reason()};
  if (result.fallback_reason) return result;
  ImpactAnalyzer analyzer(tree, store, input_tracker, result.state);
  analyzer.update_state(may_probe);
  if (const std::string& untracked_reason = result.state.startup.untracked_reason;
      !untracked_reason.empty()) {
    result.fallback_reason = "before its first test the program " + untracked_reason;
    return result;
  }
  result.tests.reserve(tests.size());
  for (const TestInfo* test : tests) {
    std::optional<std::string> reason = get_annotation_reason(*test->metadata);
    result.tests.push_back(reason ? TestImpact{std::move(*reason)} : analyzer.get_test_impact(*test));
  }
  return result;
}

}  // namespace sooner::impact
