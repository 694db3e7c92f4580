#include "lib/history/merging.hpp"

#include <fmt/format.h>
#include <xxhash.h>

#include <algorithm>
#include <set>

#include "lib/history/failed_attempts.hpp"
#include "lib/history/inventory.hpp"
#include "lib/history/run_record.hpp"
#include "lib/history/schema.hpp"

namespace sooner {
namespace {

struct StoredRun {
  Database* database;
  std::int64_t id;
  std::int64_t start_time;
  /// Identifies a run across histories. Shards that started from copies of one history have runs in common.
  std::uint64_t content_hash;
};

std::vector<StoredRun> list_runs(Database& database) {
  std::vector<StoredRun> runs;
  for (Statement row = database.prepare_statement(
           "SELECT runs.id, started, binary, size FROM runs JOIN rosters ON rosters.id "
           "= roster ORDER BY runs.id");
       row.step();) {
    std::string hash_input(row.get_bytes(2));
    for (Statement results = database.prepare_statement(
             "SELECT packed FROM results WHERE run = ? ORDER BY id", row.get_integer(0));
         results.step();) {
      // The call validates the blob, so that a damaged source is rejected before anything is copied.
      unpack_results(results.get_bytes(0), row.get_integer(3));
      hash_input += results.get_bytes(0);
    }
    runs.push_back({&database, row.get_integer(0), row.get_integer(1),
                    XXH64(hash_input.data(), hash_input.size(), row.get_integer(1))});
  }
  return runs;
}

/// Appends `run` and all its rows to `target`, under a new ID.
void copy_run(const StoredRun& run, Database& target) {
  Statement row = run.database->prepare_statement(
      "SELECT size, bytes, names, traits, binary, is_whole, is_in_doubt, detail_bytes FROM runs JOIN rosters "
      "ON rosters.id = roster WHERE runs.id = ?",
      run.id);
  row.step();
  std::int64_t test_list_id = target.execute_sql("SELECT id FROM rosters WHERE size = ? AND names = ?",
                                                 row.get_integer(0), Blob{row.get_bytes(2)});
  if (test_list_id == 0)
    test_list_id =
        target.execute_sql("INSERT INTO rosters VALUES (NULL, ?, ?, ?, ?) RETURNING id", row.get_integer(0),
                           row.get_integer(1), Blob{row.get_bytes(2)}, Blob{row.get_bytes(3)});
  const std::int64_t id = target.execute_sql("INSERT INTO runs VALUES (NULL, ?, ?, ?, ?, ?, ?) RETURNING id",
                                             test_list_id, row.get_bytes(4), run.start_time,
                                             row.get_integer(5), row.get_integer(6), row.get_integer(7));
  const auto for_each_row = [&](std::string_view sql, const auto& copy_row) {
    for (Statement source_row = run.database->prepare_statement(sql, run.id); source_row.step();)
      copy_row(source_row);
  };
  for_each_row("SELECT packed FROM results WHERE run = ? ORDER BY id", [&](Statement& source_row) {
    target.execute_sql("INSERT INTO results VALUES (NULL, ?, ?)", id, Blob{source_row.get_bytes(0)});
  });
  for_each_row("SELECT coalesce(place, -1), heading, message, output FROM details WHERE run = ?",
               [&](Statement& source_row) {
                 target.execute_sql("INSERT INTO details VALUES (?, nullif(?, -1), ?, ?, ?)", id,
                                    source_row.get_integer(0), source_row.get_bytes(1),
                                    source_row.get_bytes(2), source_row.get_bytes(3));
               });
  for_each_row("SELECT test, items FROM recorded WHERE run = ?", [&](Statement& source_row) {
    target.execute_sql("REPLACE INTO recorded VALUES (?, ?, ?)", source_row.get_bytes(0), id,
                       source_row.get_bytes(1));
  });
  for_each_row("SELECT fixture, nanoseconds FROM set_ups WHERE run = ?", [&](Statement& source_row) {
    target.execute_sql("REPLACE INTO set_ups VALUES (?, ?, ?)", source_row.get_bytes(0), id,
                       source_row.get_integer(1));
  });
  copy_failed_attempts(*run.database, run.id, target, id);
}

/// Gives `run`, which must be in `target`, an ID above all existing IDs.
void renumber_as_newest(const StoredRun& run, Database& target) {
  const std::int64_t id = target.execute_sql(
      "INSERT INTO runs SELECT NULL, roster, binary, started, is_whole, is_in_doubt, detail_bytes FROM runs "
      "WHERE id = ? RETURNING id",
      run.id);
  // Results are loaded in the order of their row IDs, so they are reinserted instead of updated.
  target.execute_sql("INSERT INTO results SELECT NULL, ?, packed FROM results WHERE run = ? ORDER BY id", id,
                     run.id);
  target.execute_sql("DELETE FROM results WHERE run = ?", run.id);
  for (const char* table : per_run_tables)
    target.execute_sql(fmt::format("UPDATE {} SET run = ? WHERE run = ?", table), id, run.id);
  move_failed_attempts(target, run.id, id);
  target.execute_sql("DELETE FROM runs WHERE id = ?", run.id);
}

}  // namespace

std::optional<Shard> find_last_shard(Database& database) {
  Statement row = database.prepare_statement("SELECT binary FROM runs ORDER BY id DESC LIMIT 1");
  return row.step() ? parse_shard_suffix(std::string(row.get_bytes(0))) : std::nullopt;
}

void merge_histories(std::span<Database> sources, Database& target) {
  target.begin_transaction();
  const std::vector<StoredRun> target_runs = list_runs(target);
  std::set<std::uint64_t> known_hashes;
  for (const StoredRun& run : target_runs) known_hashes.insert(run.content_hash);
  // If the target has pruned runs, source runs older than its oldest run are not restored.
  const std::int64_t min_start_time =
      !target_runs.empty() && target_runs.front().id > 1 ? target_runs.front().start_time : 0;

  std::vector<StoredRun> runs_to_append;
  for (Database& source : sources) {
    for (const StoredRun& run : list_runs(source)) {
      if (run.start_time >= min_start_time && known_hashes.insert(run.content_hash).second)
        runs_to_append.push_back(run);
    }
  }
  // Run IDs are in chronological order, so the target's later runs are renumbered to follow the copied runs.
  const std::int64_t earliest_start_time =
      runs_to_append.empty() ? INT64_MAX
                             : std::ranges::min(runs_to_append, {}, &StoredRun::start_time).start_time;
  std::ranges::copy_if(target_runs, std::back_inserter(runs_to_append),
                       [&](const StoredRun& run) { return run.start_time > earliest_start_time; });
  std::ranges::stable_sort(runs_to_append, {}, &StoredRun::start_time);
  for (const StoredRun& run : runs_to_append) {
    if (run.database == &target) {
      renumber_as_newest(run, target);
    } else {
      copy_run(run, target);
    }
  }
  if (!runs_to_append.empty() && runs_to_append.back().database != &target)
    copy_inventories(*runs_to_append.back().database, target);
  trim_failed_attempts(target);
  target.execute_sql("COMMIT");
}

}  // namespace sooner
