#pragma once

#include <functional>
#include <optional>
#include <string>

#include "lib/process/child_process.hpp"
#include "lib/process/message_socket.hpp"
#include "lib/process/output_capture.hpp"

namespace sooner {

/// A child process and a MessageSocket to it. The child outlives neither this object nor this process.
class ConnectedSubprocess {
 public:
  /// Calls `function` in the child, with the child's socket and with stdin redirected to /dev/null. If
  /// `function` returns or throws, the child exits with code 1. Unless `captures_output`, the child inherits
  /// stdout and stderr. Throws std::system_error on failure.
  ConnectedSubprocess(const std::function<void(MessageSocket)>& function, bool captures_output);

  /// Returns the wait status, or nothing if the child has not terminated. It also drains the captured output,
  /// so it must be called regularly.
  std::optional<int> poll();
  /// Kills the child unless it has terminated, and returns its wait status.
  int kill() { return child_.kill(); }

  /// Returns the captured output, truncated as by `OutputCapture::read`.
  [[nodiscard]] std::string read_output() const { return capture_.read(0, capture_.size()); }
  [[nodiscard]] pid_t get_id() const { return child_.get_id(); }
  [[nodiscard]] MessageSocket& get_socket() { return socket_; }
  [[nodiscard]] const MessageSocket& get_socket() const { return socket_; }

 private:
  MessageSocket socket_{UniqueFd()};
  OutputCapture capture_;
  ChildProcess child_;
};

}  // namespace sooner
