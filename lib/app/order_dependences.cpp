#include "lib/app/order_dependences.hpp"

#include <algorithm>
#include <ranges>

namespace sooner {
namespace {

// The stored forms of OrderDependence.
constexpr std::string_view on_earlier_tests = "earlier tests";
constexpr std::string_view on_declared_order = "declared order";

}  // namespace

Selection list_tests_to_confirm(const Selection& tests, const Plan& plan, const PolicyKind& policy) {
  const bool is_requested = policy.seeded || policy.name == "given" || plan.workers.is_always_fresh;
  const bool is_native = plan.rules.keeps_process || plan.is_in_process || plan.rules.repeats_in_rounds;
  if (is_requested || is_native) return {};
  return {std::from_range, tests | std::views::filter(&TestInfo::is_external)};
}

std::vector<TestId> OrderDependences::apply(const Selection& tests, std::size_t worker_count,
                                            OrderRules& rules) {
  rules.on_dependence = [this](const TestInfo& test, OrderDependence dependence) {
    // A test with a stored dependence has failed even after the earlier tests, so it needs declared order.
    const bool needs_declared_order =
        dependence == OrderDependence::on_declared_order || stored_dependences_.contains(test.name);
    new_dependences_[std::string(test.name)] = needs_declared_order ? on_declared_order : on_earlier_tests;
  };
  std::vector<TestId> dependents;
  if (stored_dependences_.empty() || rules.tests.empty()) return dependents;
  // A policy decides only when a selected test starts, and not when it has finished.
  const bool can_policy_keep_order = worker_count == 1 && std::ranges::includes(tests, rules.tests);
  for (TestId id = 0; id < tests.size(); ++id) {
    const auto found = stored_dependences_.find(tests[id]->name);
    if (found == stored_dependences_.end() || tests[id]->get_entry() != nullptr) continue;
    if (found->second == on_earlier_tests && can_policy_keep_order) {
      dependents.push_back(id);
    } else {
      rules.pinned_tests.push_back(tests[id]);
    }
  }
  return dependents;
}

Selection OrderDependences::list_entry_tests(const Selection& tests) const {
  if (stored_dependences_.empty()) return {};
  const auto is_dependent = [this](const TestInfo* test) {
    return test->get_entry() != nullptr && stored_dependences_.contains(test->name);
  };
  return {std::from_range, tests | std::views::filter(is_dependent)};
}

void OrderDependences::save(RunHistory& history) const {
  if (new_dependences_.empty()) return;
  history.run_store_transaction(true, [this](KeyValueStore& store) {
    for (const auto& [name, dependence] : new_dependences_) store.put(order_namespace, name, dependence);
  });
}

}  // namespace sooner
