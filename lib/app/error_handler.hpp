#pragma once

#include <cstdio>

#include "lib/runner/errors.hpp"
#include "lib/runner/text.hpp"

namespace sooner {

/// Returns the exit code that `action` returns. If `action` throws, prints the message to stderr, and returns
/// 2 for a UsageError and 1 for any other exception.
template <class Action>
int run_with_error_handler(const Action& action) {
  try {
    return action();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "sooner: %s\n", escape_control_characters(error.what()).c_str());
    return dynamic_cast<const UsageError*>(&error) != nullptr ? 2 : 1;
  }
}

}  // namespace sooner
