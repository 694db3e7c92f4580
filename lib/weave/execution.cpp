#include "lib/weave/execution.hpp"

#include <fmt/format.h>

#include "lib/runtime/test_context.hpp"

#include "lib/weave/hooks/hook.hpp"
#include "lib/weave/search.hpp"

namespace sooner::weave {

constinit thread_local Thread* running_thread = nullptr;
constinit Execution* execution = nullptr;

void Execution::run(void* (*routine)(void*), void* argument, Search& search) {
  search_ = &search;
  steps.clear();
  choices.clear();
  calls.resize(1);
  step_order.clear();
  memory.clear();
  race_detector.clear();
  uninstrumented_release_clock.clear();
  heap.end_schedule();
  object_ids_.clear();
  failure.reset();
  steps_to_failure.reset();
  thread_count_ = 0;
  object_count_ = 0;
  unjoined_thread_count = 0;
  shared_write_count_ = 0;
  time_barriers.assign(1, 0);
  ++schedules;
  remaining_deviations = limits.deviations;
  loop_records.clear();
  free_choice_count.reset();
  reused_block.reset();
  forced_loop_.reset();
  forced_step_count_ = 0;
  has_omitted_choice = false;
  has_woken_spuriously = false;
  shares_exceptions = false;
  breakpoints = nullptr;
  live_ = {};
  global_time_ = {};
  progress_ = get_test_context().progress;
  initial_failure_count_ = progress_->count_verdict_events();

  host_ = get_current_context();
  current = pick_next_thread(spawn(nullptr, routine, argument));
  while (current != nullptr) {
    switch_context(host_, current->fiber.context);
    const auto* callback = std::exchange(host_callback_, nullptr);
    if (callback != nullptr) (*callback)();
  }
  if (!steps_to_failure && progress_->count_verdict_events() != initial_failure_count_)
    steps_to_failure = steps.size();
}

Thread& Execution::spawn(Thread* parent, void* (*routine)(void*), void* argument) {
  if (thread_count_ == max_threads)
    abort_schedule(*parent, {Failure::Kind::unsupported,
                             fmt::format("A schedule may start at most {} threads.", max_threads)});
  if (thread_count_ == threads_.size()) threads_.push_back(std::make_unique<Thread>(thread_count_));
  Thread& thread = *threads_[thread_count_++];
  static_cast<ThreadState&>(thread) = {routine, argument};
  thread.spin_detector.clear();
  for (VectorClock* clock : {&thread.clock, &thread.release_fence_clock, &thread.acquire_fence_clock})
    clock->clear();
  thread.clock.tick(thread.id);
  thread.destructors.clear();
  thread.fiber.reset(enter_thread);
  live_.add(thread.id);
  ++unjoined_thread_count;
  if (parent != nullptr) {
    parent->release_to(thread.clock);
    ++parent->write_count;
    thread.cause = parent->last_step;
    thread.time = parent->time;
  }
  return thread;
}

void Execution::enter_thread() {
  Thread& self = *execution->current;
  execution->record_step(self);
  running_thread = &self;
  try {
    try {
      self.value = call_user_function(self.routine, self.value);
    } catch (const ThreadExit& exit) {
      self.value = exit.value;
    }
    destroy_thread_locals(self);
  } catch (...) {
    running_thread = nullptr;
    abort_schedule_for_exception(self);
  }
  running_thread = nullptr;
  execution->finish_thread(self);
}

void Execution::finish_thread(Thread& self) {
  check_breakpoints_at_exit(self);
  self.is_finished = true;
  live_.remove(self.id);
  if (self.joiner) wake(self, *self.joiner);
  if (live_.empty()) {
    current = nullptr;
    switch_context(self.fiber.context, host_);
  }
  switch_to_next_thread(self);
  __builtin_unreachable();
}

Step& Execution::make_next_step(Thread& self) {
  const Operation& operation = self.next;
  self.accesses_since_step = 0;
  self.has_yielded = false;
  self.spin_detector.record_operation(
      self.caller,
      reinterpret_cast<std::uintptr_t>(operation.object != nullptr ? operation.object->address : nullptr),
      {shared_write_count_ - self.shared_write_count, self.write_count}, forced_loop_.has_value(),
      self.fiber.get_stack_top());
  if (count_chosen_steps() >= limits.max_steps) abort_schedule(self, {Failure::Kind::endless});
  switch_to_next_thread(self);
  return record_step(self);
}

inline void Execution::switch_to_next_thread(Thread& self) {
  if (!steps_to_failure && progress_->count_verdict_events() != initial_failure_count_)
    steps_to_failure = steps.size();
  Thread* next = pick_next_thread(self);
  if (next == nullptr) abort_schedule(self, {Failure::Kind::deadlock});
  current = next;
  if (next != &self) switch_context(self.fiber.context, next->fiber.context);
}

inline Step& Execution::record_step(Thread& self) {
  const Operation& operation = self.next;
  const auto id = static_cast<StepId>(steps.size());
  // An operation that can time out does not depend on a wake-up, so the search may also order it before the
  // waking step.
  const bool can_time_out = operation.deadline != never && is_due(self, operation.deadline);
  const bool has_cause =
      !can_time_out && (operation.condition == WaitCondition::woken || operation.action == Action::start);
  const bool writes = operation.may_write();
  bool has_failed = false;
  if (operation.condition == WaitCondition::woken) has_failed = std::exchange(self.is_waiting, false);
  Step& step = steps.emplace_back();
  if (Object* object = operation.object) {
    has_failed |= !is_satisfied(operation.condition, object->state);
    step.state = object->state;
    step.conflict = object->last_write;
    if (writes) object->last_write = id;
    step.previous_on_object = std::exchange(object->last_step, id);
    self.time = std::max(self.time, writes ? object->used_at : object->written_at);
    object->used_at = std::max(object->used_at, self.time);
    if (writes) object->written_at = self.time;
  }
  if (has_failed) self.time = std::max(self.time, operation.deadline);
  step.thread = self.id;
  step.action = operation.action;
  step.condition = can_time_out ? WaitCondition::nothing : operation.condition;
  step.writes = writes;
  step.has_failed = has_failed;
  step.is_forced = forced_loop_.has_value();
  forced_step_count_ += step.is_forced ? 1 : 0;
  step.choice = static_cast<std::uint32_t>(choices.size() - 1);
  step.previous = std::exchange(self.last_step, id);
  step.cause = has_cause ? self.cause : no_step;
  step.object = operation.object;
  step.location = {self.location.code, self.location.call};
  return step;
}

void Execution::downgrade_to_read(Step& step, Object& object) {
  step.writes = false;
  object.last_write = step.conflict;
}

bool Execution::can_run(const Thread& thread) const {
  return thread.is_ready() || (thread.next.deadline != never && is_due(thread, thread.next.deadline));
}

bool Execution::is_spinning(const Thread& thread) const {
  return thread.spin_detector.is_spinning(shared_write_count_ - thread.shared_write_count);
}

Thread& Execution::find_least_recently_run(const ThreadSet& thread_set) const {
  Thread* found = threads_[thread_set.get_first()].get();
  thread_set.for_each([&](ThreadId id) {
    if (threads_[id]->last_step < found->last_step) found = threads_[id].get();
  });
  return *found;
}

bool Execution::advance_time() {
  Time earliest = never;
  live_.for_each([&](ThreadId id) {
    const Thread& thread = *threads_[id];
    if (!is_due(thread, thread.next.deadline)) earliest = std::min(earliest, thread.next.deadline);
  });
  if (earliest == never) return false;
  global_time_ = earliest;
  time_barriers.push_back(static_cast<StepId>(steps.size()));
  return true;
}

[[gnu::always_inline]] inline Thread* Execution::pick_next_thread(const Thread& last) {
  const bool was_forced = forced_loop_.has_value();
  if (forced_loop_ && continues_loop(last, *forced_loop_)) return &get_thread(last.id);
  // Fast path: usually no thread has a deadline or is spinning, so every ready thread is a candidate.
  bool is_simple = !is_round_robin();
  bool is_any_ready = false;
  const ThreadSet ready = live_.filter([&](ThreadId id) {
    const Thread& thread = *threads_[id];
    is_simple &= thread.next.deadline == never && !is_spinning(thread);
    is_any_ready |= thread.is_ready();
    return thread.is_ready();
  });
  if (is_simple && is_any_ready) return &choose_thread({ready, ready, ready, last.id});
  if (is_round_robin() && !free_choice_count) free_choice_count = choices.size();
  const ThreadSet ready_or_due = live_.filter([&](ThreadId id) { return can_run(get_thread(id)); });
  if (!was_forced && chooses_to_finish_loop(get_thread(last.id), ready_or_due)) return &get_thread(last.id);
  const ThreadSet runnable = advance_until_runnable();
  return runnable.empty() ? nullptr : &choose_thread(compute_enabled_threads(runnable, last));
}

bool Execution::chooses_to_finish_loop(Thread& last, const ThreadSet& runnable) {
  const ThreadSet others = runnable - ThreadSet(last.id);
  if (!runnable.has(last.id) || others.empty() || !is_spinning(last) || last.spin_detector.is_in_cycle() ||
      is_round_robin())
    return false;
  // Spinning threads alternate, and are offered the choice only once.
  if (last.spin_detector.get_iteration_count() != last.spin_detector.get_limit() &&
      others.filter([&](ThreadId id) { return !is_spinning(get_thread(id)); }).empty())
    return false;
  const std::size_t key = compute_loop_key(last);
  SpinDetector& detector = last.spin_detector;
  // The choice is recorded even if it has one option, because a replay knows nothing about the loop.
  const ThreadId choice = choices.emplace_back(
      search_->choose_for_loop(*this, key, detector.get_limit() == SpinDetector::raised_limit));
  if (choice == Search::raise_spin_limit) detector.raise_limit();
  if (choice == Search::finish_loop) forced_loop_ = {key, steps.size(), detector.get_iteration_count()};
  return forced_loop_.has_value();
}

bool Execution::continues_loop(const Thread& last, ForcedLoop& loop) {
  const SpinDetector& detector = last.spin_detector;
  loop.iteration_count = std::max(loop.iteration_count, detector.get_iteration_count());
  const bool is_looping = !last.is_finished && can_run(last) && !detector.is_in_cycle() &&
                          detector.get_iteration_count() >= SpinDetector::default_limit / 2;
  if (is_looping && forced_step_count_ < limits.max_steps) return true;
  const bool is_brief = loop.iteration_count < SpinDetector::raised_limit;
  using enum LoopRecord::Kind;
  if (!detector.is_in_cycle())
    loop_records.push_back({loop.key, is_looping ? unbounded : is_brief ? brief : lengthy});
  // Other threads could have observed what the loop wrote in between.
  has_omitted_choice |= !is_looping && !is_brief && !detector.is_in_cycle() &&
                        std::ranges::any_of(std::span(steps).subspan(loop.first_step), [](const Step& step) {
                          return step.writes && step.object != nullptr;
                        });
  forced_loop_.reset();
  return false;
}

std::size_t Execution::compute_loop_key(const Thread& thread) const {
  auto key = reinterpret_cast<std::uintptr_t>(thread.location.code);
  for (std::uint32_t call = thread.location.call; call != 0; call = calls[call].caller)
    key = key * 31 + reinterpret_cast<std::uintptr_t>(calls[call].return_address);
  return key;
}

inline Thread& Execution::choose_thread(const EnabledThreads& enabled) {
  return get_thread(choices.emplace_back(search_->choose_thread(*this, enabled)));
}

ThreadSet Execution::advance_until_runnable() {
  constexpr std::uint32_t max_iterations_before_time_advance = 4096;
  const std::optional<ThreadId> forced_choice = search_->get_forced_choice(choices.size());
  const auto must_wait = [&](const ThreadSet& runnable) {
    if (forced_choice) return !runnable.has(*forced_choice);
    if (runnable.empty()) return true;
    if (!runnable.filter([&](ThreadId id) { return !is_spinning(get_thread(id)); }).empty()) return false;
    const SpinDetector& spin_detector = find_least_recently_run(runnable).spin_detector;
    return spin_detector.is_in_cycle() ||
           spin_detector.get_iteration_count() >= max_iterations_before_time_advance;
  };
  for (;;) {
    const ThreadSet runnable = live_.filter([&](ThreadId id) { return can_run(get_thread(id)); });
    if (!must_wait(runnable) || !advance_time()) return runnable;
  }
}

EnabledThreads Execution::compute_enabled_threads(const ThreadSet& runnable, const Thread& last) {
  const ThreadSet non_spinning = runnable.filter([&](ThreadId id) { return !is_spinning(get_thread(id)); });

  ThreadSet candidates =
      non_spinning.empty() ? ThreadSet(find_least_recently_run(runnable).id) : non_spinning;
  if (is_round_robin()) {
    constexpr std::size_t quantum = 16;
    const bool continues_last_thread = runnable.has(last.id) && steps.size() % quantum != 0;
    candidates = ThreadSet(continues_last_thread ? last.id : find_least_recently_run(runnable).id);
    has_omitted_choice |= !(runnable - candidates).empty();
    if (count_chosen_steps() > limits.max_steps / 2 && steps.size() % quantum == 0) advance_time();
  }
  const ThreadSet preferred = candidates.filter([&](ThreadId id) { return get_thread(id).is_ready(); });
  return {candidates, preferred.empty() ? candidates : preferred, runnable, last.id};
}

ThreadId Execution::choose(const ThreadSet& options) {
  return choices.emplace_back(search_->choose_option(*this, options));
}

unsigned Execution::choose_deviation(unsigned count) {
  ThreadSet options;
  for (unsigned option = 0; option <= count; ++option) options.add(static_cast<ThreadId>(option));
  return choices.emplace_back(search_->choose_deviation(*this, options));
}

bool Execution::is_in_past(const Thread& self, StepId earlier) {
  step_order.extend(std::span(steps).first(self.last_step), thread_count_);
  const Step& step = steps[self.last_step];
  return step_order.precedes(earlier, step.previous) || step_order.precedes(earlier, step.cause);
}

std::uint32_t Execution::add_object(const void* address) {
  if (object_count_ == objects_.size()) objects_.push_back(std::make_unique<Object>());
  objects_[object_count_]->reset(address);
  return static_cast<std::uint32_t>(++object_count_);
}

void Execution::wake(const Thread& waker, ThreadId sleeper) {
  Thread& thread = *threads_[sleeper];
  thread.is_waiting = false;
  thread.cause = waker.last_step;
  thread.time = std::max(thread.time, waker.time);
}

void Execution::fail(Failure reason) {
  if (!steps_to_failure && progress_->count_verdict_events() == initial_failure_count_)
    failure = std::move(reason);
  if (!steps_to_failure) steps_to_failure = steps.size();
}

void Execution::abort_schedule(Thread& self, Failure reason) {
  fail(std::move(reason));
  current = nullptr;
  switch_context(self.fiber.context, host_);
  __builtin_unreachable();
}

void Execution::run_on_host(Thread& self, const std::function<void()>& callback) {
  host_callback_ = &callback;
  switch_context(self.fiber.context, host_);
}

}  // namespace sooner::weave
