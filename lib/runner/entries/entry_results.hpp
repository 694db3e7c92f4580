// Derives the results of an entry's tests from the result of the entry.
#pragma once

#include "lib/runner/events.hpp"

namespace sooner {

/// Returns a result for each of `tests`, which are those that the entry's process has run. If the entry has
/// failed and none of them has, one for which `is_reported` is true takes the failure, if there is any.
std::vector<TestFinished> split_entry_result(TestFinished entry_result, const Selection& tests,
                                             const std::function<bool(const TestInfo&)>& is_reported);

}  // namespace sooner
