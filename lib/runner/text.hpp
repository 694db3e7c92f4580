// Formatting for the runner's messages. The functions that the runtime needs too are in its own text.hpp.
#pragma once

#include <span>

#include "lib/runtime/text.hpp"

namespace sooner {

/// Returns `text` as one argument for a POSIX shell, in quotes if it needs them.
std::string quote_shell_argument(std::string_view text);

/// Returns the one of `choices` with the smallest edit distance to `text`. `choices` must not be empty.
std::string_view find_closest_match(std::string_view text, std::span<const std::string_view> choices);

}  // namespace sooner
