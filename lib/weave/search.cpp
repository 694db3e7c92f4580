#include "lib/weave/search.hpp"

#include <ctime>

namespace sooner::weave {

Time read_coarse_clock() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  return std::chrono::seconds(now.tv_sec) + Time(now.tv_nsec);
}

void Search::begin(detail::Mode mode, const Options& options, std::uint64_t budget, Time deadline) {
  schedules = 0;
  sampled_count = 0;
  max_thread_count_ = 0;
  loop_count_ = 0;
  offered_deviation_count_ = 0;
  needs_deviation_sweep_ = false;
  has_begun_deviation_sweep_ = false;
  has_swept = false;
  has_enumerated = false;
  has_leak_free_schedule = false;
  has_diverged = false;
  is_complete_ = true;
  mode_ = mode;
  budget_ = budget;
  start_time_ = read_coarse_clock();
  time_ = start_time_;
  deadline_ = deadline;
  sampler_.begin(options.seed);
  reduces_ = options.reduces;
  restart_enumeration();
  enter_stage(Stage::initial);
}

void Search::begin_replay(std::span<const ThreadId> choices) {
  begin(detail::Mode::run, {}, 1, never);
  replayed_ = choices;
  enter_stage(Stage::replay);
}

void Search::enter_stage(Stage stage) {
  stage_ = stage;
  taken_deviation_ = 0;
  swept_thread_ = 0;
  preemption_index_ = 0;
  swept_step_count_ = 0;
  is_descending_ = false;
}

bool Search::has_used_budget(double fraction) const {
  return static_cast<double>(schedules) >= fraction * static_cast<double>(budget_) ||
         time_ - start_time_ >= fraction * (deadline_ - start_time_);
}

bool Search::advance_sweep(const Execution& schedule) {
  max_thread_count_ = std::max(max_thread_count_, schedule.get_threads().size());
  const bool has_more_steps = swept_step_count_ > preemption_index_ + 1;
  swept_step_count_ = 0;
  // With several other threads their order matters, so each preemption point is run in both directions.
  if (max_thread_count_ > 3) {
    is_descending_ = !is_descending_;
    if (is_descending_) return true;
  }
  preemption_index_ = has_more_steps ? preemption_index_ + 1 : 0;
  swept_thread_ += has_more_steps ? 0 : 1;
  return swept_thread_ < max_thread_count_ && max_thread_count_ > 1;
}

bool Search::advance_deviation_sweep(const Execution& schedule) {
  if (taken_deviation_ == 0) {
    deviation_count_ = offered_deviation_count_;
    default_swept_step_count_ = swept_step_count_;
  }
  swept_step_count_ = 0;
  if (++taken_deviation_ <= deviation_count_) return true;
  taken_deviation_ = 0;
  swept_step_count_ = default_swept_step_count_;
  return advance_sweep(schedule);
}

void Search::restart_enumeration() {
  dpor_search_.begin(reduces_);
  dpor_schedule_count_ = 0;
  dpor_step_count_ = 0;
  has_more_orders_ = true;
}

Search::Stage Search::advance_dpor(Execution& schedule) {
  // Beyond this count, a depth-first search may only be permuting the last steps of a long schedule, so it
  // alternates with sampling.
  constexpr std::uint64_t max_consecutive_dpor_schedules = 1000;
  ++dpor_schedule_count_;
  dpor_step_count_ += schedule.steps.size();
  has_diverged |= dpor_search_.has_diverged();
  is_complete_ &= !schedule.has_omitted_choice && dpor_search_.has_recorded_all_choices(schedule);
  has_more_orders_ = !has_diverged && dpor_search_.advance(schedule);
  has_enumerated = !has_more_orders_ && !has_diverged && is_complete_;
  if (has_enumerated) return Stage::done;
  if (has_more_orders_ && dpor_schedule_count_ < max_consecutive_dpor_schedules && !has_used_budget(0.5))
    return Stage::dpor;
  return needs_deviation_sweep_ && !std::exchange(has_begun_deviation_sweep_, true) ? Stage::deviation_sweep
                                                                                    : Stage::sampling;
}

bool Search::add_loops(std::span<const LoopRecord> records) {
  bool has_changed_choices = false;
  for (const LoopRecord& record : records) {
    if (std::ranges::contains(get_loops(), record)) continue;
    if (loop_count_ == loops_.size()) {
      is_complete_ = false;
      break;
    }
    loops_[loop_count_++] = record;
    has_changed_choices |= record.kind != LoopRecord::Kind::lengthy;
  }
  return has_changed_choices;
}

void Search::record_schedule(Execution& schedule, Time time) {
  ++schedules;
  time_ = time;
  needs_deviation_sweep_ |= offered_deviation_count_ > 0;
  const bool has_new_loop = add_loops(schedule.loop_records);
  if (has_new_loop) restart_enumeration();
  const bool explores = mode_ == detail::Mode::explore;
  switch (stage_) {
    case Stage::initial: enter_stage(mode_ == detail::Mode::run ? Stage::done : Stage::sweep); break;
    case Stage::sweep:
      has_swept = !advance_sweep(schedule);
      if (explores && (has_swept || has_used_budget(0.25))) {
        enter_stage(Stage::dpor);
      } else if (has_swept) {
        enter_stage(needs_deviation_sweep_ ? Stage::deviation_sweep : Stage::done);
      }
      break;
    case Stage::dpor: enter_stage(has_new_loop ? Stage::dpor : advance_dpor(schedule)); break;
    case Stage::deviation_sweep:
      if (!advance_deviation_sweep(schedule) || (explores && has_used_budget(0.5)))
        enter_stage(explores ? Stage::sampling : Stage::done);
      break;
    case Stage::sampling:
      ++sampled_count;
      if (has_more_orders_) enter_stage(Stage::dpor);
      break;
    default:
      has_diverged |= schedule.choices.size() < replayed_.size() && !schedule.steps_to_failure;
      enter_stage(Stage::done);
  }
  offered_deviation_count_ = 0;
  if (stage_ == Stage::sampling) sampler_.plan_schedule(schedule.steps.size());
  if (has_used_budget(1)) enter_stage(Stage::done);
}

void Search::resume(Time duration, std::uint64_t budget) {
  start_time_ += duration;
  time_ += duration;
  deadline_ += duration;
  budget_ = budget;
}

ThreadId Search::replay(std::size_t choice_index, const ThreadSet& runnable, ThreadId fallback) {
  if (choice_index >= replayed_.size() || has_diverged) return fallback;
  has_diverged = !runnable.has(replayed_[choice_index]);
  return has_diverged ? fallback : replayed_[choice_index];
}

ThreadId Search::choose_thread(const Execution& schedule, const EnabledThreads& enabled) {
  switch (stage_) {
    case Stage::dpor: return dpor_search_.choose_thread(schedule, enabled);
    case Stage::sampling: return sampler_.choose_thread(schedule, enabled);
    case Stage::replay:
      return replay(schedule.choices.size(), enabled.runnable, enabled.get_default_thread());
    case Stage::sweep:
    case Stage::deviation_sweep: {
      const ThreadSet others = enabled.preferred - ThreadSet(swept_thread_);
      const bool runs_swept_thread =
          enabled.candidates.has(swept_thread_) &&
          (swept_step_count_ <= preemption_index_ || (enabled.candidates - ThreadSet(swept_thread_)).empty());
      const ThreadId chosen = runs_swept_thread          ? swept_thread_
                              : others.empty()           ? enabled.get_default_thread()
                              : others.has(enabled.last) ? enabled.last
                              : is_descending_           ? others.get_last()
                                                         : others.get_first();
      swept_step_count_ += chosen == swept_thread_ ? 1 : 0;
      return chosen;
    }
    default: return enabled.get_default_thread();
  }
}

ThreadId Search::choose_option(const Execution& schedule, const ThreadSet& options) {
  switch (stage_) {
    case Stage::dpor: return dpor_search_.choose_option(schedule, options);
    case Stage::sampling: return sampler_.choose_option(options);
    case Stage::replay: return replay(schedule.choices.size(), options, options.get_first());
    default: return options.get_first();
  }
}

ThreadId Search::choose_for_loop(const Execution& schedule, std::size_t key, bool is_limit_raised) {
  const auto is_known_as = [&](LoopRecord::Kind kind) {
    return std::ranges::contains(get_loops(), LoopRecord{key, kind});
  };
  ThreadSet options = ThreadSet(deschedule_loop) | ThreadSet(finish_loop);
  if (stage_ == Stage::replay) {
    options.add(raise_spin_limit);
  } else if (is_known_as(LoopRecord::Kind::unbounded)) {
    options = ThreadSet(deschedule_loop);
  } else if (is_known_as(LoopRecord::Kind::brief) && !is_limit_raised) {
    options = ThreadSet(raise_spin_limit);
  }
  return choose_deviation(schedule, options);
}

ThreadId Search::choose_deviation(const Execution& schedule, const ThreadSet& options) {
  if (options.get_last() != options.get_first()) ++offered_deviation_count_;
  switch (stage_) {
    case Stage::sampling: return sampler_.choose_deviation(options);
    case Stage::deviation_sweep:
      return offered_deviation_count_ == taken_deviation_ ? options.get_last() : options.get_first();
    default: return choose_option(schedule, options);
  }
}

}  // namespace sooner::weave
