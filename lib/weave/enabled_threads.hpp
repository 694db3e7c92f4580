#pragma once

#include "lib/weave/thread_set.hpp"

namespace sooner::weave {

/// The threads from which a search chooses the one that executes the next step.
struct EnabledThreads {
  ThreadSet candidates;
  /// The candidates that can proceed without timing out, or all candidates if none can.
  ThreadSet preferred;
  /// All runnable threads, including the spinning threads that are not candidates.
  ThreadSet runnable;
  /// The thread that executed the previous step.
  ThreadId last;

  /// Returns `last` if it is preferred, and otherwise the lowest preferred thread.
  [[nodiscard]] ThreadId get_default_thread() const {
    return preferred.has(last) ? last : preferred.get_first();
  }
};

}  // namespace sooner::weave
