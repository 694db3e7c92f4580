#include "scheduler/fault_hypotheses.hpp"

#include <algorithm>
#include <array>

namespace sooner {
namespace {

/// No row shares this bit, so as a mask it is the hypothesis that no other row fails.
constexpr ValueMask single_row_mask = ValueMask{1} << 31;

/// The total weight of the masks of each size. The last element applies to all larger sizes.
constexpr std::array<float, 5> size_weights{0.2F, 1, 1, 0.4F, 0.1F};

}  // namespace

FaultHypotheses::FaultHypotheses(std::size_t width) : hypotheses_{{single_row_mask, 0.2F}} {
  // These limits keep the number of hypotheses under 700.
  const std::size_t max_size = width <= 9 ? width : width <= 16 ? 3 : 2;
  for (std::size_t size = 0; size <= width; ++size) {
    if (size > max_size && size != width) continue;
    const std::size_t first = hypotheses_.size();
    add_masks(0, size, width);
    const float weight = size_weights[std::min(size, size_weights.size() - 1)] /
                         static_cast<float>(hypotheses_.size() - first);
    for (std::size_t i = first; i < hypotheses_.size(); ++i) hypotheses_[i].weight = weight;
  }
}

void FaultHypotheses::add_masks(ValueMask mask, std::size_t count, std::size_t width) {
  if (count == 0) {
    hypotheses_.push_back({mask, 0});
    return;
  }
  for (std::size_t bit = count - 1; bit < width; ++bit) add_masks(mask | ValueMask{1} << bit, count - 1, bit);
}

double FaultHypotheses::predict_failure(ValueMask shared) const {
  double total_weight = 0;
  double failing_weight = 0;
  for (const auto& [mask, weight] : hypotheses_) {
    total_weight += weight;
    failing_weight += (mask & ~shared) == 0 ? weight : 0;
  }
  return failing_weight == 0 ? 0 : failing_weight / total_weight;
}

bool FaultHypotheses::eliminate(ValueMask shared, bool has_failed) {
  return std::erase_if(hypotheses_, [&](const Hypothesis& hypothesis) {
           const bool predicts_failure = (hypothesis.mask & ~shared) == 0;
           return predicts_failure != has_failed;
         }) > 0;
}

ValueMask FaultHypotheses::get_suspects() const {
  ValueMask suspects = 0;
  for (const Hypothesis& hypothesis : hypotheses_) suspects |= hypothesis.mask;
  return suspects & ~single_row_mask;
}

}  // namespace sooner
