// Loads and stores which tests of a GoogleTest suite depend on their order.
#pragma once

#include "lib/app/plan.hpp"
#include "lib/app/run_history.hpp"

namespace sooner {

/// Returns those of `tests` whose failures declared order must confirm. There are none if the user has asked
/// for an order or an isolation whose failures they want to see.
Selection list_tests_to_confirm(const Selection& tests, const Plan& plan, const PolicyKind& policy);

class OrderDependences {
 public:
  /// `stored_dependences` is HistorySnapshot::order_dependences.
  explicit OrderDependences(std::map<std::string, std::string, std::less<>> stored_dependences)
      : stored_dependences_(std::move(stored_dependences)) {}

  /// Fills in `rules`, whose `tests` are set, for a run of `tests` on `worker_count` workers. Returns the ids
  /// of the tests that the policy must schedule after all tests declared before them.
  std::vector<TestId> apply(const Selection& tests, std::size_t worker_count, OrderRules& rules);

  /// Returns those of `tests` that belong to an entry, and have failed in an early run only.
  [[nodiscard]] Selection list_entry_tests(const Selection& tests) const;

  /// Stores in `history` the dependences that this run has detected.
  void save(RunHistory& history) const;

 private:
  std::map<std::string, std::string, std::less<>> stored_dependences_;
  std::map<std::string, std::string> new_dependences_;
};

}  // namespace sooner
