// CMake's dialect of regular expressions.
#pragma once

#include <expected>
#include <string>
#include <string_view>

namespace sooner {

/// Returns whether `pattern` matches a part of `text`, or else why `pattern` is invalid.
std::expected<bool, std::string> search_cmake_regex(std::string_view pattern, std::string_view text);

/// Returns a pattern that matches `text` literally.
std::string escape_cmake_regex(std::string_view text);

}  // namespace sooner
