#include "lib/impact/test_dependencies.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "lib/impact/adjacent_duplicates.hpp"

namespace sooner::impact {
namespace {

constexpr SymbolId block_size = 32;

template <class Function>
std::uintptr_t get_address(Function* pointer) {
  return reinterpret_cast<std::uintptr_t>(pointer);
}

/// Returns the address of the code that a test's body leads to, besides its invoker.
struct GetEntryAddress {
  std::uintptr_t operator()(const MacroBody& body) const { return get_address(body.metadata_function); }
  std::uintptr_t operator()(const CallableBody& body) const { return get_address(body.call); }
  std::uintptr_t operator()(const FunctionBody& body) const { return get_address(body.code_address); }
};

void add_hooks(const Hooks& hooks, std::vector<std::uintptr_t>& addresses) {
  for (const HookPair& pair : hooks) {
    for (const auto* hook : {&pair.set_up, &pair.tear_down}) {
      const auto* function_pointer = hook->target<void (*)()>();
      addresses.push_back(function_pointer != nullptr ? get_address(*function_pointer) : 0);
    }
  }
}

}  // namespace

SymbolSet SymbolSet::from_flags(std::span<const std::uint8_t> flags) {
  constexpr std::array<std::uint8_t, block_size> unset{};
  SymbolSet set;
  for (SymbolId first = 0; first < flags.size(); first += block_size) {
    if (flags.size() - first >= block_size && std::memcmp(&flags[first], unset.data(), block_size) == 0)
      continue;
    Block block{first / block_size, 0};
    for (SymbolId bit = 0; bit < block_size && first + bit < flags.size(); ++bit)
      block.bits |= (flags[first + bit] != 0 ? 1U : 0U) << bit;
    if (block.bits != 0) set.blocks_.push_back(block);
  }
  return set;
}

void SymbolSet::add(SymbolId symbol_id) {
  const std::uint32_t index = symbol_id / block_size;
  auto block = std::ranges::lower_bound(blocks_, index, {}, &Block::index);
  if (block == blocks_.end() || block->index != index) block = blocks_.insert(block, {index, 0});
  block->bits |= 1U << symbol_id % block_size;
}

void SymbolSet::add(const SymbolSet& other) {
  std::vector<Block> merged(blocks_.size() + other.blocks_.size());
  std::ranges::merge(blocks_, other.blocks_, merged.begin(), {}, &Block::index, &Block::index);
  for (std::size_t i = 1; i < merged.size(); ++i) {
    if (merged[i - 1].index == merged[i].index) merged[i - 1].bits |= merged[i].bits;
  }
  erase_adjacent_duplicates(merged, &Block::index);
  blocks_ = std::move(merged);
}

std::vector<SymbolId> SymbolSet::get_ids() const {
  std::vector<SymbolId> ids;
  for (auto [index, bits] : blocks_) {
    for (; bits != 0; bits &= bits - 1) ids.push_back(index * block_size + std::countr_zero(bits));
  }
  return ids;
}

Hash hash_annotations(const TestInfo& test) {
  const TestMetadata& metadata = *test.metadata;
  Hash digest = hash(metadata.timeout.value_or(Duration(-1)).count(), metadata.expected_failure ? 1 : 0);
  for (const std::string_view path : metadata.inputs) digest = hash(path, digest);
  return digest;
}

EntryPoints::EntryPoints(const TestTree& tree, const Snapshot& snapshot) : tree_(tree), snapshot_(snapshot) {
  for (const Module& module : list_loaded_modules()) {
    const auto found = std::ranges::find(snapshot.modules, module.name);
    bases_.emplace_back(module.base, found != snapshot.modules.end() ? found - snapshot.modules.begin() : -1);
  }
  std::ranges::sort(bases_);
}

const Snapshot::Entry* EntryPoints::find_entry_at(std::uintptr_t address) const {
  const auto next = std::ranges::upper_bound(bases_, std::pair(address, INT32_MAX));
  if (address == 0 || next == bases_.begin()) return nullptr;
  const auto [base, module] = next[-1];
  const auto after = std::ranges::upper_bound(
      snapshot_.entries, std::pair(module, address - base), {}, [](const Snapshot::Entry& entry) {
        return std::pair<int, std::uintptr_t>(entry.module, entry.address);
      });
  return after != snapshot_.entries.begin() && after[-1].module == module ? &after[-1] : nullptr;
}

Hash EntryPoints::add_to_set(const WorkItem& item, SymbolSet& symbol_ids) const {
  std::vector addresses{get_address(item.get_invoker()), std::visit(GetEntryAddress(), item.test_case->body)};
  add_hooks(tree_.worker_hooks, addresses);
  if (item.fixture != nullptr) {
    add_hooks(item.fixture->one_time_hooks, addresses);
    for (const void* const address : item.fixture->code_addresses) addresses.push_back(get_address(address));
  }

  Hash keys = 0;
  for (const std::uintptr_t address : addresses) {
    const Snapshot::Entry* entry = find_entry_at(address);
    keys = hash(entry != nullptr ? entry->key : 0, keys);
    if (entry != nullptr) symbol_ids.add(entry->symbol_id);
  }
  return keys;
}

}  // namespace sooner::impact
