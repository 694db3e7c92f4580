// A file of tests that are known to fail, modeled on jtreg's ProblemList.
#pragma once

#include "lib/runner/run_rules.hpp"
#include "lib/runner/test_catalog.hpp"

namespace sooner {

struct ProblemList {
  /// The skip reason of each listed test.
  KnownProblems reasons;
  /// A message for each entry that matches no test.
  std::vector<std::string> stale_entries;
};

/// Adds the entries of the file at `path` to `list`, matched against `catalog`. A line contains a name or
/// glob, then bug ids and any remark; `#` starts a comment line. Throws UsageError if the file cannot be read
/// as text, or if an entry is too long.
void read_problem_list(const std::string& path, const TestCatalog& catalog, ProblemList& list);

}  // namespace sooner
