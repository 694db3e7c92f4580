#pragma once

#include "lib/app/plan.hpp"
#include "lib/runner/test_catalog.hpp"

namespace sooner {

/// Returns the rules for the entries among `tests`, which `plan` has selected from `catalog`. `suite` and
/// `catalog` must outlive them.
EntryRules make_entry_rules(const Plan& plan, const TestCatalog& catalog, const Selection& tests,
                            const Suite& suite);

}  // namespace sooner
