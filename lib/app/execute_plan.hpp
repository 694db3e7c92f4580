#pragma once

#include "lib/app/this_binary.hpp"

namespace sooner {

/// Does the Action of `plan`, and returns the exit code. It calls `load_source` only if that needs the tests.
/// Throws UsageError.
int execute_plan(const Plan& plan, const std::function<LoadedSource&()>& load_source);

}  // namespace sooner
