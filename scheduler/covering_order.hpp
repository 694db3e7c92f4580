// Orders the rows of a matrix so that they cover all values, then all pairs, then all triples, early.
#pragma once

#include "scheduler/tuple_set.hpp"

namespace sooner {

/// What a row adds to the rows before it.
struct CoverageGain {
  /// The size of the smallest tuples that the row is the first to cover, from 1 to 3. 0 means none.
  std::uint8_t tuple_size = 0;
  /// The number of those tuples.
  std::uint16_t tuple_count = 0;
};

struct OrderedRow {
  RowIndex row;
  CoverageGain gain;
};

/// A greedy search: each next row is the one with most uncovered tuples in a sample of the remaining rows.
/// The order is the same on every platform.
class CoveringOrder {
 public:
  /// `matrix` must outlive this object. All calls together look up about `max_lookup_count` tuples at most.
  CoveringOrder(const Matrix& matrix, std::size_t max_lookup_count);

  /// Returns a permutation of the ascending `rows`, which continues the coverage of earlier calls. The rows
  /// that add nothing, or that the lookup limit excludes, are last and in ascending order.
  std::vector<OrderedRow> order_rows(std::span<const RowIndex> rows);

 private:
  /// The number of new tuples of the current size, then of the next size as a tie-breaker.
  using Score = std::pair<std::uint32_t, std::uint32_t>;

  /// Covers the values and pairs of `rows`. If that is cheap it makes several attempts, and keeps the one
  /// that covers pairs earliest.
  std::vector<OrderedRow> cover_values_and_pairs(std::span<const RowIndex> rows);
  /// Appends `candidates` to `order` until none has an uncovered tuple of `tuple_size` values.
  void cover_tuples(std::size_t tuple_size, std::vector<RowIndex> candidates, std::vector<OrderedRow>& order);
  Score compute_score(RowIndex row, std::size_t tuple_size, std::uint32_t min_tuple_count);
  std::uint32_t count_absent(RowIndex row, std::size_t tuple_size);
  /// Inserts the tuples of `row` that have `min_size` to `max_size` values.
  void mark_covered(RowIndex row, std::size_t min_size, std::size_t max_size);
  std::size_t draw_index(std::size_t size);

  const Matrix& matrix_;
  std::int64_t remaining_lookups_;
  /// The covered tuples, indexed by tuple size minus 1.
  std::vector<TupleSet> covered_;
  std::vector<bool> is_ordered_;
  std::uint64_t random_state_ = 0;
};

}  // namespace sooner
