// The policies that can be chosen by name.
#pragma once

#include <sooner/policy.hpp>

namespace sooner {

PolicyKind make_adaptive_policy_kind();
PolicyKind make_static_policy_kind();
PolicyKind make_jaccard_policy_kind();
PolicyKind make_declared_policy_kind();
PolicyKind make_random_policy_kind();
PolicyKind make_shortest_policy_kind();
PolicyKind make_failed_first_policy_kind();
PolicyKind make_given_policy_kind();

/// Returns the registered policies: the default, then the other built-in policies, then those of add_policy.
const std::vector<PolicyKind>& get_policy_kinds();

/// Returns a policy with the order of `policy`, except that tests that share a one-time set-up are
/// consecutive. A run with one process for all tests requires this. `suite` must outlive the result.
std::unique_ptr<Policy> group_tests_by_fixture(std::unique_ptr<Policy> policy, const Suite& suite);

/// Returns a policy with the order of `policy`, except that each test in `dependents` follows all tests with
/// lower ids. `test_count` is the size of the suite.
std::unique_ptr<Policy> enforce_prerequisites(std::unique_ptr<Policy> policy, std::size_t test_count,
                                              std::span<const TestId> dependents);

/// Returns the reason shown for a test that runs earlier because it resembles `failed_test`.
std::string format_failure_reason(std::string_view failed_test);
/// Returns the reason shown for a test that runs later because it resembles `errored_test`.
std::string format_error_reason(std::string_view errored_test);

}  // namespace sooner
