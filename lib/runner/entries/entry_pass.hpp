#pragma once

#include "lib/runner/pass.hpp"

namespace sooner {

/// Does what `Pass(context, plan).run()` would, for tests of which some belong to entries. It runs each entry
/// whole and within its constraints, after early runs where those can pay. If the pass stops early, other
/// than by an interrupt, it still runs the clean-ups that are due.
StopCause run_pass_with_entries(RunContext& context, const PassPlan& plan);

}  // namespace sooner
