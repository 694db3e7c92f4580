// Tests the default policy with fake workers and a fake clock.
#include <algorithm>
#include <numeric>

#include "scheduler/delta_debugging.hpp"
#include "selftest/unit/simulation.hpp"

using namespace sooner;
using namespace std::chrono_literals;

namespace {

using Order = std::vector<TestId>;

/// A suite of one-second tests in a grid. Each signature has an item for the row, one for the column, and one
/// that all tests share.
struct Grid : Simulation {
  Grid(ItemId rows, ItemId columns) : Simulation(std::size_t{rows} * columns) {
    for (ItemId test = 0; test < rows * columns; ++test) {
      suite.all_signatures.add(std::array{0U, 1 + test / columns, 1 + rows + test % columns});
      scripts[test].duration = 1s;
    }
  }

  void record_runs(int count) {
    for (int index = 0; index < count; ++index) {
      run("declared");
      store_results();
    }
  }

  [[nodiscard]] std::size_t find_position(TestId test) const {
    const Order all = get_order();
    return std::find(all.begin(), all.end(), test) - all.begin();
  }
};

}  // namespace

TEST(Adaptive, orders_last_failure_then_new_tests_then_short_tests) {
  Grid grid(4, 5);
  grid.scripts[11].duration = 500ms;
  grid.record_runs(3);
  grid.scripts[17].verdict = Verdict::failed;
  grid.record_runs(1);
  grid.suite.tests[14].past = {};
  grid.run("static");
  CHECK_EQ(grid.get_order()[0], 17);
  CHECK_EQ(grid.get_order()[1], 14);
  CHECK_EQ(grid.get_order()[2], 11);
}

TEST(Adaptive, orders_by_priority_and_promotes_last_failures) {
  Grid grid(4, 5);
  grid.scripts[17].verdict = Verdict::failed;
  grid.record_runs(1);
  grid.suite.tests[8].priority = 5;
  grid.suite.tests[9].boost = 2;
  grid.suite.tests[3].past = {};
  grid.run("adaptive");
  const Order order = grid.get_order();
  CHECK_EQ(Order(order.begin(), order.begin() + 4), Order{17, 8, 9, 3});
}

TEST(Adaptive, runs_a_neighbour_of_a_failure_before_a_higher_priority) {
  Grid grid(10, 10);
  grid.scripts[55].verdict = Verdict::failed;
  grid.suite.tests[55].priority = 1;
  grid.suite.tests[99].priority = 1;
  grid.run("adaptive");
  const TestId second = grid.get_order()[1];
  CHECK(second / 10 == 5 || second % 10 == 5);
}

TEST(Adaptive, selects_a_dissimilar_test_after_a_pass) {
  Grid grid(3, 2);
  grid.run("adaptive");
  CHECK_EQ(grid.get_order()[1], 3);
  grid.run("static");
  CHECK_EQ(grid.get_order(), Order{0, 1, 2, 3, 4, 5});
}

TEST_MATRIX(Adaptive, defers_tests_that_share_an_item_with_errors, (error_row, 0U, 1U, 3U),
            (earlier_runs, 0, 1, 70), (had_errors, false, true)) {
  Grid grid(4, 50);
  grid.record_runs(earlier_runs);
  for (TestId test = error_row * 50; test < error_row * 50 + 50; ++test)
    grid.scripts[test].verdict = Verdict::error;
  grid.record_runs(had_errors ? 1 : 0);
  grid.rules.budget = 100s;
  const auto count_errors = [&](const char* policy) {
    grid.run(policy);
    return std::count_if(grid.results.begin(), grid.results.end(),
                         [](const auto& result) { return result.second == Verdict::error; });
  };
  const auto adaptive_error_count = count_errors("adaptive");
  CHECK_LE(3 * adaptive_error_count, count_errors("random"));
}

TEST_MATRIX(Adaptive, groups_tests_with_slow_set_ups, (workers, 1, 2, 4), (failing, 0U, 10U, 50U),
            (has_history, true, false)) {
  Grid grid(10, 50);
  std::mt19937 random(1);
  for (TestId test = 0; test < 500; ++test) {
    grid.suite.tests[test].shared_set_up = 1 + test / 50;
    grid.scripts[test].duration = random() % 2000 * 1us;
  }
  grid.record_runs(has_history ? 30 : 0);
  for (unsigned n = 0; n < failing; ++n) grid.scripts[random() % 500].verdict = Verdict::failed;
  grid.suite.workers = workers;
  grid.set_up_duration = 200ms;
  grid.suite.set_up_durations.clear();
  grid.run("declared");
  const Duration declared = grid.now;
  if (has_history) grid.store_results();
  grid.run("adaptive");
  CHECK_LE(grid.now, declared * 1.25);
}

TEST(Adaptive, stays_in_a_fixture_when_a_failure_cancels_a_batch) {
  Grid grid(100, 20);
  for (TestId test = 0; test < 2000; ++test) {
    grid.suite.tests[test].shared_set_up = 1 + test / 20;
    grid.scripts[test].duration = 1us;
    if (test % 197 == 150) grid.scripts[test].verdict = Verdict::failed;
  }

  grid.run("static");
  Order fixtures = grid.get_order();
  for (TestId& test : fixtures) test /= 20;
  CHECK_EQ(std::unique(fixtures.begin(), fixtures.end()) - fixtures.begin(), 100);
}

TEST_MATRIX(Adaptive, starts_long_tests_early, (workers, 2, 4), (long_tests, 1U, 3U), (short_ms, 1, 10, 100),
            (one_fails, false, true)) {
  Grid grid(30, 10);
  for (TestId test = 0; test < 300; ++test) {
    const bool is_long = test >= 300 - long_tests;
    grid.scripts[test].duration = is_long ? 2s : short_ms * 1ms;
    grid.suite.tests[test].pattern = is_long ? 0 : 1;
  }
  if (one_fails) grid.scripts[100].verdict = Verdict::failed;
  grid.suite.workers = workers;
  grid.run("given");
  const Duration longest_first = grid.now;
  grid.store_results();
  grid.run("adaptive");
  CHECK_LE(grid.now, longest_first * 1.1);
  if (one_fails) CHECK_EQ(grid.executions[grid.find_position(100)].start, 0s);
}

TEST(Adaptive, reports_only_applicable_reasons) {
  Grid grid(4, 5);
  grid.suite.tests[19].past.add(1, Verdict::failed, 1s);
  grid.suite.tests[19].past.add(2, Verdict::error, 1s);
  const auto policy = grid.suite.make("adaptive");
  CHECK_EQ(policy->reason(19), "");

  policy->observe(policy->next(0), Verdict::skipped, 1s);
  REQUIRE_EQ(policy->next(0), 0);
  policy->observe(0, Verdict::error, 1s);
  policy->next(0);
  // Test 1 is in the row of the test with the error. Test 6 shares only the common item with that test.
  CHECK(policy->reason(1).starts_with("moved back"));
  CHECK_EQ(policy->reason(6), "new");
}

TEST(Baselines, order_by_history) {
  Grid grid(1, 4);
  grid.scripts[1].duration = 1ms;
  grid.scripts[2].verdict = Verdict::failed;
  grid.record_runs(1);
  grid.suite.tests[3].past = {};
  grid.run("shortest");
  CHECK_EQ(grid.get_order(), Order{3, 1, 0, 2});
  grid.run("failed-first");
  CHECK_EQ(grid.get_order(), Order{2, 0, 1, 3});
}

TEST(DeltaDebugging, finds_a_minimal_set_that_reproduces_the_failure) {
  for (unsigned seed = 0; seed < 500; ++seed) {
    INFO("seed ", seed);
    std::mt19937 random(seed);
    // Each test increases the pollution, decreases it, or has no effect.
    std::vector<int> effects(1 + random() % 60);
    for (int& effect : effects) effect = random() % 5 == 0 ? 1 : random() % 15 == 0 ? -1 : 0;
    const int threshold = 1 + static_cast<int>(random() % 3);
    const auto reproduces_failure = [&](std::span<const TestId> tests) {
      int pollution = 0;
      for (const TestId test : tests) pollution = std::max(0, pollution + effects[test]);
      return pollution >= threshold;
    };
    Order all(effects.size());
    std::iota(all.begin(), all.end(), 0);
    if (!reproduces_failure(all)) continue;
    const Order polluters = find_minimal_polluters(all, reproduces_failure);
    REQUIRE(reproduces_failure(polluters));
    REQUIRE_EQ(polluters.size(), threshold);
  }
}
