#include "lib/history/teardowns.hpp"

#include <absl/container/flat_hash_map.h>

#include <algorithm>

namespace sooner {
namespace {

/// The tests that share a teardown.
struct TeardownScope {
  void add_test(TestId test, const TeardownState& state, bool is_runnable) {
    unconfirmed_run = std::max(unconfirmed_run, state.unconfirmed_run);
    confirmed_run = std::max(confirmed_run, state.confirmed_run);
    if (!is_runnable) return;
    has_pending_test |= state.is_pending;
    if (state.unconfirmed_run == 0 || (shortest_test && shortest_seconds <= state.seconds)) return;
    shortest_test = test;
    shortest_seconds = state.seconds;
  }

  [[nodiscard]] bool needs_rerun() const {
    return unconfirmed_run > confirmed_run && !has_pending_test && shortest_test.has_value();
  }

  std::uint32_t unconfirmed_run = 0;
  std::uint32_t confirmed_run = 0;
  bool has_pending_test = false;
  std::optional<TestId> shortest_test;
  float shortest_seconds = 0;
};

}  // namespace

std::vector<TestId> select_teardown_tests(const Selection& tests, std::span<const TeardownState> states,
                                          const SkipPredicate& is_skipped) {
  absl::flat_hash_map<const SharedFixture*, TeardownScope> fixtures;
  absl::flat_hash_map<const ProgramInfo*, TeardownScope> programs;
  for (TestId id = 0; id < tests.size(); ++id) {
    const TestInfo& test = *tests[id];
    const bool is_runnable =
        !test.metadata->disabled && test.metadata->error.empty() && !(is_skipped && is_skipped(test));
    programs[test.get_program()].add_test(id, states[id], is_runnable);
    if (test.shared_fixture != nullptr) fixtures[test.shared_fixture].add_test(id, states[id], is_runnable);
  }

  std::vector<TestId> selected_tests;
  for (const auto& [fixture, scope] : fixtures) {
    if (!scope.needs_rerun()) continue;
    selected_tests.push_back(*scope.shortest_test);
    programs[tests[selected_tests.back()]->get_program()].has_pending_test = true;
  }
  for (const auto& [program, scope] : programs) {
    if (scope.needs_rerun()) selected_tests.push_back(*scope.shortest_test);
  }
  std::ranges::sort(selected_tests);
  return selected_tests;
}

}  // namespace sooner
