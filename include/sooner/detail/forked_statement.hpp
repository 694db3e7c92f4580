// The child process of a GoogleTest death test in a test written in sooner.
#pragma once

#include <memory>
#include <string>

namespace sooner::detail {

class ForkedStatement {
 public:
  /// Forks, and captures the child's stderr.
  ForkedStatement();
  ~ForkedStatement();
  ForkedStatement(const ForkedStatement&) = delete;
  ForkedStatement& operator=(const ForkedStatement&) = delete;

  [[nodiscard]] bool is_child() const;
  /// In the child: reports to the parent that the statement did not terminate the process, and exits.
  [[noreturn]] void exit_as_survivor();

  /// In the parent: waits for the child, and returns its waitpid status. Call it before the functions below.
  int wait_for_status();
  [[nodiscard]] bool has_survived() const;
  [[nodiscard]] std::string format_status() const;
  [[nodiscard]] std::string read_stderr() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace sooner::detail
