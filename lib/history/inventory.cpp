#include "lib/history/inventory.hpp"

#include <absl/container/flat_hash_set.h>
#include <absl/strings/str_join.h>
#include <fmt/format.h>
#include <xxhash.h>

#include <algorithm>

#include "lib/history/history_store.hpp"
#include "lib/history/schema.hpp"
#include "lib/runner/text.hpp"

namespace sooner {
namespace {

// These are namespaces in the key-value store. Their keys are binary names.
constexpr std::string_view hash_namespace = "inventory hash";
constexpr std::string_view path_namespace = "inventory path";
constexpr std::string_view names_namespace = "inventory names";

using NameSet = absl::flat_hash_set<std::string_view>;

std::string compute_hash(const Inventory& inventory) {
  std::uint64_t hash = XXH3_64bits(inventory.binary_path.data(), inventory.binary_path.size());
  for (const TestInfo& test : inventory.tests)
    hash = XXH3_64bits_withSeed(test.name.data(), test.name.size(), hash);
  return std::to_string(hash);
}

std::string join_names(const Inventory& inventory) {
  std::string text;
  for (const TestInfo& test : inventory.tests) {
    text += test.name;
    text += '\n';
  }
  return text;
}

/// Returns the stored lists of test names for the binary of `inventory`. If `has_inventories` is false, falls
/// back to the test lists of the stored runs.
std::vector<std::string> read_previous_name_lists(Database& database, KeyValueStore& store,
                                                  const Inventory& inventory, bool has_inventories) {
  if (has_inventories) return {store.get(names_namespace, inventory.binary_name)};
  std::vector<std::string> lists;
  for (Statement row = database.prepare_statement("SELECT names FROM rosters"); row.step();)
    lists.emplace_back(row.get_bytes(0));
  return lists;
}

void append_missing_names(const Inventory& inventory, std::span<const std::string> previous_lists,
                          bool is_same_file, std::vector<std::string>& missing_names) {
  if (std::ranges::all_of(previous_lists, &std::string::empty)) return;
  NameSet current_names(inventory.tests.size());
  for (const TestInfo& test : inventory.tests) current_names.insert(test.name);
  NameSet reported_names;
  for (const std::string& list : previous_lists) {
    const std::vector<std::string_view> names = split_terminated_lines(list);
    const bool has_common_name =
        std::ranges::any_of(names, [&](std::string_view name) { return current_names.contains(name); });
    // A list with a different path and no common name belongs to another binary.
    if (!is_same_file && !has_common_name) continue;
    for (const std::string_view name : names) {
      if (name.starts_with(inventory.name_prefix) && !current_names.contains(name) &&
          reported_names.insert(name).second)
        missing_names.emplace_back(name);
    }
  }
}

}  // namespace

std::vector<std::string> update_inventories(Database& database, std::span<const Inventory> inventories) {
  std::vector<const Inventory*> changed_inventories;
  HistoryStore read_only_store(&database, false);
  for (const Inventory& inventory : inventories) {
    if (read_only_store.get(hash_namespace, inventory.binary_name) != compute_hash(inventory))
      changed_inventories.push_back(&inventory);
  }
  if (changed_inventories.empty()) return {};

  database.begin_transaction();
  HistoryStore store(&database, true);
  const bool has_inventories =
      database.execute_sql("SELECT count(*) FROM shelf WHERE topic = ?", hash_namespace) > 0;
  std::vector<std::string> missing_names;
  for (const Inventory* inventory : changed_inventories) {
    const std::string& key = inventory->binary_name;
    const bool is_same_file = store.get(path_namespace, key) == inventory->binary_path;
    append_missing_names(*inventory, read_previous_name_lists(database, store, *inventory, has_inventories),
                         is_same_file, missing_names);
    store.put(hash_namespace, key, compute_hash(*inventory));
    store.put(path_namespace, key, inventory->binary_path);
    store.put(names_namespace, key, join_names(*inventory));
  }
  database.execute_sql("COMMIT");
  return missing_names;
}

void copy_inventories(Database& source, Database& target) {
  HistoryStore source_store(&source, false);
  HistoryStore target_store(&target, true);
  for (const std::string_view key_namespace : {hash_namespace, path_namespace, names_namespace}) {
    source_store.for_each(key_namespace, [&](std::string_view key, std::string_view value) {
      target_store.put(key_namespace, key, value);
    });
  }
}

std::string format_missing_tests_note(std::span<const std::string> names) {
  constexpr std::size_t max_listed_count = 5;
  if (names.empty()) return {};
  const auto listed_names = names.first(std::min(names.size(), max_listed_count));
  std::string list = escape_to_single_line(absl::StrJoin(listed_names, ", "));
  if (listed_names.size() < names.size())
    list += fmt::format(" and {} more", names.size() - listed_names.size());
  return fmt::format(
      "{} in the history {} missing from the binary: {}. If that is not intended, check whether the "
      "linker has dropped a library of tests.",
      format_count(names.size(), "test"), names.size() == 1 ? "is" : "are", list);
}

}  // namespace sooner
