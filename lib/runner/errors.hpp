#pragma once

#include "lib/runtime/usage_error.hpp"

namespace sooner {

/// A part of the run, such as the history, cannot continue, and its loss changes no result.
struct NonFatalError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace sooner
