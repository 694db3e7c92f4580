#pragma once

#include <csignal>
#include <cstdint>

namespace sooner {

/// Detects whether a section of code makes a system call. Code that makes none cannot change the kernel's
/// state of the process, which saves the dozens of calls that would read that state.
///
/// It uses Linux's syscall user dispatch, on x86-64: a call traps and is then restarted. That ends the
/// detection, unless the call only writes output, manages memory or reads an id. Where a trap might be
/// unsafe, or another thread could make the call, `stop` always returns true.
class SyscallDetector {
 public:
  /// Decides from the current threads and signal handlers whether trapping is safe. The object is valid only
  /// while those stay unchanged.
  SyscallDetector();

  void start() const;
  /// Returns whether a system call may have been made since `start`.
  [[nodiscard]] static bool stop();
  /// Returns the number of bytes written to stdout and stderr since `start`, if `stop` has returned false.
  [[nodiscard]] static std::uint64_t count_written_bytes();

  /// Takes the arguments of a SIGSYS handler. Returns true if the signal is this class's trap, in which case
  /// the handler must return at once.
  static bool handle_trap(const siginfo_t& info, void* context);

 private:
  bool is_enabled_;
};

}  // namespace sooner
