// A suite that exists only for a policy to order.
#pragma once

#include <sooner/sooner.hpp>

#include <random>

#include "lib/common/policy_choice.hpp"

struct FakeSuite : sooner::Suite {
  explicit FakeSuite(std::size_t count) {
    tests.resize(count);
    signatures = [this]() -> const sooner::Signatures& {
      while (all_signatures.size() < tests.size()) all_signatures.add({});
      return all_signatures;
    };
  }
  FakeSuite(const FakeSuite&) = delete;

  std::unique_ptr<sooner::Policy> make(std::string_view policy,
                                       const std::vector<std::string>& tunings = {}) {
    const sooner::PolicyKind& kind = sooner::find_policy(policy);
    knobs = sooner::compute_knob_values(kind, tunings);
    return kind.make(*this);
  }

  sooner::Signatures all_signatures;
};
