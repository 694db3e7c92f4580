#include "lib/app/entry_rules.hpp"

#include <ranges>

#include "lib/common/policy_choice.hpp"

namespace sooner {

EntryRules make_entry_rules(const Plan& plan, const TestCatalog& catalog, const Selection& tests,
                            const Suite& suite) {
  const auto has_entry = [](const TestInfo* test) { return test->get_entry() != nullptr; };
  if (std::ranges::none_of(tests, has_entry)) return {};

  const PolicyKind& policy = find_policy(plan.policy);
  const bool is_order_requested = policy.seeded || policy.name == "declared" || policy.name == "given";
  EntryRules rules = plan.rules.entries;
  rules.catalog = &catalog;
  rules.suite = &suite;
  rules.requested_tests = tests;
  rules.may_reorder = !is_order_requested;
  const Selection allowed_tests = select_tests(catalog, {.excluded_patterns = plan.filter.excluded_patterns,
                                                         .excluded_tags = plan.filter.excluded_tags});
  std::ranges::set_difference(catalog.select_all(), allowed_tests, std::back_inserter(rules.excluded_tests),
                              {}, &TestInfo::number, &TestInfo::number);
  return rules;
}

}  // namespace sooner
