#include "scheduler/neighbour_index.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

namespace sooner {
namespace {

bool is_nearer(const Neighbour& a, const Neighbour& b) {
  const std::uint64_t left = std::uint64_t{a.intersection_size} * b.union_size;
  const std::uint64_t right = std::uint64_t{b.intersection_size} * a.union_size;
  return left != right ? left > right : a.test < b.test;
}

std::uint64_t get_bit_mask(std::size_t slot) { return std::uint64_t{1} << (slot % 64); }

}  // namespace

NeighbourIndex::NeighbourIndex(const Signatures& signatures) : signatures_(signatures) {
  build_blocks();
  build_tree();
  index_items();
  rare_hits_.resize(blocks_.size());
}

void NeighbourIndex::build_blocks() {
  std::vector<TestId> by_size(signatures_.size());
  std::iota(by_size.begin(), by_size.end(), 0);
  std::stable_sort(by_size.begin(), by_size.end(),
                   [&](TestId a, TestId b) { return signatures_.of(a).size() < signatures_.of(b).size(); });
  slot_by_test_.resize(by_size.size());
  for (const TestId test : by_size) {
    const auto size = static_cast<std::uint32_t>(signatures_.of(test).size());
    if (test_by_slot_.size() % block_size == 0 || blocks_.back().signature_size != size) {
      test_by_slot_.resize(blocks_.size() * block_size);
      blocks_.push_back({.signature_size = size});
    }
    slot_by_test_[test] = static_cast<std::uint32_t>(test_by_slot_.size());
    test_by_slot_.push_back(test);
  }
}

void NeighbourIndex::build_tree() {
  leaf_count_ = std::bit_ceil(blocks_.size());
  nodes_.resize(2 * leaf_count_);
  for (std::size_t block = 0; block < blocks_.size(); ++block) {
    for (std::size_t node = leaf_count_ + block; node > 0; node /= 2) {
      nodes_[node].min_signature_size =
          std::min(nodes_[node].min_signature_size, blocks_[block].signature_size);
      nodes_[node].min_test = std::min(nodes_[node].min_test, test_by_slot_[block * block_size]);
    }
  }
  for (TestId test = 0; test < slot_by_test_.size(); ++test) set_pending(test, true);
}

void NeighbourIndex::index_items() {
  std::vector<std::size_t> use_counts;
  for (TestId test = 0; test < slot_by_test_.size(); ++test) {
    for (const ItemId item : signatures_.of(test)) {
      if (item >= use_counts.size()) use_counts.resize(item + 1);
      ++use_counts[item];
    }
  }
  common_postings_.resize(use_counts.size());
  rare_begin_.resize(use_counts.size() + 1);
  for (ItemId item = 0; item < use_counts.size(); ++item) {
    const bool is_common = use_counts[item] > blocks_.size();
    if (is_common) {
      common_postings_[item] = std::make_unique<Postings>(
          Postings{std::vector<Bits>(blocks_.size()), std::vector<std::uint8_t>(nodes_.size())});
    }
    rare_begin_[item + 1] = rare_begin_[item] + (is_common ? 0 : use_counts[item]);
  }
  rare_slots_.resize(rare_begin_.back());
  for (TestId test = 0; test < slot_by_test_.size(); ++test) {
    const std::uint32_t slot = slot_by_test_[test];
    for (const ItemId item : signatures_.of(test)) {
      if (Postings* postings = common_postings_[item].get()) {
        postings->bits[slot / block_size][slot % block_size / 64] |= get_bit_mask(slot);
        for (std::size_t node = leaf_count_ + slot / block_size; node > 0 && postings->in_node[node] == 0;
             node /= 2)
          postings->in_node[node] = 1;
      } else {
        --use_counts[item];
        rare_slots_[rare_begin_[item] + use_counts[item]] = slot;
      }
    }
  }
}

void NeighbourIndex::set_pending(TestId test, bool pending) {
  const std::uint32_t slot = slot_by_test_[test];
  Block& block = blocks_[slot / block_size];
  std::uint64_t& word = block.pending[slot % block_size / 64];
  if (((word & get_bit_mask(slot)) != 0) == pending) return;
  word ^= get_bit_mask(slot);
  const int delta = pending ? 1 : -1;
  const bool was_empty = block.pending_count == 0;
  block.pending_count += delta;
  if (!was_empty && block.pending_count > 0) return;
  for (std::size_t node = leaf_count_ + slot / block_size; node > 0; node /= 2)
    nodes_[node].pending_block_count += delta;
}

void NeighbourIndex::count_rare_item(ItemId item) {
  for (std::size_t i = rare_begin_[item]; i < rare_begin_[item + 1]; ++i) {
    const std::uint32_t slot = rare_slots_[i];
    const std::size_t block = slot / block_size;
    Bits* plane = &rare_counts_[block * plane_count_];
    if (rare_hits_[block] == 0) {
      std::fill_n(plane, plane_count_, Bits{});
      rare_blocks_.push_back(block);
    }
    ++rare_hits_[block];
    // Increments the slot's bit-sliced counter: flips its bits until one becomes 1.
    for (;; ++plane) {
      std::uint64_t& word = (*plane)[slot % block_size / 64];
      word ^= get_bit_mask(slot);
      if ((word & get_bit_mask(slot)) != 0) break;
    }
  }
}

std::span<const Neighbour> NeighbourIndex::find_nearest(TestId test, std::size_t max_neighbour_count) {
  result_heap_.clear();
  if (max_neighbour_count == 0) return result_heap_;
  const auto query = signatures_.of(test);
  query_size_ = static_cast<std::uint32_t>(query.size());
  max_result_count_ = max_neighbour_count;
  plane_count_ = std::bit_width(query_size_);
  rare_counts_.resize(std::max(rare_counts_.size(), blocks_.size() * plane_count_));
  for (const std::size_t block : rare_blocks_) rare_hits_[block] = 0;
  rare_blocks_.clear();
  query_postings_.clear();
  for (const ItemId item : query) {
    if (common_postings_[item]) {
      query_postings_.push_back(common_postings_[item].get());
    } else {
      count_rare_item(item);
    }
  }

  // The query's block usually contains close neighbours, which allow most other blocks to be skipped.
  query_block_ = slot_by_test_[test] / block_size;
  search_block(query_block_);
  for (const std::size_t block : rare_blocks_) {
    if (block != query_block_) search_block(block);
  }
  search_subtree(1, compute_bound(1));
  std::sort_heap(result_heap_.begin(), result_heap_.end(), is_nearer);
  return result_heap_;
}

Neighbour NeighbourIndex::compute_bound(std::size_t node) const {
  if (nodes_[node].pending_block_count == 0) return {0, 0, 1};
  std::uint32_t max_intersection = 0;
  for (const Postings* item : query_postings_) max_intersection += item->in_node[node];
  const std::uint32_t min_size = std::max(nodes_[node].min_signature_size, max_intersection);
  return {nodes_[node].min_test, max_intersection, query_size_ + min_size - max_intersection};
}

void NeighbourIndex::search_subtree(std::size_t node, const Neighbour& bound) {
  if (bound.intersection_size == 0) return;
  if (result_heap_.size() == max_result_count_ && !is_nearer(bound, result_heap_.front())) return;
  if (node >= leaf_count_) {
    const std::size_t block = node - leaf_count_;
    if (block != query_block_ && rare_hits_[block] == 0) search_block(block);
    return;
  }
  const std::array bounds{compute_bound(2 * node), compute_bound(2 * node + 1)};
  const std::size_t first = is_nearer(bounds[1], bounds[0]) ? 1 : 0;
  search_subtree(2 * node + first, bounds[first]);
  search_subtree(2 * node + 1 - first, bounds[1 - first]);
}

/// Solves intersection / (query size + signature size - intersection) >= the worst similarity so far.
/// Equality suffices only if `block` starts with a test that is declared before the worst neighbour.
std::uint32_t NeighbourIndex::compute_min_intersection(std::size_t block) const {
  if (result_heap_.size() < max_result_count_) return 1;
  const Neighbour& worst = result_heap_.front();
  const std::uint64_t product =
      std::uint64_t{worst.intersection_size} * (query_size_ + blocks_[block].signature_size);
  const std::uint64_t tie_allowance = test_by_slot_[block * block_size] < worst.test ? 1 : 0;
  return static_cast<std::uint32_t>((product - tie_allowance) / (worst.intersection_size + worst.union_size) +
                                    1);
}

void NeighbourIndex::search_block(std::size_t block) {
  const Block& current_block = blocks_[block];
  if (current_block.pending_count == 0) return;
  std::uint32_t max_count = std::min<std::uint32_t>(rare_hits_[block], query_size_ - query_postings_.size());
  std::uint32_t max_intersection = max_count;
  for (const Postings* item : query_postings_) max_intersection += item->in_node[leaf_count_ + block];
  const std::uint32_t min_intersection = compute_min_intersection(block);
  if (min_intersection > std::min(max_intersection, current_block.signature_size)) return;

  std::array<Bits, max_plane_count> counts;
  for (std::size_t plane = 0; plane < plane_count_; ++plane) {
    counts[plane] = max_count > 0 ? rare_counts_[block * plane_count_ + plane] : Bits{};
  }
  for (const Postings* item : query_postings_) {
    if (item->in_node[leaf_count_ + block] == 0) continue;
    Bits carry = item->bits[block];
    ++max_count;
    const std::size_t used_plane_count = std::bit_width(max_count);
    for (std::size_t plane = 0; plane < used_plane_count; ++plane) {
      for (std::size_t word = 0; word < carry.size(); ++word) {
        const std::uint64_t before = counts[plane][word];
        counts[plane][word] = before ^ carry[word];
        carry[word] &= before;
      }
    }
  }

  Bits qualifying_bits;
  qualifying_bits.fill(~std::uint64_t{0});
  for (std::size_t plane = 0; plane < plane_count_; ++plane) {
    if ((min_intersection >> plane & 1) != 0) {
      for (std::size_t word = 0; word < qualifying_bits.size(); ++word)
        qualifying_bits[word] &= counts[plane][word];
    } else {
      for (std::size_t word = 0; word < qualifying_bits.size(); ++word)
        qualifying_bits[word] |= counts[plane][word];
    }
  }
  for (std::size_t word = 0; word < qualifying_bits.size(); ++word) {
    for (std::uint64_t bits = qualifying_bits[word] & current_block.pending[word]; bits != 0;
         bits &= bits - 1) {
      const int bit = std::countr_zero(bits);
      std::uint32_t intersection_size = 0;
      for (std::size_t plane = 0; plane < plane_count_; ++plane)
        intersection_size |= (counts[plane][word] >> bit & 1) << plane;
      add_candidate({test_by_slot_[block * block_size + word * 64 + bit], intersection_size,
                     query_size_ + current_block.signature_size - intersection_size});
    }
  }
}

void NeighbourIndex::add_candidate(Neighbour candidate) {
  if (result_heap_.size() == max_result_count_) {
    if (!is_nearer(candidate, result_heap_.front())) return;
    std::pop_heap(result_heap_.begin(), result_heap_.end(), is_nearer);
    result_heap_.pop_back();
  }
  result_heap_.push_back(candidate);
  std::push_heap(result_heap_.begin(), result_heap_.end(), is_nearer);
}

}  // namespace sooner
