// The child process of a death test: of CHECK_DIES, and of GoogleTest's EXPECT_DEATH in a test written in
// sooner.
#include <fmt/format.h>
#include <unistd.h>

#include <sooner/detail/forked_statement.hpp>

#include "lib/process/output_capture.hpp"
#include "lib/process/shared_memory.hpp"
#include "lib/process/signals.hpp"
#include "lib/process/wait_status.hpp"
#include "lib/runtime/check_site.hpp"
#include "lib/runtime/checks.hpp"
#include "lib/worker/test_process.hpp"

namespace sooner::detail {
namespace {

/// The constructor forks, and returns in both processes. The child's stdout and stderr are captured.
struct DeathTestChild {
  DeathTestChild() : process(ChildProcess::fork()) {
    if (!process.is_child()) return;
    mark_death_test_child();
    InterruptGuard::restore_handlers();
    remove_crash_handlers();
  }

  /// The child sets it if the statement returns or throws.
  SharedMemory<bool> has_survived;
  OutputCapture capture;
  DefaultSigchldGuard sigchld_guard;
  ChildProcess process;
};

}  // namespace

DeathTest::DeathTest(CheckSite site, StringRef text) {
  auto child = std::make_unique<DeathTestChild>();
  OutputCapture& capture = child->capture;
  if (child->process.is_child()) {
    capture.redirect_output();
    // The pointer keeps the object reachable for a leak checker.
    static const DeathTestChild* current = nullptr;
    current = child.release();
    survived_ = &*current->has_survived;
    return;
  }

  const int wait_status = capture.drain_until_exit(child->process);
  std::string details;
  if (*child->has_survived) {
    details = "It did not die: it returned, or threw an exception.";
  } else if (wait_status == 0) {
    details = "It exited with code 0, which does not count as dying.";
  } else if (!capture.contains(to_view(text))) {
    details = fmt::format("It {}, but without printing that text.", format_wait_status(wait_status));
  } else {
    return;
  }
  const std::string output = capture.read(0, capture.size());
  if (!output.empty()) details += "\n  It printed:\n" + indent_lines(output, "    ");
  if (details.ends_with('\n')) details.pop_back();
  report_failed_check(site, "\n  " + details);
}

DeathTest::~DeathTest() {
  if (!is_child()) return;
  *survived_ = true;
  _exit(0);
}

struct ForkedStatement::State {
  DeathTestChild child;
  int wait_status = 0;
};

ForkedStatement::ForkedStatement() : state_(std::make_unique<State>()) {
  // GoogleTest matches only stderr.
  if (is_child()) dup2(state_->child.capture.get_write_end(), STDERR_FILENO);
}

ForkedStatement::~ForkedStatement() = default;

bool ForkedStatement::is_child() const { return state_->child.process.is_child(); }

void ForkedStatement::exit_as_survivor() {
  *state_->child.has_survived = true;
  _exit(0);
}

int ForkedStatement::wait_for_status() {
  state_->wait_status = state_->child.capture.drain_until_exit(state_->child.process);
  return state_->wait_status;
}

bool ForkedStatement::has_survived() const { return *state_->child.has_survived; }
std::string ForkedStatement::format_status() const { return format_wait_status(state_->wait_status); }
std::string ForkedStatement::read_stderr() const {
  return state_->child.capture.read(0, state_->child.capture.size());
}

}  // namespace sooner::detail
