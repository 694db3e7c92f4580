// Backtraces of crashed and hung tests.
#pragma once

#include "lib/runtime/test_events.hpp"

namespace sooner {

/// For a signal handler: records the interrupted frames of the calling thread as a BacktraceCaptured event.
/// It also records the thread's open check and its INFO scopes.
void record_backtrace();
/// Records only the open check and the INFO scopes. It does not allocate.
void record_open_scopes();
/// Records the frames of the exception that the calling thread is throwing.
void record_throw_site();

/// Returns a line for each frame of `backtrace`, down to the test's own. It must come from this program.
std::string format_backtrace(const BacktraceCaptured& backtrace);

}  // namespace sooner
