#include "scheduler/ready_queue.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace sooner {
namespace {

/// Returning to a fixture requires a new process, however fast its set-up is.
constexpr double new_process_seconds = 0.001;

constexpr int failed_last_rank = 63;

/// Returns a rank from 1 to `failed_last_rank` - 1, which decreases by 1 each time that `weight` halves.
std::uint8_t compute_change_rank(double weight) {
  constexpr int max_rank = failed_last_rank - 1;
  const double halving_count = weight > 0 ? std::floor(-std::log2(weight)) : max_rank;
  return static_cast<std::uint8_t>(max_rank - std::clamp<double>(halving_count, 0, max_rank - 1));
}

bool is_affected_by_change(const Candidate& test) { return !test.change.empty(); }

double to_seconds(Duration duration) { return std::chrono::duration<double>(duration).count(); }

}  // namespace

std::vector<Knob> ReadyQueue::get_knobs() {
  return {
      {"floor", 0.05, "The fraction of the mean duration that is added to each test's duration"},
      {"floor_ms", 10, "Milliseconds that are added too, so that noise does not order short tests", 0.001},
      {"detours", 0.1, "The fraction of the run's duration that repeated set-ups may take"},
      {"head_start", 2,
       "A test starts early once the remaining work per worker is this multiple of its duration"},
  };
}

ReadyQueue::ReadyQueue(const Suite& suite, const FailureModel& failure_model)
    : suite_(suite),
      failure_model_(failure_model),
      head_start_factor_(suite.knobs.at("head_start")),
      worker_states_(suite.workers),
      started_early_(suite.tests.size()) {
  std::vector<float> known_seconds;
  priorities_.reserve(suite.tests.size());
  for (const Candidate& test : suite.tests) {
    priorities_.push_back(test.priority + test.boost);
    if (!test.past.is_new()) known_seconds.push_back(test.past.seconds);
    fixtures_.resize(std::max<std::size_t>(fixtures_.size(), test.shared_set_up + 1));
  }
  max_priority_ = *std::max_element(priorities_.begin(), priorities_.end());
  // Tests that a change affects precede all tests that have no evidence of failure.
  if (std::ranges::any_of(suite.tests, is_affected_by_change)) ++max_priority_;
  floor_seconds_ = suite.knobs.at("floor_ms") / 1000;
  if (!known_seconds.empty()) {
    floor_seconds_ += suite.knobs.at("floor") *
                      std::accumulate(known_seconds.begin(), known_seconds.end(), 0.0) /
                      static_cast<double>(known_seconds.size());
    const auto middle = known_seconds.begin() + std::ssize(known_seconds) / 2;
    std::nth_element(known_seconds.begin(), middle, known_seconds.end());
    default_seconds_ = *middle;
  }

  double set_up_seconds = 0;
  for (std::size_t fixture = 1; fixture < std::min(fixtures_.size(), suite.set_up_durations.size());
       ++fixture) {
    fixtures_[fixture].set_up_seconds = to_seconds(suite.set_up_durations[fixture]);
    set_up_seconds += fixtures_[fixture].set_up_seconds;
  }
  for (TestId test = 0; test < priorities_.size(); ++test) {
    if (suite.tests[test].past.failed_last() || is_affected_by_change(suite.tests[test])) promote_test(test);
    if (suite.workers > 1 && get_expected_seconds(test) > floor_seconds_) long_tests_.push_back(test);
    update_pending_seconds(test, 1);
  }
  std::sort(long_tests_.begin(), long_tests_.end(), [&](TestId a, TestId b) {
    return std::pair(get_expected_seconds(a), b) < std::pair(get_expected_seconds(b), a);
  });
  switch_budget_seconds_ = floor_seconds_ + suite.knobs.at("detours") * (pending_seconds_ + set_up_seconds);
  rebuild_heaps();
}

double ReadyQueue::get_expected_seconds(TestId test) const {
  const Past& past = suite_.tests[test].past;
  return past.is_new() ? default_seconds_ : past.seconds;
}

double ReadyQueue::get_cost(TestId test) const {
  return !costs_.empty() && costs_[test] > 0 ? costs_[test] : get_expected_seconds(test) + floor_seconds_;
}

void ReadyQueue::set_cost(TestId test, double seconds) {
  if (costs_.empty()) costs_.resize(priorities_.size());
  costs_[test] = static_cast<float>(seconds);
}

void ReadyQueue::update_pending_seconds(TestId test, double sign) {
  pending_seconds_ += sign * get_expected_seconds(test);
  fixtures_[get_fixture_id(test)].pending_seconds += sign * get_expected_seconds(test);
}

void ReadyQueue::record_set_up(TestId test, Duration duration) {
  if (get_fixture_id(test) != 0) fixtures_[get_fixture_id(test)].set_up_seconds = to_seconds(duration);
}

void ReadyQueue::rank_changed_tests(std::span<const ChangeImpact> impacts) {
  change_ranks_.resize(priorities_.size());
  for (const ChangeImpact& impact : impacts) {
    std::uint8_t& rank = change_ranks_.at(impact.test);
    rank = std::max(rank, compute_change_rank(impact.weight));
  }
  for (TestId test = 0; test < change_ranks_.size(); ++test) {
    if (suite_.tests[test].past.failed_last()) change_ranks_[test] = failed_last_rank;
  }
  rebuild_heaps();
}

ReadyQueue::Entry ReadyQueue::make_entry(TestId test, double probability, double extra_seconds) const {
  const int rank = get_change_rank(test);
  const bool is_ordered_by_duration = rank != 0 && rank != failed_last_rank;
  const double benefit = is_ordered_by_duration ? 1 : probability;
  const double seconds = get_cost(test) + extra_seconds;
  return {std::int64_t{priorities_[test]} * (failed_last_rank + 1) + rank,
          static_cast<float>(benefit / seconds), test};
}

/// Includes the cost of the fixture's set-up, which its tests share in proportion to their failure
/// probabilities.
ReadyQueue::Entry ReadyQueue::make_entry_with_set_up(TestId test, double probability) const {
  const FixtureQueue& fixture = fixtures_[get_fixture_id(test)];
  return make_entry(
      test, probability,
      fixture.set_up_seconds *
          (probability < fixture.total_probability ? probability / fixture.total_probability : 1));
}

void ReadyQueue::rebuild_heaps() {
  has_reserved_tests_ = false;
  global_heap_.clear();
  for (FixtureQueue& fixture : fixtures_) {
    fixture.heap.clear();
    fixture.total_probability = 0;
  }
  for (TestId test = 0; test < priorities_.size(); ++test) {
    if (!failure_model_.is_pending(test)) continue;
    const double probability = failure_model_.get_failure_probability(test);
    global_heap_.push_back({0, static_cast<float>(probability), test});
    if (get_fixture_id(test) == 0) continue;
    fixtures_[get_fixture_id(test)].total_probability += probability;
    fixtures_[get_fixture_id(test)].heap.push_back(make_entry(test, probability, 0));
  }
  for (Entry& entry : global_heap_) entry = make_entry_with_set_up(entry.test, entry.score);
  std::make_heap(global_heap_.begin(), global_heap_.end());
  for (FixtureQueue& fixture : fixtures_) std::make_heap(fixture.heap.begin(), fixture.heap.end());
}

void ReadyQueue::update_score(TestId test) {
  const auto push = [](Heap& heap, Entry entry) {
    heap.push_back(entry);
    std::push_heap(heap.begin(), heap.end());
  };
  const double probability = failure_model_.get_failure_probability(test);
  push(global_heap_, make_entry_with_set_up(test, probability));
  if (get_fixture_id(test) != 0) push(fixtures_[get_fixture_id(test)].heap, make_entry(test, probability, 0));
}

void ReadyQueue::move_worker(WorkerState& worker_state, std::uint32_t fixture) {
  if (worker_state.fixture != 0) --fixtures_[worker_state.fixture].worker_count;
  worker_state.fixture = fixture;
  if (worker_state.fixture != 0) ++fixtures_[worker_state.fixture].worker_count;
}

void ReadyQueue::requeue_test(TestId test) {
  // A batch may extend into fixtures that its worker never enters. Its tests are requeued in reverse order.
  if (const auto fixture_switch = fixture_switches_.extract(test)) {
    const auto [worker, previous_fixture] = fixture_switch.mapped();
    if (worker_states_[worker].fixture == get_fixture_id(test))
      move_worker(worker_states_[worker], previous_fixture);
  }
  update_pending_seconds(test, 1);
  if (started_early_[test]) long_tests_.push_back(test);
  started_early_[test] = false;
  update_score(test);
}

std::optional<TestId> ReadyQueue::find_top_pending(Heap& heap) const {
  while (!heap.empty() && !failure_model_.is_pending(heap.front().test)) {
    std::pop_heap(heap.begin(), heap.end());
    heap.pop_back();
  }
  return heap.empty() ? std::nullopt : std::optional(heap.front().test);
}

/// Skips each fixture that another worker will finish before this worker could set it up.
TestId ReadyQueue::find_best_test(const WorkerState& worker_state) {
  while (const auto test = find_top_pending(global_heap_)) {
    const FixtureQueue& fixture = fixtures_[get_fixture_id(*test)];
    if (get_fixture_id(*test) == worker_state.fixture || fixture.worker_count == 0 ||
        fixture.pending_seconds >= fixture.set_up_seconds || get_fixture_id(*test) == 0)
      return *test;
    std::pop_heap(global_heap_.begin(), global_heap_.end());
    global_heap_.pop_back();
    has_reserved_tests_ = true;
  }
  if (const auto local_test = find_top_pending(fixtures_[worker_state.fixture].heap)) return *local_test;
  rebuild_heaps();
  return global_heap_.front().test;
}

bool ReadyQueue::try_leave_fixture(const WorkerState& worker_state, TestId local_test, TestId other) {
  if (priorities_[other] != priorities_[local_test]) return priorities_[other] > priorities_[local_test];
  if (get_change_rank(local_test) == 0 && get_change_rank(other) != 0) return true;
  const double return_seconds = fixtures_[worker_state.fixture].set_up_seconds + new_process_seconds;
  const double entry_seconds = fixtures_[get_fixture_id(other)].set_up_seconds;
  const Entry switch_entry =
      make_entry(other, failure_model_.get_failure_probability(other), entry_seconds + return_seconds);
  if (return_seconds > switch_budget_seconds_ ||
      switch_entry < make_entry(local_test, failure_model_.get_failure_probability(local_test), 0))
    return false;
  switch_budget_seconds_ -= return_seconds;
  return true;
}

std::optional<TestId> ReadyQueue::find_overdue_test(TestId best) {
  while (!long_tests_.empty() && !failure_model_.is_pending(long_tests_.back())) long_tests_.pop_back();
  if (long_tests_.empty()) return std::nullopt;
  const TestId longest = long_tests_.back();
  const double seconds = get_expected_seconds(longest);
  const bool is_overdue =
      head_start_factor_ * seconds * static_cast<double>(worker_states_.size()) >= pending_seconds_;
  // One worker is always reserved for the most probable failures.
  const auto long_test_worker_count =
      std::count_if(worker_states_.begin(), worker_states_.end(),
                    [](const WorkerState& worker_state) { return worker_state.has_long_test; });
  const bool is_best_more_probable =
      get_change_rank(best) > get_change_rank(longest) ||
      failure_model_.get_failure_probability(best) > 2 * failure_model_.get_failure_probability(longest);
  const bool is_reserved_for_failures =
      long_test_worker_count + 1 >= std::ssize(worker_states_) && is_best_more_probable;
  const bool is_much_longer = seconds > 1.25 * get_expected_seconds(best);
  return is_overdue && is_much_longer && !is_reserved_for_failures &&
                 priorities_[longest] >= priorities_[best]
             ? std::optional(longest)
             : std::nullopt;
}

TestId ReadyQueue::select_test(std::size_t worker) {
  WorkerState& worker_state = worker_states_.at(worker);
  worker_state.has_long_test = false;
  TestId test = find_best_test(worker_state);
  const std::optional<TestId> local_test = find_top_pending(fixtures_[worker_state.fixture].heap);
  if (const auto overdue = find_overdue_test(test);
      overdue && (!local_test || get_fixture_id(*overdue) == worker_state.fixture ||
                  get_expected_seconds(*overdue) > fixtures_[worker_state.fixture].set_up_seconds)) {
    test = *overdue;
    started_early_[test] = true;
    worker_state.has_long_test = true;
  } else if (local_test && (get_fixture_id(test) == worker_state.fixture ||
                            !try_leave_fixture(worker_state, *local_test, test))) {
    test = *local_test;
  }
  record_assignment(worker, test);
  return test;
}

bool ReadyQueue::can_assign_test(std::size_t worker, TestId test) const {
  const FixtureQueue& fixture = fixtures_[get_fixture_id(test)];
  return get_fixture_id(test) == worker_states_.at(worker).fixture || fixture.worker_count == 0 ||
         fixture.pending_seconds >= fixture.set_up_seconds;
}

void ReadyQueue::assign_test(std::size_t worker, TestId test) {
  worker_states_.at(worker).has_long_test = false;
  record_assignment(worker, test);
}

void ReadyQueue::record_assignment(std::size_t worker, TestId test) {
  WorkerState& worker_state = worker_states_[worker];
  if (get_fixture_id(test) != worker_state.fixture) {
    const bool leaves_pending_tests = find_top_pending(fixtures_[worker_state.fixture].heap).has_value();
    fixture_switches_[test] = {worker, worker_state.fixture};
    move_worker(worker_state, get_fixture_id(test));
    if (leaves_pending_tests && has_reserved_tests_) rebuild_heaps();
  }
  update_pending_seconds(test, -1);
}

}  // namespace sooner
