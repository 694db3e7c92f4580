// Chooses the schedules, in stages. A Search owns no heap memory, so it can be stored in memory that several
// processes share.
#pragma once

#include <sooner/weave.hpp>

#include "lib/weave/dpor_search.hpp"
#include "lib/weave/sampler.hpp"

namespace sooner::weave {

/// Returns the monotonic real time, for budgets. The resolution is a few milliseconds, because a precise
/// clock would slow down short schedules.
Time read_coarse_clock();

class Search {
 public:
  enum class Stage : std::uint8_t { initial, replay, sweep, dpor, deviation_sweep, sampling, done };

  /// Resets the search. The search ends after `budget` schedules or at the real time `deadline`.
  void begin(detail::Mode mode, const Options& options, std::uint64_t budget, Time deadline);
  /// Resets the search to run one schedule that follows `choices`, and then the default choices. `choices`
  /// must outlive the search.
  void begin_replay(std::span<const ThreadId> choices);

  /// Records the completed `schedule`, which ended at the real time `time`, and plans the next one.
  void record_schedule(Execution& schedule, Time time);
  /// Prepares to continue after a pause of `duration`, which does not count against the deadline, for a total
  /// of at most `budget` schedules.
  void resume(Time duration, std::uint64_t budget);
  /// Returns whether the enumeration has run the same numbers of schedules and steps as that of `other`.
  [[nodiscard]] bool has_same_enumeration(const Search& other) const {
    return dpor_schedule_count_ == other.dpor_schedule_count_ && dpor_step_count_ == other.dpor_step_count_;
  }

  [[nodiscard]] bool is_done() const { return stage_ == Stage::done; }
  [[nodiscard]] bool has_loop(LoopRecord::Kind kind) const {
    return std::ranges::contains(get_loops(), kind, &LoopRecord::kind);
  }
  /// Returns the choice at `choice_index` if it is predetermined, and nullopt otherwise.
  [[nodiscard]] std::optional<ThreadId> get_forced_choice(std::size_t choice_index) const {
    if (stage_ == Stage::dpor) return dpor_search_.get_forced_choice(choice_index);
    return stage_ == Stage::replay && choice_index < replayed_.size() ? std::optional(replayed_[choice_index])
                                                                      : std::nullopt;
  }
  ThreadId choose_thread(const Execution& schedule, const EnabledThreads& enabled);
  ThreadId choose_option(const Execution& schedule, const ThreadSet& options);
  ThreadId choose_deviation(const Execution& schedule, const ThreadSet& options);

  /// What to do with a thread that has reached its spin limit.
  enum LoopChoice : ThreadId { deschedule_loop, finish_loop, raise_spin_limit };
  /// Returns the LoopChoice for the loop with `key`.
  ThreadId choose_for_loop(const Execution& schedule, std::size_t key, bool is_limit_raised);

  std::uint64_t schedules;
  std::uint64_t sampled_count;
  bool has_swept;
  /// True if every order has been enumerated, except within unbounded loops.
  bool has_enumerated;
  /// True if a schedule has ended with no leak.
  bool has_leak_free_schedule;
  /// True if a schedule differed from an earlier one with the same choices, or a replay did not match its
  /// token.
  bool has_diverged;

 private:
  void enter_stage(Stage stage);
  bool advance_sweep(const Execution& schedule);
  bool advance_deviation_sweep(const Execution& schedule);
  Stage advance_dpor(Execution& schedule);
  void restart_enumeration();
  [[nodiscard]] std::span<const LoopRecord> get_loops() const { return std::span(loops_).first(loop_count_); }
  /// Returns whether any of `records` is new, and changes the choices that are offered.
  bool add_loops(std::span<const LoopRecord> records);
  [[nodiscard]] bool has_used_budget(double fraction) const;
  ThreadId replay(std::size_t choice_index, const ThreadSet& runnable, ThreadId fallback);

  detail::Mode mode_;
  Stage stage_;
  bool reduces_;
  std::uint64_t budget_;
  Time start_time_;
  Time deadline_;
  Time time_;
  std::span<const ThreadId> replayed_;
  bool is_complete_;
  bool has_more_orders_;
  std::uint64_t dpor_schedule_count_;
  std::uint64_t dpor_step_count_;
  std::array<LoopRecord, 64> loops_;
  std::size_t loop_count_;

  /// A sweep runs `swept_thread_` up to its step `preemption_index_` before all other threads, and runs its
  /// remaining steps after them.
  ThreadId swept_thread_;
  std::uint32_t preemption_index_;
  std::uint32_t swept_step_count_;
  bool is_descending_;
  std::size_t max_thread_count_;

  /// The deviation sweep repeats each schedule of the sweep once for each deviation that it offers.
  /// `taken_deviation_` is the 1-based number of the one to take, and 0 while they are being counted.
  std::size_t taken_deviation_;
  std::size_t deviation_count_;
  /// The number of deviations that the current schedule has offered so far.
  std::size_t offered_deviation_count_;
  /// `swept_step_count_` of the schedule without a deviation.
  std::uint32_t default_swept_step_count_;
  bool needs_deviation_sweep_;
  bool has_begun_deviation_sweep_;

  Sampler sampler_;
  DporSearch dpor_search_;
};

}  // namespace sooner::weave
