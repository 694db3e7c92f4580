// Direct tests of the order by changes: the weights, the budget, and the delivery to a policy.
#include <sooner/sooner.hpp>

#include "lib/app/change_order.hpp"
#include "lib/impact/symbol_names.hpp"
#include "selftest/unit/simulation.hpp"

using namespace sooner;
using namespace sooner::impact;
using namespace std::chrono_literals;

namespace {

/// Has the impact on the last of 100 tests after `ready_time`, and holds back all tests but the first until
/// `wait_deadline`.
struct FakeFeed final : ChangeFeed {
  FakeFeed(const Simulation& run, Duration ready, Duration deadline)
      : simulation(run), ready_time(ready), wait_deadline(deadline) {}

  std::span<const ChangeImpact> poll_impacts() override {
    is_waiting = simulation.now < std::min(ready_time, wait_deadline);
    if (simulation.now < ready_time || std::exchange(has_delivered, true)) return {};
    return {&impact, 1};
  }
  [[nodiscard]] bool should_wait(std::size_t started_count) const override {
    return is_waiting && started_count > 0;
  }

  const Simulation& simulation;
  Duration ready_time;
  Duration wait_deadline;
  ChangeImpact impact{99, 1, "changed"};
  bool is_waiting = true;
  bool has_delivered = false;
};

/// Returns the execution of the last test, and its position, in a run of 100 tests of 100 µs each.
std::pair<Simulation::Execution, std::size_t> run_with_feed(Duration ready_time, Duration wait_deadline) {
  Simulation simulation(100);
  for (Simulation::Script& script : simulation.scripts) script.duration = 100us;
  simulation.run("declared");
  simulation.store_results();
  FakeFeed feed(simulation, ready_time, wait_deadline);
  simulation.rules.change_feed = &feed;
  REQUIRE_EQ(simulation.run("adaptive"), 0);
  REQUIRE_EQ(simulation.executions.size(), 100);
  CHECK_EQ(simulation.executions.front().start, 0s);
  const auto found = std::ranges::find(simulation.executions, 99, &Simulation::Execution::test);
  return {*found, found - simulation.executions.begin()};
}

Suite make_suite_with_past(std::size_t test_count, Duration duration) {
  Suite suite;
  suite.tests.resize(test_count);
  for (Candidate& test : suite.tests) test.past.add(1, Verdict::passed, duration);
  return suite;
}

}  // namespace

TEST(ChangeFeed, starts_the_first_test_at_once_and_an_affected_one_next) {
  const auto [execution, position] = run_with_feed(5ms, 1s);
  CHECK_EQ(position, 1);
  CHECK(execution.start >= 5ms && execution.start < 6ms);
}

TEST(ChangeFeed, lifts_a_test_out_of_a_running_series_of_batches) {
  const auto [execution, position] = run_with_feed(2ms, 0s);
  CHECK(position >= 20 && position <= 22);
}

TEST(ChangeFeed, that_never_answers_loses_no_test) { CHECK_GE(run_with_feed(1h, 3ms).first.start, 3ms); }

TEST(AnalysisBudget, is_empty_where_the_analysis_cannot_pay) {
  CHECK(!compute_analysis_budget(make_suite_with_past(1000, 10us), 5ms, {}).should_analyze);
  CHECK(!compute_analysis_budget(make_suite_with_past(100'000, 1us), 5ms, {}).should_analyze);
  CHECK(!compute_analysis_budget(make_suite_with_past(100, 1ms), 200ms, {}).should_analyze);
}

TEST(AnalysisBudget, lets_tests_wait_only_if_the_analysis_is_short) {
  Suite suite = make_suite_with_past(8, 500ms);
  suite.tests[0].past = {};
  suite.tests[1].past.add(2, Verdict::failed, 500ms);
  const AnalysisBudget budget = compute_analysis_budget(suite, 1s, {});
  CHECK_EQ(budget.max_wait, 4s);
  CHECK_EQ(budget.immediate_test_count, 3);
  CHECK_EQ(compute_analysis_budget(suite, 3s, {}).max_wait, 0s);
  CHECK_EQ(compute_analysis_budget(suite, 1s, 1s).max_wait, 0s);
}

TEST_FIXTURE(OrderRecords) {
  void add_test(Hash test, std::initializer_list<SymbolId> symbol_ids) {
    ExecutedFunctions& set = sets.emplace_back(test);
    for (const SymbolId symbol_id : symbol_ids) set.symbol_ids.add(symbol_id);
    index.recorded_tests.push_back(test);
  }
  /// Applies `change_numbers`, and returns the weights by test.
  std::map<Hash, double> apply(std::vector<std::uint32_t> change_numbers, const std::vector<Hash>& tests) {
    apply_changes({{}, {{}, {"f", ""}, {"table", "g"}}, std::move(change_numbers)}, tests, sets, index);
    std::map<Hash, double> weights;
    for (const PendingImpact& impact : index.impacts)
      weights[impact.test] = static_cast<double>(impact.weight) / PendingImpact::max_weight;
    return weights;
  }

  static constexpr std::uint32_t removed = 1;
  static constexpr std::uint32_t changed = 2;
  static constexpr std::uint32_t uses_changed = 3;
  std::vector<ExecutedFunctions> sets;
  OrderIndex index;
};

TEST(OrderRecords, weigh_a_change_by_how_few_tests_execute_it) {
  add_test(1, {0});
  add_test(2, {1});
  add_test(3, {1, 2});
  add_test(4, {3});
  const std::map<Hash, double> expected{{1, 1}, {2, 0.5}, {3, 0.75}};
  CHECK_EQ(apply({changed, changed, uses_changed, 0}, {1, 2, 3, 4}), expected);
  CHECK_EQ(index.recorded_tests, std::vector<Hash>{4});
  CHECK_EQ(index.impacts.front().reason, "changed: f");
}

TEST(OrderRecords, keep_an_impact_at_half_its_weight_until_the_test_runs) {
  add_test(1, {0});
  apply({changed}, {1});
  CHECK_EQ(apply({0}, {1}).at(1), 0.5);
}

TEST(OrderRecords, drop_removed_symbols_and_tests) {
  add_test(1, {0, 1});
  add_test(2, {1});
  CHECK(apply({removed, 0}, {1}).empty());
  REQUIRE_EQ(sets.size(), 1);
  CHECK_EQ(sets.front().symbol_ids.get_ids(), std::vector<SymbolId>{1});
  CHECK_EQ(index.recorded_tests, std::vector<Hash>{1});
}

TEST(OrderRecords, give_a_test_without_a_record_the_lowest_weight) {
  add_test(1, {0});
  const std::map<Hash, double> weights = apply({changed}, {1, 2});
  CHECK(weights.at(2) > 0 && weights.at(2) < 1e-6);
}

TEST(LibraryFunctions, are_those_of_std_and_testing) {
  CHECK(is_library_function("_ZNKSt6vectorIiSaIiEE4sizeEv"));
  CHECK(is_library_function("_ZZN7testing4Test3RunEvENKUlvE_clEv"));
  CHECK(!is_library_function("_ZN4YAML6StreamC1ERSi"));
  CHECK(!is_library_function("Start"));
}
