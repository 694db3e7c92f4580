// Finds the parameter values for which the rows of a matrix fail.
#pragma once

#include "lib/runner/selection.hpp"

namespace sooner {

/// Returns sentences such as "Meter.reads fails whenever volts=12 (4 rows)", for each matrix in `tests` with
/// several failed rows or several errored rows. `verdicts` is indexed by TestId. Each sentence holds for all
/// the rows whose verdict confirms or refutes it.
std::vector<std::string> summarize_matrices(const Selection& tests, std::span<const Verdict> verdicts);

}  // namespace sooner
