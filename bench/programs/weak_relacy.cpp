// Runs the weak-memory bugs under Relacy's full search. Prints as weak_woven.cpp does.

#include <chrono>
#include <cstdio>
#include <sstream>

#include "../../selftest/test_programs/weak_memory_bugs.hpp"

// Relacy defines macros for standard names, so it comes last.
#include <relacy/relacy.hpp>

namespace {

using weak_bugs::Order;

rl::memory_order convert(Order order) {
  const rl::memory_order orders[] = {rl::mo_relaxed, rl::mo_acquire, rl::mo_release, rl::mo_acq_rel,
                                     rl::mo_seq_cst};
  return orders[order];
}

struct RelacyAtomic {
  RelacyAtomic() { value($).store(0, rl::mo_relaxed); }
  int load(Order order) { return value($).load(convert(order)); }
  void store(int desired, Order order) { value($).store(desired, convert(order)); }
  int fetch_add(int operand, Order order) { return value($).fetch_add(operand, convert(order)); }
  bool compare_exchange(int expected, int desired, bool is_weak) {
    return is_weak ? value($).compare_exchange_weak(expected, desired, rl::mo_seq_cst)
                   : value($).compare_exchange_strong(expected, desired, rl::mo_seq_cst);
  }
  static void fence(Order order) { rl::atomic_thread_fence(convert(order), $); }

  rl::atomic<int> value;
};

template <class Program>
struct Suite : rl::test_suite<Suite<Program>, Program::thread_count> {
  void thread(unsigned index) { program.run(static_cast<int>(index)); }
  void after() { RL_ASSERT(program.is_correct()); }

  Program program;
};

template <class Program>
int count_failures() {
  std::ostream null_stream(nullptr);
  rl::test_params settings;
  settings.search_type = rl::sched_full;
  settings.output_stream = settings.progress_stream = &null_stream;
  return rl::simulate<Suite<Program>>(settings) ? 0 : 1;
}

}  // namespace

int main() {
  constexpr int round_count = 20;
  int found_count = 0;
  int false_alarm_count = 0;
#define RUN_BUG(Name) found_count += count_failures<weak_bugs::Name<RelacyAtomic, false>>();
#define RUN_REPAIR(Name) false_alarm_count += count_failures<weak_bugs::Name<RelacyAtomic, true>>();
  FOR_EACH_WEAK_BUG(RUN_BUG)
  const auto start = std::chrono::steady_clock::now();
  for (int round = 0; round < round_count; ++round) {
    FOR_EACH_WEAK_BUG(RUN_REPAIR)
  }
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  std::printf("figures %d %d %g\n", found_count, false_alarm_count / round_count,
              elapsed.count() / round_count);
}
