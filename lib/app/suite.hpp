// Builds the Suite, which is the input of a policy.
#pragma once

#include "lib/app/plan.hpp"
#include "lib/history/history_snapshot.hpp"

namespace sooner {

/// Returns the Suite of `tests` for `policy`, with the knobs, boosts and seed of `plan`. `tests` must outlive
/// the result. Throws UsageError for an invalid --tune or --boost.
Suite make_suite(const TestCatalog& catalog, const Selection& tests, const PolicyKind& policy,
                 const Plan& plan);

/// Adds the past results, set-up durations and recorded items in `snapshot` to `suite`, which was made from
/// `tests`.
void add_history_to_suite(HistorySnapshot snapshot, const Selection& tests, Suite& suite);

}  // namespace sooner
