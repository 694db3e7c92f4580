#include "lib/runtime/test_executor.hpp"

#include <cstdlib>

#include "lib/runtime/check_site.hpp"
#include "lib/runtime/checks.hpp"
#include "lib/runtime/exceptions.hpp"
#include "lib/runtime/platform.hpp"
#include "lib/runtime/scoped_info.hpp"
#include "lib/runtime/test_resources.hpp"
#include "lib/runtime/tree_checks.hpp"

namespace sooner {
namespace {

using detail::InvocationStep;

[[maybe_unused]] void record_uncaught_exception(Phase phase) {
  const detail::CheckSite check = get_open_check();
  std::string message = "Uncaught exception: " + describe_current_exception();
  SourceLocation location;
  if (check != nullptr) {
    message += concat("\n  in ", get_site_text(check).substr(1));
    location = get_site_location(check);
  } else if (phase == Phase::body) {
    location = get_test_context().work_item->test_case->location;
  }
  record_event(ProblemFound{ProblemKind::fault, message + take_unwound_info(), location});
}

}  // namespace

template <class Code>
bool TestExecutor::call_user_code(Phase phase, const Code& code) {
  progress_.phase.store(phase, std::memory_order_relaxed);
  bool has_returned = false;
  const auto call = [](const void* argument) { (*static_cast<const Code*>(argument))(); };
#ifdef __cpp_exceptions
  try {
    try_call([&] { has_returned = platform::call_observed(call, &code); },
             [&] { record_uncaught_exception(phase); });
  } catch (const TestAborted&) {
    take_unwound_info();
  }
#else
  has_returned = platform::call_observed(call, &code);
#endif
  reset_checks();
  if (tree_.after_user_code) tree_.after_user_code();
  // A child that the test forked must not continue as a second worker.
  if (platform::is_forked_by_test()) std::_Exit(has_returned ? 0 : 1);
  return has_returned;
}

TestExecutor::SetUpResult TestExecutor::run_set_ups(const Hooks& hooks, Phase phase) {
  const std::uint32_t event_count = progress_.count_verdict_events();
  SetUpResult result;
  for (const HookPair& pair : hooks) {
    if (pair.set_up && !call_user_code(phase, pair.set_up)) return result;
    ++result.completed_count;
    if (progress_.count_verdict_events() != event_count) return result;
  }
  result.has_succeeded = true;
  return result;
}

void TestExecutor::run_teardowns(const Hooks& hooks, SetUpResult set_up, Phase phase) {
  for (std::size_t count = set_up.completed_count; count > 0; --count) {
    if (hooks[count - 1].tear_down) call_user_code(phase, hooks[count - 1].tear_down);
  }
}

bool TestExecutor::set_up_worker() {
  if (!worker_set_up_) worker_set_up_ = run_set_ups(tree_.worker_hooks, Phase::worker_set_up);
  return worker_set_up_->has_succeeded;
}

bool TestExecutor::set_up_fixture(const Fixture* fixture) {
  if (fixture == nullptr) return true;
  if (fixture != fixture_) {
    fixture_ = fixture;
    visited_fixtures_.insert(fixture->get_identity());
    fixture_set_up_ = run_set_ups(fixture->one_time_hooks, Phase::fixture_set_up);
  }
  return fixture_set_up_.has_succeeded;
}

void TestExecutor::run_body(const WorkItem& item, void* object) {
  call_user_code(Phase::body, [&] {
    if (const auto* const added = std::get_if<CallableBody>(&item.test_case->body)) {
      added->call(added->callable);
    } else if (const auto* const external = std::get_if<FunctionBody>(&item.test_case->body)) {
      (*external->function)();
    } else {
      item.get_invoker()(InvocationStep::body, object);
    }
  });
}

void TestExecutor::run_with_fixture_object(const WorkItem& item) {
  const detail::TestInvoker invoker = item.get_invoker();
  const std::uint32_t event_count = progress_.count_verdict_events();
  Hooks hooks;
  void* object = nullptr;
  thread_context.fixture_hooks = &hooks;
  const bool is_constructed =
      call_user_code(Phase::set_up, [&] { object = invoker(InvocationStep::create, nullptr); });
  thread_context.fixture_hooks = nullptr;
  if (!is_constructed) return;

  if (progress_.count_verdict_events() == event_count) {
    const SetUpResult set_up = run_set_ups(hooks, Phase::set_up);
    if (set_up.has_succeeded) run_body(item, object);
    run_teardowns(hooks, set_up, Phase::tear_down);
  }
  call_user_code(Phase::tear_down, [&] { invoker(InvocationStep::destroy, object); });
}

void TestExecutor::run(const WorkItem& item) {
  get_test_context().work_item = &item;
  get_test_context().snapshot_count.store(0, std::memory_order_relaxed);
  if (item.fixture != nullptr && item.fixture->invoker != nullptr) {
    run_with_fixture_object(item);
  } else {
    run_body(item, nullptr);
  }
  reset_info();
  release_test_resources();
}

void TestExecutor::tear_down_fixture() {
  if (fixture_ == nullptr) return;
  run_teardowns(fixture_->one_time_hooks, fixture_set_up_, Phase::fixture_tear_down);
  release_temp_directory(TempDirectoryScope::fixture, fixture_set_up_.has_succeeded);
  fixture_ = nullptr;
  progress_.phase = Phase::between_tests;
}

void TestExecutor::tear_down_worker() {
  if (!worker_set_up_) return;
  run_teardowns(tree_.worker_hooks, *worker_set_up_, Phase::worker_tear_down);
  release_temp_directory(TempDirectoryScope::worker, worker_set_up_->has_succeeded);
  worker_set_up_.reset();
}

namespace detail {

void register_hook(const void* owner, HookKind kind, void* object, void (*call)(void*)) {
  if (thread_context.fixture_hooks != nullptr) {
    add_hook(*thread_context.fixture_hooks, owner, kind, [=] { call(object); });
  } else {
    report_uncalled_hook(owner, kind);
  }
}

const void* get_axis_value(SizeType axis) {
  const WorkItem& item = *get_test_context().work_item;
  return item.metadata->axis_objects[axis][item.metadata->get_value_index(item.row, axis)];
}

void fail_axis_assignment(SizeType axis) {
  const WorkItem& item = *get_test_context().work_item;
  record_event(ProblemFound{
      ProblemKind::error, concat("The fixture's member ", item.metadata->axes[axis].id,
                                 " cannot hold the value ", item.metadata->get_label(item.row, axis), '.')});
  abort_test(true);
}

}  // namespace detail
}  // namespace sooner
