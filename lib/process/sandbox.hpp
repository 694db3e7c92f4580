// Keeps a program from changing anything that another process could observe later. It protects against
// accidents, and is not a security boundary.
#pragma once

#include <atomic>

#include "lib/process/subprocess.hpp"

namespace sooner {

/// Lives in memory that is shared with the process that calls exec_in_sandbox.
struct SandboxState {
  /// Set before a system call fails because of the sandbox, and if the sandbox cannot be created.
  std::atomic<bool> has_interfered = false;
};

/// Runs `command` as a child of this process, which must be a fresh fork, and then terminates with the same
/// wait status. The command and its descendants can write only below `writable_directory`, which is absolute,
/// and to the descriptors that they inherit. They can use no network, lock no other file, and signal no other
/// process. On SIGTERM, and once the command has terminated, this process first kills all its descendants.
/// If the kernel cannot enforce that, the command does not run, and the exit code is 127.
[[noreturn]] void exec_in_sandbox(const Command& command, const std::string& writable_directory,
                                  SandboxState& state);

}  // namespace sooner
