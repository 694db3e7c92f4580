#pragma once

#include "lib/history/database.hpp"
#include "lib/runner/events.hpp"

namespace sooner {

/// Returns the shard of the newest run in `database`, or nullopt if there is no run or that run was not
/// sharded.
std::optional<Shard> find_last_shard(Database& database);

/// Copies the runs in `sources` that `target` lacks, oldest first, in one transaction. Runs that `target` has
/// already pruned are not restored. Throws HistoryError if a history is damaged or `target` cannot be
/// written.
void merge_histories(std::span<Database> sources, Database& target);

}  // namespace sooner
