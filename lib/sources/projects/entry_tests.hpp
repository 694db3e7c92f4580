#pragma once

#include "lib/runner/test_catalog.hpp"
#include "lib/sources/projects/entry_program.hpp"

namespace sooner {

/// Adds to `catalog` the listed tests of `program`, or else its entry as one test. Of several tests with one
/// name, the later ones get a suffix such as "#2".
void add_entry_tests(const EntryProgram& program, const TestOrigin& origin, TestCatalog& catalog);

}  // namespace sooner
