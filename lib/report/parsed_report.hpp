// The parser of jsonl reports.
#pragma once

#include <map>

#include "lib/runner/events.hpp"
#include "lib/runner/test_catalog.hpp"

namespace sooner {

struct ParsedReport {
  std::string path;
  RunStarted start;
  std::vector<TestFinished> results;
  std::vector<RunFailed> failures;
  std::vector<NoteEmitted> notes;
  RunFinished finish;
};

/// Returns the events of the jsonl report at `path`. Its tests are appended to `tests`, and `catalog` owns
/// their declarations and metadata. Throws UsageError, with the line number if there is one, unless the file
/// is a complete report.
ParsedReport parse_report(const std::string& path, TestCatalog& catalog, std::deque<TestInfo>& tests);

/// Returns the duration of each test that ran, by name, from the jsonl report at `path`. Throws as
/// parse_report.
std::map<std::string, Duration, std::less<>> read_durations(const std::string& path);

}  // namespace sooner
