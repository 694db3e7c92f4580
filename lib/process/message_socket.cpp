#include "lib/process/message_socket.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <stdexcept>
#include <vector>

namespace sooner {
namespace {

constexpr std::size_t header_size = 4;

std::string encode_frame(std::string_view message) {
  std::string frame;
  frame.reserve(header_size + message.size());
  for (std::size_t index = 0; index < header_size; ++index)
    frame.push_back(static_cast<char>(message.size() >> (8 * index)));
  frame.append(message);
  return frame;
}

std::size_t decode_message_size(std::string_view frame) {
  std::size_t size = 0;
  for (std::size_t index = 0; index < header_size; ++index)
    size |= std::size_t{static_cast<unsigned char>(frame[index])} << (8 * index);
  return size;
}

}  // namespace

std::pair<UniqueFd, UniqueFd> create_socket_pair() {
  std::array<int, 2> ends{};
  check_syscall(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), "socketpair");
  return {UniqueFd(ends[0]), UniqueFd(ends[1])};
}

void MessageSocket::send(std::string_view message) const {
  if (message.size() > max_message_size)
    throw std::length_error(
        fmt::format("a message of {} bytes exceeds the maximum of {}", message.size(), max_message_size));
  const std::string frame = encode_frame(message);
  for (std::string_view unsent = frame; !unsent.empty();) {
    const ssize_t sent_size = ::send(socket_.get(), unsent.data(), unsent.size(), MSG_NOSIGNAL);
    if (sent_size < 0 && errno != EINTR) return;
    if (sent_size > 0) unsent.remove_prefix(sent_size);
  }
}

std::optional<std::string> MessageSocket::take_buffered_message() {
  const std::string_view frame = std::string_view(buffer_).substr(read_offset_);
  if (frame.size() < header_size) return std::nullopt;
  const std::size_t message_size = decode_message_size(frame);
  if (message_size > max_message_size) {
    // The next frame boundary is unknown. The shutdown keeps the peer from blocking in `send` or `receive`.
    state_ = State::protocol_error;
    shutdown(socket_.get(), SHUT_RDWR);
    return std::nullopt;
  }
  if (frame.size() - header_size < message_size) return std::nullopt;
  read_offset_ += header_size + message_size;
  return std::string(frame.substr(header_size, message_size));
}

std::optional<std::string> MessageSocket::receive(bool should_block) {
  for (;;) {
    std::optional<std::string> message = take_buffered_message();
    if (message || is_closed()) return message;
    buffer_.erase(0, read_offset_);
    read_offset_ = 0;

    std::array<char, 1 << 16> block;
    const ssize_t size = recv(socket_.get(), block.data(), block.size(), should_block ? 0 : MSG_DONTWAIT);
    if (size > 0) {
      buffer_.append(block.data(), size);
    } else if (size < 0 && errno == EAGAIN) {
      return std::nullopt;
    } else if (size == 0 || errno != EINTR) {
      state_ = State::closed;
    }
  }
}

void MessageSocket::wait_for_any(std::span<const MessageSocket* const> sockets,
                                 std::chrono::nanoseconds timeout, std::span<const int> other_descriptors) {
  using namespace std::chrono_literals;
  std::vector<pollfd> events;
  for (const int descriptor : other_descriptors) events.push_back({descriptor, POLLIN, 0});
  for (const MessageSocket* socket : sockets) {
    if (socket->is_closed()) {
      // The peer of a closed socket is about to terminate.
      timeout = std::min<std::chrono::nanoseconds>(timeout, 100us);
    } else {
      events.push_back({socket->get_descriptor(), POLLIN, 0});
    }
  }
  const timespec poll_timeout{timeout / 1s, (timeout % 1s).count()};
  ppoll(events.data(), events.size(), &poll_timeout, nullptr);
}

}  // namespace sooner
