// Captures the stdout and stderr of a process.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "lib/process/child_process.hpp"
#include "lib/process/unique_fd.hpp"

namespace sooner {

/// The descriptors through which any process can drain an OutputCapture. Both are -1 if there is no capture.
struct CaptureDrain {
  int pipe = -1;
  int file = -1;

  /// Moves the content of `pipe` to the end of `file`. Returns the size of `file`: 0 if there is no capture,
  /// and the maximum of the type if the descriptor has been closed.
  std::uint64_t drain() const;
  /// Returns whether this process's stdout and stderr are both `pipe`.
  [[nodiscard]] bool is_standard_output() const;
};

/// A pipe whose content is moved to a file in memory. The writer gets a pipe because opening /dev/stdout
/// would truncate a file. Some process must drain the pipe regularly, or the writer blocks.
class OutputCapture {
 public:
  /// Throws std::system_error if the pipe or the file cannot be created.
  OutputCapture();

  /// Redirects this process's stdout and stderr to the pipe.
  void redirect_output() const;
  [[nodiscard]] int get_write_end() const { return write_end_.get(); }
  [[nodiscard]] CaptureDrain get_drain() const { return {read_end_.get(), file_.get()}; }

  /// Drains the pipe, and returns the number of bytes captured.
  [[nodiscard]] std::uint64_t size() const { return get_drain().drain(); }

  /// Closes this process's write end, so that has_writer counts only other processes.
  void close_write_end() { write_end_ = UniqueFd(); }
  [[nodiscard]] bool has_writer() const;

  /// Closes this process's write end, and drains the pipe until `child` terminates. Returns its wait status.
  int drain_until_exit(ChildProcess& child);

  /// Returns the bytes from offset `begin` to offset `end`. Of a range over 64 KiB it returns the first and
  /// the last 32 KiB, around a line that counts the omitted bytes.
  [[nodiscard]] std::string read(std::uint64_t begin, std::uint64_t end) const;
  /// Returns all bytes from `begin` to `end`, which may not be less than `begin`. It does not drain the pipe.
  [[nodiscard]] std::string read_untruncated(std::uint64_t begin, std::uint64_t end) const;
  /// Frees the memory of the bytes that `read(begin, end)` would omit.
  void discard_middle(std::uint64_t begin, std::uint64_t end) const;
  /// Discards the bytes drained so far, so that offsets start at 0 again.
  void clear() const;

  /// Returns whether `text` occurs in the output, including the bytes that `read` would omit.
  [[nodiscard]] bool contains(std::string_view text) const;

 private:
  UniqueFd file_;
  UniqueFd read_end_;
  UniqueFd write_end_;
};

void redirect_stdin_to_null();
/// Redirects stdout and stderr to /dev/null.
void discard_output();

}  // namespace sooner
