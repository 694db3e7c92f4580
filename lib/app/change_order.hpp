// A run's use of the order by changes, which is on by default, and which --changed-first waits for.
#pragma once

#include "lib/app/run_history.hpp"
#include "lib/app/this_binary.hpp"
#include "lib/impact/change_tracker.hpp"

namespace sooner {

/// What the analysis may cost a run that has not asked for it.
struct AnalysisBudget {
  bool should_analyze = false;
  /// How many tests start before any waits for the analysis.
  std::size_t immediate_test_count = 0;
  /// How long the others may wait.
  Duration max_wait{};
};

/// Returns the budget for running `suite`, given the estimated `analysis_time` and the value of --budget.
AnalysisBudget compute_analysis_budget(const Suite& suite, Duration analysis_time,
                                       std::optional<Duration> time_limit);

class ChangeOrder final : public ChangeFeed, public Listener {
 public:
  using Result = std::expected<std::unique_ptr<ChangeOrder>, std::string>;

  /// Returns the object, or why this process cannot be analyzed. `binary` has the tests of this process, and
  /// the arguments must outlive the result. Call it before the workers are made.
  static Result create(RunHistory& history, const LoadedSource& binary, const Selection& tests);
  /// As `create`, and also runs the analysis to its end.
  static Result create_and_wait(RunHistory& history, const LoadedSource& binary, const Selection& tests);
  ChangeOrder(RunHistory& history, const LoadedSource& binary, const Selection& tests)
      : history_(history), tracker_(*binary.local_tree, binary.catalog, tests) {}

  /// Lets `poll_impacts` run the analysis beside the tests of `suite`, if that can pay.
  void schedule_analysis(const Suite& suite, std::optional<Duration> time_limit);
  /// For --explain: waits for the impacts that a run of `suite` would receive.
  void preview_analysis(const Suite& suite);
  /// Returns the impacts that are known so far.
  [[nodiscard]] std::span<const ChangeImpact> get_impacts() const { return impacts_; }

  std::span<const ChangeImpact> poll_impacts() override;
  [[nodiscard]] bool should_wait(std::size_t started_count) const override {
    return state_ == State::awaited && started_count >= budget_.immediate_test_count;
  }

  void on(const TestFinished& event) override;
  void on(const RunFinished& /*event*/) override { has_run_finished_ = true; }
  /// Saves the records if the run has finished.
  void save_at_end(KeyValueStore& store);

  impact::ChangeTracker& get_tracker() { return tracker_; }

 private:
  enum class State : std::uint8_t {
    unused,
    /// The next poll starts the analysis.
    scheduled,
    /// The analysis is running, and tests wait for it.
    awaited,
    /// The analysis is running beside the tests.
    concurrent,
    finished,
  };

  void start_tracker(bool retries_analysis);
  std::expected<void, std::string> collect_impacts();

  RunHistory& history_;
  impact::ChangeTracker tracker_;
  State state_ = State::unused;
  AnalysisBudget budget_;
  Duration wait_deadline_{};
  std::vector<ChangeImpact> impacts_;
  bool has_run_finished_ = false;
};

}  // namespace sooner
