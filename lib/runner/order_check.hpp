// Defers the failures of tests that were written for declared order until a pass in that order confirms them.
#pragma once

#include "lib/runner/events.hpp"
#include "lib/runner/run_rules.hpp"

namespace sooner {

class OrderCheck {
 public:
  /// `rules` must outlive this object. If `worker_count` exceeds 1, only a program with a single test counts
  /// as running in declared order.
  OrderCheck(const RunRules& rules, std::size_t worker_count);

  /// Must be called for every result of a pass that is not in declared order. Returns true if it has stored
  /// `result` for confirmation, which applies to a failure, and to a pass of one of
  /// OrderRules::suspect_tests.
  bool hold_result(const TestFinished& result);
  /// Returns true if it has stored `failure`, a teardown failure, for confirmation. `last_test` is the test
  /// that ran before the failure, or null.
  bool hold_failure(const RunFailed& failure, const TestInfo* last_test);

  [[nodiscard]] bool has_pending_failures() const;
  /// Returns whether `tests`, a list that this class has returned, contains every test of its program.
  [[nodiscard]] bool has_all_tests(const Selection& tests) const;

  /// Returns a list for each program with OrderRules::pinned_tests: its tests up to the last pinned one.
  /// Marks those tests as finished.
  [[nodiscard]] std::vector<Selection> list_pinned_passes();
  /// Returns a list of tests for each program with a held result or failure. A list ends at the last held
  /// result, unless `includes_all_tests` is set or a teardown failure is held.
  [[nodiscard]] std::vector<Selection> list_confirmation_passes(bool includes_all_tests) const;

  /// Must be called for every result of a pass in declared order. If `result` refutes the held result of its
  /// test, adds a note to `result` and calls OrderRules::on_dependence.
  void confirm_result(TestFinished& result);
  /// Must be called when a pass through all `tests` of a program has completed. Returns the held teardown
  /// failures that the pass has refuted, which are none if `has_failed_outside_tests` is set.
  std::vector<RunFailed> end_pass(const Selection& tests, bool has_failed_outside_tests);

  /// Removes and returns the held results that no pass has confirmed or refuted, with the verdict not_run.
  std::vector<TestFinished> take_pending_results();
  /// Removes and returns the held teardown failures that no pass has confirmed or refuted.
  std::vector<RunFailed> take_pending_failures();

 private:
  struct HeldResult {
    TestFinished result;
    OrderDependence dependence;
  };

  struct Program {
    /// The program's tests, in declared order.
    Selection tests;
    /// Holds one entry for each of `tests`. A test that is skipped without running starts as finished.
    std::vector<bool> has_finished;
    std::size_t first_unfinished_index = 0;
    /// Whether every test so far has run in declared order, in `process`.
    bool is_in_declared_order = true;
    std::uint32_t process = 0;
    /// The held results, by index in `tests`.
    std::map<std::size_t, HeldResult> results;
    std::vector<RunFailed> failures;
  };

  /// Returns the program of `test` and its index there. The program is null if `test` is not in
  /// OrderRules::tests.
  std::pair<Program*, std::size_t> find_program_and_index(const TestInfo& test);

  const OrderRules& rules_;
  std::map<const ProgramInfo*, Program> programs_;
};

}  // namespace sooner
