// Exact search for the pending tests most similar to a given one.
#pragma once

#include <sooner/policy.hpp>

#include <array>

namespace sooner {

/// A search result. The sizes are those of the intersection and the union of its signature with the query's.
struct Neighbour {
  TestId test;
  std::uint32_t intersection_size;
  std::uint32_t union_size;

  [[nodiscard]] double get_similarity() const { return static_cast<double>(intersection_size) / union_size; }
};

/// Tests are stored in blocks of 512 slots. All signatures in a block have the same size, so that within a
/// block similarity depends only on the intersection size. A search sums the bitsets of the query's items in
/// bit-sliced counters, and examines only the tests whose count could exceed that of the worst neighbour so
/// far. A binary tree over the blocks bounds the similarity within each subtree, so that a search visits few
/// blocks.
class NeighbourIndex {
 public:
  /// `signatures` must outlive the index. All tests start as pending.
  explicit NeighbourIndex(const Signatures& signatures);

  void set_pending(TestId test, bool pending);

  /// Returns at most `max_neighbour_count` pending tests that share an item with `test`, in descending order
  /// of similarity, with ties in declared order. The result is valid until the next call.
  std::span<const Neighbour> find_nearest(TestId test, std::size_t max_neighbour_count);

 private:
  static constexpr std::size_t block_size = 512;
  static constexpr std::size_t max_plane_count = 32;
  using Bits = std::array<std::uint64_t, block_size / 64>;

  struct Block {
    Bits pending{};
    std::uint32_t signature_size = 0;
    std::uint32_t pending_count = 0;
  };

  /// A subtree of blocks. Node 1 is the root, the children of node i are 2i and 2i + 1, and block b is node
  /// `leaf_count_` + b.
  struct Node {
    std::uint32_t min_signature_size = UINT32_MAX;
    TestId min_test = UINT32_MAX;
    /// The number of blocks that have a pending test.
    std::uint32_t pending_block_count = 0;
  };

  /// The bitsets of a common item, one for each block. A rare item has only a list of slots, in
  /// `rare_slots_`.
  struct Postings {
    std::vector<Bits> bits;
    /// Whether a test in each node has the item.
    std::vector<std::uint8_t> in_node;
  };

  void build_blocks();
  void build_tree();
  void index_items();
  void count_rare_item(ItemId item);
  [[nodiscard]] std::uint32_t compute_min_intersection(std::size_t block) const;
  /// Returns a neighbour at least as near as every test in `node` that shares no rare item with the query.
  [[nodiscard]] Neighbour compute_bound(std::size_t node) const;
  /// Searches the blocks of `node` that have no rare item of the query, unless `bound` excludes them.
  void search_subtree(std::size_t node, const Neighbour& bound);
  void search_block(std::size_t block);
  void add_candidate(Neighbour candidate);

  const Signatures& signatures_;
  std::vector<Block> blocks_;
  std::size_t leaf_count_ = 0;
  std::vector<Node> nodes_;
  std::vector<std::uint32_t> slot_by_test_;
  std::vector<TestId> test_by_slot_;
  std::vector<std::unique_ptr<Postings>> common_postings_;
  std::vector<std::size_t> rare_begin_;
  std::vector<std::uint32_t> rare_slots_;

  // The state of the current search.
  std::uint32_t query_size_ = 0;
  std::size_t query_block_ = 0;
  std::size_t max_result_count_ = 0;
  std::size_t plane_count_ = 0;
  std::vector<const Postings*> query_postings_;
  std::vector<Bits> rare_counts_;
  std::vector<std::uint32_t> rare_hits_;
  /// The blocks whose `rare_hits_` are nonzero.
  std::vector<std::size_t> rare_blocks_;
  std::vector<Neighbour> result_heap_;
};

}  // namespace sooner
