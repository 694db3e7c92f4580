#include "lib/worker/batch_executor.hpp"

#include "lib/process/children.hpp"
#include "lib/process/threads.hpp"
#include "lib/runtime/test_context.hpp"

namespace sooner {
namespace {

std::vector<pid_t> list_threads_and_children() {
  std::vector<pid_t> ids = list_other_threads();
  ids.append_range(list_children());
  return ids;
}

}  // namespace

bool BatchExecutor::run_batch() {
  shared_.output_begin = hooks_.measure_output();
  for (BatchCursor cursor = shared_.cursor; cursor.started_count < cursor.size; cursor = shared_.cursor) {
    // A skip does not count: it changes nothing for the other tests.
    const std::uint32_t problem_count = progress_.problem_count;
    const std::uint16_t index = cursor.started_count;
    const BatchEntry entry = shared_.batch[index];
    const WorkItem& item = get_work_item(entry);
    if (!hooks_.can_run(item, entry, executor_)) return false;

    // This precedes the start of the test, so that the teardown of another fixture is not attributed to it.
    const Fixture* const active_fixture = executor_.get_active_fixture();
    if (active_fixture != nullptr && active_fixture != item.get_shared_fixture()) {
      if (!tear_down_fixture()) return false;
      if (progress_.problem_count != problem_count) break;
      shared_.output_begin = hooks_.measure_output();
    }

    if (recorder_ != nullptr) recorder_->begin_test(entry.work_item);
    const Duration now = get_steady_time();
    if (index > 0 && hooks_.should_yield(now)) break;
    progress_.step_start_time.store(now.count(), std::memory_order_relaxed);
    const std::uint16_t started_count = index + 1;
    if (!shared_.cursor.compare_exchange_strong(cursor, {started_count, cursor.size})) continue;

    shared_.last_timeout.store(item.metadata->timeout.value_or(Duration(-1)).count(),
                               std::memory_order_relaxed);
    shared_.last_work_item.store(entry.work_item, std::memory_order_release);
    shared_.has_started_a_test.store(true, std::memory_order_release);
    const bool is_reusable = run_test(item, shared_.completions[index]);
    if (recorder_ != nullptr) recorder_->end_test(entry.work_item);
    shared_.completed_count.store(started_count, std::memory_order_release);
    if (!is_reusable) return false;
    const bool has_problem = progress_.problem_count != problem_count;
    if (has_problem != shared_.expects_failures || !was_set_up_ ||
        shared_.log.size() > RecordLog::capacity / 8)
      break;
  }
  return true;
}

const WorkItem& BatchExecutor::get_work_item(const BatchEntry& entry) {
  const WorkItem& item = tree_.work_items.at(entry.work_item);
  if (!entry.overridden) return item;
  const auto [metadata, is_new] =
      overridden_metadata_.try_emplace({item.metadata, *entry.overridden}, *item.metadata);
  if (is_new) {
    metadata->second.timeout = entry.overridden->timeout;
    metadata->second.needs_fresh_process = entry.overridden->needs_fresh_process;
    // A worker needs to know only whether there are any.
    metadata->second.resources.resize(entry.overridden->has_resources ? 1 : 0);
  }
  return overridden_items_
      .try_emplace(entry.work_item, item.test_case, item.fixture, &metadata->second, item.row)
      .first->second;
}

void BatchExecutor::tear_down() {
  if (last_item_ == nullptr) return;
  begin_step(Phase::fixture_tear_down);
  executor_.tear_down_fixture();
  begin_step(Phase::worker_tear_down);
  executor_.tear_down_worker();
}

void BatchExecutor::begin_step(Phase phase) {
  const Duration now = get_steady_time();
  progress_.step_start_time = now.count();
  hooks_.before_step(*last_item_, phase, now);
}

/// Returns whether the process can run more tests.
bool BatchExecutor::tear_down_fixture() {
  begin_step(Phase::fixture_tear_down);
  executor_.tear_down_fixture();
  progress_.failed_check_count = 0;
  return hooks_.after_fixture();
}

/// Returns whether they have succeeded.
bool BatchExecutor::run_one_time_set_ups(const WorkItem& item) {
  if (!is_worker_set_up_) {
    begin_step(Phase::worker_set_up);
    if (!executor_.set_up_worker()) return false;
    is_worker_set_up_ = true;
    hooks_.after_set_up(item);
  }
  const bool is_new_fixture = executor_.get_active_fixture() != item.get_shared_fixture();
  if (is_new_fixture) begin_step(Phase::fixture_set_up);
  if (!executor_.set_up_fixture(item.get_shared_fixture())) return false;
  if (is_new_fixture) hooks_.after_set_up(item);
  return true;
}

/// Returns whether the process can run more tests.
bool BatchExecutor::run_test(const WorkItem& item, TestCompletion& completion) {
  const std::uint32_t event_count = progress_.count_verdict_events();
  const Duration set_up_start(progress_.step_start_time.load(std::memory_order_relaxed));
  Duration test_start = set_up_start;
  last_item_ = &item;

  const bool needs_set_up = !is_worker_set_up_ || executor_.get_active_fixture() != item.get_shared_fixture();
  was_set_up_ = run_one_time_set_ups(item);
  if (needs_set_up) {
    test_start = get_steady_time();
    progress_.step_start_time = test_start.count();
  }
  hooks_.before_step(item, Phase::body, test_start);
  if (was_set_up_) {
    if (item.metadata->expected_failure) begin_expected_failure(list_threads_and_children());
    hooks_.before_test(item);
    executor_.run(item);
  } else if (progress_.count_verdict_events() == event_count) {
    progress_.phase = Phase::set_up;
    record_event(ProblemFound{ProblemKind::error, "Its one-time set-up failed earlier in this process."});
  }
  completion.duration = get_steady_time() - test_start;
  completion.set_up_duration = test_start - set_up_start;

  const bool is_reusable = hooks_.after_test(was_set_up_);
  end_expected_failure();
  progress_.phase.store(Phase::between_tests, std::memory_order_relaxed);
  completion.failed_check_count =
      progress_.failed_check_count == 0 ? 0 : progress_.failed_check_count.exchange(0);
  completion.log_end = shared_.log.size();
  completion.output_begin = shared_.output_begin;
  completion.output_end = hooks_.measure_output();
  shared_.output_begin.store(completion.output_end, std::memory_order_release);
  return is_reusable;
}

}  // namespace sooner
