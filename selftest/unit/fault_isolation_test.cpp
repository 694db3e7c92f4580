// Tests how the adaptive policy reacts to a failure in a matrix.
#include <algorithm>
#include <set>

#include "scheduler/fault_hypotheses.hpp"
#include "selftest/unit/matrix_simulation.hpp"

using namespace sooner;
using namespace std::chrono_literals;

namespace {

/// Returns the number of passing tests that started between the first and the last failing test.
int count_passes_between_failures(const Simulation& simulation) {
  std::optional<int> pass_count;
  int result = 0;
  for (const TestId test : simulation.get_order()) {
    if (simulation.scripts[test].verdict == Verdict::failed) {
      result = pass_count.value_or(0);
      pass_count = result;
    } else if (pass_count) {
      ++*pass_count;
    }
  }
  return result;
}

bool has_pair_fault(const MatrixRow& row) { return row.values[1] == 2 && row.values[3] == 1; }

}  // namespace

TEST(FaultHypotheses, converge_on_the_values_that_passing_rows_lack) {
  FaultHypotheses hypotheses(4);
  hypotheses.eliminate(0b0111, true);
  hypotheses.eliminate(0b1011, true);
  hypotheses.eliminate(0b1101, false);
  hypotheses.eliminate(0b1110, false);
  CHECK_EQ(hypotheses.get_suspects(), 0b0011);
  CHECK_EQ(hypotheses.predict_failure(0b0011), 1.0);
  CHECK_EQ(hypotheses.predict_failure(0b1101), 0.0);
}

TEST_MATRIX(FaultIsolation, runs_one_passing_row_per_faulty_value, (value_count, 1, 2, 3),
            (microseconds, 10, 200'000)) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 5; ++trial) {
    MatrixSimulation simulation(make_rows({3, 4, 2, 5, 3}), microseconds * 1us);
    const std::vector<int> faulty_values = simulation.rows[random() % simulation.rows.size()].values;
    simulation.add_fault([&](const MatrixRow& row) {
      for (int axis = trial; axis < trial + value_count; ++axis) {
        if (row.values[axis % 5] != faulty_values[axis % 5]) return false;
      }
      return true;
    });
    simulation.run("adaptive");
    // A batch of very short tests may hold a second probe of a value.
    CHECK_LE(count_passes_between_failures(simulation), microseconds == 10 ? 2 * value_count : value_count);
  }
}

TEST(FaultIsolation, runs_at_most_two_passing_rows_per_axis_on_several_workers) {
  MatrixSimulation simulation(make_rows({3, 4, 4, 5, 3}), 100ms);
  simulation.suite.workers = 4;
  simulation.add_fault(has_pair_fault);
  simulation.run("adaptive");
  CHECK_LE(count_passes_between_failures(simulation), 10);
}

TEST(FaultIsolation, runs_at_most_two_passing_rows_per_axis_in_a_sparse_matrix) {
  std::vector<MatrixRow> rows = make_rows({4, 4, 4, 4, 4});
  std::mt19937 random(1);
  std::erase_if(rows, [&](const MatrixRow&) { return random() % 5 != 0; });
  MatrixSimulation simulation(rows, 10us);
  simulation.add_fault(has_pair_fault);
  simulation.run("adaptive");
  CHECK_LE(count_passes_between_failures(simulation), 10);
}

TEST(FaultIsolation, resumes_after_a_run_that_stopped_at_its_first_failure) {
  MatrixSimulation simulation(make_rows({3, 4, 4, 5}), 1ms);
  simulation.add_fault(has_pair_fault);
  simulation.rules.fail_fast = true;
  simulation.run("adaptive");
  simulation.store_results();
  simulation.rules.fail_fast = false;
  simulation.run("adaptive");
  CHECK_LE(count_passes_between_failures(simulation), 4);
}

TEST(FaultIsolation, runs_all_of_the_last_failures_before_any_probe) {
  MatrixSimulation simulation(make_rows({3, 4, 4, 5}), 1ms);
  simulation.add_fault(has_pair_fault);
  simulation.run("adaptive");
  simulation.store_results();
  simulation.run("adaptive");
  CHECK_EQ(count_passes_between_failures(simulation), 0);
}

TEST(FaultIsolation, finds_all_rows_of_two_faults_early) {
  MatrixSimulation simulation(make_rows({5, 5, 5, 5}), 1ms);
  simulation.add_fault(has_pair_fault);
  simulation.add_fault([](const MatrixRow& row) { return row.values[0] == 4 && row.values[2] == 0; });
  simulation.run("adaptive");
  CHECK_LE(count_passes_between_failures(simulation), 150);
}

TEST_MATRIX(FaultIsolation, runs_each_row_once_under_random_verdicts, (workers, 1, 3), (seed, 1U, 2U, 3U)) {
  MatrixSimulation simulation(make_rows({3, 4, 4, 5}), 10us);
  simulation.suite.workers = workers;
  std::mt19937 random(seed);
  for (int run = 0; run < 3; ++run) {
    constexpr std::array verdicts{Verdict::failed, Verdict::error, Verdict::skipped, Verdict::passed};
    for (Simulation::Script& script : simulation.scripts)
      script.verdict = verdicts[std::min<std::size_t>(random() % (4 * seed), 3)];
    simulation.run("adaptive");
    simulation.store_results();
    const std::vector<TestId> order = simulation.get_order();
    CHECK_EQ(order.size(), 240);
    CHECK_EQ(std::set(order.begin(), order.end()).size(), 240);
  }
}

TEST(FaultIsolation, names_the_probed_value_and_the_failing_combination) {
  MatrixSimulation simulation(make_rows({3, 4, 4, 5}), 1ms);
  simulation.add_fault(has_pair_fault);
  const auto policy = simulation.suite.make("adaptive");
  std::set<std::string> reasons;
  for (std::size_t count = 0; count < simulation.rows.size(); ++count) {
    const TestId test = policy->next(0);
    reasons.insert(policy->reason(test));
    policy->observe(test, simulation.scripts[test].verdict, 1ms);
  }
  CHECK(std::ranges::any_of(reasons, [](const std::string& reason) {
    return reason.starts_with("moved up: tests whether the failure of row needs ");
  }));
  CHECK(reasons.contains("moved up: shares d=1, b=2 with row, which failed"));
}
