#include "selftest/unit/simulation.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "scheduler/policies.hpp"
#include "selftest/unit/fake_catalog.hpp"

using namespace sooner;

namespace {

class FakeWorker final : public Worker {
 public:
  explicit FakeWorker(Simulation& simulation) : simulation_(simulation) {}

  void start(std::span<const TestInfo* const> batch, BatchOptions /*options*/) override {
    for (const TestInfo* test : batch) pending_tests_.push_back(test->number);
    started_count_ = 0;
    start_next();
  }

  std::size_t cancel_pending_tests() override {
    pending_tests_.clear();
    return started_count_;
  }

  void collect(Duration now, WorkerResults& results) override {
    while (current && current->end <= now) {
      const Simulation::Script& script = simulation_.scripts[current->test];
      Attempt& attempt = results.attempts.emplace_back();
      const bool is_out_of_order = (script.prerequisite && !process_tests_.contains(*script.prerequisite)) ||
                                   (script.polluter && process_tests_.contains(*script.polluter));
      process_tests_.insert(current->test);
      attempt.verdict = is_out_of_order ? Verdict::failed : script.verdict;
      attempt.process = process_;
      attempt.duration = script.duration;
      attempt.set_up_duration = current->end - current->start - script.duration;
      if (is_failure_or_error(attempt.verdict)) pending_tests_.clear();
      start_next();
    }
  }

  void request_shutdown() override {
    process_tests_.clear();
    ++process_;
  }

  void kill_process() override { current.reset(); }
  [[nodiscard]] bool is_busy() const override { return current.has_value(); }
  [[nodiscard]] std::optional<RunningTest> get_running_test(Duration /*now*/) const override {
    return std::nullopt;
  }

  std::optional<Simulation::Execution> current;

 private:
  void start_next() {
    current.reset();
    if (pending_tests_.empty()) return;
    const TestId test = pending_tests_.front();
    pending_tests_.pop_front();
    ++started_count_;
    const std::uint32_t fixture = simulation_.suite.tests[test].shared_set_up;
    const bool sets_up = std::exchange(fixture_, fixture) != fixture && fixture != 0;
    const Duration duration =
        simulation_.scripts[test].duration + (sets_up ? simulation_.set_up_duration : Duration());
    current = simulation_.executions.emplace_back(
        Simulation::Execution{test, simulation_.now, simulation_.now + duration});
  }

  Simulation& simulation_;
  std::deque<TestId> pending_tests_;
  std::size_t started_count_ = 0;
  std::uint32_t fixture_ = 0;
  std::uint32_t process_ = 1;
  std::set<TestId> process_tests_;
};

class FakePool final : public WorkerPool, public Listener {
 public:
  explicit FakePool(Simulation& simulation) : simulation_(simulation) {
    while (workers_.size() < simulation.suite.workers)
      workers_.push_back(std::make_unique<FakeWorker>(simulation));
  }

  [[nodiscard]] Duration get_time() const override { return simulation_.now; }
  [[nodiscard]] int get_interrupt_signal() const override { return 0; }
  [[nodiscard]] std::string describe_interrupt() const override { return ""; }

  void wait(Duration timeout) override {
    Duration until = simulation_.now + timeout;
    for (const auto& worker : workers_) {
      if (const auto& current = static_cast<const FakeWorker&>(*worker).current)
        until = std::min(until, current->end);
    }
    simulation_.now = until;
  }

  void on(const EarlyFailure& /*event*/) override { ++simulation_.early_failure_count; }
  void on(const TestFinished& result) override {
    simulation_.results.emplace_back(result.id, result.verdict);
  }

 private:
  Simulation& simulation_;
};

}  // namespace

void Simulation::store_results() {
  const std::uint32_t run = ++stored_run_count;
  for (const auto& [test, verdict] : results) {
    Candidate& candidate = suite.tests[test];
    candidate.past.add(run, verdict, scripts[test].duration);
    suite.set_up_durations.resize(
        std::max<std::size_t>(suite.set_up_durations.size(), candidate.shared_set_up + 1), set_up_duration);
  }
}

std::vector<TestId> Simulation::get_order() const {
  std::vector<TestId> tests(executions.size());
  std::transform(executions.begin(), executions.end(), tests.begin(),
                 [](const Execution& each) { return each.test; });
  return tests;
}

int Simulation::run(std::string_view policy) {
  executions.clear();
  results.clear();
  now = {};
  FakeCatalog catalog({});
  for (const Script& script : scripts) catalog.add_test("Suite.test", script.metadata);
  const Selection& selection = catalog.selection;
  FakePool pool(*this);
  ResultAggregator aggregator(selection.size(), {&pool});
  early_failure_count = 0;
  std::vector<TestId> dependents;
  rules.order = {confirms_failures ? selection : Selection(),
                 {},
                 {},
                 [this](const TestInfo& test, OrderDependence kind) {
                   dependences[test.number] =
                       dependences.contains(test.number) ? OrderDependence::on_declared_order : kind;
                 }};
  for (const auto& [test, kind] : dependences) {
    if (kind == OrderDependence::on_earlier_tests && suite.workers == 1) {
      dependents.push_back(test);
    } else {
      rules.order.pinned_tests.push_back(selection[test]);
    }
  }
  rules.make_policy = [&] { return enforce_prerequisites(suite.make(policy), scripts.size(), dependents); };
  return dispatch(selection, rules, *rules.make_policy(), pool, aggregator);
}
