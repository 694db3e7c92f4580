#pragma once

#include "lib/runner/change_feed.hpp"
#include "lib/runner/test_info.hpp"

namespace sooner {

/// The tests to skip, each with the reason.
using KnownProblems = std::map<const TestInfo*, std::string>;

/// What a test needs of the order. A failure that declared order did not confirm shows this.
enum class OrderDependence : std::uint8_t {
  none,
  /// The test failed before all those declared before it had run.
  on_earlier_tests,
  /// The test failed although they had. So it needs them in declared order, in its own process, and no
  /// others.
  on_declared_order,
};

/// For tests that were written to run in declared order in one process.
struct OrderRules {
  /// All such tests that the user has selected, before --failed-only or --changed-only removed any. A failure
  /// of one of them counts only once declared order has confirmed it.
  Selection tests;
  /// These run in declared order from the start, with all those of their program that are declared before
  /// them.
  Selection pinned_tests;
  /// These failed when the same build last ran them. A pass out of declared order must be confirmed too,
  /// because the test may only have run before the one that breaks it.
  Selection suspect_tests;
  std::function<void(const TestInfo&, OrderDependence)> on_dependence;
};

enum class StopCause : std::uint8_t { none, fail_fast, budget, interrupt, runner_error, process_lost };

struct PassPlan;
struct RunContext;
struct TestCatalog;

/// For the entries of a project.
struct EntryRules {
  /// It is run_pass_with_entries, which only the `sooner` command links. It is null if no test has an entry.
  StopCause (*run_pass)(RunContext&, const PassPlan&) = nullptr;
  const TestCatalog* catalog = nullptr;
  /// That of the run's policy.
  const Suite* suite = nullptr;
  /// The tests that the user has selected, before --failed-only or --changed-only removed any.
  Selection requested_tests;
  /// The tests that the user has excluded. They do not run even as a part of their entry.
  Selection excluded_tests;
  /// These have failed in an early run, and not in their entry.
  Selection order_dependent_tests;
  /// Whether early runs and long entries may start ahead of the policy's order.
  bool may_reorder = false;
};

struct RunRules {
  bool fail_fast = false;
  /// Under `fail_fast`: the number of failures that ends the run.
  std::size_t max_failure_count = 1;
  bool fail_on_flaky = false;
  std::optional<Duration> budget;
  std::uint32_t repeat = 1;
  /// The repetitions of a test are not consecutive. Each is part of a round through all tests.
  bool repeats_in_rounds = false;
  std::uint32_t retries = 0;
  /// Makes a policy for another round or pass. `repeats_in_rounds` and `order` need it.
  std::function<std::unique_ptr<Policy>()> make_policy;
  /// As in BatchOptions, for the whole run.
  bool keeps_process = false;
  /// Tests start one at a time, each after a TestStarted event.
  bool announces_tests = false;
  /// The pool will be used again, so its processes may not yet remove what they share.
  bool is_pool_reused = false;
  /// The exit code of a successful run in which no test passed.
  int skip_exit_code = 0;
  KnownProblems known_problems;
  OrderRules order;
  /// It may be null. Only passes in the policy's order use it.
  ChangeFeed* change_feed = nullptr;
  EntryRules entries;
  /// If set, it is called once every test has a result, and may return a note.
  std::function<std::optional<std::string>()> format_final_note;
};

}  // namespace sooner
