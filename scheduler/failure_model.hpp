// Estimates each test's failure probability from its history and from the verdicts of the current run.
#pragma once

#include <optional>

#include "scheduler/neighbour_index.hpp"

namespace sooner {

/// A test belongs to several groups: one for each item of its signature, its neighbours in declared order,
/// the tests that last ran with it, and the tests that failed with it. A group that fails more or less often
/// in this run than its history predicts scales the failure odds of all its members. A failure also directly
/// increases the probabilities of the most similar tests.
class FailureModel {
 public:
  static std::vector<Knob> get_knobs();

  /// `suite` must outlive the model. All tests start as pending.
  explicit FailureModel(const Suite& suite);

  [[nodiscard]] double get_failure_probability(TestId test) const;

  /// Makes `test` one of a matrix's rows that only failures and errors may reorder. Its probability becomes
  /// `probability`, and it joins the cohort of `representative`. Call it before apply_observations.
  void pool_row(TestId test, double probability, TestId representative);

  void set_pending(TestId test, bool pending);
  [[nodiscard]] bool is_pending(TestId test) const { return is_pending_[test]; }

  /// Records the `verdict` of `test`. No probability changes until apply_observations is called.
  void observe(TestId test, Verdict verdict);
  /// Increases the probabilities of the pending tests most similar to the failed `test`, and returns them.
  /// The result is valid until the next call.
  std::span<const Neighbour> raise_neighbour_probabilities(TestId test);
  /// Returns the prediction error of the unapplied observations: the number of failures above or below the
  /// expectation, plus the number of errors.
  [[nodiscard]] double get_prediction_error() const { return prediction_error_; }
  /// Updates the groups with all recorded verdicts, and resets the prediction error.
  void apply_observations();

  /// Returns a test that had an error and shares an item with `test`, if most results for that item are
  /// errors and at most half of all tests have the item.
  [[nodiscard]] std::optional<TestId> find_similar_error(TestId test) const;

 private:
  struct Group {
    float weight = 0;
    float failures = 0;
    float expected_failures = 0;
    std::uint32_t member_count = 0;
    std::uint32_t error_count = 0;
    std::uint32_t result_count = 0;
    TestId last_error = 0;
    // The group's terms in the logarithm of a member's failure odds, and of its probability of running
    // without an error.
    float odds_shift = 0;
    float error_shift = 0;
  };
  /// The indexes in `context_groups_` of a test's groups that are not signature items. 0 means no group.
  using GroupIds = std::array<std::uint32_t, 4>;
  /// The index in GroupIds of the cohort: the tests that last ran in the same run, with the same verdict.
  static constexpr std::size_t cohort_index = 1;

  static constexpr TestId no_test = UINT32_MAX;

  [[nodiscard]] bool is_pooled(TestId test) const {
    return !representatives_.empty() && representatives_[test] != no_test;
  }
  /// Returns the shift of the logarithm of the failure odds of the pooled `test`. Passes lower it only
  /// through the cohort, which preserves the order of a matrix's rows.
  [[nodiscard]] float compute_pooled_shift(TestId test, float item_scale) const;
  void build_groups();
  void update_group(Group& group, TestId test, Verdict verdict) const;

  const Suite& suite_;
  double prior_strength_;
  double error_weight_;
  std::vector<float> prior_probabilities_;
  std::vector<float> adjusted_probabilities_;
  /// The representative of each pooled test, and otherwise `no_test`. Empty if no test is pooled.
  std::vector<TestId> representatives_;
  std::vector<bool> is_pending_;
  std::vector<std::pair<TestId, Verdict>> pending_observations_;

  double prediction_error_ = 0;

  // These members are built on first use, because a run of fast passing tests needs none of them.
  const Signatures* signatures_ = nullptr;
  std::vector<Group> item_groups_;
  std::vector<Group> context_groups_;
  std::vector<GroupIds> context_group_ids_;
  std::optional<NeighbourIndex> index_;
};

}  // namespace sooner
