// Computes the fingerprint of one symbol: a hash in which each address is replaced by the identity of its
// target.
#pragma once

#include <absl/container/flat_hash_set.h>

#include "lib/impact/fingerprints.hpp"
#include "lib/impact/literal_index.hpp"

namespace sooner::impact {

/// The results of the first pass over the whole program.
struct ProgramScan {
  const ProgramImage& program;
  const Decoder& decoder;
  // `codes` and `is_referenced` are indexed by symbol index.
  std::vector<FunctionCode> codes = {};
  /// Whether anything points at the symbol's start, or at the padding before it.
  std::vector<bool> is_referenced = {};
  absl::flat_hash_map<const ModuleImage*, LiteralIndex> literals = {};
};

/// Returns the table that follows `target` if `target` is in the padding before it, and otherwise null.
const Symbol* find_table_after_padding(const Target& target);

class FingerprintBuilder {
 public:
  FingerprintBuilder(const ProgramScan& scan, Fingerprint& result) : scan_(scan), result_(result) {}

  void add(std::uint64_t number) { result_.hash = hash(number, result_.hash); }
  void add(std::string_view bytes) { result_.hash = hash(bytes, result_.hash); }
  /// Hashes unnamed data by its content. Hashes a symbol by its key, and adds an edge to that symbol.
  void add(const Target& target);
  void add(const Reference& reference, const ModuleImage& image, const Symbol& function);
  void add_function(const ModuleImage& image, const Symbol& function);
  /// Hashes `bytes`, which start at `begin` in `image`, with each pointer replaced by its target.
  void add_data(const ModuleImage& image, Address begin, std::string_view bytes);

  void add_edge(std::uint32_t index, DependencyEdge::Kind kind) { result_.edges.push_back({index, kind}); }

 private:
  void add_symbol(const Target& target);
  void add_literal(const ModuleImage& image, Address start);
  void add_relative_table(const Target& table, const Symbol& function);
  void add_edges_to_neighbours(const Target& target);
  void add_edges_to_distant_tables(const ModuleImage& image, Address address);

  const ProgramScan& scan_;
  Fingerprint& result_;
  /// The literals with pointers that are currently being hashed. They may form a cycle.
  absl::flat_hash_set<Address> active_literals_;
};

}  // namespace sooner::impact
