// Parses the output of GCC and Clang.
#pragma once

#include <optional>
#include <string>

#include "lib/sources/test_files/requirement.hpp"

namespace sooner::filetests {

/// Returns an error message if the compiler, which ended with `wait_status` and printed `output`, neither
/// accepted nor rejected the source. A missing header counts as a rejection only if `is_expected`.
std::optional<std::string> get_compiler_failure(int wait_status, const std::string& output, bool is_expected);

/// Returns the diagnostics in `output`, one on each line. File names and quoted source lines are omitted,
/// because they may contain the text that a test searches for.
std::string extract_messages(const std::string& output);

/// Returns the compiler's name, major version or language standard, as `property` selects. `macros` is the
/// output of -E -dM.
std::string get_compiler_property(PlatformProperty property, const std::string& macros);

}  // namespace sooner::filetests
