// Selection for tests whose subject cannot be traced, by the past bugs of the changed files.
#pragma once

#include "lib/core/selection.hpp"

namespace sooner::impact {

/// Returns a reason for each of `tests`: a commit that mentions one of the test's bugs and modifies a file
/// that has changed since the git `revision`. The reason is empty if there is no such commit. Throws a usage
/// error if git fails.
std::vector<std::string> find_past_bugs(const Selection& tests, const std::string& revision);

}  // namespace sooner::impact
