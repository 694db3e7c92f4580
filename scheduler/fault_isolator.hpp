// Runs a FaultSearch for each unexplained failure in a matrix.
#pragma once

#include <deque>
#include <set>
#include <tuple>

#include "scheduler/fault_search.hpp"
#include "scheduler/scheduling_budget.hpp"

namespace sooner {

/// Each matrix has at most one search at a time. A failure that it cannot explain starts the next one.
class FaultIsolator {
 public:
  enum class Outcome : std::uint8_t {
    /// The verdict is not a failure of a row, or the budget allows no further search.
    ignored,
    /// The failure starts a search, now or after the current one.
    new_fault,
    /// The current search explains the failure.
    known_fault,
  };

  /// All arguments must outlive the isolator. `failure_model` tells which tests are pending.
  FaultIsolator(const Suite& suite, const MatrixSet& matrices, const FailureModel& failure_model);

  Outcome observe(TestId test, Verdict verdict, Duration duration);
  /// Returns the pending test that should run next, or nothing if no search needs one.
  std::optional<TestId> propose_test();
  /// Records that the test of the last propose_test call has been dispatched.
  void accept_proposal();
  /// Records that `test` is pending again.
  void requeue_test(TestId test);

  /// Returns why a search selected `test`, or an empty string if none did.
  [[nodiscard]] std::string_view get_reason(TestId test) const;

 private:
  struct MatrixState {
    std::optional<FaultSearch> search;
    std::vector<RowIndex> passed_rows;
    std::deque<RowIndex> unexplained_failures;
  };

  /// Replaces the search of matrix `index` by one for its next unexplained failure. Returns false if there is
  /// none, or if the budget is exhausted.
  bool start_next_search(std::uint32_t index);
  [[nodiscard]] std::string format_reason(TestId failed_test, bool is_probe,
                                          std::span<const ItemId> items) const;

  const Suite& suite_;
  const MatrixSet& matrices_;
  const FailureModel& failure_model_;
  SchedulingBudget budget_;
  std::vector<MatrixState> states_;
  /// The indexes of the matrices whose searches may have a row to propose.
  std::set<std::uint32_t> active_matrices_;
  /// The last proposal, which is for the first of `active_matrices_`.
  FaultSearch::Proposal proposal_{};

  std::vector<std::string> reasons_{""};
  /// The index in `reasons_` for each test. Empty until a proposal is accepted.
  std::vector<std::uint32_t> reason_indexes_;
  /// What the last of `reasons_` describes: the failed test, whether the row is a probe, and the items.
  std::tuple<TestId, bool, std::vector<ItemId>> last_reason_key_{UINT32_MAX, false, {}};
};

}  // namespace sooner
