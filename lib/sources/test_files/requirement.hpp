// Evaluates the expression of @requires, such as `os == linux & (compiler != clang | std >= 20)`.
#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace sooner::filetests {

enum class PlatformProperty { os, arch, compiler, compiler_version, standard };

/// Returns the value of `requirement`. `query_property` supplies the actual value of each property. Throws
/// std::runtime_error if `requirement` is not a valid expression.
bool evaluate_requirement(std::string_view requirement,
                          const std::function<std::string(PlatformProperty)>& query_property);

}  // namespace sooner::filetests
