// Finds the exclusions that have no effect.
#pragma once

#include "lib/runner/selection.hpp"

namespace sooner {

/// Returns a message for each excluded pattern and tag of `filter` that matches no test of `catalog`.
std::vector<std::string> describe_unmatched_exclusions(const TestCatalog& catalog, const Filter& filter);

}  // namespace sooner
