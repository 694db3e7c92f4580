// A fingerprint for each function and variable of the program.
#pragma once

#include "lib/impact/program_image.hpp"

namespace sooner::impact {

/// A dependency of a symbol on the symbol at `index`.
struct DependencyEdge {
  enum class Kind : std::uint8_t {
    /// The symbol calls the function or takes its address. If the function is traced, the records show which
    /// tests executed it.
    calls,
    uses,
    /// The symbol references an address close to the object.
    may_use,
  };
  std::uint32_t index;
  Kind kind;

  // NOLINTNEXTLINE(modernize-use-nullptr): an ordering is compared with 0.
  auto operator<=>(const DependencyEdge&) const = default;
};

struct Fingerprint {
  /// Identifies the symbol across builds.
  Hash key = 0;
  /// The hash of the symbol's content, with the keys but not the content of the symbols that it references.
  Hash hash = 0;
  std::vector<DependencyEdge> edges = {};
  /// Whether the symbol accesses state outside the process in a way that cannot be traced.
  bool is_opaque = false;
  bool contains_data = false;
  bool calls_mprotect = false;
  /// As in FunctionCode.
  std::uint32_t first_label_offset = UINT32_MAX;
  /// The name for messages, if the fingerprint belongs to no symbol.
  std::string display_name = {};
};

/// The fingerprints of the symbols, by symbol index, followed by those of components that have no symbol.
struct Fingerprints : std::vector<Fingerprint> {
  /// Returns the index of the fingerprint of the initial values of all thread-local variables.
  static std::uint32_t get_thread_locals_index(const ProgramImage& program) { return program.symbol_count; }
  /// Returns the index of the fingerprint of the static initialisers, which has edges to the system
  /// libraries.
  static std::uint32_t get_startup_index(const ProgramImage& program) { return program.symbol_count + 1; }
};

/// Fingerprints `program`, with one thread for each core. Throws std::runtime_error with the reason if
/// `program` cannot be analysed.
Fingerprints compute_fingerprints(const ProgramImage& program);

}  // namespace sooner::impact
