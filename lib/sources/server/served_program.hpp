// The runner's side of a program whose tests run behind a test server.
#pragma once

#include "lib/process/connected_subprocess.hpp"
#include "lib/sources/server/protocol.hpp"

namespace sooner {

struct ServedProgram : ProgramInfo {
  /// Runs in a child process, and becomes the test server on `socket`. It does not return, but may throw.
  std::function<void(MessageSocket socket)> run_server = {};
  // These two are as in ServerConfig.
  std::string impact_history = {};
  bool is_for_order_only = false;
  /// If set, it replaces WorkerSettings::timeout for the program's tests.
  std::optional<Duration> timeout = {};
  /// Every server of the program must send this in its Handshake.
  std::uint64_t tree_hash = 0;
};

/// Returns how long a server may take to send its Handshake, or zero for no limit.
Duration get_startup_timeout(const WorkerSettings& settings);

/// Kills `server` if it is running, and returns a message that has its output. `cause` is a phrase such as
/// "timed out after 2s". If it is empty, the message has the exit status.
std::string describe_server_failure(ConnectedSubprocess& server, std::string_view cause);

}  // namespace sooner
