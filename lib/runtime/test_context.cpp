#include "lib/runtime/test_context.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <utility>

#include "lib/runtime/exceptions.hpp"
#include "lib/runtime/platform.hpp"
#include "lib/runtime/verdict.hpp"

namespace sooner {
namespace {

void exit_on_failures_outside_tests() {
  const std::vector<std::string> failures = take_failures_outside_tests();
  if (failures.empty()) return;
  std::fputs("sooner: something failed outside any test:\n", stderr);
  for (const std::string& failure : failures)
    std::fputs(indent_lines(escape_control_characters(failure), "  ").c_str(), stderr);
  std::fflush(nullptr);
  std::_Exit(1);
}

void store_failure_outside_tests(std::string message) {
  constexpr std::size_t max_failure_count = 100;
  TestContext& context = get_test_context();
  const std::lock_guard lock(context.mutex);
  std::vector<std::string>& failures = context.failures_outside_tests;
  if (failures.empty()) std::atexit(exit_on_failures_outside_tests);
  if (failures.size() < max_failure_count) failures.push_back(std::move(message));
}

/// Records a fault, once for each test, if a check fails where expect_failure does not apply.
void reject_unexpected_check(TestContext& context) {
  const std::vector<int>* const threads = context.unexcused_threads;
  if (threads == nullptr) return;
  const bool is_older_thread = std::ranges::count(*threads, platform::get_thread_id()) > 0;
  if (!is_older_thread && context.progress->phase != Phase::tear_down) return;
  if (context.unexcused_threads.exchange(nullptr) == nullptr) return;
  record_event(ProblemFound{
      ProblemKind::fault,
      is_older_thread ? "expect_failure does not apply to a check on a thread that the test did not start."
                      : "expect_failure does not apply to a check in a teardown."});
}

}  // namespace

constinit thread_local ThreadContext thread_context;

TestContext& get_test_context() {
  // It is never destroyed, because the destructor of a global may still run a check. It is not on the heap,
  // because the first call may come from inside a sanitizer.
  alignas(TestContext) static std::array<std::byte, sizeof(TestContext)> storage;
  static TestContext& context = *new (storage.data()) TestContext;
  return context;
}

void attach_event_sink(EventSink& sink, TestProgress& progress, ContextSettings settings) {
  TestContext& context = get_test_context();
  context.progress = &progress;
  context.settings = settings;
  context.test_thread = std::this_thread::get_id();
  context.sink = &sink;
}

void detach_event_sink() { get_test_context().sink = nullptr; }

Phase get_current_phase() {
  const TestContext& context = get_test_context();
  return context.sink != nullptr ? context.progress->phase.load() : Phase::between_tests;
}

ContextSettings get_context_settings() {
  const TestContext& context = get_test_context();
  return context.sink != nullptr ? context.settings : ContextSettings();
}

void record_event(const TestEvent& event) {
  const TestContext& context = get_test_context();
  const auto* const problem = std::get_if<ProblemFound>(&event);
  const auto* const skip = std::get_if<TestSkipped>(&event);
  if (EventSink* const sink = context.sink) {
    if (problem != nullptr) ++context.progress->problem_count;
    if (skip != nullptr) ++context.progress->skip_count;
    sink->append({context.progress->phase, event});
    const bool is_check = problem != nullptr && problem->kind <= ProblemKind::external_check;
    if (is_check && context.settings.traps_on_failure && context.unexcused_threads == nullptr)
      platform::trap();
  } else if (problem != nullptr) {
    store_failure_outside_tests(format_problem(*problem));
  } else if (skip != nullptr) {
    store_failure_outside_tests(std::string(skip->reason));
  }
}

bool count_failed_check() {
  TestContext& context = get_test_context();
  if (context.sink == nullptr) return true;
  reject_unexpected_check(context);
  ++context.progress->problem_count;
  const std::uint32_t max_reported_count = context.settings.shows_full_values ? 1000 : 10;
  return context.progress->failed_check_count++ < max_reported_count;
}

void begin_expected_failure(std::vector<int> older_threads) {
  // No list is freed, because another thread may still be reading it.
  static auto& lists = *new std::deque<std::vector<int>>;
  get_test_context().unexcused_threads = &lists.emplace_back(std::move(older_threads));
}

void end_expected_failure() {
  get_test_context().unexcused_threads.store(nullptr, std::memory_order_release);
}

std::vector<std::string> take_failures_outside_tests() {
  TestContext& context = get_test_context();
  const std::lock_guard lock(context.mutex);
  return std::exchange(context.failures_outside_tests, {});
}

void abort_test(bool may_unwind) {
  const TestContext& context = get_test_context();
  if (context.sink == nullptr) {
    exit_on_failures_outside_tests();
    std::_Exit(1);
  }
  // Nothing catches TestAborted on another thread. That terminates an expendable process, which ends the
  // test at once. Any other process must end only the thread.
  const bool is_expendable = context.settings.may_exit_process;
  if (!is_expendable && !platform::is_forked_by_test() && std::this_thread::get_id() != context.test_thread)
    platform::exit_thread();
#ifdef __cpp_exceptions
  if (may_unwind || !is_expendable) throw TestAborted();
#else
  if (may_unwind || !is_expendable) platform::abandon_call();
#endif
  thread_context.is_aborting_test = true;
  std::terminate();
}

bool is_aborting_test() {
  return thread_context.is_aborting_test || find_current_exception<TestAborted>() != nullptr;
}

}  // namespace sooner
