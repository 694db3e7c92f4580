#include "scheduler/policies.hpp"

namespace sooner {
namespace {

std::vector<PolicyKind>& get_registered_kinds() {
  static std::vector<PolicyKind> registry{make_adaptive_policy_kind(),     make_jaccard_policy_kind(),
                                          make_static_policy_kind(),       make_declared_policy_kind(),
                                          make_random_policy_kind(),       make_shortest_policy_kind(),
                                          make_failed_first_policy_kind(), make_given_policy_kind()};
  return registry;
}

}  // namespace

const std::vector<PolicyKind>& get_policy_kinds() { return get_registered_kinds(); }

std::string format_failure_reason(std::string_view failed_test) {
  return "moved up: similar to " + std::string(failed_test) + ", which failed";
}

std::string format_error_reason(std::string_view errored_test) {
  return "moved back: similar to " + std::string(errored_test) + ", which had an error";
}

bool add_policy(PolicyKind kind) {
  get_registered_kinds().push_back(std::move(kind));
  return true;
}

}  // namespace sooner
