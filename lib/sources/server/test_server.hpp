// The test program's side of the protocol.
#pragma once

#include "lib/process/message_socket.hpp"
#include "lib/runner/source.hpp"
#include "lib/sources/server/protocol.hpp"

namespace sooner {

class TestServer {
 public:
  struct Callbacks {
    /// Called after each attempt.
    std::function<void(const TestInfo&, Verdict)> on_verdict = [](const TestInfo&, Verdict) {};
    /// Called every few milliseconds while the worker is busy.
    std::function<void()> on_poll = [] {};
  };

  /// Sends `handshake`, and waits for the ServerConfig. Throws std::runtime_error if none arrives.
  TestServer(MessageSocket socket, const Handshake& handshake);

  [[nodiscard]] const ServerConfig& get_config() const { return config_; }
  void send_listing(const Listing& listing) const { socket_.send(encode(listing)); }

  /// Executes requests on one worker of `source`, until that has shut down or the runner is gone. `catalog`
  /// has the tests of `source`, and `options` has the pool's tracer or recorder, if any.
  void serve(Source& source, const TestCatalog& catalog, PoolOptions options, const Callbacks& callbacks);

 private:
  std::optional<ServerRequest> receive_request(bool should_wait);

  MessageSocket socket_;
  ServerConfig config_;
};

}  // namespace sooner
