#pragma once

#include <sooner/policy.hpp>

namespace sooner {

/// The fraction of a run's failures that have been detected, as a function of the elapsed fraction of its
/// test time.
class DetectionCurve {
 public:
  struct Outcome {
    Duration duration;
    bool failed;
  };

  explicit DetectionCurve(std::string title) : name(std::move(title)) {}

  /// Adds `run`, whose outcomes are in execution order. A run without a failure is ignored.
  void add_run(std::span<const Outcome> run);
  /// Adds `run` in the optimal order: failing tests first, and the shortest of them first.
  void add_run_in_optimal_order(std::vector<Outcome> run);

  /// Returns the mean over the runs at evenly spaced times from 0 to 1, or an empty vector if no run has a
  /// failure.
  [[nodiscard]] std::vector<double> compute_points() const;

  std::string name;

 private:
  static constexpr std::size_t step_count = 500;

  std::array<double, step_count + 1> detected_fractions_{};
  std::size_t run_count_ = 0;
};

}  // namespace sooner
