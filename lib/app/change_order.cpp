#include "lib/app/change_order.hpp"

#include <algorithm>

#include "lib/impact/recording_conditions.hpp"

namespace sooner {

using namespace std::chrono_literals;

AnalysisBudget compute_analysis_budget(const Suite& suite, Duration analysis_time,
                                       std::optional<Duration> time_limit) {
  // No order saves a noticeable time in a shorter run, and a shorter test costs less than its record.
  constexpr Duration min_run_time = 20ms;
  constexpr Duration min_mean_test_time = 5us;
  constexpr Duration unnoticeable_delay = 100ms;

  std::chrono::duration<double> known_time{};
  std::size_t known_count = 0;
  std::size_t urgent_count = 0;
  for (const Candidate& test : suite.tests) {
    known_time += std::chrono::duration<double>(test.past.seconds);
    if (!test.past.is_new()) ++known_count;
    if (test.past.is_new() || test.past.failed_last()) ++urgent_count;
  }
  if (known_count == 0) return {.should_analyze = true};

  const auto mean_test_time = known_time / known_count;
  const auto run_time =
      std::chrono::duration_cast<Duration>(mean_test_time * suite.tests.size() / suite.workers);
  if (mean_test_time < min_mean_test_time || run_time < std::max(min_run_time, analysis_time)) return {};
  // Without the impacts, a new failure is found after half of the run on average.
  const bool is_worth_waiting = analysis_time < std::max(run_time / 2, unnoticeable_delay) &&
                                analysis_time < time_limit.value_or(Duration::max()) / 2;
  // The margin is for a loaded machine, because a wait that times out has gained nothing.
  const Duration max_wait = std::max(4 * analysis_time, unnoticeable_delay);
  return {.should_analyze = true,
          .immediate_test_count = urgent_count + suite.workers,
          .max_wait = is_worth_waiting ? max_wait : Duration()};
}

ChangeOrder::Result ChangeOrder::create(RunHistory& history, const LoadedSource& binary,
                                        const Selection& tests) try {
  if (!history.is_enabled()) return std::unexpected("there is no history to store records in");
  if (const std::optional<std::string> obstacle = impact::find_recording_obstacle())
    return std::unexpected(*obstacle);
  return std::make_unique<ChangeOrder>(history, binary, tests);
} catch (const std::system_error& error) {
  return std::unexpected(error.what());
}

ChangeOrder::Result ChangeOrder::create_and_wait(RunHistory& history, const LoadedSource& binary,
                                                 const Selection& tests) {
  Result order = create(history, binary, tests);
  if (!order) return order;
  (*order)->start_tracker(/*retries_analysis=*/true);
  if (const auto outcome = (*order)->collect_impacts(); !outcome) return std::unexpected(outcome.error());
  return order;
}

void ChangeOrder::start_tracker(bool retries_analysis) {
  history_.run_store_transaction(false,
                                 [&](KeyValueStore& store) { tracker_.start(store, retries_analysis); });
}

std::expected<void, std::string> ChangeOrder::collect_impacts() {
  state_ = State::finished;
  if (history_.get_error()) return std::unexpected("the history cannot be used");
  auto impacts = tracker_.finish_analysis();
  if (!impacts) return std::unexpected(impacts.error());
  impacts_ = std::move(*impacts);
  return {};
}

void ChangeOrder::schedule_analysis(const Suite& suite, std::optional<Duration> time_limit) {
  if (state_ != State::unused) return;
  budget_ = compute_analysis_budget(suite, impact::estimate_analysis_time(), time_limit);
  if (budget_.should_analyze) state_ = State::scheduled;
}

void ChangeOrder::preview_analysis(const Suite& suite) {
  schedule_analysis(suite, std::nullopt);
  if (state_ != State::scheduled) return;
  start_tracker(/*retries_analysis=*/false);
  // After an error there are no impacts.
  if (tracker_.has_records()) std::ignore = collect_impacts();
}

std::span<const ChangeImpact> ChangeOrder::poll_impacts() {
  if (state_ == State::unused || state_ == State::finished) return {};
  if (state_ == State::scheduled) {
    wait_deadline_ = get_steady_time() + budget_.max_wait;
    start_tracker(/*retries_analysis=*/false);
    state_ = tracker_.has_records() ? State::awaited : State::concurrent;
  }
  if (!tracker_.is_analyzing()) return collect_impacts() ? get_impacts() : std::span<const ChangeImpact>();
  if (get_steady_time() >= wait_deadline_) state_ = State::concurrent;
  return {};
}

void ChangeOrder::on(const TestFinished& event) {
  if (state_ != State::unused && event.verdict != Verdict::not_run && !event.is_resumed)
    tracker_.add_finished_test(*event.test);
}

void ChangeOrder::save_at_end(KeyValueStore& store) {
  if (has_run_finished_) tracker_.save(store);
}

}  // namespace sooner
