// The dispatch of entries, on fake workers and a fake clock.
#include <sooner/sooner.hpp>

#include <random>
#include <ranges>
#include <set>

#include "fake_suite.hpp"
#include "lib/runner/dispatcher.hpp"
#include "lib/runner/entries/entry_pass.hpp"
#include "lib/runner/entries/fixtures.hpp"
#include "lib/runner/selection.hpp"
#include "lib/runner/shards.hpp"

using namespace sooner;
using namespace std::chrono_literals;
using enum Verdict;
using Strings = std::vector<std::string>;

namespace {

struct Execution {
  std::string entry;
  Selection tests;
  bool is_early;
  Duration start;
  Duration end;
};

/// The entries, what their processes do, and what a run has reported.
struct FakeProject : Listener {
  /// An entry of several tests gives them as "NAME:0", "NAME:1" and so on.
  EntryInfo& add_entry(const std::string& name, const std::vector<Duration>& test_durations = {1s}) {
    const bool is_split = test_durations.size() > 1;
    EntryInfo& entry =
        entries.emplace_back(EntryInfo{.name = copy_to_arena(name), .allows_early_runs = is_split});
    entry.shard_key = entry.name;
    const ProgramInfo& program = programs.emplace_back(
        ProgramInfo{.name = name, .name_prefix = is_split ? name + ':' : "", .entry = &entry});
    const TestOrigin& origin = catalog.origins.emplace_back(&program);
    for (std::size_t index = 0; index < test_durations.size(); ++index) {
      const std::string_view test_name = copy_to_arena(is_split ? concat(name, ':', index) : name);
      catalog.metadata.emplace_back().family = {entry.name, test_name};
      catalog.add_rows({.declaration = &catalog.declarations.emplace_back(test_name),
                        .metadata = &catalog.metadata.back(),
                        .origin = &origin});
      durations.push_back(test_durations[index]);
    }
    return entry;
  }

  int run(std::size_t worker_count, Selection tests = {});
  void on(const TestFinished& result) override { results[std::string(result.test->name)] = result; }
  void on(const EarlyFailure& failure) override { early_failures.emplace_back(failure.name, now); }
  void on(const RunFailed& failure) override { run_failures.push_back(failure.where); }

  [[nodiscard]] Strings list_whole_runs() const {
    Strings names;
    for (const Execution& execution : executions) {
      if (!execution.is_early) names.push_back(execution.entry);
    }
    return names;
  }

  TestCatalog catalog;
  std::deque<EntryInfo> entries;
  std::deque<ProgramInfo> programs;
  std::vector<Duration> durations;
  RunRules rules;
  bool has_history = true;
  /// By name: how many whole runs a test fails in. An entry's name stands for a failure outside its tests.
  std::map<std::string, int, std::less<>> failure_counts;
  std::set<std::string, std::less<>> failing_only_early;

  Duration now{};
  std::vector<Execution> executions;
  std::map<std::string, TestFinished> results;
  std::vector<std::pair<std::string, Duration>> early_failures;
  Strings run_failures;
};

class FakeEntryWorker final : public Worker {
 public:
  explicit FakeEntryWorker(FakeProject& project) : project_(project) {}

  void start(std::span<const TestInfo* const> batch, BatchOptions options) override {
    Duration duration = 2ms;
    for (const TestInfo* const test : batch) duration += project_.durations[test->number];
    execution_ = {std::string(batch.front()->get_entry()->name),
                  {std::from_range, batch},
                  options.early_run_timeout.has_value(),
                  project_.now,
                  project_.now + std::min(duration, options.early_run_timeout.value_or(duration))};
    project_.executions.push_back(*execution_);
  }

  void collect(Duration now, WorkerResults& results) override {
    if (!execution_ || now < execution_->end) return;
    Attempt& attempt = results.attempts.emplace_back();
    attempt.duration = execution_->end - execution_->start;
    for (const TestInfo* const test : execution_->tests) {
      const std::string name(test->name);
      if (execution_->is_early) {
        if (project_.failure_counts[name] > 0 || project_.failing_only_early.contains(name))
          results.early_failures.push_back({test, {name, "early", ""}});
      } else if (name != execution_->entry) {
        attempt.parts.emplace_back().verdict = take_verdict(name);
        if (attempt.parts.back().verdict == failed) attempt.verdict = failed;
      }
    }
    if (!execution_->is_early && take_verdict(execution_->entry) == failed) attempt.verdict = failed;
    execution_.reset();
  }

  std::size_t cancel_pending_tests() override { return 1; }
  void request_shutdown() override {}
  void kill_process() override {}
  [[nodiscard]] bool is_busy() const override { return execution_.has_value(); }
  [[nodiscard]] std::optional<RunningTest> get_running_test(Duration /*now*/) const override { return {}; }
  [[nodiscard]] Duration get_end() const { return execution_ ? execution_->end : Duration::max(); }

 private:
  Verdict take_verdict(const std::string& name) {
    return project_.failure_counts[name]-- > 0 ? failed : passed;
  }

  FakeProject& project_;
  std::optional<Execution> execution_;
};

class FakeEntryPool final : public WorkerPool {
 public:
  FakeEntryPool(FakeProject& project, std::size_t worker_count) : project_(project) {
    while (workers_.size() < worker_count) workers_.push_back(std::make_unique<FakeEntryWorker>(project));
  }
  [[nodiscard]] Duration get_time() const override { return project_.now; }
  void wait(Duration /*timeout*/) override {
    project_.now = Duration::max();
    for (const auto& worker : workers_)
      project_.now = std::min(project_.now, static_cast<FakeEntryWorker&>(*worker).get_end());
  }
  [[nodiscard]] int get_interrupt_signal() const override { return 0; }
  [[nodiscard]] std::string describe_interrupt() const override { return ""; }

 private:
  FakeProject& project_;
};

int FakeProject::run(std::size_t worker_count, Selection tests) {
  if (tests.empty()) tests = catalog.select_all();
  FakeSuite suite(tests.size());
  suite.workers = worker_count;
  for (TestId id = 0; has_history && id < tests.size(); ++id)
    suite.tests[id].past.add(1, passed, durations[tests[id]->number]);
  rules.make_policy = [&] { return suite.make("adaptive"); };
  rules.order.on_dependence = [](const TestInfo&, OrderDependence) {};
  rules.entries.run_pass = run_pass_with_entries;
  rules.entries.catalog = &catalog;
  rules.entries.suite = &suite;
  rules.entries.may_reorder = true;
  if (rules.entries.requested_tests.empty()) rules.entries.requested_tests = tests;
  FakeEntryPool pool(*this, worker_count);
  ResultAggregator aggregator(tests.size(), {this});
  return dispatch(tests, rules, *rules.make_policy(), pool, aggregator);
}

}  // namespace

TEST_FIXTURE(Entries) {
  FakeProject project;

  /// Adds "up", "user" and "down", which make up a fixture.
  void add_fixture() {
    EntryInfo& down = project.add_entry("down");
    EntryInfo& user = project.add_entry("user");
    user.set_ups = {&project.add_entry("up")};
    user.clean_ups = {&down};
    down.paired_set_ups = user.set_ups;
  }

  /// Adds entries whose quick tests wait behind a slow one.
  void add_uneven_entries() {
    for (const char* name : {"a", "b", "c", "d"}) project.add_entry(name, {5s, 1ms, 1ms, 1ms});
  }

  [[nodiscard]] const TestInfo* get_test(std::size_t number) const {
    return &project.catalog.tests.at(number);
  }
};

TEST(Entries, keep_every_constraint_in_random_projects) {
  for (unsigned seed = 0; seed < 100; ++seed) {
    INFO("seed ", seed);
    std::mt19937 random(seed);
    FakeProject generated;
    const std::size_t worker_count = 1 + random() % 4;
    for (int index = 0; index < 12; ++index) {
      EntryInfo& entry = generated.add_entry(
          concat('e', index), std::vector<Duration>(1 + random() % 3, 1ms * (1 << random() % 12)));
      if (random() % 3 == 0) generated.catalog.metadata.back().resources = {"lock"};
      if (random() % 4 == 0) entry.processor_count = random() % 2 == 0 ? 2 : EntryInfo::all_processors;
      if (index > 0 && random() % 3 == 0) entry.dependencies = {&generated.entries[random() % index]};
      entry.allows_early_runs &= entry.dependencies.empty() && entry.processor_count == 1;
      generated.failure_counts[concat('e', index, ":1")] = random() % 5 == 0 ? 1 : 0;
    }
    generated.run(worker_count);
    REQUIRE_EQ(generated.list_whole_runs().size(), 12);
    REQUIRE_EQ(generated.run_failures, Strings{});
    for (const Execution& execution : generated.executions) {
      std::size_t processor_count = 0;
      int lock_count = 0;
      for (const Execution& other : generated.executions) {
        const EntryInfo* const other_entry = other.tests.front()->get_entry();
        if (!other.is_early &&
            std::ranges::contains(execution.tests.front()->get_entry()->dependencies, other_entry))
          CHECK(other.end <= execution.start);
        if (other.start > execution.start || other.end <= execution.start) continue;
        processor_count += std::min(other_entry->processor_count, worker_count);
        lock_count += other.tests.back()->metadata->resources.empty() ? 0 : 1;
      }
      CHECK_LE(processor_count, worker_count);
      CHECK_LE(lock_count, 1);
    }
  }
}

TEST(Entries, are_selected_by_their_names) {
  project.add_entry("a", {1ms, 1ms});
  project.add_entry("ab", {1ms, 1ms});
  CHECK_EQ(select_tests(project.catalog, {.patterns = {"a"}}), Selection{get_test(0), get_test(1)});
  CHECK_EQ(select_tests(project.catalog, {.excluded_patterns = {"a"}}), Selection{get_test(2), get_test(3)});
}

TEST(Entries, start_by_priority) {
  project.add_entry("low", {1ms}).start_priority = -1;
  project.add_entry("plain", {9s});
  project.add_entry("high").start_priority = 1;
  project.add_entry("highest").start_priority = 7;
  project.run(2);
  CHECK_EQ(project.list_whole_runs(), Strings{"highest", "high", "plain", "low"});
}

TEST(Entries, run_their_fixture_even_if_it_is_not_selected) {
  add_fixture();
  CHECK_EQ(project.run(3, {get_test(1)}), 0);
  CHECK_EQ(project.list_whole_runs(), Strings{"up", "user", "down"});
  CHECK_EQ(add_fixture_tests({get_test(1)}, project.catalog).size(), 3);
}

TEST(Entries, do_not_run_after_a_failed_set_up) {
  add_fixture();
  project.failure_counts["up"] = 1;
  CHECK_EQ(project.run(2), 1);
  CHECK_EQ(project.list_whole_runs(), Strings{"up", "down"});
  CHECK_EQ(project.results["user"].verdict, error);
}

TEST(Entries, fail_the_run_if_an_unselected_clean_up_fails) {
  add_fixture();
  project.failure_counts["down"] = 1;
  CHECK_EQ(project.run(1, {get_test(1)}), 1);
  CHECK_EQ(project.run_failures, Strings{"in down"});
}

TEST(Entries, clean_up_after_fail_fast) {
  add_fixture();
  project.rules.fail_fast = true;
  project.failure_counts["user"] = 1;
  CHECK_EQ(project.run(1), 1);
  CHECK_EQ(project.list_whole_runs(), Strings{"up", "user", "down"});
}

TEST(Entries, run_whole_but_for_excluded_tests) {
  project.add_entry("a", {1ms, 1ms, 1ms});
  project.rules.entries.excluded_tests = {get_test(2)};
  project.failure_counts["a:0"] = 1;
  CHECK_EQ(project.run(1, {get_test(1)}), 0);
  CHECK_EQ(project.executions.at(0).tests, Selection{get_test(0), get_test(1)});
}

TEST(Entries, fail_the_run_for_a_new_failure_under_failed_only) {
  project.add_entry("a", {1ms, 1ms});
  project.rules.entries.requested_tests = project.catalog.select_all();
  project.failure_counts["a:0"] = 1;
  CHECK_EQ(project.run(1, {get_test(1)}), 1);
}

TEST(Entries, give_a_failure_outside_their_tests_to_a_selected_one) {
  project.add_entry("a", {1ms, 1ms, 1ms});
  project.failure_counts["a"] = 1;
  CHECK_EQ(project.run(1, {get_test(0), get_test(1)}), 1);
  CHECK_EQ(project.results["a:1"].verdict, failed);
}

TEST(Entries, are_retried_whole_and_only_the_failed_test_is_flaky) {
  project.add_entry("a", {1ms, 1ms});
  project.catalog.metadata.back().retries = 2;
  project.failure_counts["a:0"] = 2;
  CHECK_EQ(project.run(1), 0);
  CHECK_EQ(project.list_whole_runs().size(), 3);
  CHECK(project.results["a:0"].is_flaky && !project.results["a:1"].is_flaky);
}

TEST(Entries, that_are_long_do_not_start_last) {
  for (int index = 0; index < 20; ++index) project.add_entry(concat('e', index), {500ms});
  project.add_entry("long", {10s});
  project.run(2);
  CHECK_LT(project.now, 10100ms);
}

TEST(Entries, stay_whole_in_shards) {
  add_uneven_entries();
  std::size_t test_count = 0;
  for (std::uint32_t index = 1; index <= 3; ++index) {
    Selection tests = project.catalog.select_all();
    filter_by_shard(tests, {index, 3}, std::nullopt, 0);
    CHECK_EQ(tests.size() % 4, 0);
    test_count += tests.size();
  }
  CHECK_EQ(test_count, 16);
}

TEST(Entries, show_a_failure_early_and_confirm_it_first) {
  add_uneven_entries();
  project.failure_counts["d:3"] = 1;
  CHECK_EQ(project.run(1), 1);
  CHECK_EQ(project.early_failures.at(0).first, "d:3");
  CHECK_LT(project.early_failures.at(0).second, 50ms);
  CHECK_EQ(project.list_whole_runs().at(0), "d");
}

TEST(Entries, pass_a_test_that_fails_only_early) {
  add_uneven_entries();
  project.failing_only_early = {"b:2"};
  CHECK_EQ(project.run(2), 0);
  CHECK(project.results["b:2"].is_order_dependent);
}

TEST(Entries, spend_at_most_a_tenth_on_early_runs) {
  for (const char* name : {"a", "b", "c", "d"}) project.add_entry(name, std::vector<Duration>(500, 10ms));
  project.run(2);
  CHECK(project.executions.at(0).is_early);
  CHECK_LT(project.now, 11s);
}

TEST_MATRIX(Entries, have_no_early_run_that_cannot_pay,
            (cause, "no history", "short run", "order dependence")) {
  project.add_entry("a", {cause == "short run" ? 70ms : 5s, 1ms});
  project.has_history = cause != "no history";
  if (cause == "order dependence") project.rules.entries.order_dependent_tests = {get_test(1)};
  project.run(2);
  CHECK_EQ(project.executions.size(), 1);
}
