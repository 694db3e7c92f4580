#pragma once

#include "lib/runner/test_info.hpp"
#include "lib/sources/frameworks/driver.hpp"
#include "lib/sources/projects/entry.hpp"

namespace sooner {

/// The program of each test for which `get_entry` is not null. TestInfo::index_in_program is an index into
/// `listed_tests`.
struct EntryProgram : ProgramInfo {
  const Entry* definition = nullptr;
  EntryInfo info = {};
  /// The driver of the entry's binary, or null.
  const Driver* driver = nullptr;
  /// Empty if the entry is one test.
  std::span<const ListedTest> listed_tests = {};
  /// The limit on the whole process, before --timeout-multiplier. Zero means none.
  Duration timeout{};
};

}  // namespace sooner
