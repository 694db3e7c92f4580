// Finds the combination of values that makes one row of a matrix fail, and the other rows that have it.
#pragma once

#include "scheduler/failure_model.hpp"
#include "scheduler/fault_hypotheses.hpp"
#include "scheduler/matrices.hpp"

namespace sooner {

/// A *probe* is a row on whose result the hypotheses disagree. The search proposes the probe that is most
/// likely to fail, which in a full matrix differs from the failed rows on one axis. When no probe is left, it
/// proposes the rows that fail under all hypotheses.
class FaultSearch {
 public:
  struct Proposal {
    RowIndex row;
    bool is_probe;
  };

  /// Starts from `failed_row`, with the evidence that `passed_rows` passed. `failure_model` tells which tests
  /// are pending. It and `matrix` must outlive the search.
  FaultSearch(const Matrix& matrix, const FailureModel& failure_model, RowIndex failed_row,
              std::span<const RowIndex> passed_rows);

  /// Returns the pending row that should run next, or nothing if none is likely to fail.
  std::optional<Proposal> propose_row();
  /// Records that the proposed probe `row` has been dispatched.
  void start_probe(RowIndex row);
  /// Records that `row` is pending again.
  void requeue_row(RowIndex row);
  /// Records the `verdict` of `row`. A failure must be one for which can_explain_failure is true.
  void observe(RowIndex row, Verdict verdict);

  [[nodiscard]] bool can_explain_failure(RowIndex row) const;
  [[nodiscard]] bool has_running_probe() const { return running_probe_count_ > 0; }
  /// Returns whether the hypotheses have changed since the last proposal.
  [[nodiscard]] bool needs_ranking() const { return needs_ranking_; }
  [[nodiscard]] RowIndex get_failed_row() const { return failed_row_; }
  /// Returns the items of the failed row that may cause its failure and that `row` has, or lacks if not
  /// `is_shared`.
  [[nodiscard]] std::vector<ItemId> list_suspects(RowIndex row, bool is_shared) const;

 private:
  /// The rows that share the same values with the failed row.
  struct Bucket {
    ValueMask shared;
    /// A stack that contains all pending rows of the bucket, and possibly others.
    std::vector<RowIndex> rows = {};
    std::optional<RowIndex> running_probe = {};
    double failure_probability = 0;
  };

  /// Removes the rows that are not pending from the top of `bucket`. Returns whether a row remains.
  bool has_pending_row(Bucket& bucket) const;
  /// Recomputes `probe_buckets_` and `failing_buckets_`.
  void rank_buckets();
  /// Returns a row of the first bucket that has `min_probability`, and no running probe unless
  /// `allows_duplicate`.
  std::optional<Proposal> find_probe(double min_probability, bool allows_duplicate);
  void finish_probe(RowIndex row);

  const Matrix& matrix_;
  const FailureModel& failure_model_;
  RowIndex failed_row_;
  FaultHypotheses hypotheses_;
  std::vector<Bucket> buckets_;
  /// The index in `buckets_` of each row.
  std::vector<std::uint32_t> row_buckets_;
  /// The indexes of the buckets of probes, in descending order of failure probability.
  std::vector<std::uint32_t> probe_buckets_;
  /// The indexes of the buckets that fail under all hypotheses.
  std::vector<std::uint32_t> failing_buckets_;
  std::size_t running_probe_count_ = 0;
  bool needs_ranking_ = true;
};

}  // namespace sooner
