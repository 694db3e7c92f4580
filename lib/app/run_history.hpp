// A run's use of its history. An error in the file never fails the run: it becomes a note.
#pragma once

#include "lib/history/history_snapshot.hpp"
#include "lib/history/history_writer.hpp"
#include "lib/runner/run_rules.hpp"
#include "lib/runner/source.hpp"

namespace sooner {

class RunHistory {
 public:
  /// What a resumed run must have in common with the interrupted one, besides its tests.
  struct RunIdentity {
    const Source& source;
    std::uint32_t repeat;
    std::optional<Shard> shard;
    bool should_resume;
  };

  /// An empty `path` disables the history. If `is_named`, the user has chosen it, and may copy it, so it is
  /// left as a single file. `catalog` and `known_problems` must outlive this object.
  RunHistory(std::string path, bool is_named, const TestCatalog& catalog, const KnownProblems& known_problems)
      : path_(std::move(path)), is_named_(is_named), catalog_(catalog), known_problems_(known_problems) {}

  [[nodiscard]] bool is_enabled() const { return !path_.empty(); }
  /// Returns why the history could not be used, if an operation has failed.
  [[nodiscard]] const std::optional<std::string>& get_error() const { return error_; }

  // These three do not change the file.
  HistorySnapshot load_snapshot(const Selection& tests);
  /// Returns those of `tests` that --failed-only selects.
  Selection select_tests_to_rerun(const Selection& tests);
  /// Returns the tests that ran before `test` in its process, when it last failed after any.
  std::vector<TestId> list_predecessors(TestId test, const Selection& tests);

  /// Calls `use` within one transaction, unless the history cannot be used. A NonFatalError rolls it back.
  void run_store_transaction(bool may_write, const std::function<void(KeyValueStore&)>& use);

  /// Adds the run to the history, and returns what was known before it. The members below need this call.
  HistorySnapshot begin_run(const Selection& tests, const RunIdentity& identity);
  /// Returns null if the run could not be added.
  HistoryWriter* get_writer() { return writer_ ? &*writer_ : nullptr; }
  [[nodiscard]] const RunRecord& get_run_record() const { return run_record_; }
  [[nodiscard]] std::vector<std::string> list_notes() const;

 private:
  void try_operation(const std::function<void()>& operation);
  void check_origins(KeyValueStore& store, const Selection& tests, HistorySnapshot& snapshot) const;
  void check_inventories(Database& database);
  [[nodiscard]] SkipPredicate make_skip_predicate() const;

  const std::string path_;
  const bool is_named_;
  const TestCatalog& catalog_;
  const KnownProblems& known_problems_;
  std::optional<std::string> error_;
  RunRecord run_record_;
  std::optional<HistoryWriter> writer_;
  std::vector<std::string> vanished_tests_;
};

}  // namespace sooner
