// Refuses declarations that compile, but would silently run without a fixture or a hook.
#pragma once

#include "lib/runtime/test_tree.hpp"

namespace sooner {

/// Throws UsageError if a test seems to misspell its fixture, if a fixture has no test, or if a class with a
/// hook is neither a fixture nor the base of one.
void check_tree(const Registry& registry, const TestTree& tree);

/// Records an error because an object of the class `owner`, which has a hook, is not part of a fixture.
void report_uncalled_hook(const void* owner, detail::HookKind kind);

}  // namespace sooner
