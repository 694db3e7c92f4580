#include "scheduler/covering_order.hpp"

namespace sooner {
namespace {

constexpr std::size_t max_tuple_size = 3;
/// After this many consecutive candidates without an uncovered tuple, coverage is taken to be complete.
constexpr std::size_t max_redundant_streak = 32768;
/// The attempts to cover pairs stop at either of these limits.
constexpr int max_attempt_count = 32;
constexpr std::int64_t max_retry_lookups = 500'000;

/// Returns the cost of loading a random row of `matrix`, in lookups. A large matrix exceeds the CPU's cache.
std::int64_t get_row_load_cost(const Matrix& matrix) { return matrix.tests.size() > 100'000 ? 128 : 8; }

/// Returns how many candidates with an uncovered tuple of `tuple_size` to compare for each position.
std::int64_t compute_sample_size(const Matrix& matrix, std::size_t tuple_size, std::int64_t lookup_count) {
  if (tuple_size != 2) return tuple_size == 1 ? 256 : 24;
  // Covering all pairs takes about 2 * sample size * value_count^2 lookups. This allots a quarter of
  // `lookup_count` to it.
  const std::int64_t value_count = std::ssize(matrix.value_items);
  return std::clamp<std::int64_t>(lookup_count / (8 * value_count * value_count), 32, 2048);
}

/// Returns the sum of the positions at which `order` covers the pairs that are not in `covered_pairs`.
std::uint64_t sum_pair_positions(const Matrix& matrix, std::span<const OrderedRow> order,
                                 TupleSet covered_pairs) {
  std::uint64_t sum = 0;
  for (std::size_t position = 0; position < order.size(); ++position) {
    const auto values = matrix.get_values(order[position].row);
    sum += position * covered_pairs.count_absent(values);
    covered_pairs.insert_row(values);
  }
  return sum;
}

}  // namespace

CoveringOrder::CoveringOrder(const Matrix& matrix, std::size_t max_lookup_count)
    : matrix_(matrix),
      remaining_lookups_(static_cast<std::int64_t>(max_lookup_count)),
      is_ordered_(matrix.tests.size()) {
  // A tuple as wide as the matrix is a whole row, which any order covers equally early.
  for (std::size_t size = 1; size <= max_tuple_size && size < matrix.width; ++size)
    covered_.emplace_back(matrix.value_items.size(), size);
}

std::vector<OrderedRow> CoveringOrder::order_rows(std::span<const RowIndex> rows) {
  std::vector<OrderedRow> order;
  if (remaining_lookups_ > 0) order = cover_values_and_pairs(rows);
  if (remaining_lookups_ > 0 && covered_.size() == 3) {
    for (const OrderedRow& ordered : order) mark_covered(ordered.row, 3, 3);
    cover_tuples(3, {rows.begin(), rows.end()}, order);
  }
  order.reserve(rows.size());
  for (const RowIndex row : rows) {
    if (!is_ordered_[row]) order.push_back({row, {}});
  }
  return order;
}

std::vector<OrderedRow> CoveringOrder::cover_values_and_pairs(std::span<const RowIndex> rows) {
  const auto make_attempt = [&] {
    std::vector<OrderedRow> order;
    for (std::size_t size = 1; size <= std::min<std::size_t>(covered_.size(), 2); ++size)
      cover_tuples(size, {rows.begin(), rows.end()}, order);
    return order;
  };
  // An attempt copies the covered tuples, which is cheap only for few values.
  if (covered_.size() < 2 || matrix_.value_items.size() > 128) return make_attempt();

  const TupleSet initial_values = covered_[0];
  const TupleSet initial_pairs = covered_[1];
  const auto undo_attempt = [&](std::span<const OrderedRow> order) {
    covered_[0] = initial_values;
    covered_[1] = initial_pairs;
    for (const OrderedRow& ordered : order) is_ordered_[ordered.row] = false;
  };
  const std::int64_t min_lookups = remaining_lookups_ - std::min(max_retry_lookups, remaining_lookups_ / 8);
  std::vector<OrderedRow> best_order;
  std::uint64_t best_sum = UINT64_MAX;
  for (int attempt = 0; attempt < max_attempt_count; ++attempt) {
    const std::int64_t lookups_before = remaining_lookups_;
    const std::vector<OrderedRow> order = make_attempt();
    undo_attempt(order);
    const std::uint64_t sum = sum_pair_positions(matrix_, order, initial_pairs);
    if (sum < best_sum) {
      best_sum = sum;
      best_order = order;
    }
    const std::int64_t attempt_cost = lookups_before - remaining_lookups_;
    if (order.size() < 2 || remaining_lookups_ - attempt_cost < min_lookups) break;
  }
  for (const OrderedRow& ordered : best_order) mark_covered(ordered.row, 1, 2);
  return best_order;
}

void CoveringOrder::cover_tuples(std::size_t tuple_size, std::vector<RowIndex> candidates,
                                 std::vector<OrderedRow>& order) {
  const std::size_t max_tuple_count = covered_[tuple_size - 1].count_tuples(matrix_.width);
  const std::int64_t initial_lookups = remaining_lookups_;
  const std::int64_t max_sample_size = compute_sample_size(matrix_, tuple_size, initial_lookups);
  std::size_t redundant_streak = 0;
  while (!candidates.empty() && remaining_lookups_ > 0 && redundant_streak < max_redundant_streak) {
    // The sample shrinks with the remaining lookups, so that the order degrades to a random one.
    const auto sample_size =
        static_cast<std::size_t>(1 + max_sample_size * remaining_lookups_ / initial_lookups);
    Score best_score{};
    RowIndex best_row = 0;
    // The first `sampled_count` candidates are the sample, which is drawn without replacement.
    std::size_t sampled_count = 0;
    while (sampled_count < std::min(sample_size, candidates.size()) &&
           redundant_streak < max_redundant_streak) {
      RowIndex& row = candidates[sampled_count];
      std::swap(row, candidates[sampled_count + draw_index(candidates.size() - sampled_count)]);
      const Score score = is_ordered_[row] ? Score() : compute_score(row, tuple_size, best_score.first);
      if (score.first == 0) {
        // Coverage only grows, so the row will never have a new tuple of this size.
        row = candidates.back();
        candidates.pop_back();
        ++redundant_streak;
        continue;
      }
      redundant_streak = 0;
      ++sampled_count;
      if (score > best_score) {
        best_score = score;
        best_row = row;
      }
      if (score.first == max_tuple_count) break;
    }
    if (best_score.first == 0) return;
    order.push_back(
        {best_row, {static_cast<std::uint8_t>(tuple_size), static_cast<std::uint16_t>(best_score.first)}});
    mark_covered(best_row, 1, std::max<std::size_t>(tuple_size, 2));
  }
}

/// Computes the tie-breaker only for single values, and only if the row has `min_tuple_count` new ones.
CoveringOrder::Score CoveringOrder::compute_score(RowIndex row, std::size_t tuple_size,
                                                  std::uint32_t min_tuple_count) {
  remaining_lookups_ -= get_row_load_cost(matrix_);
  const std::uint32_t count = count_absent(row, tuple_size);
  const bool needs_tie_breaker =
      tuple_size == 1 && covered_.size() > 1 && count > 0 && count >= min_tuple_count;
  return {count, needs_tie_breaker ? count_absent(row, 2) : 0};
}

std::uint32_t CoveringOrder::count_absent(RowIndex row, std::size_t tuple_size) {
  const TupleSet& tuples = covered_[tuple_size - 1];
  const auto values = matrix_.get_values(row);
  remaining_lookups_ -= static_cast<std::int64_t>(tuples.count_tuples(values.size()));
  return tuples.count_absent(values);
}

void CoveringOrder::mark_covered(RowIndex row, std::size_t min_size, std::size_t max_size) {
  is_ordered_[row] = true;
  const auto values = matrix_.get_values(row);
  for (std::size_t size = min_size; size <= std::min(max_size, covered_.size()); ++size) {
    TupleSet& tuples = covered_[size - 1];
    remaining_lookups_ -= static_cast<std::int64_t>(tuples.count_tuples(values.size()));
    tuples.insert_row(values);
  }
}

/// Returns a pseudorandom index below `size`, from the high bits of a linear congruential generator.
std::size_t CoveringOrder::draw_index(std::size_t size) {
  random_state_ = random_state_ * 6364136223846793005 + 1442695040888963407;
  return static_cast<std::size_t>((random_state_ >> 32) * size >> 32);
}

}  // namespace sooner
