// The stored fingerprints of one build, and their comparison with the next build.
#pragma once

#include <string>
#include <tuple>
#include <vector>

#include "lib/impact/hash.hpp"
#include "lib/symbols/modules.hpp"

namespace sooner::impact {

/// A dense ID that a symbol retains across builds for as long as it exists.
using SymbolId = std::uint32_t;
constexpr SymbolId max_symbol_count = 1 << 22;

struct Snapshot {
  struct Entry {
    enum Flag : std::uint8_t {
      /// The function can be patched, at `patch_offset` bytes from its start.
      traced = 1,
      /// The function could not be patched in some build, so a record may lack it although it was executed.
      was_untraced = 2,
      /// The symbol, or an untraced one that it uses, accesses state outside the process in a way that cannot
      /// be traced.
      opaque = 4,
    };
    Hash key;
    Hash hash;
    std::uint64_t address;
    SymbolId symbol_id;
    std::uint16_t module;
    std::uint8_t patch_offset;
    std::uint8_t flags;
  };

  /// The names of the project's own modules.
  std::vector<std::string> modules;
  /// Sorted by module and address. Entries without a symbol come last, with `module` equal to
  /// `modules.size()`.
  std::vector<Entry> entries;
  SymbolId symbol_id_count = 0;
  SymbolId startup = 0;

  auto fields() { return std::tie(modules, entries, symbol_id_count, startup); }
};

struct Change {
  /// Mangled names or display names. `user` is empty if the symbol itself has changed, and both are empty if
  /// it was removed.
  std::string changed;
  std::string user;

  auto fields() { return std::tie(changed, user); }
  [[nodiscard]] bool is_removal() const { return changed.empty(); }
};

struct SnapshotDiff {
  Snapshot snapshot;
  std::vector<Change> changes;
  /// For each symbol ID of the previous snapshot, the one-based index of its element in `changes`, or 0 if it
  /// is unchanged.
  std::vector<std::uint32_t> change_numbers;

  auto fields() { return std::tie(snapshot, changes, change_numbers); }
};

/// Which functions a snapshot marks as `traced`. A change to any other is attributed to its callers.
enum class TracingScope : std::uint8_t {
  all_functions,
  /// The project's own functions that can be patched again while they are on a stack.
  repatchable_functions,
};

/// As `compare_snapshot`, but in this process, which must exit afterwards because no memory is freed.
SnapshotDiff compare_snapshot_in_process(const Snapshot& previous, const std::vector<Module>& modules,
                                         TracingScope scope);

/// Fingerprints `modules` in a child process, and compares them with `previous`. Throws std::runtime_error
/// with the reason on failure.
SnapshotDiff compare_snapshot(const Snapshot& previous, const std::vector<Module>& modules);

}  // namespace sooner::impact
