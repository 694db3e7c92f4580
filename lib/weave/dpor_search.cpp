#include "lib/weave/dpor_search.hpp"

namespace sooner::weave {
namespace {

std::uint32_t hash_last_step(const Execution& schedule) {
  if (schedule.steps.empty()) return 0;
  const Step& last = schedule.steps.back();
  return static_cast<std::uint32_t>(reinterpret_cast<std::uintptr_t>(last.location.code) * 31 +
                                    last.conflict);
}

}  // namespace

/// Finds the pairs of steps that could have run in the opposite order, and adds a backtrack point for each.
class DporSearch::RaceReverser {
 public:
  RaceReverser(DporSearch& search, const Execution& schedule)
      : search_(search), schedule_(schedule), steps_(schedule.steps), order_(schedule.step_order) {}

  void run() {
    // The step before the first that was chosen anew may differ too, by the option that it took.
    const auto first_chosen = std::ranges::upper_bound(steps_, search_.branch_index_, {}, &Step::choice);
    for (auto id = static_cast<StepId>(std::max(0L, first_chosen - steps_.begin() - 1));
         id < std::ssize(steps_); ++id) {
      if (!steps_[id].is_forced) find_races(id);
    }
  }

 private:
  void find_races(StepId id) {
    const Step& step = steps_[id];
    ordered_.assign({step.previous, step.cause});
    const StepId earliest = std::ranges::upper_bound(schedule_.time_barriers, id)[-1];
    for (StepId other = get_first_conflict(step); other >= earliest;
         other = steps_[other].previous_on_object) {
      const Step& earlier = steps_[other];
      const bool is_ordered =
          std::ranges::any_of(ordered_, [&](StepId later) { return order_.precedes(other, later); });
      // A lock cannot be acquired just before the unlock, so the step races with the preceding acquisition.
      if (!is_ordered && !is_satisfied(step.condition, earlier.state)) continue;
      // The search has also chosen not to run a loop to its end, which covers the orders within it.
      if (!is_ordered && !earlier.is_forced) add_backtrack_point(other, id);
      if (earlier.writes) break;
      if (!is_ordered) ordered_.push_back(other);
    }
  }

  /// Adds a backtrack point that runs `later` before `earlier`. The new schedule must continue from that
  /// point with the steps that do not depend on `earlier`. Any thread whose first such step depends on none
  /// of the others is an initial, and can start that sequence.
  void add_backtrack_point(StepId earlier, StepId later) {
    if (steps_[earlier].choice >= search_.node_count_) return;
    Node& node = search_.nodes_[steps_[earlier].choice];
    ThreadSet seen;
    ThreadSet initials;
    first_steps_.clear();
    for (StepId id = earlier + 1; id <= later; ++id) {
      const ThreadId thread = steps_[id].thread;
      if (seen.has(thread) || (id < later && order_.precedes(earlier, id))) continue;
      seen.add(thread);
      if (std::ranges::none_of(first_steps_, [&](StepId first) { return order_.precedes(first, id); })) {
        if (node.backtrack_set.has(thread) || node.sleep_set.has(thread)) return;
        initials.add(thread);
      }
      first_steps_.push_back(id);
    }
    // A thread that was not a candidate was spinning, and would only have run one more iteration.
    initials = initials & node.candidates;
    if (!initials.empty())
      node.backtrack_set.add(initials.has(steps_[later].thread) ? steps_[later].thread
                                                                : initials.get_first());
  }

  /// The steps that are already known to precede the one whose races are being found.
  static inline std::vector<StepId> ordered_;
  static inline std::vector<StepId> first_steps_;
  DporSearch& search_;
  const Execution& schedule_;
  std::span<const Step> steps_;
  const StepOrder& order_;
};

void DporSearch::begin(bool reduces) {
  reduces_ = reduces;
  has_diverged_ = false;
  is_redundant_ = false;
  sleep_set_ = {};
  node_count_ = 0;
  branch_index_ = 0;
}

[[gnu::always_inline]] inline DporSearch::Node* DporSearch::get_node(const Execution& schedule,
                                                                     const ThreadSet& candidates,
                                                                     const ThreadSet& runnable,
                                                                     ThreadId default_choice,
                                                                     bool is_option) {
  const std::size_t choice_index = schedule.choices.size();
  if (has_diverged_ || is_redundant_ || choice_index >= nodes_.size()) return nullptr;
  Node& node = nodes_[choice_index];
  if (choice_index < node_count_) {
    has_diverged_ = node.step_hash != hash_last_step(schedule) || !runnable.has(node.chosen);
    return has_diverged_ ? nullptr : &node;
  }
  const ThreadSet sleep_set = is_option ? ThreadSet() : sleep_set_;
  const ThreadSet awake = candidates - sleep_set;
  is_redundant_ = awake.empty();
  if (is_redundant_) return nullptr;
  const ThreadId chosen = awake.has(default_choice) ? default_choice : awake.get_first();
  node.candidates = candidates;
  node.explored = ThreadSet(chosen);
  node.backtrack_set = is_option || !reduces_ ? candidates : node.explored;
  node.sleep_set = sleep_set;
  node.step_hash = hash_last_step(schedule);
  node.chosen = chosen;
  ++node_count_;
  return &node;
}

ThreadId DporSearch::choose_thread(const Execution& schedule, const EnabledThreads& enabled) {
  // The steps of a loop that ran to its end have not been compared with the sleeping threads.
  if (!schedule.steps.empty() && schedule.steps.back().is_forced) sleep_set_ = {};
  const Node* node =
      get_node(schedule, enabled.candidates, enabled.runnable, enabled.get_default_thread(), false);
  if (node == nullptr) return enabled.get_default_thread();
  if (!reduces_) return node->chosen;
  sleep_set_ = (sleep_set_ | node->explored) - ThreadSet(node->chosen);
  sleep_set_.for_each([&](ThreadId sleeper) {
    if (schedule.get_thread(sleeper).next.conflicts_with(schedule.get_thread(node->chosen).next))
      sleep_set_.remove(sleeper);
  });
  return node->chosen;
}

ThreadId DporSearch::choose_option(const Execution& schedule, const ThreadSet& options) {
  const Node* node = get_node(schedule, options, options, options.get_first(), true);
  return node != nullptr ? node->chosen : options.get_first();
}

bool DporSearch::advance(Execution& schedule) {
  if (reduces_) {
    schedule.step_order.extend(schedule.steps, schedule.get_threads().size());
    RaceReverser(*this, schedule).run();
  }
  is_redundant_ = false;
  sleep_set_ = {};
  for (; node_count_ > 0; --node_count_) {
    Node& node = nodes_[node_count_ - 1];
    const ThreadSet remaining = node.backtrack_set - node.explored - node.sleep_set;
    if (remaining.empty()) continue;
    node.chosen = remaining.get_first();
    node.explored.add(node.chosen);
    branch_index_ = node_count_ - 1;
    return true;
  }
  return false;
}

}  // namespace sooner::weave
