#pragma once

#include <sooner/policy.hpp>

namespace sooner {

/// Limits the time spent on scheduling, which must cost less than it can save. Operations are charged an
/// estimated cost instead of a measured one, so that a replay is deterministic.
class SchedulingBudget {
 public:
  /// The amount by which the reaction to failures may overdraw the balance.
  static constexpr Duration failure_overdraft = std::chrono::milliseconds(50);

  explicit SchedulingBudget(const Suite& suite) : time_fraction_(suite.knobs.at("thinking")) {}

  void add_test_time(Duration test_time) {
    balance_ += std::chrono::duration_cast<Duration>(test_time * time_fraction_);
  }

  /// Charges `cost` and returns true, or returns false if the balance would fall below -`overdraft`.
  bool try_spend(Duration cost, Duration overdraft) {
    if (balance_ + overdraft < cost) return false;
    balance_ -= cost;
    return true;
  }

 private:
  double time_fraction_;
  Duration balance_{};
};

}  // namespace sooner
