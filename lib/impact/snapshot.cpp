#include "lib/impact/snapshot.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "lib/impact/fingerprints.hpp"
#include "lib/impact/patches.hpp"
#include "lib/impact/serialization.hpp"
#include "lib/impact/symbol_names.hpp"
#include "lib/process/children.hpp"
#include "lib/process/subprocess.hpp"
#include "lib/process/wait_status.hpp"

namespace sooner::impact {
namespace {

using Entry = Snapshot::Entry;
constexpr std::uint32_t no_symbol = UINT32_MAX;

class SnapshotComparer {
 public:
  SnapshotComparer(const Snapshot& previous, const ProgramImage& program, TracingScope scope)
      : previous_(previous),
        program_(program),
        scope_(scope),
        fingerprints_(compute_fingerprints(program)),
        previous_entries_(fingerprints_.size()) {
    if (fingerprints_.size() > max_symbol_count)
      throw std::runtime_error(fmt::format("it has more than {} functions and variables", max_symbol_count));
    // A mocking library that patches functions itself would copy a patch, or make its page read-only.
    if (scope == TracingScope::repatchable_functions &&
        std::ranges::any_of(fingerprints_, &Fingerprint::calls_mprotect))
      throw std::runtime_error("the program calls mprotect, so it may patch its own code");
  }

  SnapshotDiff compare() {
    build_entries();
    assign_symbol_ids();
    build_reverse_edges();
    const auto opaque =
        propagate([&](std::uint32_t symbol) { return fingerprints_[symbol].is_opaque; }, false);
    const auto changed = propagate(
        [&](std::uint32_t symbol) {
          return previous_entries_[symbol] == nullptr ||
                 previous_entries_[symbol]->hash != fingerprints_[symbol].hash;
        },
        true);

    // An ID that no current symbol has retained maps to the first change, which denotes a removal.
    result_.changes.emplace_back();
    result_.change_numbers.resize(previous_.symbol_id_count);
    for (const Entry& entry : previous_.entries) result_.change_numbers[entry.symbol_id] = 1;
    for (std::uint32_t symbol = 0; symbol < fingerprints_.size(); ++symbol) {
      if (opaque[symbol] != no_symbol) entries_[symbol].flags |= Entry::opaque;
      if (previous_entries_[symbol] == nullptr) continue;
      if (changed[symbol] != no_symbol)
        result_.changes.push_back(
            {get_name(changed[symbol]), changed[symbol] != symbol ? get_name(symbol) : ""});
      result_.change_numbers[previous_entries_[symbol]->symbol_id] =
          changed[symbol] != no_symbol ? result_.changes.size() : 0;
    }
    return std::move(result_);
  }

 private:
  [[nodiscard]] bool is_in_scope(std::size_t symbol, std::uint8_t patch_offset) const {
    if (scope_ == TracingScope::all_functions) return true;
    return !is_library_function(names_[symbol]) &&
           fingerprints_[symbol].first_label_offset >= patch_offset + patch_size;
  }

  void build_entries() {
    std::vector<std::string>& modules = result_.snapshot.modules;
    const auto add = [&](Address address, std::optional<std::uint8_t> patch_offset) {
      const Fingerprint& fingerprint = fingerprints_[entries_.size()];
      const bool is_traced =
          patch_offset && !fingerprint.contains_data && is_in_scope(entries_.size(), *patch_offset);
      entries_.push_back(
          {fingerprint.key, fingerprint.hash, address, 0, static_cast<std::uint16_t>(modules.size()),
           is_traced ? *patch_offset : std::uint8_t{0}, is_traced ? Entry::traced : Entry::was_untraced});
    };
    for (const ModuleImage& image : program_.images) {
      for (const Symbol& symbol : image.symbols) {
        names_.push_back(symbol.name);
        // The padding up to the next symbol may be patched too.
        const Address available_size =
            &symbol != &image.symbols.back() ? (&symbol)[1].address - symbol.address : symbol.size;
        add(symbol.address,
            symbol.kind == Symbol::Kind::function
                ? find_patch_offset(symbol.address, image.file.get_bytes_at(symbol.address, available_size))
                : std::nullopt);
      }
      modules.emplace_back(image.module.name);
    }
    while (entries_.size() < fingerprints_.size()) add(0, std::nullopt);
  }

  void assign_symbol_ids() {
    absl::flat_hash_map<Hash, const Entry*> by_key(previous_.entries.size());
    for (const Entry& entry : previous_.entries) by_key[entry.key] = &entry;
    result_.snapshot.symbol_id_count = std::max<SymbolId>(previous_.symbol_id_count, entries_.size());
    std::vector<bool> is_taken(result_.snapshot.symbol_id_count);
    for (std::size_t symbol = 0; symbol < entries_.size(); ++symbol) {
      const auto found = by_key.extract(entries_[symbol].key);
      if (!found) continue;
      previous_entries_[symbol] = found.mapped();
      entries_[symbol].symbol_id = previous_entries_[symbol]->symbol_id;
      is_taken[entries_[symbol].symbol_id] = true;
      entries_[symbol].flags |= previous_entries_[symbol]->flags & Entry::was_untraced;
    }
    SymbolId free_id = 0;
    for (std::size_t symbol = 0; symbol < entries_.size(); ++symbol) {
      if (previous_entries_[symbol] != nullptr) continue;
      while (is_taken[free_id]) ++free_id;
      entries_[symbol].symbol_id = free_id++;
    }
    result_.snapshot.startup = entries_[Fingerprints::get_startup_index(program_)].symbol_id;
  }

  /// Returns whether a change propagates along `edge`. It does not for a call to a traced function, because
  /// the records show which tests executed that function.
  [[nodiscard]] bool propagates_changes(const DependencyEdge& edge) const {
    return edge.kind != DependencyEdge::Kind::calls ||
           (entries_[edge.index].flags & Entry::was_untraced) != 0;
  }

  void build_reverse_edges() {
    for (std::uint32_t symbol = 0; symbol < fingerprints_.size(); ++symbol) {
      for (const DependencyEdge& edge : fingerprints_[symbol].edges) {
        if (propagates_changes(edge)) reverse_edges_.push_back({edge.index, {symbol, edge.kind}});
      }
    }
    std::ranges::sort(reverse_edges_);
  }

  /// Returns, for each symbol, the index of a transitive dependency that satisfies `has_property`, or
  /// `no_symbol`. `may_use` edges are followed only if `includes_neighbours`.
  template <class Property>
  std::vector<std::uint32_t> propagate(const Property& has_property, bool includes_neighbours) {
    std::vector<std::uint32_t> origins(fingerprints_.size(), no_symbol);
    std::vector<std::uint32_t> reached;
    for (std::uint32_t symbol = 0; symbol < fingerprints_.size(); ++symbol) {
      if (!has_property(symbol)) continue;
      origins[symbol] = symbol;
      reached.push_back(symbol);
    }
    for (std::size_t i = 0; i < reached.size(); ++i) {
      const std::uint32_t symbol = reached[i];
      const std::span uses(std::ranges::lower_bound(reverse_edges_, symbol, {}, &ReverseEdge::first),
                           std::ranges::upper_bound(reverse_edges_, symbol, {}, &ReverseEdge::first));
      for (const auto& [used, user] : uses) {
        // An unchanged function cannot refer to a neighbour that is new in this build.
        const bool propagates = user.kind != DependencyEdge::Kind::may_use ||
                                (includes_neighbours && previous_entries_[symbol] != nullptr);
        if (!propagates || origins[user.index] != no_symbol) continue;
        origins[user.index] = origins[symbol];
        reached.push_back(user.index);
      }
    }
    return origins;
  }

  [[nodiscard]] std::string get_name(std::uint32_t symbol) const {
    return symbol < names_.size() ? std::string(names_[symbol]) : fingerprints_[symbol].display_name;
  }

  using ReverseEdge = std::pair<std::uint32_t, DependencyEdge>;

  const Snapshot& previous_;
  const ProgramImage& program_;
  TracingScope scope_;
  SnapshotDiff result_;
  // The following four members are indexed by symbol index.
  Fingerprints fingerprints_;
  std::vector<Entry>& entries_ = result_.snapshot.entries;
  std::vector<const Entry*> previous_entries_;
  std::vector<std::string_view> names_;
  /// Pairs of a symbol's index and an edge to one of its dependents, sorted.
  std::vector<ReverseEdge> reverse_edges_;
};

}  // namespace

SnapshotDiff compare_snapshot_in_process(const Snapshot& previous, const std::vector<Module>& modules,
                                         TracingScope scope) {
  KeySet keys(previous.entries.size());
  for (const Entry& entry : previous.entries) keys.insert(entry.key);
  // The process is about to exit, so these objects are never freed.
  const auto* program = new ProgramImage(modules, keys);
  return (new SnapshotComparer(previous, *program, scope))->compare();
}

SnapshotDiff compare_snapshot(const Snapshot& previous, const std::vector<Module>& modules) {
  const ProcessOutcome outcome = run_in_child([&] {
    SnapshotDiff diff = compare_snapshot_in_process(previous, modules, TracingScope::all_functions);
    return serialize(diff);
  });
  if (!outcome) throw std::runtime_error(outcome.error().message);
  if (auto diff = deserialize<SnapshotDiff>(outcome->output)) return std::move(*diff);
  throw std::runtime_error("the analysis " + format_wait_status(outcome->wait_status));
}

}  // namespace sooner::impact
