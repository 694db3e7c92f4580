// Runs tests and their hooks on the calling thread. Their events go to the attached EventSink.
#pragma once

#include <set>

#include "lib/runtime/test_events.hpp"
#include "lib/runtime/test_tree.hpp"

namespace sooner {

class TestExecutor {
 public:
  /// `progress` must be the one that was passed to attach_event_sink.
  TestExecutor(const TestTree& tree, TestProgress& progress) : tree_(tree), progress_(progress) {}

  // Each of these two runs the one-time set-ups unless it already has, and returns whether they succeeded.
  bool set_up_worker();
  /// `fixture` may be null. Any other fixture must have been torn down.
  bool set_up_fixture(const Fixture* fixture);

  /// Constructs the test's object, and runs its set-ups, its body and its teardowns.
  void run(const WorkItem& item);

  void tear_down_fixture();
  void tear_down_worker();

  /// Returns the fixture that is set up, or null.
  [[nodiscard]] const Fixture* get_active_fixture() const { return fixture_; }
  /// Whether set_up_fixture would set up `fixture` for a second time in this process.
  [[nodiscard]] bool would_repeat_set_up(const Fixture* fixture) const {
    return fixture != nullptr && fixture != fixture_ && visited_fixtures_.contains(fixture->get_identity());
  }

 private:
  struct SetUpResult {
    /// The number of set-ups that returned, whose teardowns must therefore run.
    std::size_t completed_count = 0;
    bool has_succeeded = false;
  };

  /// Calls the user's `code` in `phase`. Returns false if it threw.
  template <class Code>
  bool call_user_code(Phase phase, const Code& code);
  SetUpResult run_set_ups(const Hooks& hooks, Phase phase);
  void run_teardowns(const Hooks& hooks, SetUpResult set_up, Phase phase);
  void run_body(const WorkItem& item, void* object);
  void run_with_fixture_object(const WorkItem& item);

  const TestTree& tree_;
  TestProgress& progress_;
  std::optional<SetUpResult> worker_set_up_;
  const Fixture* fixture_ = nullptr;
  SetUpResult fixture_set_up_;
  std::set<Fixture::Identity> visited_fixtures_;
};

}  // namespace sooner
