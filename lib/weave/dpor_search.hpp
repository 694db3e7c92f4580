// Enumerates all schedules, depth first. With reduction, the algorithm is source-set DPOR with sleep sets
// (Abdulla, Aronis, Jonsson and Sagonas, 2014): an order is tried only if it reverses two steps that were
// observed to conflict.
#pragma once

#include "lib/weave/execution.hpp"

namespace sooner::weave {

class DporSearch {
 public:
  /// Resets the search. If `reduces` is false, every interleaving is enumerated.
  void begin(bool reduces);

  /// Returns the choice at `choice_index` if it is in the prefix being replayed, and nullopt otherwise.
  [[nodiscard]] std::optional<ThreadId> get_forced_choice(std::size_t choice_index) const {
    return choice_index < node_count_ && !has_diverged_ ? std::optional(nodes_[choice_index].chosen)
                                                        : std::nullopt;
  }
  ThreadId choose_thread(const Execution& schedule, const EnabledThreads& enabled);
  ThreadId choose_option(const Execution& schedule, const ThreadSet& options);

  /// Plans the schedule that follows the completed `schedule`. Returns false if none remains.
  bool advance(Execution& schedule);
  [[nodiscard]] bool has_diverged() const { return has_diverged_; }
  /// Returns whether every choice of `schedule` fits in the fixed-size node array.
  [[nodiscard]] bool has_recorded_all_choices(const Execution& schedule) const {
    return schedule.choices.size() <= nodes_.size();
  }

 private:
  /// A node is one choice point of the current schedule.
  struct Node {
    ThreadSet candidates;
    ThreadSet backtrack_set;
    ThreadSet explored;
    /// An earlier branch has explored every continuation that starts with one of these threads.
    ThreadSet sleep_set;
    /// The hash of the preceding step, which detects a schedule that diverges from its prefix.
    std::uint32_t step_hash;
    ThreadId chosen;
  };

  class RaceReverser;

  /// Returns the node for the next choice of `schedule`, creating it if necessary. Returns null if the
  /// schedule has diverged, is redundant, or has more choices than the node array holds.
  Node* get_node(const Execution& schedule, const ThreadSet& candidates, const ThreadSet& runnable,
                 ThreadId default_choice, bool is_option);

  bool reduces_;
  bool has_diverged_;
  /// True if all candidates were in the sleep set, so the rest of this schedule cannot reach a new state.
  bool is_redundant_;
  ThreadSet sleep_set_;
  std::size_t node_count_;
  /// The index of the first choice at which this schedule differs from the previous one.
  std::size_t branch_index_;
  std::array<Node, 1 << 15> nodes_;
};

}  // namespace sooner::weave
