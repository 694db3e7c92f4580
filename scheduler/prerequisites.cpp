// Schedules each order-dependent test after all tests that are declared before it, under any policy.
#include <algorithm>
#include <set>

#include "scheduler/policies.hpp"

namespace sooner {
namespace {

class PrerequisitePolicy final : public Policy {
 public:
  PrerequisitePolicy(std::unique_ptr<Policy> policy, std::size_t test_count,
                     std::span<const TestId> dependents)
      : policy_(std::move(policy)),
        dependents_(dependents.begin(), dependents.end()),
        is_dispatched_(test_count) {}

  TestId next(std::size_t worker) override {
    while (is_dispatched_[first_pending_]) ++first_pending_;
    TestId test = first_pending_;
    if (deferred_tests_.erase(test) == 0) {
      test = policy_->next(worker);
      while (test > first_pending_ && dependents_.contains(test)) {
        deferred_tests_.insert(test);
        test = policy_->next(worker);
      }
    }
    if (test < is_dispatched_.size()) is_dispatched_[test] = true;
    return test;
  }

  bool take_back(TestId test) override {
    if (!policy_->take_back(test)) return false;
    is_dispatched_[test] = false;
    first_pending_ = std::min(first_pending_, test);
    return true;
  }

  void observe(TestId test, Verdict verdict, Duration duration) override {
    policy_->observe(test, verdict, duration);
  }
  void observe_changes(std::span<const ChangeImpact> impacts) override { policy_->observe_changes(impacts); }
  void observe_set_up(TestId test, Duration duration) override { policy_->observe_set_up(test, duration); }
  [[nodiscard]] bool allows_batches() const override { return policy_->allows_batches(); }
  [[nodiscard]] std::string reason(TestId test) const override {
    return dependents_.contains(test) ? "order-dependent: after the tests declared ahead of it"
                                      : policy_->reason(test);
  }
  [[nodiscard]] std::string explain(TestId test) const override {
    return dependents_.contains(test) ? reason(test) : policy_->explain(test);
  }

 private:
  std::unique_ptr<Policy> policy_;
  std::set<TestId> dependents_;
  /// The dependents that `policy_` returned before their prerequisites.
  std::set<TestId> deferred_tests_;
  std::vector<bool> is_dispatched_;
  /// All tests with lower ids have been dispatched.
  TestId first_pending_ = 0;
};

}  // namespace

std::unique_ptr<Policy> enforce_prerequisites(std::unique_ptr<Policy> policy, std::size_t test_count,
                                              std::span<const TestId> dependents) {
  if (dependents.empty()) return policy;
  return std::make_unique<PrerequisitePolicy>(std::move(policy), test_count, dependents);
}

}  // namespace sooner
