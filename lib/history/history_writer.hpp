#pragma once

#include <set>

#include "lib/history/run_record.hpp"
#include "lib/runner/key_value_store.hpp"

namespace sooner {

/// Saves the results of a run in the history while the run is in progress.
class HistoryWriter final : public Listener {
 public:
  /// Writes to the run `record` in `database`. `path` is used only in error messages. If `should_checkpoint`
  /// is true, the end of the run checkpoints the write-ahead log, so that the database file is
  /// self-contained.
  HistoryWriter(Database database, std::string path, const RunRecord& record, bool should_checkpoint);

  void on(const RunStarted& event) override;
  void on(const TestFinished& event) override;
  void on(const RunFailed& event) override;
  void on(const RunFinished& event) override;
  /// Saves the buffered events in one transaction. Until the run has finished, does nothing while another
  /// process holds the write lock. If saving fails, throws NonFatalError, and later calls do nothing.
  void flush() override;

  /// The tests that have recorded items in the history. If one of these tests passes without recording an
  /// item, its stored items are deleted.
  std::set<TestId> tests_with_recorded_items;
  /// If set, this callback is invoked whenever results are saved, in the same transaction.
  std::function<void(KeyValueStore&)> on_save;

 private:
  enum class RunState : std::uint8_t {
    /// RunFinished has not been received.
    running,
    /// A signal or a fault ended the run, so its one-time teardowns may not have run.
    interrupted,
    /// The run ended early, for example because of --budget, but ran its teardowns.
    stopped,
    /// Every test has a result, and the teardowns have run.
    complete,
  };

  void save_buffered_events();
  void save_results();
  void save_details(const TestFinished& event);
  void save_recorded_items();
  [[nodiscard]] UnconfirmedScope get_unconfirmed_scope() const;
  [[nodiscard]] bool has_finished() const { return state_ != RunState::running; }
  [[nodiscard]] bool is_complete() const { return state_ == RunState::complete; }

  std::optional<Database> database_;
  std::string path_;
  std::int64_t run_id_;
  /// This offset is added to process numbers, so that they stay unique in a resumed run.
  std::uint32_t process_offset_;
  bool should_checkpoint_;

  /// All results that this writer has received. The first `saved_result_count_` are in the history.
  std::vector<StoredResult> results_;
  std::size_t saved_result_count_ = 0;
  /// The unsaved results that have data for which StoredResult has no field.
  std::vector<TestFinished> unsaved_details_;
  std::vector<RunFailed> unsaved_failures_;
  /// Pairs of the name of a test and its formatted items.
  std::vector<std::pair<std::string_view, std::string>> unsaved_items_;
  std::size_t saved_item_count_ = 0;
  std::size_t detail_bytes_ = 0;
  std::int64_t failed_attempt_bytes_ = 0;
  std::size_t remaining_test_count_ = 0;
  bool has_failed_outside_tests_ = false;
  RunState state_ = RunState::running;
};

}  // namespace sooner
