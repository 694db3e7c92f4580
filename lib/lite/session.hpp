// Runs tests one after another in this process, for a console or for `sooner run`.
#pragma once

#include "lib/lite/messages.hpp"
#include "lib/lite/options.hpp"
#include "lib/runtime/test_executor.hpp"

namespace sooner::lite {

/// Numbers the fixtures that have one-time hooks, from 1.
class FixtureNumbering {
 public:
  /// Returns 0 if `item` has no such fixture.
  std::uint32_t get_number(const WorkItem& item) {
    const Fixture* const fixture = item.get_shared_fixture();
    if (fixture == nullptr) return 0;
    return numbers_.try_emplace(fixture->get_identity(), numbers_.size() + 1).first->second;
  }

 private:
  std::map<Fixture::Identity, std::uint32_t> numbers_;
};

/// Only one may exist. A derived class receives the events of the tests.
class Session : public EventSink {
 public:
  Session(const TestTree& tree, ContextSettings settings);
  Session(const Session&) = delete;
  ~Session() override;

  /// Records that a test or a hook is ending the process, and exits with the code 1. `cause` may be empty if
  /// an event has said why. Outside a session, this returns.
  static void end_abruptly(std::string_view cause);

 protected:
  /// Runs `item`, after any one-time hooks that it needs.
  TestCompleted run_test(const WorkItem& item);
  /// Runs the remaining one-time teardowns.
  void tear_down();

  virtual void on_test_start() {}
  virtual void on_abrupt_end() {}

 private:
  TestProgress& progress_;
  TestExecutor executor_;
};

// These return the exit code.
int run_in_console(const TestTree& tree, const Options& options);
/// Sends the listing, or runs the tests that stdin requests.
int serve_runner(const TestTree& tree, const Options& options);

}  // namespace sooner::lite
