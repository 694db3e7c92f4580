// The delta debugging search that --bisect uses.
#pragma once

#include <sooner/policy.hpp>

namespace sooner {

/// Returns a subsequence of `candidates` that reproduces the failure, and from which no single test can be
/// removed. `reproduces_failure` returns whether the target test fails after the given tests, run in the
/// given order. It must be true for `candidates` and false for an empty list.
std::vector<TestId> find_minimal_polluters(
    std::vector<TestId> candidates, const std::function<bool(std::span<const TestId>)>& reproduces_failure);

}  // namespace sooner
