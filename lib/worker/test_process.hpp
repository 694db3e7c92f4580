// The identity of a process that runs tests, as opposed to the children that a test starts.
#pragma once

#include "lib/common/worker_settings.hpp"
#include "lib/runtime/test_context.hpp"

namespace sooner {

/// Returns what the runtime needs of `settings`. `may_exit_process` is as in ContextSettings.
ContextSettings make_context_settings(const WorkerSettings& settings, bool may_exit_process);

/// Calls attach_event_sink, and makes this process the one that runs tests.
void attach_test_process(EventSink& sink, TestProgress& progress, ContextSettings settings);

/// Whether this process is a child of the one that runs tests. Unlike platform::is_forked_by_test, this makes
/// a system call, and also detects a child from vfork or clone.
bool is_child_of_test_process();

/// Marks this process as the child of a death test, in which a fault is the expected outcome.
void mark_death_test_child();
bool is_death_test_child();

}  // namespace sooner
