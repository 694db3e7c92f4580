// A compiler puts all static initialisers of a file in one function: both those that register tests and the
// user's own. The former must be excluded from the fingerprint, or each new test would affect all tests. The
// latter must be included.
#pragma once

#include "lib/impact/fingerprint_builder.hpp"

namespace sooner::impact {

/// Adds to `builder` the instructions of `function` that do not register tests. There may be none.
void add_initialiser(const ProgramScan& scan, const ModuleImage& image, const Symbol& function,
                     FingerprintBuilder& builder);

}  // namespace sooner::impact
