// Runs commands as a user would, in the current test's temporary directory, and parses their reports.
#pragma once

#include <sys/types.h>
#include <sooner/sooner.hpp>

#include <map>
#include <string>
#include <vector>

using Lines = std::vector<std::string>;

/// One line of a jsonl report. A value that is not a string is stored as its JSON text.
using Record = std::map<std::string, std::string>;

struct CommandResult {
  /// The exit code, or the negated number of the signal that killed the command.
  int exit_code = 0;
  /// The interleaved stdout and stderr.
  std::string output;
  /// The jsonl report. It is empty unless `run_with_report` or `BackgroundProcess` ran the command.
  std::vector<Record> records;

  /// Returns the lines of `output`.
  [[nodiscard]] Lines get_lines() const;
  /// Returns the records whose `event` is `kind`.
  [[nodiscard]] std::vector<Record> get_events(const std::string& kind) const;
  /// Returns the names of the tests with `verdict` in finishing order, or of all tests if `verdict` is empty.
  [[nodiscard]] Lines get_names(const std::string& verdict = "") const;
  /// Returns the record of the test `name`. Aborts the current test if the report has none.
  [[nodiscard]] Record get_test(const std::string& name) const;
};

/// Runs `command` in bash. The test programs and samples are on its PATH, and pkg-config finds the installed
/// copy of sooner.
[[nodiscard]] CommandResult run_shell(const std::string& command);
/// Runs `command` as `run_shell` does, and aborts the current test unless it exits with `expected_exit_code`.
/// Use it for set-up commands, and where only the output is checked afterwards.
CommandResult run_checked(const std::string& command, int expected_exit_code = 0);
/// Runs `command` with a jsonl report appended to its flags. The current test fails unless the report has one
/// result for each test and a summary that agrees with the results and the exit code.
[[nodiscard]] CommandResult run_with_report(const std::string& command);

/// Compiles and links `./t` against the installed copy. `source` is the name of a .cpp file in programs/, or
/// else code, before which sooner's header is included.
[[nodiscard]] CommandResult compile_test_program(const std::string& source, const std::string& flags = "",
                                                 const std::string& compiler = "g++");
/// Calls `compile_test_program`, and aborts the current test if the compiler fails.
void build_test_program(const std::string& source, const std::string& flags = "",
                        const std::string& compiler = "g++");

/// A command that runs concurrently with the current test, with a jsonl report. Its stdout and stderr go to
/// the file `background`.
class BackgroundProcess {
 public:
  explicit BackgroundProcess(const std::string& command);
  void send_signal(int signal_number) const;
  /// Waits for the command to exit, and validates its report unless SIGKILL killed it.
  CommandResult wait_for_exit();

 private:
  pid_t pid_;
};

/// Writes `text` to the file `name` in the temporary directory. Aborts the current test if the write fails.
void write_file(const std::string& name, const std::string& text);
/// Returns the content of the file `name` in the temporary directory. Aborts the current test if the file
/// cannot be opened.
[[nodiscard]] std::string read_file(const std::string& name);
[[nodiscard]] Lines split_lines(const std::string& text);
/// Polls until the bash command `condition` succeeds. Aborts the current test after 20 seconds.
void wait_until(const std::string& condition);
/// Waits until every process that the current test has started has exited, with the timeout of `wait_until`.
void wait_for_children_to_exit();

/// Matches a text that contains `expected_substrings`, which are separated by " … ", in their order.
struct ContainsInOrder {
  std::string expected_substrings;
  [[nodiscard]] bool matches(const std::string& text) const;
  [[nodiscard]] std::string describe() const { return "a text that contains " + expected_substrings; }
};

struct DoesNotContain {
  std::string substring;
  [[nodiscard]] bool matches(const std::string& text) const { return !text.contains(substring); }
  [[nodiscard]] std::string describe() const { return "a text that does not contain " + substring; }
};

/// Matches a command that exited with `exit_code` and whose output matches `ContainsInOrder`.
struct ExitsWith {
  int exit_code;
  std::string expected_substrings = {};
  [[nodiscard]] bool matches(const CommandResult& result) const {
    return result.exit_code == exit_code && ContainsInOrder{expected_substrings}.matches(result.output);
  }
  [[nodiscard]] std::string describe() const {
    return "exit code " + std::to_string(exit_code) + " and " +
           ContainsInOrder{expected_substrings}.describe();
  }
};

template <class Sink>
void AbslStringify(Sink& sink, const CommandResult& result) {
  sink.Append("exit code " + std::to_string(result.exit_code) + " and\n" + result.output);
}

/// Checks that `result` has at least one test, and that each has the verdict and the text that its summary
/// states. See test_programs/expect.hpp.
void check_expectations(const CommandResult& result);
