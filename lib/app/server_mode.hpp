#pragma once

#include "lib/app/this_binary.hpp"

namespace sooner {

/// Acts as the test server of `binary` for the `sooner run` at the other end of `socket`, and exits.
[[noreturn]] void run_server_mode(LoadedSource& binary, int socket);

}  // namespace sooner
