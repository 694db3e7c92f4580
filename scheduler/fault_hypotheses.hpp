// Tracks which combinations of a failed row's values could cause its failure.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace sooner {

/// A subset of the failed row's values: bit i stands for its value i.
using ValueMask = std::uint32_t;

/// Each hypothesis states that exactly the rows with all values of one mask fail. Smaller masks are more
/// probable. One further hypothesis states that no other row fails.
class FaultHypotheses {
 public:
  /// `width` is the number of values of the failed row, at most 31.
  explicit FaultHypotheses(std::size_t width);

  /// Returns the probability that a row with the values `shared` fails. It is exactly 0 or 1 if all
  /// hypotheses agree.
  [[nodiscard]] double predict_failure(ValueMask shared) const;
  /// Removes the hypotheses that contradict the result of a row with the values `shared`. Returns whether
  /// there were any.
  bool eliminate(ValueMask shared, bool has_failed);

  [[nodiscard]] std::size_t size() const { return hypotheses_.size(); }
  /// Returns the values that occur in any hypothesis.
  [[nodiscard]] ValueMask get_suspects() const;

 private:
  struct Hypothesis {
    ValueMask mask;
    float weight;
  };

  /// Adds every mask that extends `mask` by `count` of the lowest `width` bits.
  void add_masks(ValueMask mask, std::size_t count, std::size_t width);

  std::vector<Hypothesis> hypotheses_;
};

}  // namespace sooner
