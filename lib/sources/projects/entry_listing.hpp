// Decides which entries give their single tests, and asks their binaries for them.
#pragma once

#include "lib/common/worker_settings.hpp"
#include "lib/sources/frameworks/driver.hpp"
#include "lib/sources/projects/entry.hpp"

namespace sooner {

struct EntryListing {
  /// The driver of the entry's binary, or null.
  const Driver* driver = nullptr;
  /// Null if the entry is one test. Entries with the same command share it.
  std::shared_ptr<const std::vector<ListedTest>> tests = {};
};

/// Returns a listing for each of `entries`. At most `job_count` binaries run at a time, each in a sandbox,
/// because its `main` may not take the framework's flags.
std::vector<EntryListing> list_entry_tests(std::span<const Entry* const> entries,
                                           const WorkerSettings& settings, std::size_t job_count);

}  // namespace sooner
