// A sanitizer's runtime reads its settings by direct system calls, before any hook is installed. No trace
// contains those settings, although they affect verdicts.
#pragma once

#include "lib/impact/input_tracker.hpp"

namespace sooner::impact {

/// Returns the variables, files and defaults that configure this program's sanitizers, if it has any.
std::vector<Input> list_sanitizer_inputs(InputTracker& input_tracker);

/// Returns the results of the program's functions such as `__asan_default_options`, a line each.
std::string get_sanitizer_defaults();

/// Returns the paths that `options`, in the syntax of ASAN_OPTIONS, name as suppressions or include as
/// further options, recursively. They need not exist. `executable` is the path of the program.
std::vector<std::string> list_sanitizer_files(std::string_view options, const std::string& executable);

}  // namespace sooner::impact
