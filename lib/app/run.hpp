// Connects a source, the history, a policy, the dispatcher and the reports.
#pragma once

#include "lib/app/change_order.hpp"
#include "lib/app/impact_selection.hpp"
#include "lib/app/order_dependences.hpp"
#include "lib/app/run_selection.hpp"

namespace sooner {

class Run {
 public:
  /// Selects the tests. `plan` and `loaded` must outlive the run. Throws UsageError.
  Run(const Plan& plan, LoadedSource& loaded, KnownProblems known_problems);

  /// For --list and --explain.
  void print_order();
  /// Runs the tests, and returns the exit code. The reports start with `notes`.
  int execute(std::vector<std::string> notes);

 private:
  Run(const Plan& plan, LoadedSource& loaded, KnownProblems known_problems, RunSelection selection);

  void select_failed_tests();
  void apply_history(HistorySnapshot snapshot);
  [[nodiscard]] PoolOptions make_pool_options();
  void set_up_change_order();
  void analyze_changes_first();
  [[nodiscard]] std::unique_ptr<Policy> make_base_policy() const;
  [[nodiscard]] std::unique_ptr<Policy> make_policy() const;

  const Plan& plan_;
  LoadedSource& loaded_;
  const PolicyKind& policy_kind_;
  Selection tests_;
  std::optional<Shard> shard_;
  /// Plan::rules, and those that depend on the tests and the history.
  RunRules rules_;
  RunHistory history_;
  std::optional<ImpactSelection> impact_;
  /// Null if the tests are not ordered by changes.
  std::unique_ptr<ChangeOrder> change_order_;
  std::optional<OrderDependences> order_dependences_;
  /// The tests that the policy must keep behind all those declared before them.
  std::vector<TestId> dependent_tests_;
  Suite suite_;
  std::vector<std::string> notes_;
};

/// Writes `text` to stdout. What the program itself has printed and not flushed goes to stderr.
void print_listing(std::string_view text);

}  // namespace sooner
