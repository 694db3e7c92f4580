// Prints how many of the weak-memory bugs weave finds, how many of their repairs it fails, and the seconds
// that it takes to exhaust all the repairs.
#include <chrono>
#include <cstdio>

#include "../../selftest/test_programs/weak_memory_scenario.hpp"

namespace {

using weak_bugs::run_scenario;
using weak_bugs::StandardAtomic;

TEST(Weak, is_measured, sooner::expect_failure("it runs the bugs")) {
  constexpr int round_count = 200;
  int found_count = 0;
  int false_alarm_count = 0;
#define RUN_BUG(Name) \
  found_count += sooner::weave::explore(run_scenario<weak_bugs::Name<StandardAtomic, false>>).failed;
#define RUN_REPAIR(Name) \
  false_alarm_count += !sooner::weave::explore(run_scenario<weak_bugs::Name<StandardAtomic, true>>).exhausted;
  FOR_EACH_WEAK_BUG(RUN_BUG)
  const auto start = std::chrono::steady_clock::now();
  for (int round = 0; round < round_count; ++round) {
    FOR_EACH_WEAK_BUG(RUN_REPAIR)
  }
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  std::printf("figures %d %d %g\n", found_count, false_alarm_count / round_count,
              elapsed.count() / round_count);
}

}  // namespace
