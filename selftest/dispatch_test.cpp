#include <algorithm>

#include "scheduler/policies.hpp"
#include "selftest/unit/simulation.hpp"

using namespace sooner;
using namespace std::chrono_literals;

TEST_CASES(Dispatch, gives_each_test_one_result_and_keeps_resources_apart, get_policy_kinds()) {
  for (unsigned seed = 0; seed < 100; ++seed) {
    INFO("seed ", seed);
    std::mt19937 random(seed);
    Simulation simulation(1 + random() % 200);
    simulation.suite.workers = 1 + random() % 4;
    bool has_bad_test = false;
    for (Simulation::Script& script : simulation.scripts) {
      script.duration = random() % 20 == 0 ? 30ms : 10us;
      if (random() % 30 == 0) script.verdict = static_cast<Verdict>(random() % 4);
      for (const char* resource : {"port", "disk"}) {
        if (random() % 6 == 0) script.metadata.resources.emplace_back(resource);
      }
      has_bad_test |= is_failure_or_error(script.verdict);
    }
    for (Candidate& test : simulation.suite.tests) {
      test.shared_set_up = random() % (1 + seed % 4);
      test.priority = random() % 10 == 0 ? 1 : 0;
    }
    simulation.set_up_duration = seed % 3 * 20ms;
    if (seed % 2 == 0) {
      simulation.run("random");
      simulation.store_results();
    }
    REQUIRE_EQ(simulation.run(row.name), has_bad_test ? 1 : 0);

    REQUIRE_EQ(simulation.executions.size(), simulation.scripts.size());
    std::sort(simulation.results.begin(), simulation.results.end());
    for (TestId test = 0; test < simulation.scripts.size(); ++test) {
      REQUIRE_EQ(simulation.results.at(test), std::pair(test, simulation.scripts[test].verdict));
    }
    std::map<std::string_view, Duration> free_at;
    for (const Simulation::Execution& execution : simulation.executions) {
      for (const std::string_view resource : simulation.scripts[execution.test].metadata.resources) {
        REQUIRE_LE(std::exchange(free_at[resource], execution.end), execution.start);
      }
    }
  }
}

TEST(Dispatch, lets_no_batch_wait_behind_a_long_test) {
  Simulation simulation(1000);
  simulation.suite.workers = 2;
  for (Simulation::Script& script : simulation.scripts) script.duration = 1us;
  simulation.scripts[500].duration = 10s;
  simulation.run("declared");
  CHECK_EQ(simulation.results.back().first, 500);
}

TEST(Dispatch, starts_no_test_after_the_budget) {
  Simulation simulation(10);
  for (Simulation::Script& script : simulation.scripts) script.duration = 1s;
  simulation.rules.budget = 2500ms;
  CHECK_EQ(simulation.run("declared"), 0);
  CHECK_EQ(simulation.executions.size(), 3);
  CHECK_EQ(simulation.results.size(), 10);
}
