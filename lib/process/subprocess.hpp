// Runs a function or a command in a child process, and waits for the result.
#pragma once

#include <chrono>
#include <expected>
#include <functional>
#include <string>
#include <vector>

#include "lib/process/child_process.hpp"
#include "lib/process/unique_fd.hpp"

namespace sooner {

struct ProcessResult {
  int wait_status = 0;
  std::string output;
  std::string error_output;
};

struct ProcessError {
  /// Why the process was killed or could not be started, such as "timed out after 2s".
  std::string message;
  /// The wait status, which is normally not 0, and the output up to the error.
  ProcessResult partial_result;
};

/// A nonzero exit code or a crash is a ProcessResult, and not an error.
using ProcessOutcome = std::expected<ProcessResult, ProcessError>;

/// Calls `function` in a fork of this process, so that its threads, memory and crashes do not affect the
/// caller. `output` is its return value, and `error_output` is what it writes to stdout and stderr. If it
/// throws a std::exception, the error's message is `what()`.
ProcessOutcome run_in_child(const std::function<std::string()>& function);

/// As `run_in_child`, but the caller continues, and the child's stdout and stderr are discarded. The
/// destructor kills the child.
class BackgroundCall {
 public:
  /// Throws std::system_error if no process can be forked.
  explicit BackgroundCall(const std::function<std::string()>& function);

  /// Returns whether the child has terminated. It does not block.
  bool has_finished() { return child_.poll().has_value(); }
  ProcessOutcome wait_for_outcome();

 private:
  UniqueFd result_file_;
  UniqueFd error_file_;
  ChildProcess child_;
};

struct Command {
  /// The first argument is the program, which is searched for in PATH. No shell interprets the arguments.
  std::vector<std::string> arguments;
  /// If empty, the command inherits the working directory.
  std::string working_directory = {};
  /// These are added to the inherited environment. Each has the form NAME=VALUE.
  std::vector<std::string> environment_variables = {};
  /// Zero disables the timeout.
  std::chrono::nanoseconds timeout{};
  /// If false, the command inherits stdout and stderr.
  bool captures_output = true;
};

/// Runs `command` until it terminates. Returns an error if it cannot be started, exceeds its timeout or
/// writes over 64 MB. Like `run_in_child`, it throws std::system_error if no process can be forked.
ProcessOutcome run_command(const Command& command);

/// Replaces this process with `command`, ignoring `timeout` and `captures_output`. Throws std::runtime_error
/// on failure.
[[noreturn]] void exec_command(const Command& command);

}  // namespace sooner
