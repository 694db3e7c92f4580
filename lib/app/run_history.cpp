#include "lib/app/run_history.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <filesystem>
#include <ranges>

#include "lib/history/history_store.hpp"
#include "lib/history/inventory.hpp"
#include "lib/runner/errors.hpp"

namespace sooner {
namespace {

namespace fs = std::filesystem;

bool has_name(const TestOrigin& origin) { return !origin.name.empty(); }

std::vector<Inventory> list_inventories(const TestCatalog& catalog) {
  std::map<const TestOrigin*, std::span<const TestInfo>> tests_by_origin;
  const auto have_same_origin = [](const TestInfo& a, const TestInfo& b) { return a.origin == b.origin; };
  for (const auto tests : catalog.tests | std::views::chunk_by(have_same_origin))
    tests_by_origin[tests.front().origin] = tests;

  std::vector<Inventory> inventories;
  for (const TestOrigin& origin : catalog.origins) {
    if (!origin.has_complete_listing) continue;
    const std::string& prefix = origin.program->name_prefix;
    inventories.push_back({prefix.empty() ? fs::path(origin.path).filename().string() : prefix, origin.path,
                           prefix, tests_by_origin[&origin]});
  }
  return inventories;
}

}  // namespace

SkipPredicate RunHistory::make_skip_predicate() const {
  return [this](const TestInfo& test) { return known_problems_.contains(&test); };
}

void RunHistory::check_inventories(Database& database) {
  vanished_tests_ = update_inventories(database, list_inventories(catalog_));
}

void RunHistory::try_operation(const std::function<void()>& operation) {
  if (!is_enabled()) return;
  try {
    operation();
  } catch (const std::runtime_error& error) {
    error_ = fmt::format("Continuing without the history {}: {}.", path_, error.what());
  }
}

/// The history knows tests by name, and a name may stand for another file than it did. The results from that
/// other file do not make a test up to date.
void RunHistory::check_origins(KeyValueStore& store, const Selection& tests,
                               HistorySnapshot& snapshot) const {
  // The stored value is the first run in which the name had `value`, a space, and `value`.
  const auto update_first_run = [&](std::string_view key_namespace, const std::string& name,
                                    const std::string& value) {
    const std::string stored = store.get(key_namespace, name);
    if (stored.substr(stored.find(' ') + 1) == value) return std::int64_t{std::atol(stored.c_str())};
    const std::int64_t first_run = stored.empty() ? 0 : snapshot.last_run + 1;
    store.put(key_namespace, name, fmt::format("{} {}", first_run, value));
    return first_run;
  };
  struct FirstRuns {
    std::int64_t with_path = 0;
    std::int64_t with_version = 0;
  };
  std::map<const TestOrigin*, FirstRuns> first_runs;
  for (const TestOrigin& origin : catalog_.origins | std::views::filter(has_name)) {
    first_runs[&origin] = {
        update_first_run("origin", origin.name, origin.path),
        origin.version.empty() ? 0 : update_first_run("version", origin.name, origin.version)};
  }
  for (TestId id = 0; id < tests.size() && !first_runs.empty(); ++id) {
    const FirstRuns runs = first_runs[tests[id]->origin];
    if (snapshot.pasts[id].last_run < runs.with_path) snapshot.is_up_to_date[id] = false;
    if (snapshot.pasts[id].last_run < runs.with_version && !tests[id]->metadata->disabled)
      snapshot.rebuilt_tests.push_back(id);
  }
}

HistorySnapshot RunHistory::load_snapshot(const Selection& tests) {
  HistorySnapshot snapshot;
  try_operation([&] {
    std::optional<Database> database = open_to_read(path_);
    if (!database) return;
    snapshot = load_history(*database, tests, make_skip_predicate());
    HistoryStore store(&*database, false);
    check_origins(store, tests, snapshot);
  });
  return snapshot;
}

Selection RunHistory::select_tests_to_rerun(const Selection& tests) {
  // A history that cannot be written lacks the latest runs.
  const auto is_writable = [](const fs::path& path) { return access(path.c_str(), W_OK) == 0; };
  if (!is_writable(path_) || !is_writable(fs::absolute(path_).parent_path())) return tests;
  const HistorySnapshot snapshot = load_snapshot(tests);
  Selection selected;
  for (TestId id = 0; id < tests.size(); ++id) {
    if (snapshot.is_up_to_date.empty() || !snapshot.is_up_to_date[id]) selected.push_back(tests[id]);
  }
  return selected;
}

std::vector<TestId> RunHistory::list_predecessors(TestId test, const Selection& tests) {
  std::vector<TestId> predecessors;
  try_operation([&] {
    if (std::optional<Database> database = open_to_read(path_))
      predecessors = find_predecessors(*database, tests, test);
  });
  return predecessors;
}

void RunHistory::run_store_transaction(bool may_write, const std::function<void(KeyValueStore&)>& use) {
  try_operation([&] {
    std::optional<Database> database = may_write ? open_to_write(path_) : open_to_read(path_);
    if (may_write) database->begin_transaction();
    HistoryStore store(database ? &*database : nullptr, may_write);
    try {
      use(store);
    } catch (const NonFatalError&) {
      return;
    }
    if (!may_write) return;
    database->execute_sql("COMMIT");
    enable_checkpoint_on_close(*database, is_named_);
  });
}

HistorySnapshot RunHistory::begin_run(const Selection& tests, const RunIdentity& identity) {
  HistorySnapshot result;
  // An empty shard is added too, so that a merge can tell it from a missing one.
  if (tests.empty() && !identity.shard) {
    try_operation([&] {
      if (!is_database(path_)) return;
      Database database = open_to_write(path_);
      check_inventories(database);
      enable_checkpoint_on_close(database, is_named_);
    });
    return result;
  }

  try_operation([&] {
    Database database = open_to_write(path_);
    // Reading comes first, so that nothing is written to a damaged file.
    database.execute_sql("BEGIN");
    HistorySnapshot snapshot = load_history(database, tests);
    database.execute_sql("COMMIT");
    check_inventories(database);
    if (std::ranges::any_of(catalog_.origins, has_name)) {
      database.begin_transaction();
      HistoryStore store(&database, true);
      check_origins(store, tests, snapshot);
      database.execute_sql("COMMIT");
    }
    const std::string build = fmt::format("{} x{}{}", identity.source.get_build_identity(), identity.repeat,
                                          identity.shard ? format_shard_suffix(*identity.shard) : "");
    snapshot.failed_in_this_build = list_failures_of_binary(database, snapshot.pasts, build);
    run_record_ = begin_run_record(database, {tests, snapshot.pasts, catalog_.tests.size(), build,
                                              identity.should_resume, make_skip_predicate()});
    writer_.emplace(std::move(database), path_, run_record_, is_named_);
    writer_->tests_with_recorded_items.insert_range(snapshot.recorded_items | std::views::keys);
    result = std::move(snapshot);
  });
  return result;
}

std::vector<std::string> RunHistory::list_notes() const {
  std::vector<std::string> notes;
  if (error_) notes.push_back(*error_);
  if (!run_record_.note.empty()) notes.push_back(run_record_.note);
  if (!vanished_tests_.empty()) notes.push_back(format_missing_tests_note(vanished_tests_));
  return notes;
}

}  // namespace sooner
