// Tests the order in which the adaptive policy covers the values of passing matrices.
#include <algorithm>
#include <set>

#include "scheduler/covering_order.hpp"
#include "selftest/unit/matrix_simulation.hpp"

using namespace sooner;
using namespace std::chrono_literals;

namespace {

/// Returns the mean position at which a pair of values first ran, over that expected of a random order.
double compute_pair_ratio(const MatrixSimulation& simulation) {
  struct Occurrences {
    std::size_t first_position;
    int row_count = 0;
  };
  std::map<std::tuple<int, std::size_t, int, std::size_t, int>, Occurrences> pairs;
  const std::vector<TestId> order = simulation.get_order();
  for (std::size_t index = 0; index < order.size(); ++index) {
    const auto& [matrix, values] = simulation.rows[order[index]];
    for (std::size_t i = 0; i < values.size(); ++i) {
      for (std::size_t j = 0; j < i; ++j)
        ++pairs.try_emplace({matrix, i, values[i], j, values[j]}, index + 1).first->second.row_count;
    }
  }
  double actual_sum = 0;
  double random_sum = 0;
  for (const auto& [pair, occurrences] : pairs) {
    actual_sum += static_cast<double>(occurrences.first_position);
    random_sum += static_cast<double>(order.size() + 1) / (occurrences.row_count + 1);
  }
  return actual_sum / random_sum;
}

/// Returns the number of distinct values on the first `axis_count` axes of the first `row_count` rows run.
std::size_t count_combinations(const MatrixSimulation& simulation, int axis_count, int row_count) {
  std::set<std::vector<int>> combinations;
  for (int index = 0; index < row_count; ++index) {
    const std::vector<int>& values = simulation.rows[simulation.executions.at(index).test].values;
    combinations.emplace(values.begin(), values.begin() + axis_count);
  }
  return combinations.size();
}

}  // namespace

TEST(MatrixSet, separates_matrices_and_omits_those_of_one_axis) {
  std::vector<MatrixRow> rows = make_rows({2, 3}, 0);
  rows.append_range(make_rows({4}, 1));
  rows.append_range(make_rows({1, 2, 2}, 2));
  const MatrixSimulation simulation(rows, 1ms);
  const MatrixSet matrices(simulation.suite);
  REQUIRE_EQ(matrices.get_matrices().size(), 2);
  CHECK_EQ(matrices.get_matrices()[1].width, 2);
  CHECK(!matrices.find_row(6));
  CHECK_EQ(matrices.find_row(11)->matrix, 1);
  CHECK_EQ(matrices.find_row(11)->row, 1);
}

TEST(MatrixSet, computes_no_signatures_for_a_suite_without_matrices) {
  Suite suite;
  suite.tests.resize(3);
  suite.may_have_matrices = false;
  CHECK(MatrixSet(suite).get_matrices().empty());
}

TEST_MATRIX(CoveringOrder, returns_each_row_once, (max_lookup_count, 0U, 1U, 500U, 1'000'000U)) {
  const MatrixSimulation simulation(make_rows({3, 4, 2, 5}), 1ms);
  const MatrixSet matrices(simulation.suite);
  std::vector<RowIndex> rows(simulation.rows.size());
  std::iota(rows.begin(), rows.end(), 0);
  std::vector<RowIndex> order;
  for (const OrderedRow& ordered :
       CoveringOrder(matrices.get_matrices()[0], max_lookup_count).order_rows(rows))
    order.push_back(ordered.row);
  std::ranges::sort(order);
  CHECK_EQ(order, rows);
}

TEST(MatrixOrder, covers_values_then_pairs_then_triples) {
  MatrixSimulation simulation(make_rows({5, 5, 5, 5}), 10us);
  simulation.run("adaptive");
  CHECK_EQ(count_combinations(simulation, 1, 5), 5);
  CHECK_EQ(count_combinations(simulation, 2, 40), 25);
  CHECK_EQ(count_combinations(simulation, 3, 200), 125);
}

TEST_MATRIX(MatrixOrder, covers_pairs_early_on_first_and_later_runs_despite_noise, (workers, 1, 4),
            (microseconds, 10, 200'000)) {
  MatrixSimulation simulation(make_rows({3, 4, 6, 7}), {});
  simulation.suite.workers = workers;
  std::mt19937 random(1);
  for (int run = 0; run < 3; ++run) {
    for (Simulation::Script& script : simulation.scripts)
      script.duration = microseconds * 10ns * (70 + random() % 60);
    simulation.run("adaptive");
    CHECK_LE(compute_pair_ratio(simulation), 0.65);
    simulation.store_results();
  }
}

TEST(MatrixOrder, covers_the_pairs_of_a_sparse_matrix_early) {
  std::vector<MatrixRow> rows = make_rows({5, 5, 5, 5, 5});
  std::mt19937 random(1);
  std::erase_if(rows, [&](const MatrixRow&) { return random() % 5 != 0; });
  MatrixSimulation simulation(rows, 10us);
  simulation.run("adaptive");
  CHECK_LE(compute_pair_ratio(simulation), 0.65);
}

TEST(MatrixOrder, interleaves_several_matrices) {
  std::vector<MatrixRow> rows = make_rows({5, 5, 5, 5}, 0);
  rows.append_range(make_rows({4, 6, 5, 4}, 1));
  MatrixSimulation simulation(rows, 10us);
  simulation.run("adaptive");
  CHECK_LE(compute_pair_ratio(simulation), 0.65);
}

TEST(MatrixOrder, runs_every_row_equally_often_over_successive_budgets) {
  MatrixSimulation simulation(make_rows({4, 5, 6}), 1s);
  simulation.rules.budget = 30s;
  for (int cycle = 0; cycle < 3; ++cycle) {
    std::set<TestId> started_tests;
    for (int run = 0; run < 4; ++run) {
      simulation.run("adaptive");
      simulation.store_results();
      started_tests.insert_range(simulation.get_order());
    }
    CHECK_EQ(started_tests.size(), 120);
  }
}

TEST(MatrixOrder, starts_with_a_row_that_failed_recently) {
  MatrixSimulation simulation(make_rows({4, 4, 4}), 1ms);
  for (std::uint32_t run = 1; run <= 2; ++run) {
    for (TestId test = 0; test < 64; ++test)
      simulation.suite.tests[test].past.add(run, run == 1 && test == 37 ? Verdict::failed : Verdict::passed,
                                            1ms);
  }
  CHECK_EQ(simulation.suite.make("adaptive")->next(0), 37);
}

TEST(MatrixOrder, runs_much_longer_rows_last) {
  MatrixSimulation simulation(make_rows({4, 4, 4}), 1ms);
  for (TestId test = 0; test < 16; ++test) simulation.scripts[test].duration = 5s;
  simulation.run("adaptive");
  simulation.store_results();
  simulation.run("adaptive");
  CHECK(std::ranges::all_of(std::span(simulation.executions).last(16),
                            [](const Simulation::Execution& execution) { return execution.test < 16; }));
}

TEST(MatrixOrder, allows_batches_on_several_workers_only_after_the_pairs) {
  MatrixSimulation simulation(make_rows({4, 4, 4}), 1us);
  simulation.suite.workers = 2;
  const auto policy = simulation.suite.make("adaptive");
  policy->next(0);
  CHECK(!policy->allows_batches());
  for (int count = 0; count < 32; ++count) policy->next(0);
  CHECK(policy->allows_batches());
}

TEST(MatrixOrder, obeys_a_boost) {
  MatrixSimulation simulation(make_rows({4, 4, 4}), 1ms);
  simulation.suite.tests[50].boost = 1;
  CHECK_EQ(simulation.suite.make("adaptive")->next(0), 50);
}

TEST(MatrixOrder, explains_what_a_row_covers) {
  MatrixSimulation simulation(make_rows({4, 4, 4}), 1ms);
  const auto policy = simulation.suite.make("adaptive");
  CHECK_EQ(policy->explain(policy->next(0)), "no history; covers 3 new values; failure probability 8%");
}
