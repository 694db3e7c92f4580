// Whitespace in text that may have been pasted from a web page or a word processor.
#pragma once

#include <string_view>

namespace sooner {

/// Returns the size in bytes of the ASCII or Unicode space at `offset` in `text`, or 0 if there is none.
/// Zero-width characters count as spaces, and a newline does not.
std::size_t measure_space(std::string_view text, std::size_t offset);

/// Returns `text` without its leading spaces.
std::string_view skip_spaces(std::string_view text);

/// Returns the offset of the first space in `text`, or the size of `text`.
std::size_t find_space(std::string_view text);

}  // namespace sooner
