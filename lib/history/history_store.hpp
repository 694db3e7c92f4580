#pragma once

#include "lib/history/database.hpp"
#include "lib/runner/key_value_store.hpp"

namespace sooner {

/// The key-value store in the history. An instance must not outlive the transaction in which it was
/// constructed. The table is created on demand, and versions of sooner that predate the table ignore it.
class HistoryStore final : public KeyValueStore {
 public:
  /// Unless `is_writable` is true, `put` and `erase` do nothing, and `database` may be null to represent a
  /// history that does not exist yet.
  HistoryStore(Database* database, bool is_writable);

  std::string get(std::string_view key_namespace, std::string_view key) override;
  void for_each(std::string_view key_namespace, const Visitor& visit) override;
  void put(std::string_view key_namespace, std::string_view key, std::string_view value) override;
  void erase(std::string_view key_namespace, std::string_view key) override;

 private:
  Database* database_;
  bool is_writable_;
};

}  // namespace sooner
