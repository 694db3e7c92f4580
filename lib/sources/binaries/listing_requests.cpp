#include "lib/sources/binaries/listing_requests.hpp"

#include <list>

#include "lib/process/children.hpp"

namespace sooner {
namespace {

using namespace std::chrono_literals;
using Result = std::expected<ListingReply, std::string>;

class ListingRequest {
 public:
  ListingRequest(const ServedProgram& program, ServerConfig config, Result& result)
      : server_(program.run_server, true), timeout_(get_startup_timeout(config.settings)), result_(result) {
    config.requests_listing = true;
    config.name_prefix = program.name + ':';
    config.impact_history = program.impact_history;
    config.is_for_order_only = program.is_for_order_only;
    server_.get_socket().send(encode(config));
  }

  [[nodiscard]] const MessageSocket& get_socket() const { return server_.get_socket(); }

  /// Returns whether the result has been set.
  bool poll() {
    // The status is read first, so that every message from before the exit is received.
    const bool has_exited = server_.poll().has_value();
    try {
      if (receive_reply()) return true;
      if (has_exited) throw std::runtime_error("");
      if (!handshake_ && timeout_ > 0s && get_steady_time() - start_time_ > timeout_)
        throw std::runtime_error("timed out after " + format_duration(timeout_));
      return false;
    } catch (const std::runtime_error& error) {
      result_ = std::unexpected(describe_server_failure(server_, error.what()));
      return true;
    }
  }

 private:
  bool receive_reply() {
    while (std::optional<std::string> message = server_.get_socket().receive()) {
      if (handshake_) {
        result_ = ListingReply{*handshake_, std::move(*message)};
        return true;
      }
      handshake_ = decode_message<Handshake>(*message);
    }
    return false;
  }

  ConnectedSubprocess server_;
  Duration timeout_;
  Duration start_time_ = get_steady_time();
  std::optional<Handshake> handshake_;
  Result& result_;
};

}  // namespace

std::vector<Result> request_listings(std::span<const ServedProgram* const> programs,
                                     const ServerConfig& config, std::size_t job_count) {
  std::vector<Result> results(programs.size());
  set_child_subreaper(true);
  std::list<ListingRequest> requests;
  for (std::size_t next = 0; next < programs.size() || !requests.empty();) {
    for (; next < programs.size() && requests.size() < job_count; ++next)
      requests.emplace_back(*programs[next], config, results[next]);
    std::vector<const MessageSocket*> sockets;
    for (const ListingRequest& request : requests) sockets.push_back(&request.get_socket());
    MessageSocket::wait_for_any(sockets, 10ms);
    requests.remove_if([](ListingRequest& request) { return request.poll(); });
  }
  kill_children();
  return results;
}

}  // namespace sooner
