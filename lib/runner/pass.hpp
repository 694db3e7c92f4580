// One pass through a list of tests: the loop that asks a policy for tests and gives them to workers.
#pragma once

#include "lib/runner/pending_test_queue.hpp"
#include "lib/runner/result_aggregator.hpp"
#include "lib/runner/retry_state.hpp"
#include "lib/runner/run_rules.hpp"
#include "lib/runner/worker.hpp"

namespace sooner {

/// What all passes of a run share.
struct RunContext {
  const RunRules& rules;
  WorkerPool& pool;
  ResultAggregator& aggregator;
  Duration start_time;
  bool has_run_a_test = false;
  /// By SharedFixture or ProgramInfo: the verdict and the message for its tests, after its set-up has failed.
  std::map<const void*, std::pair<Verdict, std::string>> failed_set_ups = {};
};

/// Returns the result of `test` if it is not to be run, and otherwise nothing.
std::optional<TestFinished> get_predetermined_result(const TestInfo& test, const RunContext& context);

struct PassPlan {
  /// A TestId of the pass is an index into this list.
  const Selection& tests;
  Policy& policy;
  BatchOptions batch_options = {};
  bool uses_one_worker = false;
  bool obeys_budget = true;
  /// If false, each test runs once, whatever --repeat and --retries say.
  bool repeats_tests = true;
  /// If set, retries wait for a later round with this policy, so that the first round keeps its process.
  std::function<std::unique_ptr<Policy>()> make_retry_policy = {};
  /// If set, its impacts are delivered to the policy.
  ChangeFeed* change_feed = nullptr;
  /// Returns the verdict of a test that this pass is not to run, because an earlier one has.
  std::function<std::optional<Verdict>(TestId)> find_earlier_verdict = [](TestId) { return std::nullopt; };

  // These three are set if some of `tests` stand for entries.
  /// Returns whether a test may start. Only a result can change that from false to true.
  std::function<bool(TestId)> is_ready = {};
  /// Returns the batch for a test that stands for an entry, and may change its options.
  std::function<const Selection&(TestId, BatchOptions&)> expand_entry = {};
  std::function<void(const UnconfirmedFailure&)> on_early_failure = {};

  // These two return whether the event is a failure that --fail-fast stops at.
  std::function<bool(TestFinished&&)> on_result = {};
  /// `last_test` is the one that the failure's worker ran last, or null.
  std::function<bool(const RunFailed&, const TestInfo* last_test)> on_failure = {};
};

class Pass {
 public:
  Pass(RunContext& context, PassPlan plan);

  /// Runs the tests in new processes, and shuts those down. Returns why it stopped early, if it did. If it
  /// throws, the tests that were between two attempts have got their results.
  StopCause run();
  /// Lets all processes that have shut down exit, and waits for them.
  void end_run();

 private:
  /// A worker, and what it has been given.
  struct WorkerSlot {
    std::size_t index;
    Worker& worker;
    std::vector<TestId> batch = {};
    std::size_t finished_count = 0;
    Duration batch_start_time{};
    // These two are sums over the finished tests of the batch.
    Duration test_duration{};
    Duration set_up_duration{};
    /// When its last test started, from the start of the run.
    Duration last_start_time{};
    std::size_t next_batch_size = 1;
    /// As in BatchOptions.
    bool expects_failures = false;
    /// A test that needs another attempt.
    std::optional<std::pair<TestId, RetryState>> unfinished_test = {};
    const TestInfo* last_test = nullptr;
    /// Its last test, if that has left a fixture set up. The fixture may be using the test's resources.
    const TestInfo* active_fixture_test = nullptr;
  };

  [[nodiscard]] bool is_stopping() const { return stop_cause_ != StopCause::none; }
  [[nodiscard]] bool should_wait_for_changes() const;
  void deliver_changes();
  void return_tests_to_policy(bool is_after_failure = false);
  [[nodiscard]] bool should_expect_failures(const WorkerSlot& slot) const;
  void run_rounds();
  bool start_next_round();
  void run_until_idle(bool may_assign);
  bool poll_workers(bool may_assign);
  void wait_for_workers();
  void release_workers(bool is_run_over);
  [[nodiscard]] std::size_t count_processors(TestId test) const;
  [[nodiscard]] bool can_join_batch(const WorkerSlot& slot, TestId test) const;
  void fill_batch(WorkerSlot& slot);
  void assign_batch(WorkerSlot& slot);
  void collect_results(WorkerSlot& slot);
  void add_attempt(WorkerSlot& slot, TestId test, Attempt&& attempt);
  void finalize_attempts(WorkerSlot& slot);
  void finalize_all_attempts();
  void publish_result(TestId test, TestFinished&& result);
  void cancel_pending_tests(WorkerSlot& slot);
  void truncate_batch(WorkerSlot& slot, std::size_t size);
  void stop(StopCause cause);

  RunContext& context_;
  const RunRules& rules_;
  WorkerPool& pool_;
  PassPlan plan_;
  const Selection& tests_;
  Policy* policy_;
  std::unique_ptr<Policy> later_policy_;
  std::optional<PendingTestQueue> queue_;
  /// The tests that wait for the next round.
  std::map<TestId, RetryState> deferred_tests_;
  /// The verdicts that this pass has reached.
  std::vector<std::optional<Verdict>> verdicts_;
  std::vector<WorkerSlot> slots_;
  Duration last_progress_time_{};
  StopCause stop_cause_ = StopCause::none;
  /// How many tests this pass has put into batches, or has skipped.
  std::size_t assigned_count_ = 0;
  /// The last poll left tests in the queue only because the change feed asked for that.
  bool is_waiting_for_changes_ = false;
  bool has_unflushed_failure_ = false;
  /// The number of consecutive results, up to the last, that are failures or errors.
  std::size_t failure_streak_ = 0;
  bool has_killed_workers_ = false;

  // These two are members only so that their memory is reused.
  WorkerResults results_;
  std::vector<const TestInfo*> posted_batch_;
};

}  // namespace sooner
