#include "scheduler/fault_search.hpp"

#include <algorithm>
#include <bit>
#include <tuple>

#include "scheduler/id_table.hpp"

namespace sooner {
namespace {

/// A probe that is less likely to fail is left to the normal order.
constexpr double min_probe_probability = 0.02;
/// The maximum product of the numbers of buckets and hypotheses that one ranking evaluates.
constexpr std::size_t max_evaluation_count = 100'000;

}  // namespace

FaultSearch::FaultSearch(const Matrix& matrix, const FailureModel& failure_model, RowIndex failed_row,
                         std::span<const RowIndex> passed_rows)
    : matrix_(matrix),
      failure_model_(failure_model),
      failed_row_(failed_row),
      hypotheses_(matrix.get_values(failed_row).size()),
      row_buckets_(matrix.tests.size()) {
  std::vector<ValueMask> value_masks(matrix.value_items.size());
  const auto failed_values = matrix.get_values(failed_row);
  for (std::size_t i = 0; i < failed_values.size(); ++i) value_masks[failed_values[i]] = ValueMask{1} << i;

  IdTable bucket_ids;
  // Descending order puts the first declared row on top of each stack.
  for (auto row = static_cast<RowIndex>(matrix.tests.size()); row-- > 0;) {
    ValueMask shared = 0;
    for (const ValueIndex value : matrix.get_values(row)) shared |= value_masks[value];
    const std::uint32_t id =
        bucket_ids.find_or_add(shared, [&](std::uint32_t other) { return buckets_[other].shared == shared; });
    if (id == buckets_.size()) buckets_.push_back({shared});
    row_buckets_[row] = id;
    if (failure_model.is_pending(matrix.tests[row])) buckets_[id].rows.push_back(row);
  }
  std::vector<bool> has_passed(buckets_.size());
  for (const RowIndex row : passed_rows) {
    const std::uint32_t id = row_buckets_[row];
    if (!has_passed[id]) hypotheses_.eliminate(buckets_[id].shared, false);
    has_passed[id] = true;
  }
}

bool FaultSearch::has_pending_row(Bucket& bucket) const {
  while (!bucket.rows.empty() && !failure_model_.is_pending(matrix_.tests[bucket.rows.back()]))
    bucket.rows.pop_back();
  return !bucket.rows.empty();
}

void FaultSearch::rank_buckets() {
  needs_ranking_ = false;
  probe_buckets_.clear();
  failing_buckets_.clear();
  const ValueMask suspects = hypotheses_.get_suspects();
  // Each element is the number of suspects that a bucket lacks, and the bucket's index.
  std::vector<std::pair<int, std::uint32_t>> candidates;
  for (std::uint32_t id = 0; id < buckets_.size(); ++id) {
    if (has_pending_row(buckets_[id]))
      candidates.emplace_back(std::popcount(suspects & ~buckets_[id].shared), id);
  }
  const std::size_t max_count = max_evaluation_count / std::max<std::size_t>(hypotheses_.size(), 1);
  if (hypotheses_.size() > 4 && candidates.size() > max_count) {
    std::nth_element(candidates.begin(), candidates.begin() + static_cast<std::ptrdiff_t>(max_count),
                     candidates.end());
    candidates.resize(max_count);
    std::ranges::sort(candidates);
  }
  for (const auto& [distance, id] : candidates) {
    Bucket& bucket = buckets_[id];
    bucket.failure_probability = hypotheses_.predict_failure(bucket.shared);
    if (bucket.failure_probability == 1) {
      failing_buckets_.push_back(id);
    } else if (bucket.failure_probability >= min_probe_probability) {
      probe_buckets_.push_back(id);
    }
  }
  // Among equally probable buckets, the one that changes the fewest values is first.
  const auto get_sort_key = [&](std::uint32_t id) {
    return std::tuple(buckets_[id].failure_probability, std::popcount(buckets_[id].shared), id);
  };
  std::ranges::sort(probe_buckets_, std::greater(), get_sort_key);
}

std::optional<FaultSearch::Proposal> FaultSearch::find_probe(double min_probability, bool allows_duplicate) {
  const ValueMask suspects = hypotheses_.get_suspects();
  // The result of a running probe may decide that of every row with a subset of its suspects.
  std::vector<ValueMask> running_masks;
  for (const std::uint32_t id : probe_buckets_) {
    Bucket& bucket = buckets_[id];
    if (bucket.failure_probability < min_probability) break;
    if (bucket.running_probe) running_masks.push_back(bucket.shared);
    const bool is_duplicate = std::ranges::any_of(
        running_masks, [&](ValueMask running) { return (bucket.shared & suspects & ~running) == 0; });
    if ((allows_duplicate || !is_duplicate) && has_pending_row(bucket))
      return Proposal{bucket.rows.back(), true};
  }
  return std::nullopt;
}

std::optional<FaultSearch::Proposal> FaultSearch::propose_row() {
  if (needs_ranking_) rank_buckets();
  if (const auto probe = find_probe(0.5, false)) return probe;
  while (!failing_buckets_.empty() && !has_pending_row(buckets_[failing_buckets_.back()]))
    failing_buckets_.pop_back();
  if (!failing_buckets_.empty()) return Proposal{buckets_[failing_buckets_.back()].rows.back(), false};
  if (const auto probe = find_probe(0, false)) return probe;
  return find_probe(0, true);
}

void FaultSearch::start_probe(RowIndex row) {
  Bucket& bucket = buckets_[row_buckets_[row]];
  if (bucket.running_probe) return;
  bucket.running_probe = row;
  ++running_probe_count_;
}

void FaultSearch::finish_probe(RowIndex row) {
  Bucket& bucket = buckets_[row_buckets_[row]];
  if (bucket.running_probe != row) return;
  bucket.running_probe.reset();
  --running_probe_count_;
}

void FaultSearch::requeue_row(RowIndex row) {
  finish_probe(row);
  const std::uint32_t id = row_buckets_[row];
  Bucket& bucket = buckets_[id];
  // An empty bucket may be absent from the rankings.
  if (bucket.rows.empty()) {
    const double probability = hypotheses_.predict_failure(bucket.shared);
    if (probability == 1) failing_buckets_.push_back(id);
    if (probability > 0 && probability < 1) needs_ranking_ = true;
  }
  bucket.rows.push_back(row);
}

void FaultSearch::observe(RowIndex row, Verdict verdict) {
  Bucket& bucket = buckets_[row_buckets_[row]];
  finish_probe(row);
  if (verdict == Verdict::passed || verdict == Verdict::failed) {
    if (hypotheses_.eliminate(bucket.shared, verdict == Verdict::failed)) needs_ranking_ = true;
  } else if (verdict == Verdict::error) {
    // Similar rows probably have the same error, so they are left to the normal order.
    bucket.rows.clear();
  }
}

bool FaultSearch::can_explain_failure(RowIndex row) const {
  return hypotheses_.predict_failure(buckets_[row_buckets_[row]].shared) > 0;
}

std::vector<ItemId> FaultSearch::list_suspects(RowIndex row, bool is_shared) const {
  const ValueMask shared = buckets_[row_buckets_[row]].shared;
  const auto values = matrix_.get_values(failed_row_);
  std::vector<ItemId> items;
  for (ValueMask mask = hypotheses_.get_suspects() & (is_shared ? shared : ~shared); mask != 0;
       mask &= mask - 1)
    items.push_back(matrix_.value_items[values[std::countr_zero(mask)]]);
  return items;
}

}  // namespace sooner
