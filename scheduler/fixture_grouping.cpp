#include <deque>
#include <list>

#include "scheduler/policies.hpp"

namespace sooner {
namespace {

class FixtureGroupingPolicy final : public Policy {
 public:
  FixtureGroupingPolicy(std::unique_ptr<Policy> inner, const Suite& suite)
      : inner_(std::move(inner)), suite_(suite) {
    for (const Candidate& test : suite.tests) ++fixtures_[test.shared_set_up].remaining_count;
  }

  TestId next(std::size_t worker) override {
    if (current_fixture_ == 0 || fixtures_[current_fixture_].remaining_count == 0) {
      if (buffered_tests_.empty()) fetch_next_test(worker);
      current_fixture_ = suite_.tests.at(buffered_tests_.front()).shared_set_up;
    }
    Fixture& fixture = fixtures_[current_fixture_];
    while (fixture.buffered_tests.empty()) fetch_next_test(worker);
    const TestId test = *fixture.buffered_tests.front();
    buffered_tests_.erase(fixture.buffered_tests.front());
    fixture.buffered_tests.pop_front();
    --fixture.remaining_count;
    return test;
  }

  void observe(TestId test, Verdict verdict, Duration duration) override {
    inner_->observe(test, verdict, duration);
  }
  void observe_changes(std::span<const ChangeImpact> impacts) override { inner_->observe_changes(impacts); }
  void observe_set_up(TestId test, Duration duration) override { inner_->observe_set_up(test, duration); }
  [[nodiscard]] std::string reason(TestId test) const override { return inner_->reason(test); }
  [[nodiscard]] std::string explain(TestId test) const override { return inner_->explain(test); }

 private:
  struct Fixture {
    std::size_t remaining_count = 0;
    std::deque<std::list<TestId>::iterator> buffered_tests;
  };

  /// Buffers the next test of the inner policy.
  void fetch_next_test(std::size_t worker) {
    const TestId test = inner_->next(worker);
    fixtures_[suite_.tests.at(test).shared_set_up].buffered_tests.push_back(
        buffered_tests_.insert(buffered_tests_.end(), test));
  }

  std::unique_ptr<Policy> inner_;
  const Suite& suite_;
  std::map<std::uint32_t, Fixture> fixtures_;
  /// The tests that the inner policy has returned and this one has not, in the inner policy's order.
  std::list<TestId> buffered_tests_;
  std::uint32_t current_fixture_ = 0;
};

}  // namespace

std::unique_ptr<Policy> group_tests_by_fixture(std::unique_ptr<Policy> policy, const Suite& suite) {
  for (const Candidate& test : suite.tests) {
    if (test.shared_set_up != 0) return std::make_unique<FixtureGroupingPolicy>(std::move(policy), suite);
  }
  return policy;
}

}  // namespace sooner
