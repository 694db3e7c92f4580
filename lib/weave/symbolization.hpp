// Resolves the code locations and variables of a schedule from debug information.
#pragma once

#include "lib/weave/execution.hpp"

namespace sooner::weave {

struct SourceFrame {
  /// The qualified name, without parameters or template arguments.
  std::string function;
  std::string file;
  int line = 0;

  /// Returns whether the frame is in a system or sooner header, or has no debug information.
  [[nodiscard]] bool is_library_frame() const;
};

/// Returns the frames of the call before `return_address`, innermost first, or none outside user code.
const std::vector<SourceFrame>& symbolize_return_address(const void* return_address);

/// Returns the call stack of `location` in `schedule`, innermost first, with a frame for each inlined call.
/// The pointers remain valid until the process exits.
std::vector<const SourceFrame*> symbolize_location(const Execution& schedule, CodeLocation location);

/// Returns the innermost frame of `location` outside the standard library and sooner, or null.
const SourceFrame* find_accessing_frame(const Execution& schedule, CodeLocation location);

/// Returns "file:line" for the innermost user frame of `location`. The file is a base name unless
/// `includes_directory` is true. Without line information, returns the function name or "?".
std::string format_location(const Execution& schedule, CodeLocation location, bool includes_directory);

/// Returns the name of the static variable at `address`, or an empty string if there is none.
std::string find_variable_name(const void* address);

/// Demangles `symbol` and removes its return type, parameters and template arguments.
std::string simplify_symbol_name(const std::string& symbol);

}  // namespace sooner::weave
