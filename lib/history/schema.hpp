// The history's file format. The history is an append-only log: a run adds only its own rows, so any number
// of runs can share the file, and the state of a test is computed when the log is read.
//
// The tests that a run selected are its test list. The SQL schema calls a test list a `roster`, and an index
// into that list a `place`.
#pragma once

#include <sooner/policy.hpp>

#include <optional>

#include "lib/history/database.hpp"

namespace sooner {

/// The stored form of a test result. Results are packed into blobs, because inserting a row for each result
/// would take longer than running a fast test.
struct StoredResult {
  /// The zero-based index of the test in the run's test list.
  std::uint32_t test_index;
  /// Identifies, within the run, the process that ran the test. The value is 0 if no process ran the test.
  std::uint32_t process;
  float seconds;
  Verdict verdict;
  std::uint8_t is_flaky;
  /// Nonzero in a skipped entry that --resume appends to revoke the test's earlier result in the same run.
  std::uint16_t is_revoked = 0;

  [[nodiscard]] Duration get_duration() const {
    // std::chrono::round would take a third of the time to load a history.
    return Duration(static_cast<std::int64_t>(seconds * 1e9 + 0.5));  // NOLINT(bugprone-incorrect-roundings)
  }
};

/// The part of a run whose success is unconfirmed. These are the values of `runs.is_in_doubt`.
enum class UnconfirmedScope : std::uint8_t {
  /// The run has no results yet, or has ended after all its teardowns.
  none,
  /// The run had a failure outside its tests, or was terminated after its last test.
  all_tests,
  /// The run is in progress, or was interrupted or killed, so one-time teardowns may not have run.
  teardowns,
};

/// The tables whose rows belong to the run in their `run` column, except those that are created on demand.
constexpr std::array per_run_tables{"results", "details", "recorded", "set_ups"};

/// Returns whether the table `name` exists. Some tables are created on demand.
bool has_table(Database& database, std::string_view name);

/// Returns `text` if its size is at most `max_bytes`. Otherwise returns the whole UTF-8 characters that fit
/// in `max_bytes`, followed by a truncation marker.
std::string truncate_for_history(const std::string& text, std::size_t max_bytes = 16 << 10);

/// Returns a view of the bytes of `results`.
Blob pack_results(std::span<const StoredResult> results);
/// Decodes `bytes`. Throws HistoryError unless they are valid results for a list of `test_count` tests.
std::vector<StoredResult> unpack_results(std::string_view bytes, std::size_t test_count);

/// Returns the lines of `text` without their newlines. Ignores any text after the last newline.
std::vector<std::string_view> split_terminated_lines(std::string_view text);

/// Opens the history at `path` and begins a read transaction. Returns nullopt if the file is missing or
/// empty. Throws HistoryError if the file is not a history that this version can read.
std::optional<Database> open_to_read(const std::string& path);
/// Opens the history at `path`, creating the file and its directory if necessary. Throws HistoryError, and
/// leaves the file unchanged, if the file is not a history that this version can read.
Database open_to_write(const std::string& path);

/// Makes `database` checkpoint its write-ahead log when it is closed, if the log is large or `should_force`
/// is true. By default changes stay in the log, because a checkpoint waits for the disk.
void enable_checkpoint_on_close(Database& database, bool should_force);

/// Returns whether `path` is a regular file that starts with the SQLite header.
bool is_database(const std::string& path);

}  // namespace sooner
