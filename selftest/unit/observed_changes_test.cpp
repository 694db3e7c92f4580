// Tests Policy::observe_changes.
#include "scheduler/policies.hpp"
#include "selftest/unit/fake_suite.hpp"

using namespace sooner;
using namespace std::chrono_literals;

namespace {

using Order = std::vector<TestId>;
using Impacts = std::vector<ChangeImpact>;

Order take_tests(Policy& policy, std::size_t test_count) {
  Order order(test_count);
  for (TestId& test : order) test = policy.next(0);
  return order;
}

}  // namespace

TEST(ChangeOrder, sorts_by_weight_and_similar_weights_by_duration) {
  FakeSuite suite(5);
  for (TestId test = 0; test < 5; ++test) suite.tests[test].past.add(1, Verdict::passed, 1s * (test + 1));
  const auto policy = suite.make("adaptive");
  policy->observe_changes(Impacts{{4, 1.0, "a"}, {3, 0.9, "b"}, {2, 0.1, "c"}});
  CHECK_EQ(take_tests(*policy, 5), Order{3, 4, 2, 0, 1});
}

TEST(ChangeOrder, follows_the_last_failures) {
  FakeSuite suite(3);
  suite.tests[1].past.add(1, Verdict::failed, 100s);
  const auto policy = suite.make("adaptive");
  policy->observe_changes(Impacts{{2, 1.0, "a"}});
  CHECK_EQ(take_tests(*policy, 3), Order{1, 2, 0});
}

TEST(ChangeOrder, follows_a_higher_priority) {
  FakeSuite suite(3);
  suite.tests[1].priority = 1;
  const auto policy = suite.make("adaptive");
  policy->observe_changes(Impacts{{2, 1.0, "a"}});
  CHECK_EQ(take_tests(*policy, 3), Order{1, 2, 0});
}

TEST(ChangeOrder, ignores_a_started_test_unless_it_is_requeued) {
  FakeSuite suite(5);
  const auto policy = suite.make("adaptive");
  REQUIRE_EQ(take_tests(*policy, 2), Order{0, 1});
  policy->observe_changes(Impacts{{0, 1.0, "a"}, {1, 0.1, "b"}, {4, 0.5, "c"}});
  REQUIRE(policy->take_back(1));
  CHECK_EQ(take_tests(*policy, 4), Order{4, 1, 2, 3});
}

TEST(ChangeOrder, shows_the_reason) {
  FakeSuite suite(2);
  const auto policy = suite.make("adaptive");
  policy->observe_changes(Impacts{{1, 1.0, "runs parse"}});
  CHECK_EQ(policy->reason(1), "runs parse");
  CHECK(policy->explain(1).starts_with("runs parse; "));
}

TEST(ChangeOrder, is_forwarded_by_the_decorators) {
  FakeSuite suite(4);
  suite.tests[0].shared_set_up = 1;
  const auto policy =
      enforce_prerequisites(group_tests_by_fixture(suite.make("adaptive"), suite), 4, Order{1});
  policy->observe_changes(Impacts{{3, 1.0, "a"}});
  CHECK_EQ(policy->next(0), 3);
}
