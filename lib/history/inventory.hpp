// The names of all tests that each binary had when it last ran, regardless of the selection. They are used to
// detect missing tests, for example when the linker drops a test library.
#pragma once

#include "lib/history/database.hpp"
#include "lib/runner/test_catalog.hpp"

namespace sooner {

struct Inventory {
  /// Identifies the binary within a history, which several binaries may share.
  std::string binary_name;
  std::string binary_path;
  /// The prefix that `sooner run` adds to each test name. The prefix is empty when the binary runs by itself.
  std::string name_prefix;
  std::span<const TestInfo> tests;
};

/// Stores `inventories`, and returns the test names that are in the previously stored inventories but not in
/// the new ones. An unchanged inventory costs only a hash comparison. Must be called outside a transaction.
std::vector<std::string> update_inventories(Database& database, std::span<const Inventory> inventories);

/// Replaces the inventories in `target` with those in `source`. Must be called within a transaction.
void copy_inventories(Database& source, Database& target);

/// Returns the note that reports the missing tests `names`, or an empty string if `names` is empty.
std::string format_missing_tests_note(std::span<const std::string> names);

}  // namespace sooner
