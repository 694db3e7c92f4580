// From a worker's events to the exit code, and the selection of tests.
#include <sooner/sooner.hpp>

#include "lib/common/codec.hpp"
#include "lib/runner/errors.hpp"
#include "lib/runner/pending_test_queue.hpp"
#include "lib/runner/result_aggregator.hpp"
#include "lib/runner/retry_state.hpp"
#include "lib/runner/selection.hpp"
#include "lib/runner/shards.hpp"
#include "lib/runner/worker_events.hpp"
#include "selftest/unit/fake_catalog.hpp"
#include "selftest/unit/fake_suite.hpp"

using namespace sooner;
using namespace std::literals;

namespace {

using Names = std::vector<std::string>;

Names list_names(const Selection& tests) {
  Names names;
  for (const TestInfo* const test : tests) names.emplace_back(test->name);
  return names;
}

TestFinished fold_attempts(std::uint32_t repeat, std::uint32_t retries,
                           const std::vector<Verdict>& verdicts) {
  RetryState state(repeat, retries);
  for (std::size_t index = 0; index < verdicts.size(); ++index) {
    REQUIRE(state.needs_attempt());
    Attempt attempt;
    attempt.verdict = verdicts[index];
    attempt.message = std::to_string(index + 1);
    state.add_attempt(std::move(attempt));
  }
  REQUIRE(!state.needs_attempt());
  return state.take_result();
}

int compute_exit_code(const std::vector<Verdict>& verdicts, const RunEnding& ending = {},
                      const std::vector<Listener*>& listeners = {}) {
  ResultAggregator aggregator(verdicts.size(), listeners);
  for (TestId id = 0; id < verdicts.size(); ++id) {
    TestFinished result;
    result.id = id;
    result.verdict = verdicts[id];
    aggregator.emit(result);
  }
  return aggregator.finish(ending);
}

template <class Error>
struct BrokenListener final : Listener {
  void flush() override { throw Error("the disk is full"); }
};

}  // namespace

TEST_FIXTURE(ResultBuilding) {
  SET_UP() { builder.begin_batch(catalog.selection); }

  void add_problem(Phase phase, std::string_view message) {
    builder.add(EventLogged{encode(EventRecord{phase, ProblemFound{ProblemKind::failed_check, message}})},
                results);
  }
  void end_test(TestEnded::Cause cause = TestEnded::Cause::returned) {
    builder.add(TestEnded{.cause = cause, .output = "inside", .output_outside_test = "outside"}, results);
  }

  FakeCatalog catalog{{"A.first", "A.second"}};
  ResultBuilder builder;
  WorkerResults results;
};

TEST(ResultBuilding, gives_each_test_only_its_own_events) {
  add_problem(Phase::body, "\xff stays a byte");
  end_test();
  end_test();
  REQUIRE_EQ(results.attempts.size(), 2);
  CHECK_EQ(results.attempts[0].message, "\xff stays a byte");
  CHECK_EQ(results.attempts[1].verdict, Verdict::passed);
}

TEST(ResultBuilding, makes_a_failed_fixture_teardown_a_failure_of_the_run) {
  end_test();
  add_problem(Phase::fixture_tear_down, "leaked");
  end_test();
  CHECK_EQ(results.attempts.at(1).verdict, Verdict::passed);
  const RunFailed& failure = results.failures.at(0);
  CHECK_EQ(failure.where, "in FIXTURE_TEAR_DOWN, after A.first");
  CHECK(failure.is_in_tear_down && failure.output == "outside");
}

TEST(ResultBuilding, makes_a_check_after_the_last_test_a_failure_of_the_run) {
  end_test();
  add_problem(Phase::body, "late");
  builder.add(WorkerStopped{}, results);
  CHECK_EQ(results.failures.at(0).where, "outside any test, after A.first");
}

TEST(ResultBuilding, fails_a_test_whose_event_is_corrupt) {
  builder.add(EventLogged{"\x04\x63"}, results);
  end_test();
  CHECK_EQ(results.attempts.at(0).verdict, Verdict::failed);
}

TEST(ResultBuilding, shows_a_backtrace_after_the_reason_for_the_exit) {
  builder.add(EventLogged{encode(EventRecord{Phase::body, BacktraceSymbolized{"Backtrace:"}})}, results);
  add_problem(Phase::between_tests, "It crashed.");
  end_test(TestEnded::Cause::process_ended);
  CHECK_EQ(results.attempts.at(0).message, "It crashed.\nBacktrace:");
}

TEST(ResultBuilding, marks_an_interrupted_test_as_not_run_unless_it_has_failed) {
  catalog.metadata.front().expected_failure = "it has not got that far";
  end_test(TestEnded::Cause::interrupted);
  add_problem(Phase::body, "before the interrupt");
  end_test(TestEnded::Cause::interrupted);
  CHECK(results.attempts.at(0).verdict == Verdict::not_run && results.attempts[0].is_interrupted);
  CHECK_EQ(results.attempts.at(1).verdict, Verdict::failed);
}

TEST(ResultBuilding, rejects_more_results_than_the_batch_has_tests) {
  end_test();
  end_test();
  CHECK_THROWS_AS(end_test(), std::runtime_error);
}

TEST(RetryFolding, makes_a_pass_on_a_retry_flaky_with_the_message_of_the_failure) {
  const TestFinished result = fold_attempts(1, 3, {Verdict::error, Verdict::failed, Verdict::passed});
  CHECK(result.verdict == Verdict::passed && result.is_flaky);
  CHECK_EQ(result.message, "2");
  CHECK_EQ(result.failed_attempts.size(), 2);
}

TEST(RetryFolding, lets_a_failure_stand_after_a_skip) {
  CHECK_EQ(fold_attempts(1, 1, {Verdict::failed, Verdict::skipped}).verdict, Verdict::failed);
}

TEST(RetryFolding, reports_the_worst_repetition) {
  const TestFinished result =
      fold_attempts(4, 0, {Verdict::error, Verdict::failed, Verdict::failed, Verdict::passed});
  CHECK_EQ(result.message, "2");
  CHECK(result.attempt_count == 4 && result.failed_attempt_count == 3 && !result.is_flaky);
}

TEST(ExitCode, is_zero_only_if_every_test_passed_or_was_skipped) {
  CHECK_EQ(compute_exit_code({Verdict::passed, Verdict::skipped}), 0);
  for (const Verdict verdict : {Verdict::failed, Verdict::error, Verdict::not_run})
    CHECK_EQ(compute_exit_code({Verdict::passed, verdict}), 1);
  CHECK_EQ(ResultAggregator(1, {}).finish({}), 1);
}

TEST(ExitCode, depends_on_a_flag_and_not_on_the_text_of_what_stopped_the_run) {
  CHECK_EQ(compute_exit_code({Verdict::passed, Verdict::not_run}, {.stopped_by = "--budget"}), 1);
  CHECK_EQ(compute_exit_code({Verdict::passed, Verdict::not_run}, {.allows_unrun_tests = true}), 0);
}

TEST(ExitCode, shows_a_signal_and_a_run_of_only_skips) {
  CHECK_EQ(compute_exit_code({Verdict::failed}, {.signal = 2}), 130);
  CHECK_EQ(compute_exit_code({Verdict::skipped}, {.skip_exit_code = 77}), 77);
}

TEST(ExitCode, is_one_for_a_lost_report_but_not_for_a_lost_history) {
  BrokenListener<std::runtime_error> report;
  BrokenListener<NonFatalError> history;
  CHECK_EQ(compute_exit_code({Verdict::passed}, {}, {&report}), 1);
  CHECK_EQ(compute_exit_code({Verdict::passed}, {}, {&history}), 0);
}

TEST(PendingTests, wait_for_a_resource_that_another_worker_holds) {
  FakeCatalog catalog({"A.first", "A.second", "A.free"});
  catalog.metadata[0].resources = {"port"};
  catalog.metadata[1].resources = {"port"};
  FakeSuite suite(3);
  const std::unique_ptr<Policy> policy = suite.make("declared");
  PendingTestQueue queue(catalog.selection, *policy);
  CHECK_EQ(queue.take_test(0), 0U);
  CHECK_EQ(queue.take_test(1), 2U);
  CHECK_EQ(queue.take_test(1), std::nullopt);
  queue.release_resources(0, nullptr);
  CHECK_EQ(queue.take_test(1), 1U);
  CHECK(queue.empty());
}

TEST(PendingTests, reject_a_policy_that_repeats_a_test) {
  struct : Policy {
    TestId next(std::size_t /*worker*/) override { return 0; }
  } policy;
  const FakeCatalog catalog({"A.first", "A.second"});
  PendingTestQueue queue(catalog.selection, policy);
  queue.take_test(0);
  CHECK_THROWS_AS(queue.take_test(0), std::logic_error);
}

TEST_FIXTURE(SelectTests) {
  SET_UP() {
    catalog.metadata[0].tags = {"slow"};
    catalog.metadata[1].tags = {"slow", "io"};
  }
  Names select(const Filter& filter) { return list_names(select_tests(catalog, filter)); }

  FakeCatalog catalog{{"Stack.pushes", "Stack.pops", "Stack.p*", "Queue.pops"}};
};

TEST(SelectTests, prefers_an_exact_name_to_a_glob_and_keeps_declared_order) {
  CHECK_EQ(select({.patterns = {"Stack.p*"}}), Names{"Stack.p*"});
  CHECK_EQ(select({.patterns = {"Queue.*", "*.pops"}}), Names{"Stack.pops", "Queue.pops"});
}

TEST(SelectTests, applies_exclusions_after_inclusions) {
  CHECK_EQ(select({.tags = {"slow"}, .excluded_tags = {"io"}}), Names{"Stack.pushes"});
  CHECK_EQ(select({.excluded_patterns = {"Stack.*"}}), Names{"Queue.pops"});
}

TEST(SelectTests, refuses_what_matches_nothing_with_a_hint) {
  CHECK_THROWS_WITH(select({.patterns = {"Stack.psuhes"}}), "The nearest name is 'Stack.pushes'");
  CHECK_THROWS_WITH(select({.patterns = {"ueue"}}), "'*ueue*' would match 1 test");
  CHECK_EQ(select({.patterns = {"Queue"}}), Names{"Queue.pops"});
  CHECK_THROWS_WITH(select({.tags = {"fast"}}), "The tags in use are: io, slow");
  CHECK_THROWS_WITH(select({.excluded_patterns = {"*"}}), "leave no test");
}

TEST(SelectTests, keeps_a_test_whose_tags_are_unknown) {
  catalog.metadata[3].is_incomplete = true;
  CHECK_EQ(select({.tags = {"io"}}), Names{"Stack.pops", "Queue.pops"});
}

TEST(SelectTests, keeps_a_binary_that_could_not_list_the_tests_asked_for) {
  catalog.add_test("broken");
  catalog.tests.back().is_placeholder = true;
  CHECK_EQ(select({.patterns = {"broken:Any.test"}}), Names{"broken"});
  CHECK_EQ(select({.patterns = {"*.pushes"}}), Names{"Stack.pushes", "broken"});
  CHECK_EQ(select({.patterns = {"Stack.pops"}}), Names{"Stack.pops"});
}

TEST(Catalog, refuses_two_tests_of_one_name_with_both_locations) {
  CHECK_THROWS_WITH(FakeCatalog({"A.b", "A.c", "A.b"}).check_unique_names(),
                    "tests.cpp:1 and one from tests.cpp:3");
}

TEST(ShardFilter, uses_xxh64_with_the_seed_zero) {
  // These hashes are the reference values of xxHash.
  CHECK_EQ(get_shard_by_name("a", 99'991), 0xd24ec4f1a98c6e5bULL % 99'991);
  CHECK_EQ(get_shard_by_name("abc", 99'991), 0x44bc2cf5ad770999ULL % 99'991);
}

TEST(ShardFilter, puts_each_test_in_one_shard_and_ties_the_split_to_the_build) {
  FakeCatalog catalog({});
  for (int index = 0; index < 50; ++index) catalog.add_test("A.t" + std::to_string(index));
  Selection joined;
  std::set<std::string> splits;
  for (std::uint32_t index = 1; index <= 7; ++index) {
    Selection tests = catalog.selection;
    splits.insert(filter_by_shard(tests, {index, 7}, std::nullopt, 1).split);
    joined.append_range(tests);
  }
  std::ranges::sort(joined);
  CHECK(joined == catalog.selection);
  CHECK_EQ(splits.size(), 1);
  CHECK(!splits.contains(filter_by_shard(joined, {1, 7}, std::nullopt, 2).split));
}
