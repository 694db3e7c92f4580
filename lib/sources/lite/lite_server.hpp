// Binaries that are built with sooner-lite. A process of the `sooner` command is the test server of each, and
// supervises the binary, which may run under an emulator.
#pragma once

#include "lib/process/message_socket.hpp"
#include "lib/process/subprocess.hpp"

namespace sooner {

/// Returns whether the file at `path` is a lite binary, in ELF or PE form. It does not run the file.
bool is_lite_binary(const std::string& path);
/// Returns whether `command`, with a further flag, prints the listing of a lite binary.
bool can_list_lite_tests(Command command);

/// Becomes the test server of the binary that `command` starts. Throws std::runtime_error if it cannot list.
[[noreturn]] void run_lite_server(const Command& command, MessageSocket socket);

}  // namespace sooner
