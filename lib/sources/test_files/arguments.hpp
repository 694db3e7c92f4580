#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace sooner::filetests {

using Arguments = std::vector<std::string>;

/// Splits `text` at whitespace. Single or double quotes preserve whitespace, and quotes of the other kind,
/// within an argument. No other character is special. Throws std::runtime_error if a quote is not closed.
Arguments split_arguments(std::string_view text);

}  // namespace sooner::filetests
