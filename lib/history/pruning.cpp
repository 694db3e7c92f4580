#include "lib/history/pruning.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "lib/history/failed_attempts.hpp"
#include "lib/history/schema.hpp"

namespace sooner {
namespace {

constexpr std::int64_t min_run_count = 3;
constexpr std::int64_t max_run_count = 1000;
constexpr std::int64_t max_complete_run_count = 100;
constexpr std::int64_t max_total_bytes = 32 << 20;

/// Returns the ID of the newest run that exceeds a limit when added to all later runs, or nullopt if no run
/// does.
std::optional<std::int64_t> find_newest_expired_run(Database& database, std::int64_t binary_test_count) {
  const std::int64_t max_result_count =
      max_complete_run_count *
      std::max(binary_test_count, database.execute_sql("SELECT max(size) FROM rosters"));
  std::int64_t run_count = 0;
  std::int64_t result_count = 0;
  std::int64_t total_bytes = 0;
  std::set<std::int64_t> test_list_ids;
  Statement row = database.prepare_statement(
      "SELECT runs.id, roster, size, bytes, detail_bytes FROM runs JOIN rosters ON rosters.id = roster "
      "ORDER BY runs.id DESC");
  while (row.step()) {
    const std::int64_t test_count = row.get_integer(2);
    ++run_count;
    result_count += test_count;
    total_bytes += test_count * std::int64_t{sizeof(StoredResult)} + row.get_integer(4);
    const bool is_new_test_list = test_list_ids.insert(row.get_integer(1)).second;
    if (is_new_test_list) total_bytes += row.get_integer(3);
    const bool exceeds_limit =
        run_count > max_run_count || result_count > max_result_count || total_bytes > max_total_bytes;
    if (run_count > min_run_count && exceeds_limit) return row.get_integer(0);
  }
  return std::nullopt;
}

}  // namespace

void prune_old_runs(Database& database, std::int64_t binary_test_count) {
  const std::optional<std::int64_t> run_id = find_newest_expired_run(database, binary_test_count);
  if (!run_id) return;
  for (const char* table : per_run_tables)
    database.execute_sql(fmt::format("DELETE FROM {} WHERE run <= ?", table), *run_id);
  delete_failed_attempts(database, *run_id);
  database.execute_sql("DELETE FROM runs WHERE id <= ?", *run_id);
  database.execute_sql("DELETE FROM rosters WHERE id NOT IN (SELECT roster FROM runs)");
}

}  // namespace sooner
