// Texts that describe how a process terminated.
#pragma once

#include <string>

namespace sooner {

/// Formats the `wait_status` of a terminated process as a predicate, such as "exited with code 3" or "was
/// killed by SIGSEGV (Segmentation fault)".
std::string format_wait_status(int wait_status);

/// Returns the name of `signal`, such as "SIGINT", or a text such as "signal 40" if it has no name.
std::string get_signal_name(int signal);

}  // namespace sooner
