// The partial order of a schedule's steps. A step precedes another if a chain of program order, wake-ups and
// conflicts leads from it to the other. All interleavings with the same partial order are equivalent.
#pragma once

#include <span>

#include "lib/weave/model.hpp"

namespace sooner::weave {

/// Returns the latest earlier step that conflicts with `step`. The others follow through
/// `previous_on_object`, up to the first that writes.
inline StepId get_first_conflict(const Step& step) {
  return step.writes ? step.previous_on_object : step.conflict;
}

class StepOrder {
 public:
  void clear() { steps_ = {}; }

  /// Orders `steps`, of which those that an earlier call has ordered must be a prefix.
  void extend(std::span<const Step> steps, std::size_t thread_count) {
    std::size_t id = thread_count == thread_count_ ? steps_.size() : 0;
    steps_ = steps;
    thread_count_ = thread_count;
    clocks_.resize(id * thread_count);
    clocks_.resize(steps.size() * thread_count, no_step);
    for (; id < steps.size(); ++id) {
      const Step& step = steps[id];
      const std::span clock(&clocks_[id * thread_count], thread_count);
      join(clock, step.previous);
      join(clock, step.cause);
      for (StepId other = get_first_conflict(step); other != no_step;
           other = steps[other].previous_on_object) {
        join(clock, other);
        if (steps[other].writes) break;
      }
      clock[step.thread] = static_cast<StepId>(id);
    }
  }

  /// Returns whether `earlier` precedes or is `later`, which may be `no_step`.
  [[nodiscard]] bool precedes(StepId earlier, StepId later) const {
    return later >= earlier && clocks_[later * thread_count_ + steps_[earlier].thread] >= earlier;
  }

 private:
  void join(std::span<StepId> clock, StepId step) const {
    for (std::size_t thread = 0; step != no_step && thread < thread_count_; ++thread)
      clock[thread] = std::max(clock[thread], clocks_[step * thread_count_ + thread]);
  }

  std::span<const Step> steps_;
  std::size_t thread_count_ = 0;
  /// For each step and thread, the last step of that thread that precedes the step.
  std::vector<StepId> clocks_;
};

}  // namespace sooner::weave
