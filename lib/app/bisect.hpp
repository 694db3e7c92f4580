// --bisect: finds the tests that make another test fail or pass by running before it.
#pragma once

#include "lib/app/this_binary.hpp"

namespace sooner {

/// Prints the tests that change the verdict of Options::bisect_target. Returns the exit code: 0 if it finds
/// such tests, 1 if not, or that of an interrupting signal. Throws UsageError unless the target matches
/// exactly one test.
int bisect(const Plan& plan, LoadedSource& loaded_source, const KnownProblems& known_problems);

}  // namespace sooner
