// Guards a binary that links GoogleTest, but not the adapter or the bridge that would pass on its results.
#pragma once

#include <atomic>
#include <functional>

namespace sooner {

/// Throws UsageError if the binary has tests written for GoogleTest. Call it only if the adapter is absent.
void check_googletest_adapter();

/// Returns a function for TestTree::after_user_code, which records a failed check if a GoogleTest assertion
/// has failed while `is_bridged` is false. The function is empty if GoogleTest is not linked.
std::function<void()> make_googletest_failure_check(const std::atomic<bool>& is_bridged);

}  // namespace sooner
