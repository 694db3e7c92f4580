#include "scheduler/detection_curve.hpp"

#include <algorithm>
#include <cmath>

namespace sooner {

void DetectionCurve::add_run(std::span<const Outcome> run) {
  const auto failure_count = static_cast<double>(std::ranges::count_if(run, &Outcome::failed));
  if (failure_count == 0) return;
  ++run_count_;
  Duration total(1);
  for (const Outcome& outcome : run) total += outcome.duration;
  Duration elapsed{};
  for (const auto& [duration, failed] : run) {
    elapsed += duration;
    const double time_fraction = static_cast<double>(elapsed.count()) / static_cast<double>(total.count());
    if (failed)
      detected_fractions_.at(static_cast<std::size_t>(std::ceil(time_fraction * step_count))) +=
          1 / failure_count;
  }
}

void DetectionCurve::add_run_in_optimal_order(std::vector<Outcome> run) {
  std::ranges::sort(run, {},
                    [](const Outcome& outcome) { return std::pair(!outcome.failed, outcome.duration); });
  add_run(run);
}

std::vector<double> DetectionCurve::compute_points() const {
  std::vector<double> means;
  double sum = 0;
  for (std::size_t step = 0; run_count_ > 0 && step <= step_count; ++step) {
    sum += detected_fractions_[step];
    means.push_back(sum / static_cast<double>(run_count_));
  }
  return means;
}

}  // namespace sooner
