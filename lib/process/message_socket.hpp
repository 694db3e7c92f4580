#pragma once

#include <chrono>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "lib/process/unique_fd.hpp"

namespace sooner {

/// Returns two connected stream sockets with FD_CLOEXEC. Throws std::system_error on failure.
std::pair<UniqueFd, UniqueFd> create_socket_pair();

/// Exchanges binary messages over a stream socket. A frame is the message's size, as 4 bytes in little-endian
/// order, followed by its bytes. The receive buffer grows only as bytes arrive, whatever a frame announces.
class MessageSocket {
 public:
  static constexpr std::size_t max_message_size = std::size_t{1} << 30;

  explicit MessageSocket(UniqueFd socket) : socket_(std::move(socket)) {}

  /// Blocks until `message` is written. The message is lost, with no SIGPIPE, if the peer has closed its end.
  /// Throws std::length_error if `message` exceeds `max_message_size`.
  void send(std::string_view message) const;
  /// Returns the next complete message. Returns nothing if none has arrived or, with `should_block`, if the
  /// connection closes first. A frame over `max_message_size` is a protocol error, and closes the connection.
  std::optional<std::string> receive(bool should_block = false);

  /// Returns whether `receive` has reached the end of the stream, a socket error or a protocol error.
  [[nodiscard]] bool is_closed() const { return state_ != State::open; }
  [[nodiscard]] bool has_protocol_error() const { return state_ == State::protocol_error; }
  [[nodiscard]] int get_descriptor() const { return socket_.get(); }

  /// Blocks until one of `sockets` or `other_descriptors` is readable, a signal arrives or `timeout` expires.
  /// It ignores buffered messages, so call `receive` until that returns nothing. It waits at most 100 µs if a
  /// socket is closed.
  static void wait_for_any(std::span<const MessageSocket* const> sockets, std::chrono::nanoseconds timeout,
                           std::span<const int> other_descriptors = {});

 private:
  enum class State { open, closed, protocol_error };

  std::optional<std::string> take_buffered_message();

  UniqueFd socket_;
  std::string buffer_;
  /// The offset of the next frame in `buffer_`.
  std::size_t read_offset_ = 0;
  State state_ = State::open;
};

}  // namespace sooner
