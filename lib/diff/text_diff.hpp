// Shows where two texts differ. Each line of a result starts with a newline, and its size is bounded.
#pragma once

#include <string>
#include <string_view>

namespace sooner {

/// Returns a line diff in which - marks `left` and + marks `right`. Each line has `indentation`.
std::string format_line_diff(std::string_view left, std::string_view right, std::string_view indentation);

/// Returns a line diff if a text has several lines, and otherwise an excerpt of both with a caret under the
/// first difference. Returns an empty string if the texts are equal, or are short and plain enough to compare
/// without help.
std::string format_text_difference(std::string_view left, std::string_view right,
                                   std::string_view indentation);

}  // namespace sooner
