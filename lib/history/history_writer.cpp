#include "lib/history/history_writer.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "lib/history/failed_attempts.hpp"
#include "lib/history/history_snapshot.hpp"
#include "lib/history/history_store.hpp"
#include "lib/runner/errors.hpp"

namespace sooner {
namespace {

/// Once a writer has stored this many bytes of details, it shortens messages and drops output.
constexpr std::size_t max_detail_bytes = 2 << 20;

/// Returns whether a resumed run needs the message and output of `event` for its reports.
bool needs_details_on_resume(const TestFinished& event) {
  return event.verdict != Verdict::passed || event.is_flaky;
}

}  // namespace

HistoryWriter::HistoryWriter(Database database, std::string path, const RunRecord& record,
                             bool should_checkpoint)
    : database_(std::move(database)),
      path_(std::move(path)),
      run_id_(record.run_id),
      process_offset_(record.last_process),
      should_checkpoint_(should_checkpoint) {}

void HistoryWriter::on(const RunStarted& event) { remaining_test_count_ = event.test_count; }

void HistoryWriter::on(const TestFinished& event) {
  if (event.verdict == Verdict::not_run) return;
  --remaining_test_count_;
  if (event.is_resumed) return;
  results_.push_back({event.id, event.process == 0 ? 0 : process_offset_ + event.process,
                      std::chrono::duration<float>(std::max(event.duration, Duration())).count(),
                      event.verdict, event.is_flaky});
  if (needs_details_on_resume(event) || !event.failed_attempts.empty() || !event.recorded_items.empty() ||
      event.set_up_duration > Duration() || tests_with_recorded_items.contains(event.id)) {
    unsaved_details_.push_back(event);
  }
}

void HistoryWriter::on(const RunFailed& event) {
  has_failed_outside_tests_ = true;
  if (!event.is_resumed) unsaved_failures_.push_back(event);
}

void HistoryWriter::on(const RunFinished& event) {
  if (event.stopped_by.empty()) {
    state_ = remaining_test_count_ == 0 ? RunState::complete : RunState::stopped;
  } else {
    // A flag such as --budget stops a run cleanly. Any other reason is a signal or a fault.
    state_ = event.stopped_by.starts_with("--") ? RunState::stopped : RunState::interrupted;
  }
}

UnconfirmedScope HistoryWriter::get_unconfirmed_scope() const {
  if (has_failed_outside_tests_ || (remaining_test_count_ == 0 && !is_complete()))
    return UnconfirmedScope::all_tests;
  const bool has_run_teardowns = state_ == RunState::stopped || is_complete();
  return has_run_teardowns ? UnconfirmedScope::none : UnconfirmedScope::teardowns;
}

void HistoryWriter::save_details(const TestFinished& event) {
  const TestInfo& test = *event.test;
  if (needs_details_on_resume(event) && !is_complete()) {
    const bool is_within_limit = detail_bytes_ < max_detail_bytes;
    const std::string message =
        is_within_limit ? truncate_for_history(event.message) : truncate_for_history(event.message, 200);
    const std::string output =
        is_within_limit ? truncate_for_history(event.output) : truncate_for_history(event.output, 0);
    detail_bytes_ += message.size() + output.size();
    // For a test, the heading is the location of its first problem.
    const std::string heading =
        event.problems.empty() ? "" : format_location(event.problems.front().get_location());
    database_->execute_sql("INSERT INTO details VALUES (?, ?, ?, ?, ?)", run_id_, event.id, heading, message,
                           output);
  }
  failed_attempt_bytes_ += save_failed_attempts(*database_, run_id_, event, failed_attempt_bytes_);
  if (!event.recorded_items.empty()) {
    unsaved_items_.emplace_back(test.name, format_recorded_items(event.recorded_items));
  } else if (event.verdict == Verdict::passed && tests_with_recorded_items.contains(event.id)) {
    database_->execute_sql("DELETE FROM recorded WHERE test = ?", test.name);
  }
  if (event.set_up_duration > Duration() && test.shared_fixture != nullptr) {
    database_->execute_sql("REPLACE INTO set_ups VALUES (?, ?, ?)", test.shared_fixture->name, run_id_,
                           event.set_up_duration.count());
  }
}

void HistoryWriter::save_recorded_items() {
  // Rows that arrive in the order of the run each change another page. A large run therefore saves them in
  // sorted batches of doubling size. If it is killed, it loses only hints for the order.
  constexpr std::size_t min_batched_count = 1000;
  if (!has_finished() && saved_item_count_ >= min_batched_count && unsaved_items_.size() < saved_item_count_)
    return;
  std::ranges::sort(unsaved_items_);
  saved_item_count_ += unsaved_items_.size();
  for (const auto& [name, items] : std::exchange(unsaved_items_, {}))
    database_->execute_sql("REPLACE INTO recorded VALUES (?, ?, ?)", name, run_id_, items);
}

void HistoryWriter::save_results() {
  // One row is faster to read than many, so a finished run compacts its rows. A resumed run does not, because
  // that would reorder its earlier results after those of later runs.
  const bool should_compact =
      has_finished() && saved_result_count_ > 0 &&
      database_->execute_sql("SELECT sum(length(packed)) FROM results WHERE run = ?", run_id_) ==
          static_cast<std::int64_t>(saved_result_count_ * sizeof(StoredResult)) &&
      database_->execute_sql("SELECT max(id) FROM runs") == run_id_;
  if (should_compact) database_->execute_sql("DELETE FROM results WHERE run = ?", run_id_);
  const auto unsaved_results = std::span(results_).subspan(should_compact ? 0 : saved_result_count_);
  if (!unsaved_results.empty())
    database_->execute_sql("INSERT INTO results VALUES (NULL, ?, ?)", run_id_, pack_results(unsaved_results));
  saved_result_count_ = results_.size();
}

void HistoryWriter::save_buffered_events() {
  if (database_->execute_sql("SELECT count(*) FROM runs WHERE id = ?", run_id_) == 0)
    throw HistoryError("newer runs have pruned this run");
  save_results();

  const std::size_t previous_detail_bytes = detail_bytes_;
  const bool had_failed_attempts = failed_attempt_bytes_ > 0;
  for (const TestFinished& event : std::exchange(unsaved_details_, {})) save_details(event);
  save_recorded_items();
  // Trimming scans the whole table, so it happens only at the end of the run and, because the run may be
  // killed, at the first failed attempt.
  if (failed_attempt_bytes_ > 0 && (has_finished() || !had_failed_attempts)) trim_failed_attempts(*database_);
  for (const RunFailed& failure : std::exchange(unsaved_failures_, {})) {
    database_->execute_sql("INSERT INTO details VALUES (?, NULL, ?, ?, ?)", run_id_, failure.where,
                           truncate_for_history(failure.message), truncate_for_history(failure.output));
  }
  database_->execute_sql(
      "UPDATE runs SET is_whole = ?1, is_in_doubt = ?2, detail_bytes = (detail_bytes + ?3) * (NOT ?1) WHERE "
      "id = ?4",
      is_complete(), static_cast<std::int64_t>(get_unconfirmed_scope()),
      static_cast<std::int64_t>(detail_bytes_ - previous_detail_bytes), run_id_);
  if (is_complete()) database_->execute_sql("DELETE FROM details WHERE run = ?", run_id_);
}

void HistoryWriter::flush() {
  if (!database_) return;
  if (saved_result_count_ == results_.size() && unsaved_failures_.empty() && !has_finished()) return;
  try {
    // Tests must not block on another run's write lock. Unsaved events stay buffered until the next flush.
    if (has_finished()) {
      database_->begin_transaction();
    } else if (!database_->try_begin_transaction(false)) {
      return;
    }
    save_buffered_events();
    if (on_save) {
      HistoryStore store(&*database_, true);
      on_save(store);
    }
    database_->execute_sql("COMMIT");
    if (!has_finished()) return;
    enable_checkpoint_on_close(*database_, should_checkpoint_);
    database_.reset();
  } catch (const HistoryError& error) {
    database_.reset();
    throw NonFatalError(
        fmt::format("The rest of this run is not saved in the history {}: {}.", path_, error.what()));
  }
}

}  // namespace sooner
