// Owns a run: decides which passes through the tests it takes, and turns their outcomes into events.
#pragma once

#include "lib/runner/result_aggregator.hpp"
#include "lib/runner/run_rules.hpp"
#include "lib/runner/worker.hpp"

namespace sooner {

/// Runs those of `tests` that have no result in `aggregator` yet, finishes `aggregator`, and returns the exit
/// code. Every test gets exactly one result, even if `policy` or `pool` throws.
int dispatch(const Selection& tests, const RunRules& rules, Policy& policy, WorkerPool& pool,
             ResultAggregator& aggregator);

/// Returns the order in which one worker would start `tests`, if `policy` observed no verdict.
std::vector<TestId> list_in_starting_order(const Selection& tests, const RunRules& rules, Policy& policy);

}  // namespace sooner
