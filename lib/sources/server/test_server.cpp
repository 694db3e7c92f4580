#include "lib/sources/server/test_server.hpp"

#include "lib/process/stream_buffers.hpp"

namespace sooner {
namespace {

using namespace std::chrono_literals;
using Kind = ServerRequest::Kind;

[[gnu::used, gnu::retain, gnu::section(SOONER_PROTOCOL_SECTION)]] const char protocol_marker = 1;

}  // namespace

TestServer::TestServer(MessageSocket socket, const Handshake& handshake) : socket_(std::move(socket)) {
  socket_.send(encode(handshake));
  config_ = decode_message<ServerConfig>(socket_.receive(true).value_or(""));
}

std::optional<ServerRequest> TestServer::receive_request(bool should_wait) {
  if (const std::optional<std::string> message = socket_.receive(should_wait))
    return decode_message<ServerRequest>(*message);
  if (socket_.is_closed()) return ServerRequest{Kind::kill_process};
  return std::nullopt;
}

void TestServer::serve(Source& source, const TestCatalog& catalog, PoolOptions options,
                       const Callbacks& callbacks) {
  ServerResponse response;
  flush_all_streams();
  options.settings = config_.settings;
  options.on_event = [&response](const WorkerEvent& event) { response.events.push_back(event); };
  const std::unique_ptr<WorkerPool> pool = source.make_pool(options);
  Worker& worker = pool->get_worker(0);
  std::vector<const TestInfo*> batch;
  std::size_t ended_count = 0;
  bool is_stopping = false;

  const auto execute = [&](const ServerRequest& request) {
    switch (request.kind) {
      case Kind::start:
        batch.clear();
        for (const std::uint32_t index : request.batch) batch.push_back(&catalog.tests.at(index));
        ended_count = 0;
        worker.start(batch, request.options);
        break;
      case Kind::cancel_pending_tests:
        if (worker.is_busy()) worker.cancel_pending_tests();
        break;
      case Kind::request_shutdown: worker.request_shutdown(); break;
      case Kind::kill_process: worker.kill_process(); break;
    }
    is_stopping |= request.kind == Kind::request_shutdown || request.kind == Kind::kill_process;
  };
  const auto release_if_stopped = [&] {
    if (is_stopping && !worker.is_busy()) worker.release(true);
  };

  while (worker.is_busy() || !is_stopping) {
    if (const std::optional<ServerRequest> request = receive_request(!worker.is_busy())) execute(*request);
    release_if_stopped();
    if (!worker.is_busy()) continue;

    // A request does not end this wait, so the socket is polled at this interval.
    pool->wait(2ms);
    WorkerResults results;
    worker.collect(pool->get_time(), results);
    release_if_stopped();
    response.is_idle = !worker.is_busy() && !is_stopping;
    if (response.is_idle || !response.events.empty()) socket_.send(encode(response));
    response.events.clear();

    for (const Attempt& attempt : results.attempts) {
      callbacks.on_verdict(*batch.at(ended_count), attempt.verdict);
      ++ended_count;
    }
    callbacks.on_poll();
  }
}

}  // namespace sooner
