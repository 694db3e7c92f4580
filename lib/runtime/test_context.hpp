// The state of the running test. The checks have no argument that could carry it, so it is global.
#pragma once

#include <array>
#include <mutex>
#include <set>
#include <thread>

#include "lib/runtime/test_events.hpp"
#include "lib/runtime/test_tree.hpp"

namespace sooner {

struct ContextSettings {
  /// Whether the process may exit to end a test. That is so for a worker, and not for the runner.
  bool may_exit_process = false;
  // These three are from --full-values, --update-snapshots and --break.
  bool shows_full_values = false;
  bool updates_snapshots = false;
  bool traps_on_failure = false;
  /// Whether to record the callers of a helper function, and where an exception was thrown.
  bool records_backtraces = false;
};

/// What a temp_dir() lives as long as: a test, or the one-time set-up of a fixture or of the worker.
enum class TempDirectoryScope { test, fixture, worker };

struct TestContext {
  /// Null outside a run. While it is set, so are the next three members.
  std::atomic<EventSink*> sink = nullptr;
  TestProgress* progress = nullptr;
  ContextSettings settings;
  std::thread::id test_thread;

  /// The test that is running or ran last. Null before the first.
  const WorkItem* work_item = nullptr;
  /// How often it has called CHECK_SNAPSHOT.
  std::atomic<std::size_t> snapshot_count = 0;
  /// Null unless the test is marked expect_failure: the ids of the threads and processes that are older than
  /// the test, and to whose failed checks it does not apply.
  std::atomic<const std::vector<int>*> unexcused_threads = nullptr;

  /// Whether the test has signature items or a directory. Most have neither, and never lock `mutex`.
  std::atomic<bool> has_test_resources = false;
  /// Guards the members below.
  std::mutex mutex;
  std::set<Parameter> signature_items;
  /// Indexed by TempDirectoryScope. A path is empty until temp_dir() is called.
  std::array<std::string, 3> temp_directories;
  std::vector<std::string> failures_outside_tests;
};

struct ThreadContext {
  /// While this thread constructs a fixture object: the list that the object's hooks are added to.
  Hooks* fixture_hooks = nullptr;
  /// abort_test has called std::terminate.
  bool is_aborting_test = false;
};

TestContext& get_test_context();
extern constinit thread_local ThreadContext thread_context;

/// Sends all further events to `sink`, and makes the calling thread the one that runs tests.
void attach_event_sink(EventSink& sink, TestProgress& progress, ContextSettings settings);
void detach_event_sink();
/// Returns the phase of the attached worker, or between_tests if there is none.
Phase get_current_phase();
/// Returns the defaults if there is no sink.
ContextSettings get_context_settings();

/// Sends `event` to the sink. Without one, a problem or a skip is stored as a failure outside tests.
void record_event(const TestEvent& event);
/// Counts a failed check. Returns false if the test has had too many for this one to be reported.
bool count_failed_check();
/// Sets TestContext::unexcused_threads for a test that is marked expect_failure.
void begin_expected_failure(std::vector<int> older_threads);
void end_expected_failure();

/// Returns and clears the failures outside tests. Any that remain at exit are printed, with exit code 1.
std::vector<std::string> take_failures_outside_tests();

/// The exception that ends a test. It is not a std::exception, so a test's own handlers rarely catch it.
struct TestAborted {};

/// Ends the running test, after the event that says why. Unless `may_unwind`, an expendable process exits.
[[noreturn]] void abort_test(bool may_unwind);
/// For a terminate handler: whether the cause is abort_test, and not a fault.
bool is_aborting_test();

}  // namespace sooner
