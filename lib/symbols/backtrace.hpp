// A crashed process captures its stack frames, and another process of the same program symbolizes them.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace sooner {

/// Writes the frames of the calling thread into `buffer`, and returns the written prefix. If `is_in_handler`,
/// it starts with the frame that a signal interrupted. The format is independent of the load address. It
/// stops after 64 frames, or when `buffer` is full.
std::string_view capture_backtrace(std::span<char> buffer, bool is_in_handler = true);

struct Frame {
  /// The mangled name, or an empty string if it is unknown.
  std::string function;
  /// "file:line" if there is debug information. Otherwise symbolize_backtrace sets it to "module+offset".
  std::string location;

  bool operator==(const Frame&) const = default;
};

/// Returns whether libdw is installed. Without it, no frame has a file and a line.
bool can_read_debug_info();

// Both functions return the innermost frame first, with a separate frame for each inlined call.
/// Returns at least one frame for `address` in this process. A frame's location may be empty.
std::vector<Frame> symbolize_address(std::uintptr_t address);
/// Returns the frames of `backtrace`, a result of capture_backtrace. Parsing stops at a malformed line,
/// or after a frame for which `is_last` is true: the debug information of the C library takes long to read.
std::vector<Frame> symbolize_backtrace(std::string_view backtrace, bool (*is_last)(const Frame&) = nullptr);

}  // namespace sooner
