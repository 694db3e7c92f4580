// The dependencies of each test and of the program's start-up, as stored in the history.
#pragma once

#include "lib/impact/input_tracker.hpp"
#include "lib/runner/key_value_store.hpp"
#include "lib/runner/test_catalog.hpp"
#include "lib/runtime/test_tree.hpp"

namespace sooner::impact {

/// A sparse bit set of the symbols that a process has executed.
class SymbolSet {
 public:
  /// Returns the set of the indexes at which `flags` is not 0.
  static SymbolSet from_flags(std::span<const std::uint8_t> flags);

  void add(SymbolId symbol_id);
  void add(const SymbolSet& other);
  [[nodiscard]] std::vector<SymbolId> get_ids() const;

  auto fields() { return std::tie(blocks_); }

 private:
  struct Block {
    std::uint32_t index;
    std::uint32_t bits;
  };
  /// Sorted by index. No block is empty.
  std::vector<Block> blocks_;
};

struct TestDependencies {
  /// The record is valid only while this equals AnalysisState::epoch.
  Hash epoch = 0;
  /// Why the test must run even if nothing else changes, or empty.
  std::string pending_run_reason = {};
  /// Why the test's inputs cannot be tracked, such as "calls dlopen", or empty.
  std::string untracked_reason = {};
  /// The hash of the annotations that affect the test's verdict.
  Hash annotations_hash = 0;
  /// The hash of the keys of the functions that were registered for the test.
  Hash entry_points = 0;
  bool is_concurrent = false;
  /// Whether the next recording must not share a process, because the test may make its process's record
  /// unusable for others.
  bool needs_own_process = false;
  /// The key in `shared_sets_namespace` of the symbols that the test's process executed, or empty. The test
  /// depends on these and on its own set.
  std::string shared_set_key = {};
  std::vector<Input> inputs = {};

  auto fields() {
    return std::tie(epoch, pending_run_reason, untracked_reason, annotations_hash, entry_points,
                    is_concurrent, needs_own_process, shared_set_key, inputs);
  }
  auto fields_of_version_1() {
    return std::tie(epoch, pending_run_reason, untracked_reason, annotations_hash, entry_points,
                    is_concurrent, inputs);
  }
};

/// The state of the analysis as a whole.
struct AnalysisState {
  /// The identity of the program that the stored snapshot describes.
  std::string identity = {};
  /// Changes whenever the snapshot or the epoch does, so that a run whose state has been replaced saves
  /// nothing.
  Hash generation = 0;
  /// Changes whenever the start-up does, which invalidates every test's record.
  Hash epoch = 0;
  std::string epoch_reason;
  TestDependencies startup = {};
  SymbolSet startup_symbols = {};

  auto fields() { return std::tie(identity, generation, epoch, epoch_reason, startup, startup_symbols); }
};

// Namespaces in the key-value store. A test's dependencies and its symbol set are stored separately, because
// most runs need only the former.
constexpr std::string_view program_namespace = "impact";
constexpr std::string_view dependencies_namespace = "impact record";
constexpr std::string_view symbol_sets_namespace = "impact slots";
constexpr std::string_view shared_sets_namespace = "impact shared sets";

Hash hash_annotations(const TestInfo& test);

/// Finds the symbols that sooner calls through a test's registration, and that no code references.
class EntryPoints {
 public:
  EntryPoints(const TestTree& tree, const Snapshot& snapshot);

  /// Adds the entry points of `item` to `symbol_ids`, and returns a hash of their keys.
  Hash add_to_set(const WorkItem& item, SymbolSet& symbol_ids) const;

 private:
  [[nodiscard]] const Snapshot::Entry* find_entry_at(std::uintptr_t address) const;

  const TestTree& tree_;
  const Snapshot& snapshot_;
  /// The base address of each loaded module and its index in the snapshot, or -1, sorted by address.
  std::vector<std::pair<std::uintptr_t, int>> bases_;
};

}  // namespace sooner::impact
