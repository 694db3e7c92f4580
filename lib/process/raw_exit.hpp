#pragma once

namespace sooner {

/// Makes `_exit` and `_Exit` call `handler` first. `handler` may run in a signal handler or in a forked
/// child.
void set_raw_exit_handler(void (*handler)());

}  // namespace sooner
