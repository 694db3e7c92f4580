// The retention policy of the history.
#pragma once

#include "lib/history/database.hpp"

namespace sooner {

/// Deletes the oldest runs until at most 1,000 runs, 32 MB, and the results of 100 complete runs remain. The
/// last three runs are never deleted. A complete run has `binary_test_count` tests, or as many as the longest
/// stored test list if that is more. Must be called within a write transaction.
void prune_old_runs(Database& database, std::int64_t binary_test_count);

}  // namespace sooner
