// Selects the pending test that a worker runs next.
#pragma once

#include <optional>
#include <tuple>

#include "scheduler/failure_model.hpp"

namespace sooner {

/// Orders tests by priority, then by change rank, then by score, which is the failure probability per second.
/// There are two exceptions: a worker rarely leaves a fixture that it would have to set up again, and with
/// several workers a long test starts early enough not to finish last.
class ReadyQueue {
 public:
  static std::vector<Knob> get_knobs();

  /// `failure_model` supplies the probabilities and the set of pending tests. Both arguments must outlive the
  /// queue, and `suite` must have a test.
  ReadyQueue(const Suite& suite, const FailureModel& failure_model);

  /// Returns the next test for `worker`. A test must be pending. The caller then marks the result as not
  /// pending in the failure model.
  TestId select_test(std::size_t worker);
  /// Returns whether `worker` can run `test` now. It cannot if another worker will finish the fixture of
  /// `test` before `worker` could set it up.
  [[nodiscard]] bool can_assign_test(std::size_t worker, TestId test) const;
  /// Records that `worker` runs the pending `test`, which the caller chose instead of calling select_test.
  void assign_test(std::size_t worker, TestId test);
  /// Reinserts `test`, which the caller has marked as pending again.
  void requeue_test(TestId test);

  /// Gives `test` the maximum priority.
  void promote_test(TestId test) { priorities_[test] = max_priority_; }
  /// Moves the tests of `impacts` ahead of the others of their priority, except those that failed last run.
  /// Weights within one power of two get the same change rank, within which shorter tests are first.
  void rank_changed_tests(std::span<const ChangeImpact> impacts);
  /// Overrides the result of get_cost for `test`, from the next rebuild_heaps call.
  void set_cost(TestId test, double seconds);
  /// Updates the position of the pending `test` after its score or priority has increased.
  void update_score(TestId test);
  /// Recomputes the scores of all pending tests, in time linear in the number of tests.
  void rebuild_heaps();
  /// Records that the one-time set-up of the fixture of `test` took `duration`.
  void record_set_up(TestId test, Duration duration);

  /// Returns the historical duration of `test`, or the median of all tests if it is new.
  [[nodiscard]] double get_expected_seconds(TestId test) const;
  /// Returns the divisor of the score of `test`, in seconds. By default it is the expected duration plus a
  /// floor.
  [[nodiscard]] double get_cost(TestId test) const;
  [[nodiscard]] int get_priority(TestId test) const { return priorities_[test]; }
  [[nodiscard]] bool was_started_early(TestId test) const { return started_early_[test]; }

 private:
  struct Entry {
    /// The priority and the change rank, combined so that one comparison orders both.
    std::int64_t level;
    float score;
    TestId test;
    bool operator<(const Entry& other) const {
      return std::tie(level, score, other.test) < std::tie(other.level, other.score, test);
    }
  };
  /// A max-heap with lazy deletion: it may contain duplicates, and tests that are no longer pending.
  using Heap = std::vector<Entry>;

  /// The tests that share a one-time set-up. Queue 0 stands for the tests that need none.
  struct FixtureQueue {
    Heap heap;
    double set_up_seconds = 0;
    double pending_seconds = 0;
    double total_probability = 0;
    std::size_t worker_count = 0;
  };

  struct WorkerState {
    std::uint32_t fixture = 0;
    bool has_long_test = false;
  };

  [[nodiscard]] std::uint32_t get_fixture_id(TestId test) const { return suite_.tests[test].shared_set_up; }
  [[nodiscard]] int get_change_rank(TestId test) const {
    return change_ranks_.empty() ? 0 : change_ranks_[test];
  }
  [[nodiscard]] Entry make_entry(TestId test, double probability, double extra_seconds) const;
  [[nodiscard]] Entry make_entry_with_set_up(TestId test, double probability) const;
  /// Removes stale entries from the top of `heap`. Returns its best pending test, if there is one.
  std::optional<TestId> find_top_pending(Heap& heap) const;
  TestId find_best_test(const WorkerState& worker_state);
  /// Returns whether the worker should leave its fixture to run `other` before `local_test`. A switch between
  /// equal priorities is charged to the switch budget.
  bool try_leave_fixture(const WorkerState& worker_state, TestId local_test, TestId other);
  /// Returns the longest pending test if it must start now, instead of `best`, to avoid finishing last.
  std::optional<TestId> find_overdue_test(TestId best);
  /// Adds the expected duration of `test`, multiplied by `sign`, to the totals of pending work.
  void update_pending_seconds(TestId test, double sign);
  /// Moves `worker` to the fixture of `test`, and removes `test` from the totals of pending work.
  void record_assignment(std::size_t worker, TestId test);
  void move_worker(WorkerState& worker_state, std::uint32_t fixture);

  const Suite& suite_;
  const FailureModel& failure_model_;
  std::vector<int> priorities_;
  /// Empty until rank_changed_tests is called. Rank 0 is that of a test that no change affects.
  std::vector<std::uint8_t> change_ranks_;
  /// The values of set_cost, and 0 for other tests. Empty until set_cost is called.
  std::vector<float> costs_;
  int max_priority_ = 0;
  double default_seconds_ = 0;
  double floor_seconds_ = 0;
  double pending_seconds_ = 0;
  double switch_budget_seconds_ = 0;
  double head_start_factor_;

  Heap global_heap_;
  std::vector<FixtureQueue> fixtures_;
  std::vector<WorkerState> worker_states_;
  /// The tests that are long enough to delay the end of a run, in ascending order of duration.
  std::vector<TestId> long_tests_;
  std::vector<bool> started_early_;
  /// Maps each test that moved a worker to another fixture to that worker and its previous fixture.
  std::map<TestId, std::pair<std::size_t, std::uint32_t>> fixture_switches_;
  /// Whether tests were removed from `global_heap_` to reserve them for the workers in their fixtures.
  bool has_reserved_tests_ = false;
};

}  // namespace sooner
