// Traces which files and environment variables a process reads. The GOT entries through which its modules
// call the C library are redirected to hooks that inspect the arguments first. A process that is not traced
// is not modified.
#pragma once

#include "lib/impact/trace.hpp"

namespace sooner::impact {

bool is_hooked(std::string_view function);

/// Installs the hooks, which write to `trace`, and returns whether that succeeded. It may be called before
/// static initialisers have run.
bool hook_library_calls(Trace& trace);

}  // namespace sooner::impact
