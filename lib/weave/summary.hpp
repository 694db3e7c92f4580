#pragma once

#include <string>

#include "lib/weave/search.hpp"

namespace sooner::weave {

/// Returns the note that states how much of a passing scenario `search` has covered, and under which bounds.
std::string format_summary(const Search& search, detail::Mode mode, const Options& options, bool is_isolated);

}  // namespace sooner::weave
