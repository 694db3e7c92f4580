// What the runner knows of an entry: one test as CTest or Meson knows it. One process runs all the tests of
// an entry, and only that process gives them verdicts.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace sooner {

struct EntryInfo {
  static constexpr std::size_t all_processors = SIZE_MAX;

  std::string_view name = {};
  /// Entries with the same key go to the same shard.
  std::string_view shard_key = {};
  /// How many workers the entry counts as while it runs.
  std::size_t processor_count = 1;
  /// The entry starts only after all those with a higher value have started.
  int start_priority = 0;
  /// Whether some of its tests may also run ahead of it, in a process that can change nothing.
  bool allows_early_runs = false;

  // These four form no cycle.
  /// Those of them that run must finish before this entry starts, whatever their verdicts.
  std::vector<const EntryInfo*> dependencies = {};
  /// They run before this entry even if they are not selected. If one fails, this entry does not run.
  std::vector<const EntryInfo*> set_ups = {};
  /// They run after this entry even if they are not selected.
  std::vector<const EntryInfo*> clean_ups = {};
  /// If this entry is a clean-up: the set-ups that it undoes. They count as dependencies.
  std::vector<const EntryInfo*> paired_set_ups = {};
};

}  // namespace sooner
