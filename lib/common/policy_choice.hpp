// Implements --policy, --tune and --list-policies.
#pragma once

#include <sooner/policy.hpp>

namespace sooner {

/// Returns the policy called `name`. Throws UsageError if there are several, or with the valid names if there
/// is none.
const PolicyKind& find_policy(std::string_view name);

/// Returns the value of each knob of `policy`: its default, or that of the last KEY=VALUE in `tunings` that
/// names it. Throws UsageError for an unknown key or an invalid value.
std::map<std::string, double, std::less<>> compute_knob_values(const PolicyKind& policy,
                                                               std::span<const std::string> tunings);

struct Boost {
  std::string pattern;
  int points = 0;
};

/// Parses the value of --boost. Throws UsageError.
Boost parse_boost(const std::string& text);

}  // namespace sooner
