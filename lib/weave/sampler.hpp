// Generates random schedules, alternating between two algorithms. In both, the thread with the highest
// priority runs.
//
// In partial-order sampling (Yuan, Yang and Gu, 2018), each operation draws a priority, and redraws it when a
// conflicting operation executes. In PCT (Burckhardt, Kothari, Musuvathi and Nagarakatte, 2010), priorities
// are fixed, except that the running thread gets the lowest priority at a few random change points.
#pragma once

#include <random>

#include "lib/weave/execution.hpp"

namespace sooner::weave {

class Sampler {
 public:
  void begin(std::uint64_t seed);
  /// Prepares the next schedule. `steps` is the number of steps in the previous schedule.
  void plan_schedule(std::size_t steps);

  ThreadId choose_thread(const Execution& schedule, const EnabledThreads& enabled);
  ThreadId choose_option(const ThreadSet& options);
  ThreadId choose_deviation(const ThreadSet& options);

 private:
  std::minstd_rand random_;
  std::uint64_t schedule_count_;
  std::size_t prioritized_thread_count_;
  std::array<std::int64_t, max_threads> priorities_;
  /// The step indexes at which PCT lowers a priority. Unused entries are SIZE_MAX.
  std::array<std::size_t, 4> change_points_;
};

}  // namespace sooner::weave
