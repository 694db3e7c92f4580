// Tests that depend on their order. `ordered` is a GoogleTest suite that passes natively.
#include <algorithm>

#include "selftest/harness.hpp"
#include "selftest/unit/simulation.hpp"

using namespace sooner;
using namespace std::chrono_literals;

namespace {

/// Gives tests random dependences that declared order satisfies, and durations that make a policy leave it.
void add_dependences(Simulation& simulation, std::mt19937& random) {
  const auto count = static_cast<TestId>(simulation.scripts.size());
  for (TestId test = 0; test < count; ++test) {
    Simulation::Script& script = simulation.scripts[test];
    script.duration = random() % 5 == 0 ? 30ms : 10us;
    if (test > 0 && random() % 8 == 0) script.prerequisite = random() % test;
    if (test + 1 < count && random() % 8 == 0) script.polluter = test + 1 + random() % (count - test - 1);
  }
  simulation.confirms_failures = true;
}

}  // namespace

TEST_MATRIX(Confirmation, gives_the_verdicts_of_declared_order_in_at_most_one_more_pass,
            (policy, "adaptive", "shortest"), (fails_fast, false, true)) {
  std::size_t early_failure_count = 0;
  for (unsigned seed = 0; seed < 60; ++seed) {
    INFO("seed ", seed);
    std::mt19937 random(seed);
    Simulation simulation(2 + random() % 40);
    simulation.suite.workers = 1 + seed % 3;
    simulation.rules.fail_fast = fails_fast;
    add_dependences(simulation, random);
    const bool has_bug = seed % 2 == 0;
    if (has_bug) simulation.scripts[random() % simulation.scripts.size()].verdict = Verdict::failed;
    for (int run = 0; run < 4; ++run) {
      const bool has_pinned_tests = !simulation.dependences.empty();
      REQUIRE_EQ(simulation.run(policy), has_bug ? 1 : 0);
      REQUIRE_EQ(simulation.results.size(), simulation.scripts.size());
      for (const auto& [test, verdict] : simulation.results) {
        if (verdict != Verdict::not_run || !has_bug) REQUIRE_EQ(verdict, simulation.scripts[test].verdict);
      }
      const std::size_t pass_count = simulation.early_failure_count > 0 ? 2 : 1;
      REQUIRE_LE(simulation.executions.size(), pass_count * simulation.scripts.size());
      if (!has_pinned_tests) early_failure_count += simulation.early_failure_count;
      simulation.store_results();
    }
  }
  CHECK_GT(early_failure_count, 30);
}

TEST(Confirmation, is_not_needed_again_once_a_dependence_is_known) {
  Simulation simulation(10);
  simulation.confirms_failures = true;
  simulation.scripts[2].duration = 1s;
  simulation.scripts[7].prerequisite = 2;
  for (const std::size_t expected_count : {0, 1, 0, 0}) {
    CHECK_EQ(simulation.run("shortest"), 0);
    CHECK_EQ(simulation.early_failure_count, expected_count);
    simulation.store_results();
  }
  // Only the dependent test has to wait.
  CHECK_EQ(simulation.get_order(), std::vector<TestId>{0, 1, 3, 4, 5, 6, 8, 9, 2, 7});
}

TEST(Confirmation, is_not_needed_for_a_failure_in_declared_order) {
  Simulation simulation(10);
  simulation.confirms_failures = true;
  simulation.scripts[4].verdict = Verdict::failed;
  CHECK_EQ(simulation.run("declared"), 1);
  CHECK_EQ(simulation.executions.size(), 10);
}

TEST(OrderedSuite, still_fails_if_a_failing_test_passes_ahead_of_its_polluter) {
  for (int run_index = 0; run_index < 4; ++run_index)
    CHECK_EQ(run_with_report("POLLUTE=1 ordered Variable.IsSet Last.MayFail").get_names("failed"),
             Lines{"Last.MayFail"});
}

TEST(OrderedSuite, is_not_failed_by_the_second_execution_of_a_test) {
  const CommandResult result = run_with_report("WRITE_ONCE=1 ordered 'Table.*' --boost Table.Reads=9");
  CHECK_THAT(result, ExitsWith{0, "Table.Writes passed, but failed when it ran a second time"});
}

TEST(OrderedSuite, keeps_its_process_when_a_flaky_test_is_retried) {
  for (int run_index = 0; run_index < 3; ++run_index)
    CHECK_THAT(run_with_report("rm -rf flaky; FLAKY=1 ordered 'Variable.*' --retries 1"),
               ExitsWith{0, "3 passed"});
}

TEST(OrderedSuite, keeps_a_refuted_failure_as_an_attempt) {
  CHECK_THAT(run_shell("ordered 'Table.*' --boost Table.Reads=9 --fail-on-flaky --report junit:r.xml"),
             ExitsWith{1});
  CHECK_THAT(read_file("r.xml"), ContainsInOrder{"<flakyFailure … table"});
}

TEST_MATRIX(OrderedSuite, keeps_passing_and_learns_its_order,
            (command, "ordered", "ordered -j2", "sooner run ordered")) {
  run_checked("cp $BUILD/selftest/ordered .");
  std::vector<std::size_t> early_failure_counts;
  for (int count = 0; count < 5; ++count) {
    const CommandResult result = run_with_report("rm -f table; " + command);
    CHECK_THAT(result, ExitsWith{0, "8 passed"});
    early_failure_counts.push_back(result.get_events("early_failure").size());
    for (const Record& event : result.get_events("early_failure"))
      CHECK_EQ(result.get_test(event.at("name"))["order_dependent"], "true");
  }
  CHECK_GT(std::ranges::max(early_failure_counts), 0);
  CHECK_EQ(early_failure_counts.back(), 0);
}

TEST(OrderedSuite, has_a_real_failure_shown_early_and_then_confirmed) {
  const CommandResult result = run_with_report("BUG=1 ordered --boost Last.MayFail=9 --fail-fast");
  CHECK_THAT(result, ExitsWith{1, "FAIL? … Last.MayFail … Table.Writes … FAIL … Last.MayFail"});
  CHECK_EQ(result.get_names("failed"), Lines{"Last.MayFail"});
}

TEST(OrderedSuite, has_the_failures_of_an_order_that_the_user_gives) {
  const CommandResult result = run_with_report("ordered --policy given Table.Reads Table.Writes");
  CHECK_EQ(result.get_names("failed"), Lines{"Table.Reads"});
  CHECK(result.get_events("early_failure").empty());
}

TEST(OrderedSuite, gets_the_prerequisites_that_failed_only_omitted) {
  run_checked("ordered 'Table.*' && rm table");
  run_checked("ordered Table.Reads", 1);
  CHECK_THAT(run_with_report("ordered --failed-only 'Table.*'"), ExitsWith{0, "ORDER … Table.Reads"});
}

TEST(OrderedSuite, may_have_a_teardown_that_depends_on_all_tests) {
  CHECK_THAT(run_with_report("COUNT_TESTS=1 ordered"), ExitsWith{0, "order-dependent … 8 passed"});
  CHECK(run_with_report("COUNT_TESTS=1 ordered").get_events("early_failure").empty());
  CHECK_THAT(run_with_report("COUNT_TESTS=1 ordered --exclude Last.MayFail"),
             ExitsWith{1, "WORKER_TEAR_DOWN"});
}

TEST(OrderedSuite, is_not_failed_by_a_teardown_that_has_seen_only_the_pinned_tests) {
  CHECK_THAT(run_shell("COUNT_TESTS=1 ordered --history h -j4"), ExitsWith{0, "8 passed"});
  for (int run_index = 0; run_index < 2; ++run_index)
    CHECK_THAT(run_shell("rm -f table; COUNT_TESTS=1 ordered --history h -j4"), ExitsWith{0, "8 passed"});
}

TEST_CASES(Bisect, finds_a_prerequisite,
           std::vector<std::pair<std::string, std::string>>{{"Table.Reads", "Table.Writes"},
                                                            {"Variable.IsRead", "Variable.IsSet"}}) {
  const CommandResult result = run_shell("ordered --bisect " + row.first);
  CHECK_THAT(result, ExitsWith{0, "fails alone … prerequisite\n  " + row.second + "\nReproduce"});
  CHECK_THAT(run_shell("rm -f table; " + result.get_lines().back().substr(sizeof "Reproduce:")),
             ExitsWith{0, "2 passed"});
}

TEST(ChangedFirst, does_not_hide_what_a_test_does_to_another) {
  CHECK_THAT(run_shell("scripted --changed-first --policy declared -j1 'Shared.*n=*' Shared.victim"),
             ExitsWith{1, "FAIL … Shared.victim"});
}
