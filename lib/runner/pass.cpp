#include "lib/runner/pass.hpp"

#include <algorithm>

namespace sooner {
namespace {

using namespace std::chrono_literals;

constexpr Duration progress_interval = 10ms;
/// The change feed cannot end a wait of the pool, so it is polled at this interval while tests wait for it.
constexpr Duration change_poll_interval = 250us;
/// Batches grow while they take less than this.
constexpr Duration short_batch_duration = 1ms;
/// After this many failures in a row, it is a pass that the policy needs to react to.
constexpr std::size_t min_failure_streak = 16;

/// Returns the key in RunContext::failed_set_ups of the `scope` that contains `test`.
const void* get_scope_key(const TestInfo& test, FailureScope scope) {
  if (scope == FailureScope::fixture && test.shared_fixture != nullptr) return test.shared_fixture;
  return test.get_program();
}

TestFinished make_result(Verdict verdict, std::string_view message) {
  TestFinished result;
  result.verdict = verdict;
  result.message = message;
  return result;
}

}  // namespace

std::optional<TestFinished> get_predetermined_result(const TestInfo& test, const RunContext& context) {
  const TestMetadata& metadata = *test.metadata;
  if (metadata.disabled) return make_result(Verdict::skipped, concat("disabled: ", *metadata.disabled));
  if (const auto known = context.rules.known_problems.find(&test);
      known != context.rules.known_problems.end())
    return make_result(Verdict::skipped, known->second);
  if (!metadata.error.empty()) {
    TestFinished result = make_result(Verdict::error, metadata.error);
    result.problems.push_back(copy_problem({ProblemKind::error, metadata.error, metadata.error_location}));
    return result;
  }
  for (const FailureScope scope : {FailureScope::program, FailureScope::fixture}) {
    if (const auto found = context.failed_set_ups.find(get_scope_key(test, scope));
        found != context.failed_set_ups.end())
      return make_result(found->second.first, found->second.second);
  }
  return std::nullopt;
}

Pass::Pass(RunContext& context, PassPlan plan)
    : context_(context),
      rules_(context.rules),
      pool_(context.pool),
      plan_(std::move(plan)),
      tests_(plan_.tests),
      policy_(&plan_.policy),
      queue_(std::in_place, tests_, *policy_, plan_.is_ready),
      verdicts_(tests_.size()) {
  for (std::size_t index = 0; index < pool_.size(); ++index)
    slots_.push_back({index, pool_.get_worker(index)});
}

StopCause Pass::run() {
  try {
    run_rounds();
  } catch (...) {
    stop(StopCause::runner_error);
    finalize_all_attempts();
    throw;
  }
  finalize_all_attempts();
  return stop_cause_;
}

void Pass::run_rounds() {
  // A shutdown also releases the resources that idle workers hold, so tests may remain to be run after it.
  do {
    release_workers(false);
    do {
      run_until_idle(true);
    } while (start_next_round());
    for (WorkerSlot& slot : slots_) {
      slot.active_fixture_test = nullptr;
      slot.worker.request_shutdown();
    }
    run_until_idle(false);
  } while (!is_stopping() && (!queue_->empty() || !deferred_tests_.empty()));
}

void Pass::end_run() { release_workers(true); }

void Pass::release_workers(bool is_run_over) {
  for (WorkerSlot& slot : slots_) slot.worker.release(is_run_over);
  run_until_idle(false);
}

/// Returns false if no round is due.
bool Pass::start_next_round() {
  if (is_stopping() || !queue_->empty() || deferred_tests_.empty()) return false;
  later_policy_ = plan_.make_retry_policy ? plan_.make_retry_policy() : rules_.make_policy();
  policy_ = later_policy_.get();
  queue_.emplace(tests_, *policy_);
  for (const WorkerSlot& slot : slots_) queue_->release_resources(slot.index, slot.active_fixture_test);
  return true;
}

void Pass::run_until_idle(bool may_assign) {
  while (poll_workers(may_assign)) wait_for_workers();
}

/// Collects results, and gives idle workers new batches if `may_assign`. Returns whether to poll again.
bool Pass::poll_workers(bool may_assign) {
  for (WorkerSlot& slot : slots_) collect_results(slot);
  // A test in this process may never return, so the reports are flushed before it starts.
  if (pool_.is_in_process() &&
      (has_unflushed_failure_ || pool_.get_time() - last_progress_time_ >= progress_interval)) {
    has_unflushed_failure_ = false;
    context_.aggregator.flush();
  }
  if (pool_.get_interrupt_signal() != 0 && !has_killed_workers_) {
    has_killed_workers_ = true;
    stop(StopCause::interrupt);
    for (WorkerSlot& slot : slots_) slot.worker.kill_process();
  }
  if (pool_.is_process_lost()) stop(StopCause::process_lost);

  for (WorkerSlot& slot : slots_) {
    if (plan_.obeys_budget && rules_.budget && pool_.get_time() - context_.start_time >= *rules_.budget)
      stop(StopCause::budget);
    if (may_assign && !slot.worker.is_busy() && (slot.index == 0 || !plan_.uses_one_worker))
      assign_batch(slot);
  }
  is_waiting_for_changes_ = may_assign && !is_stopping() && !queue_->empty() && should_wait_for_changes();
  // This follows the assignment, so that the first test does not wait for it.
  if (may_assign && !is_stopping()) deliver_changes();
  return is_waiting_for_changes_ ||
         std::ranges::any_of(slots_, [](const WorkerSlot& slot) { return slot.worker.is_busy(); });
}

bool Pass::should_wait_for_changes() const {
  return plan_.change_feed != nullptr && plan_.change_feed->should_wait(assigned_count_);
}

void Pass::deliver_changes() {
  if (plan_.change_feed == nullptr) return;
  const std::span<const ChangeImpact> impacts = plan_.change_feed->poll_impacts();
  if (impacts.empty()) return;
  return_tests_to_policy();
  policy_->observe_changes(impacts);
}

/// A policy that is about to reorder the tests must have all those that have not started.
void Pass::return_tests_to_policy(bool is_after_failure) {
  for (WorkerSlot& slot : slots_) {
    if (slot.batch.size() > 1 && !(is_after_failure && slot.expects_failures)) cancel_pending_tests(slot);
  }
  queue_->offer_waiting_tests();
}

void Pass::wait_for_workers() {
  const Duration now = pool_.get_time();
  if (now - last_progress_time_ >= progress_interval) {
    last_progress_time_ = now;
    std::vector<RunningTest> running_tests;
    for (WorkerSlot& slot : slots_) {
      if (const std::optional<RunningTest> test = slot.worker.get_running_test(now))
        running_tests.push_back(*test);
      // Tests should not wait in a batch behind one that has turned out to be long.
      if (slot.batch.size() > 1 && now - slot.batch_start_time > progress_interval)
        cancel_pending_tests(slot);
    }
    context_.aggregator.emit(ProgressUpdated{now - context_.start_time, running_tests});
    context_.aggregator.flush();
  }
  pool_.wait(is_waiting_for_changes_ ? change_poll_interval : progress_interval);
}

std::size_t Pass::count_processors(TestId test) const {
  const EntryInfo* const entry = tests_[test]->get_entry();
  return entry != nullptr ? std::min(entry->processor_count, slots_.size()) : 1;
}

/// An entry has a batch to itself, and a batch starts only when the others leave enough processors for it.
bool Pass::can_join_batch(const WorkerSlot& slot, TestId test) const {
  if (!plan_.expand_entry) return true;
  if (!slot.batch.empty()) return tests_[test]->get_entry() == nullptr;
  std::size_t processor_count = count_processors(test);
  for (const WorkerSlot& other : slots_) {
    if (other.unfinished_test) {
      processor_count += count_processors(other.unfinished_test->first);
    } else if (!other.batch.empty()) {
      processor_count += count_processors(other.batch.front());
    }
  }
  return processor_count <= slots_.size();
}

/// Takes tests from the queue into the empty batch of `slot`, and publishes those that are not to be run.
void Pass::fill_batch(WorkerSlot& slot) {
  const bool may_batch =
      policy_->allows_batches() && rules_.repeat == 1 && !rules_.announces_tests && later_policy_ == nullptr;
  const std::size_t size = may_batch ? slot.next_batch_size : 1;
  while (slot.batch.size() < size && !is_stopping() && !should_wait_for_changes()) {
    const std::optional<TestId> test = queue_->take_test(slot.index);
    if (!test) return;
    if (const std::optional<Verdict> earlier =
            verdicts_[*test] ? verdicts_[*test] : plan_.find_earlier_verdict(*test)) {
      policy_->observe(*test, *earlier, {});
      if (slot.batch.empty()) queue_->release_resources(slot.index, slot.active_fixture_test);
      continue;
    }
    std::optional<TestFinished> result =
        deferred_tests_.contains(*test) ? std::nullopt : get_predetermined_result(*tests_[*test], context_);
    if (!result && can_join_batch(slot, *test)) {
      slot.batch.push_back(*test);
      ++assigned_count_;
      // A worker cannot know that an unexpected pass should end its batch.
      const TestMetadata& metadata = *tests_[*test]->metadata;
      if (metadata.expected_failure || !metadata.resources.empty() || tests_[*test]->get_entry() != nullptr)
        return;
    } else if (result && slot.batch.empty()) {
      ++assigned_count_;
      publish_result(*test, std::move(*result));
      queue_->release_resources(slot.index, slot.active_fixture_test);
    } else {
      // A result must not precede those of the tests that were chosen before it.
      queue_->requeue_tests({&*test, 1});
      if (slot.batch.empty()) queue_->release_resources(slot.index, slot.active_fixture_test);
      return;
    }
  }
}

/// A failure must end the batch if the run may stop there, or if the test would be retried.
bool Pass::should_expect_failures(const WorkerSlot& slot) const {
  const auto is_retried = [&](TestId test) {
    return tests_[test]->metadata->retries.value_or(rules_.retries) > 0;
  };
  return failure_streak_ >= min_failure_streak && !rules_.fail_fast &&
         std::ranges::none_of(slot.batch, is_retried);
}

void Pass::assign_batch(WorkerSlot& slot) {
  if (is_stopping()) return;
  BatchOptions options = plan_.batch_options;
  if (slot.unfinished_test) {
    slot.batch.push_back(slot.unfinished_test->first);
    options.needs_new_process = slot.unfinished_test->second.needs_retry();
  } else {
    fill_batch(slot);
    if (slot.batch.empty()) return;
    const auto deferred = deferred_tests_.find(slot.batch.front());
    options.needs_new_process = deferred != deferred_tests_.end() && deferred->second.needs_retry();
  }
  slot.expects_failures = should_expect_failures(slot);
  options.expects_failures = slot.expects_failures;
  posted_batch_.clear();
  for (const TestId test : slot.batch) posted_batch_.push_back(tests_[test]);
  if (posted_batch_.front()->get_entry() != nullptr)
    posted_batch_ = plan_.expand_entry(slot.batch.front(), options);
  if (rules_.announces_tests) context_.aggregator.emit(TestStarted{posted_batch_.front()});
  slot.batch_start_time = pool_.get_time();
  slot.worker.start(posted_batch_, options);
}

void Pass::collect_results(WorkerSlot& slot) {
  results_.attempts.clear();
  results_.failures.clear();
  results_.early_failures.clear();
  slot.worker.collect(pool_.get_time(), results_);
  for (const UnconfirmedFailure& failure : results_.early_failures) plan_.on_early_failure(failure);
  for (Attempt& attempt : results_.attempts) {
    const TestId test = slot.batch.at(slot.finished_count);
    ++slot.finished_count;
    slot.set_up_duration += attempt.set_up_duration;
    slot.last_start_time =
        slot.batch_start_time - context_.start_time + slot.test_duration + slot.set_up_duration;
    slot.test_duration += attempt.duration;
    slot.last_test = tests_[test];
    slot.active_fixture_test = tests_[test]->shared_fixture != nullptr ? tests_[test] : nullptr;
    context_.has_run_a_test = true;
    add_attempt(slot, test, std::move(attempt));
  }
  for (const RunFailed& failure : results_.failures) {
    if (plan_.on_failure(failure, slot.last_test) && rules_.fail_fast) stop(StopCause::fail_fast);
  }
  if (slot.worker.is_busy()) return;

  if (!slot.batch.empty()) {
    const bool was_short =
        slot.finished_count == slot.batch.size() && slot.test_duration < short_batch_duration;
    const std::size_t factor = slot.test_duration < short_batch_duration / 16 ? 4 : 2;
    slot.next_batch_size = was_short ? std::min(factor * slot.batch.size(), max_batch_size) : 1;
    truncate_batch(slot, slot.finished_count);
  }
  slot.batch.clear();
  slot.finished_count = 0;
  slot.test_duration = {};
  slot.set_up_duration = {};
  if (!slot.unfinished_test) queue_->release_resources(slot.index, slot.active_fixture_test);
}

void Pass::add_attempt(WorkerSlot& slot, TestId test, Attempt&& attempt) {
  if (!slot.unfinished_test) {
    if (auto deferred = deferred_tests_.extract(test)) {
      slot.unfinished_test.emplace(test, std::move(deferred.mapped()));
    } else {
      slot.unfinished_test.emplace(
          std::piecewise_construct, std::tuple(test),
          plan_.repeats_tests
              ? std::tuple(rules_.repeat, tests_[test]->metadata->retries.value_or(rules_.retries))
              : std::tuple(1U, 0U));
    }
  }
  RetryState& state = slot.unfinished_test->second;
  const Verdict verdict = attempt.verdict;
  const Duration duration = attempt.duration;
  state.add_attempt(std::move(attempt));
  if (!state.needs_attempt() || (rules_.fail_fast && state.has_failed())) {
    finalize_attempts(slot);
  } else if (state.needs_retry() ? plan_.make_retry_policy != nullptr : rules_.repeats_in_rounds) {
    deferred_tests_.emplace(test, std::move(state));
    slot.unfinished_test.reset();
    if (!is_stopping()) policy_->observe(test, verdict, duration);
  }
}

void Pass::finalize_attempts(WorkerSlot& slot) {
  const TestId test = slot.unfinished_test->first;
  TestFinished result = slot.unfinished_test->second.take_result();
  slot.unfinished_test.reset();
  result.worker = static_cast<std::uint32_t>(slot.index);
  result.start_time = slot.last_start_time;
  publish_result(test, std::move(result));
}

/// Publishes the results of the tests that still needed more attempts.
void Pass::finalize_all_attempts() {
  for (WorkerSlot& slot : slots_) {
    if (slot.unfinished_test) finalize_attempts(slot);
  }
  for (auto& [test, state] : std::exchange(deferred_tests_, {})) publish_result(test, state.take_result());
}

void Pass::publish_result(TestId test, TestFinished&& result) {
  result.id = test;
  result.test = tests_[test];
  const Verdict verdict = result.verdict;
  const Duration duration = result.duration;
  const Duration set_up_duration = result.set_up_duration;
  verdicts_[test] = verdict;
  if (result.failure_scope != FailureScope::test && verdict != Verdict::not_run)
    context_.failed_set_ups.try_emplace(get_scope_key(*result.test, result.failure_scope), verdict,
                                        result.message);
  if (!is_stopping()) result.reason = policy_->reason(test);
  const bool is_failure = plan_.on_result(std::move(result));
  if (is_stopping()) return;

  failure_streak_ = is_failure_or_error(verdict) ? failure_streak_ + 1 : 0;
  if (is_failure_or_error(verdict)) {
    has_unflushed_failure_ = true;
    return_tests_to_policy(true);
  }
  if (is_failure && rules_.fail_fast) stop(StopCause::fail_fast);
  if (set_up_duration > 0s) policy_->observe_set_up(test, set_up_duration);
  policy_->observe(test, verdict, duration);
}

void Pass::cancel_pending_tests(WorkerSlot& slot) {
  truncate_batch(slot, std::max(slot.finished_count, slot.worker.cancel_pending_tests()));
}

void Pass::truncate_batch(WorkerSlot& slot, std::size_t size) {
  if (size >= slot.batch.size()) return;
  // A test between two attempts stays with its slot.
  const bool is_retry = slot.unfinished_test && slot.unfinished_test->first == slot.batch[size];
  if (!is_retry && !is_stopping()) queue_->requeue_tests(std::span(slot.batch).subspan(size));
  slot.batch.resize(size);
}

void Pass::stop(StopCause cause) {
  if (is_stopping()) return;
  stop_cause_ = cause;
  for (WorkerSlot& slot : slots_) {
    if (!slot.batch.empty()) cancel_pending_tests(slot);
  }
}

}  // namespace sooner
