#include "lib/app/bisect.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "lib/app/run_history.hpp"
#include "lib/runner/dispatcher.hpp"
#include "lib/runner/errors.hpp"
#include "lib/runner/text.hpp"
#include "scheduler/delta_debugging.hpp"
#include "scheduler/policies.hpp"

namespace sooner {
namespace {

struct Interrupted {
  int signal;
};

/// Runs `tests` sequentially in a new worker, and stores the result of the last one in `outcome`. The
/// constructor throws Interrupted if a signal interrupts the run.
class Trial final : Listener {
 public:
  Trial(const KnownProblems& known_problems, WorkerPool& pool, const Selection& tests, bool keeps_process)
      : last_test_(tests.back()) {
    Suite suite;
    suite.tests.resize(tests.size());
    RunRules rules;
    rules.known_problems = known_problems;
    rules.keeps_process = keeps_process;
    rules.is_pool_reused = true;
    ResultAggregator aggregator(tests.size(), {this});
    dispatch(tests, rules, *make_declared_policy_kind().make(suite), pool, aggregator);
    if (pool.get_interrupt_signal() != 0) throw Interrupted{pool.get_interrupt_signal()};
  }

  Attempt outcome;

 private:
  void on(const TestFinished& result) override {
    if (result.test == last_test_) outcome = static_cast<const Attempt&>(result);
  }

  const TestInfo* last_test_;
};

class Bisection {
 public:
  Bisection(const Plan& plan, LoadedSource& loaded_source, const KnownProblems& known_problems)
      : plan_(plan),
        catalog_(loaded_source.catalog),
        known_problems_(known_problems),
        tests_(select_tests(catalog_, plan.filter)),
        pool_(loaded_source.source->make_pool({.settings = plan.workers})) {
    const auto matching_tests = NameIndex(catalog_).require_tests(plan.options.bisect_target);
    if (matching_tests.size() > 1)
      throw UsageError(fmt::format("--bisect needs one test, but '{}' matches {}.",
                                   plan.options.bisect_target, matching_tests.size()));
    const auto position = std::lower_bound(tests_.begin(), tests_.end(), matching_tests.front());
    target_id_ = static_cast<TestId>(position - tests_.begin());
    if (position == tests_.end() || *position != matching_tests.front())
      tests_.insert(position, matching_tests.front());
  }

  /// Returns whether a set of polluters or prerequisites was found.
  bool run() {
    const bool is_found = fails_after({}) ? find_prerequisites() : find_polluters();
    pool_->get_worker(0).release(true);
    WorkerResults unreported;
    while (pool_->get_worker(0).is_busy()) {
      pool_->wait(std::chrono::milliseconds(10));
      pool_->get_worker(0).collect(pool_->get_time(), unreported);
    }
    return is_found;
  }

 private:
  bool find_polluters() {
    print_text(fmt::format("{} {} alone.\n", tests_[target_id_]->name,
                           last_attempt_.verdict == Verdict::passed ? "passes" : "is skipped"));
    RunHistory history(plan_.history, false, catalog_, known_problems_);
    std::vector<TestId> suspects = history.list_predecessors(target_id_, tests_);
    if (history.get_error()) print_text(*history.get_error() + '\n');
    if (!try_suspects(suspects, "that ran before it in its worker when it last failed")) {
      suspects.clear();
      for (TestId test = 0; test < tests_.size(); ++test) {
        if (test != target_id_) suspects.push_back(test);
      }
      if (!try_suspects(suspects, "besides it, in declared order")) {
        print_text("No order was found in which it fails. If it is flaky, --repeat may show that.\n");
        return false;
      }
    }

    const auto polluters = find_minimal_polluters(
        suspects, [this](std::span<const TestId> tests) { return fails_after(tests); });
    if (!fails_after(polluters) || fails_after({})) {
      print_text("Its verdict changed between two runs in the same order, so it is flaky.\n");
      return false;
    }
    print_causes(polluters,
                 polluters.size() == 1 ? "fails after this test" : "fails after these tests together");
    return true;
  }

  bool find_prerequisites() {
    const std::string message = indent_lines(escape_control_characters(last_attempt_.message), "  ");
    print_text(fmt::format("{} fails alone:\n{}", tests_[target_id_]->name, message));
    // A prerequisite may be a setting of the process, for which a worker is otherwise replaced.
    keeps_process_ = tests_[target_id_]->is_external;
    const auto passes_after = [this](std::span<const TestId> tests) { return !fails_after(tests); };
    // A file that a test writes outlasts the trial and would make every later one pass, so the tests are
    // tried one at a time and not by bisection.
    for (TestId test = 0; test < target_id_; ++test) {
      const std::span<const TestId> single(&test, 1);
      if (!passes_after(single)) continue;
      if (passes_after({}))
        print_text(
            "It now passes alone too, so it depends on persistent state such as a file, unless it is "
            "flaky.\n");
      print_causes(single, "passes after this prerequisite");
      return true;
    }
    const std::vector<TestId> earlier_tests(std::from_range, std::views::iota(TestId(), target_id_));
    if (earlier_tests.size() < 2 || !passes_after(earlier_tests)) {
      print_text(
          "It also fails after the tests that are declared ahead of it, so no other test is the cause.\n");
      return false;
    }
    print_causes(passes_after({}) ? earlier_tests : find_minimal_polluters(earlier_tests, passes_after),
                 "passes after these prerequisites together");
    return true;
  }

  void print_causes(std::span<const TestId> causes, std::string_view conclusion) {
    std::string names;
    std::string command =
        plan_.report.rerun_prefix + (keeps_process_ ? " --isolation none" : " -j1") + " --policy given --";
    for (const TestId test : causes) {
      names += fmt::format("  {}\n", tests_[test]->name);
      command += ' ' + quote_shell_argument(tests_[test]->name);
    }
    print_text(fmt::format("After {} trials: it {}\n{}Reproduce: {} {}\n", trial_count_, conclusion, names,
                           command, quote_shell_argument(tests_[target_id_]->name)));
  }

  void print_text(std::string_view text) {
    output_.write(text);
    output_.flush();
  }

  /// Runs `predecessors` and then the target test in a new worker. Returns whether the target fails or
  /// errors.
  bool fails_after(std::span<const TestId> predecessors) {
    Selection order;
    for (const TestId test : predecessors) order.push_back(tests_[test]);
    order.push_back(tests_[target_id_]);
    ++trial_count_;
    last_attempt_ = Trial(known_problems_, *pool_, order, keeps_process_).outcome;
    return is_failure_or_error(last_attempt_.verdict);
  }

  /// Returns whether the target test fails after `suspects`, and prints that result with `description`.
  /// Returns false if `suspects` is empty.
  bool try_suspects(std::span<const TestId> suspects, std::string_view description) {
    if (suspects.empty()) return false;
    const bool has_failed = fails_after(suspects);
    print_text(fmt::format("It {} after the {} {}.\n", has_failed ? "fails" : "also passes",
                           format_count(suspects.size(), "test"), description));
    return has_failed;
  }

  const Plan& plan_;
  const TestCatalog& catalog_;
  const KnownProblems& known_problems_;
  Selection tests_;
  std::unique_ptr<WorkerPool> pool_;
  TestId target_id_;
  bool keeps_process_ = false;
  OutputStream output_ = OutputStream::share_stdout();
  std::size_t trial_count_ = 0;
  Attempt last_attempt_;
};

}  // namespace

int bisect(const Plan& plan, LoadedSource& loaded_source, const KnownProblems& known_problems) {
  try {
    return Bisection(plan, loaded_source, known_problems).run() ? 0 : 1;
  } catch (const Interrupted& interrupted) {
    return get_exit_code_for_signal(interrupted.signal);
  }
}

}  // namespace sooner
