#pragma once

#include "lib/runner/test_catalog.hpp"

namespace sooner {

/// Returns `tests`, with the tests of every set-up and clean-up that their entries need, directly or not.
Selection add_fixture_tests(Selection tests, const TestCatalog& catalog);

}  // namespace sooner
