#pragma once

#include <deque>

#include "lib/impact/trace_session.hpp"
#include "lib/runner/events.hpp"
#include "lib/runner/tracer.hpp"

namespace sooner::impact {

/// Converts the traces of a run into dependency records. A test gets a record once it has passed and its
/// process has exited cleanly.
class TraceCollector final : public Tracer, public Listener {
 public:
  /// Prepares to trace `tests_to_record`. Throws std::runtime_error if `store` holds no valid snapshot.
  TraceCollector(const TestTree& tree, std::span<const TestInfo* const> tests_to_record, AnalysisState state,
                 KeyValueStore& store, InputTracker& input_tracker);

  [[nodiscard]] bool should_trace(const TestInfo& test) const override { return tests_.contains(&test); }
  [[nodiscard]] bool may_share_trace(const TestInfo& test) const override;
  /// Lets `test`, which must be one of `tests_to_record`, share a process and a record with others.
  void allow_sharing(const TestInfo& test) { tests_.at(&test).may_share_trace = true; }
  void open(std::size_t worker_count, bool do_workers_exec) override;
  int prepare_fork_server(std::size_t worker) override;
  void begin_process() override;
  void collect(std::size_t worker, std::span<const TestInfo* const> tests,
               std::string_view worker_directory) override;

  void on(const TestFinished& event) override {
    record_verdict(*event.test, event.failed_attempt_count > 0 ? Verdict::failed : event.verdict);
  }
  /// Records the `verdict` of one attempt of `test`. A test with any failed attempt gets no record.
  void record_verdict(const TestInfo& test, Verdict verdict);

  /// Writes the complete records to `store`. Writes nothing if another run has replaced the stored state.
  void save(KeyValueStore& store);

 private:
  enum class Outcome : std::uint8_t {
    not_run,
    /// The latest attempt passed or was skipped, and no attempt has failed.
    passed,
    /// An attempt failed or errored. This state is final.
    failed,
  };

  struct ProcessRecord {
    Observation observation;
    /// Whether the process ran more than one traced test.
    bool is_shared;
  };

  /// The key of each symbol set that one call of `save` has written to `shared_sets_namespace`.
  using SharedSetKeys = absl::flat_hash_map<std::shared_ptr<ProcessRecord>, std::string>;

  struct PendingRecord {
    /// The test's declared inputs, captured before the run.
    std::vector<Input> inputs;
    /// One element for each process of the test since the last save.
    std::vector<std::shared_ptr<ProcessRecord>> processes = {};
    Outcome outcome = Outcome::not_run;
    bool may_share_trace = false;
  };

  static std::string save_shared_set(const std::shared_ptr<ProcessRecord>& process, SharedSetKeys& keys,
                                     KeyValueStore& store);
  void save_record(const TestInfo& test, PendingRecord& pending, SharedSetKeys& keys, KeyValueStore& store);

  const TestTree& tree_;
  AnalysisState state_;
  Snapshot snapshot_;
  EntryPoints entry_points_;
  InputTracker& input_tracker_;
  absl::flat_hash_map<const TestInfo*, PendingRecord> tests_;
  std::vector<const TestInfo*> updated_tests_;
  std::deque<TraceSession> sessions_;
  bool do_workers_exec_ = false;
};

}  // namespace sooner::impact
