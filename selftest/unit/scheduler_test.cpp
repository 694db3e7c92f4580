// Direct tests of the scheduler's data structures, scores and simple policies.
#include <sooner/sooner.hpp>

#include <algorithm>
#include <numeric>
#include <random>
#include <set>

#include "scheduler/delta_debugging.hpp"
#include "scheduler/detection_curve.hpp"
#include "scheduler/id_table.hpp"
#include "scheduler/indexed_priority_queue.hpp"
#include "scheduler/neighbour_index.hpp"
#include "scheduler/number_format.hpp"
#include "scheduler/policies.hpp"
#include "scheduler/replay.hpp"
#include "scheduler/shards.hpp"
#include "scheduler/signature_builder.hpp"

using namespace sooner;
using namespace std::chrono_literals;

namespace {

using Order = std::vector<TestId>;

Suite make_blank_suite(std::size_t test_count) {
  Suite suite;
  suite.tests.resize(test_count);
  return suite;
}

Order take_tests(Policy& policy, std::size_t test_count) {
  Order order(test_count);
  for (TestId& test : order) test = policy.next(0);
  return order;
}

Order compute_order(const PolicyKind& kind, const Suite& suite) {
  return take_tests(*kind.make(suite), suite.tests.size());
}

/// Returns a suite that the `given` policy orders in reverse.
Suite make_reversed_suite(TestId test_count) {
  Suite suite = make_blank_suite(test_count);
  for (TestId test = 0; test < test_count; ++test) suite.tests[test].pattern = test_count - test;
  return suite;
}

/// Returns `run_count` runs of tests that take 6, 2 and 2 seconds. The last test always fails.
ReplayDataset make_dataset(std::size_t run_count) {
  ReplayDataset dataset;
  dataset.names = {"a", "b", "c"};
  dataset.signatures.add({});
  dataset.runs.assign(
      run_count,
      {"run", {{0, 0, 6s, Verdict::passed}, {1, 0, 2s, Verdict::passed}, {2, 0, 2s, Verdict::failed}}});
  return dataset;
}

}  // namespace

TEST(IndexedPriorityQueue, matches_a_linear_search_under_random_updates) {
  for (unsigned seed = 0; seed < 30; ++seed) {
    INFO("seed ", seed);
    std::mt19937 random(seed);
    std::vector<unsigned> scores(1 + random() % 20);
    for (unsigned& score : scores) score = random() % 5;
    IndexedPriorityQueue queue(scores);
    std::set<TestId> pending;
    for (TestId test = 0; test < scores.size(); ++test) pending.insert(test);
    for (int step = 0; step < 200; ++step) {
      const TestId test = random() % scores.size();
      if (random() % 2 == 0) {
        scores[test] = random() % 5;
        queue.set_score(test, scores[test]);
        pending.insert(test);
      } else {
        queue.remove(test);
        pending.erase(test);
      }
      REQUIRE_EQ(queue.is_pending(test), pending.contains(test));
      if (pending.empty()) continue;
      REQUIRE_EQ(queue.find_top(),
                 *std::ranges::max_element(pending, {}, [&](TestId id) { return scores[id]; }));
    }
  }
}

TEST(IdTable, assigns_consecutive_ids_despite_collisions_and_growth) {
  std::mt19937 random(1);
  IdTable table;
  std::vector<unsigned> keys;
  std::map<unsigned, std::size_t> expected_ids;
  for (int step = 0; step < 5000; ++step) {
    const unsigned key = random() % 2000;
    const std::uint32_t id =
        table.find_or_add(key / 4, [&](std::uint32_t other) { return keys.at(other) == key; });
    const auto [entry, is_new] = expected_ids.try_emplace(key, keys.size());
    if (is_new) keys.push_back(key);
    REQUIRE_EQ(id, entry->second);
  }
}

TEST(NumberFormat, uses_an_exponent_only_for_extreme_magnitudes) {
  CHECK_EQ(format_number(0), "0");
  CHECK_EQ(format_number(-2.5), "-2.5");
  CHECK_EQ(format_number(1e9), "1000000000");
  CHECK_EQ(format_number(1e-4), "0.0001");
  CHECK_EQ(format_number(1e-5), "1e-05");
  CHECK_EQ(format_number(1e16), "1e+16");
}

TEST(Signatures, sort_and_deduplicate_items) {
  Signatures signatures;
  signatures.add(Order{7, 2, 7, 5});
  signatures.add(Order{7});
  CHECK(std::ranges::equal(signatures.of(0), Order{2, 5, 7}));
  CHECK(std::ranges::equal(signatures.of(1), Order{7}));
}

TEST(Signatures, compute_jaccard_similarity_and_zero_for_empty_sets) {
  Signatures signatures;
  for (const Order& items : {Order{1, 2, 3}, Order{2, 3, 4}, Order{}}) signatures.add(items);
  CHECK_EQ(signatures.similarity(0, 1), 0.5);
  CHECK_EQ(signatures.similarity(0, 0), 1.0);
  CHECK_EQ(signatures.similarity(2, 2), 0.0);
}

TEST(SignatureBuilder, interns_parameters_by_id_and_value) {
  SignatureBuilder builder;
  CHECK_EQ(builder.intern_parameter("ab", "c"), 0);
  CHECK_EQ(builder.intern_parameter("a", "bc"), 1);
  CHECK_EQ(builder.intern_parameter("ab", "c"), 0);
  CHECK_EQ(builder.intern_parameter("", ""), 2);
}

TEST(SignatureBuilder, splits_names_at_punctuation_and_camel_case_but_not_in_utf8) {
  SignatureBuilder builder;
  for (const char* name : {"parsesHTTP2Größe", "http2größe__parses-"})
    builder.add_test({"F", name, false, {}, {}});
  const Signatures signatures = builder.take_signatures();
  CHECK_EQ(signatures.of(0).size(), 3);
  CHECK_EQ(signatures.similarity(0, 1), 1.0);
}

TEST(NeighbourIndex, matches_brute_force_across_blocks_of_one_signature_size) {
  constexpr TestId test_count = 1300;
  std::mt19937 random(1);
  Signatures signatures;
  for (TestId test = 0; test < test_count; ++test)
    signatures.add(Order{test % 3, 3 + test % 7, 10 + test % 600});
  NeighbourIndex index(signatures);
  for (TestId test = 0; test < test_count; test += 5) index.set_pending(test, false);
  for (const std::size_t max_count : {0, 1, 2, 70, 2000}) {
    const TestId query = random() % test_count;
    std::vector<std::pair<int, TestId>> expected;
    for (TestId test = 0; test < test_count; ++test) {
      const auto shared_count = static_cast<int>(std::ranges::count_if(
          std::array{3U, 7U, 600U}, [&](TestId modulus) { return test % modulus == query % modulus; }));
      if (test % 5 != 0 && shared_count > 0) expected.emplace_back(-shared_count, test);
    }
    std::ranges::sort(expected);
    expected.resize(std::min(expected.size(), max_count));
    std::vector<std::pair<int, TestId>> actual;
    for (const Neighbour& neighbour : index.find_nearest(query, max_count))
      actual.emplace_back(-static_cast<int>(neighbour.intersection_size), neighbour.test);
    CHECK_EQ(actual, expected);
  }
}

TEST(NeighbourIndex, matches_brute_force_while_the_blocks_of_a_large_matrix_empty) {
  constexpr TestId test_count = 6000;
  Signatures signatures;
  for (TestId test = 0; test < test_count; ++test) {
    Order items{test % 10, 10 + test / 10 % 10, 20 + test / 100 % 10, 30 + test / 1000};
    if (test % 7 == 0) items.push_back(40 + test / 20);
    signatures.add(items);
  }
  NeighbourIndex index(signatures);
  std::mt19937 random(1);
  for (TestId first_pending = 0; first_pending < test_count; ++first_pending) {
    if (first_pending % 150 == 0) {
      const TestId query = random() % test_count;
      TestId expected = first_pending;
      for (TestId test = first_pending; test < test_count; ++test) {
        if (signatures.similarity(query, test) > signatures.similarity(query, expected)) expected = test;
      }
      REQUIRE_EQ(index.find_nearest(query, 1).size(), 1);
      CHECK_EQ(index.find_nearest(query, 1).front().test, expected);
    }
    index.set_pending(first_pending, false);
  }
}

TEST(NeighbourIndex, finds_nothing_for_an_empty_signature) {
  Signatures signatures;
  for (const Order& items : {Order{}, Order{}, Order{1}}) signatures.add(items);
  CHECK(NeighbourIndex(signatures).find_nearest(0, 5).empty());
}

TEST(DeltaDebugging, finds_one_polluter_in_logarithmically_many_trials) {
  Order candidates(64);
  std::iota(candidates.begin(), candidates.end(), 0);
  for (const TestId polluter : candidates) {
    int trial_count = 0;
    const Order result = find_minimal_polluters(candidates, [&](std::span<const TestId> tests) {
      ++trial_count;
      return std::ranges::count(tests, polluter) > 0;
    });
    CHECK_EQ(result, Order{polluter});
    CHECK_LE(trial_count, 7);
  }
}

TEST(DeltaDebugging, returns_joint_polluters_in_candidate_order) {
  const auto reproduces_failure = [](std::span<const TestId> tests) {
    return std::ranges::count(tests, 9U) > 0 && std::ranges::count(tests, 2U) > 0;
  };
  CHECK_EQ(find_minimal_polluters({4, 9, 1, 7, 2, 8}, reproduces_failure), Order{9, 2});
}

TEST(DetectionCurve, ignores_a_run_without_a_failure) {
  DetectionCurve curve("curve");
  curve.add_run(std::vector<DetectionCurve::Outcome>{{1s, false}});
  CHECK(curve.compute_points().empty());
}

TEST(DetectionCurve, averages_runs_at_the_end_of_each_failing_test) {
  const std::vector<DetectionCurve::Outcome> run{{3s, false}, {1s, true}};
  DetectionCurve curve("curve");
  curve.add_run(run);
  curve.add_run_in_optimal_order(run);
  const std::vector<double> points = curve.compute_points();
  REQUIRE_EQ(points.size(), 501);
  CHECK_EQ(points[124], 0.0);
  CHECK_EQ(points[125], 0.5);
  CHECK_EQ(points[499], 0.5);
  CHECK_EQ(points[500], 1.0);
}

TEST(ReplayScores, measure_the_midpoint_and_the_end_of_a_failure) {
  const ReplayScores scores = replay_policy(make_dataset(1), make_declared_policy_kind(), {});
  CHECK_EQ(scores.runs, 1);
  CHECK_NEAR(scores.apfdc, 1 - 9.0 / 10, 1e-9);
  CHECK_NEAR(scores.apfd, 1 - 2.5 / 3, 1e-9);
  CHECK_NEAR(scores.first_failure, 1.0, 1e-9);
}

TEST(ReplayScores, use_only_the_history_of_earlier_runs) {
  const PolicyKind kind = make_failed_first_policy_kind();
  CHECK_NEAR(replay_policy(make_dataset(2), kind, {}).apfdc, (0.1 + 0.9) / 2, 1e-9);
  CHECK_NEAR(replay_policy(make_dataset(2), kind, {.suite = {}, .uses_history = false}).apfdc, 0.1, 1e-9);
}

TEST(ReplayScores, are_optimal_with_failures_first_and_omit_passing_runs) {
  ReplayDataset dataset = make_dataset(2);
  dataset.runs[0].executions[2].verdict = Verdict::error;
  const ReplayScores scores = compute_optimal_scores(dataset);
  CHECK_EQ(scores.runs, 1);
  CHECK_NEAR(scores.apfdc, 0.9, 1e-9);
  CHECK_NEAR(scores.first_failure, 0.2, 1e-9);
}

TEST(ShardsByDuration, assign_the_longest_test_to_the_least_loaded_shard) {
  CHECK_EQ(assign_shards_by_duration(std::vector<Duration>{1s, 7s, 4s, 2s, 5s}, 2), Order{0, 0, 1, 0, 1});
}

TEST(ShardsByDuration, distribute_tests_of_zero_duration) {
  CHECK_EQ(assign_shards_by_duration(std::vector<Duration>(5), 3), Order{0, 1, 2, 0, 1});
}

TEST(Prerequisites, defer_a_dependent_until_all_lower_ids_are_dispatched) {
  const Suite suite = make_reversed_suite(5);
  const auto policy = enforce_prerequisites(make_given_policy_kind().make(suite), 5, Order{3});
  CHECK_EQ(take_tests(*policy, 5), Order{4, 2, 1, 0, 3});
}

TEST(Prerequisites, dispatch_a_requeued_prerequisite_before_its_dependent) {
  const Suite suite = make_reversed_suite(3);
  const auto policy = enforce_prerequisites(make_given_policy_kind().make(suite), 3, Order{2});
  REQUIRE_EQ(take_tests(*policy, 2), Order{1, 0});
  REQUIRE(policy->take_back(1));
  CHECK_EQ(take_tests(*policy, 2), Order{1, 2});
}

TEST(FixtureGrouping, makes_the_tests_of_a_fixture_consecutive) {
  Suite suite = make_blank_suite(5);
  suite.tests[1].shared_set_up = 1;
  suite.tests[4].shared_set_up = 1;
  const auto policy = group_tests_by_fixture(make_declared_policy_kind().make(suite), suite);
  CHECK_EQ(take_tests(*policy, 5), Order{0, 1, 4, 2, 3});
}

TEST(Baselines, run_affected_tests_before_the_shortest) {
  Suite suite = make_blank_suite(3);
  suite.tests[0].past.add(1, Verdict::passed, 250ms);
  suite.tests[1].past.add(1, Verdict::passed, 9s);
  suite.tests[1].change = "changed";
  const auto policy = make_shortest_policy_kind().make(suite);
  CHECK_EQ(take_tests(*policy, 3), Order{1, 2, 0});
  CHECK_EQ(policy->explain(1), "changed; takes 9000.0ms");
}

TEST(Baselines, preserve_the_random_order_in_a_subset) {
  Suite suite;
  for (const char* name : {"a", "b", "c", "d", "e", "f", "g", "h"}) suite.tests.push_back({.name = name});
  Order expected = compute_order(make_random_policy_kind(), suite);
  std::erase(expected, 0U);
  for (TestId& test : expected) --test;
  suite.tests.erase(suite.tests.begin());
  CHECK_EQ(compute_order(make_random_policy_kind(), suite), expected);
  suite.seed = 1;
  CHECK_NE(compute_order(make_random_policy_kind(), suite), expected);
}
