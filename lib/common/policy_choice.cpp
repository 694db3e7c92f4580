#include "lib/common/policy_choice.hpp"

#include <algorithm>
#include <cmath>

#include "lib/runtime/text.hpp"
#include "lib/runtime/usage_error.hpp"
#include "scheduler/policies.hpp"

namespace sooner {
namespace {

template <class Named>
std::string join_names(const std::vector<Named>& items) {
  std::string text;
  for (const Named& item : items) text += (text.empty() ? "" : ", ") + item.name;
  return text;
}

}  // namespace

const PolicyKind& find_policy(std::string_view name) {
  const PolicyKind* found = nullptr;
  for (const PolicyKind& kind : get_policy_kinds()) {
    if (kind.name != name) continue;
    if (found != nullptr)
      throw_usage_error(concat("two policies are named '", name, "'. Rename one in its call of add_policy."));
    found = &kind;
  }
  if (found == nullptr)
    throw_usage_error(
        concat("there is no policy '", name, "'. The policies are: ", join_names(get_policy_kinds()), '.'));
  return *found;
}

std::map<std::string, double, std::less<>> compute_knob_values(const PolicyKind& policy,
                                                               std::span<const std::string> tunings) {
  std::map<std::string, double, std::less<>> values;
  for (const Knob& knob : policy.knobs) values[knob.name] = knob.value;
  for (const std::string& tuning : tunings) {
    const std::string key = tuning.substr(0, tuning.find('='));
    const auto knob = std::find_if(policy.knobs.begin(), policy.knobs.end(),
                                   [&](const Knob& known) { return known.name == key; });
    if (knob == policy.knobs.end()) {
      throw_usage_error(concat("the policy ", policy.name, " has no knob '", key, "'. Its knobs are: ",
                               policy.knobs.empty() ? "none" : join_names(policy.knobs), '.'));
    }
    double& value = values[key];
    const bool is_number =
        key.size() < tuning.size() && parse_number(std::string_view(tuning).substr(key.size() + 1), value);
    if (!is_number || !(value >= knob->least && value <= knob->most) ||
        (knob->whole && value != std::floor(value))) {
      throw_usage_error(concat("--tune ", tuning, ": write ", key, "=VALUE, with ",
                               knob->whole ? "an integer" : "a number", " from ", format_real(knob->least),
                               " to ", format_real(knob->most), '.'));
    }
  }
  return values;
}

Boost parse_boost(const std::string& text) {
  constexpr int max_points = 1'000'000;
  // The glob may itself contain '='.
  Boost boost{text.substr(0, text.rfind('='))};
  if (boost.pattern == text ||
      !parse_number(std::string_view(text).substr(boost.pattern.size() + 1), boost.points) ||
      boost.points < -max_points || boost.points > max_points)
    throw_usage_error(concat("--boost ", text, ": write GLOB=POINTS, with an integer from -", max_points,
                             " to ", max_points, '.'));
  return boost;
}

}  // namespace sooner
