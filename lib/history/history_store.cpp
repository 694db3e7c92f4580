#include "lib/history/history_store.hpp"

#include "lib/history/schema.hpp"

namespace sooner {

HistoryStore::HistoryStore(Database* database, bool is_writable)
    : database_(database), is_writable_(is_writable) {
  if (is_writable) {
    database->execute_sql(
        "CREATE TABLE IF NOT EXISTS shelf (topic TEXT, key TEXT, value BLOB, UNIQUE (topic, key))");
  } else if (database != nullptr && !has_table(*database, "shelf")) {
    database_ = nullptr;
  }
}

std::string HistoryStore::get(std::string_view key_namespace, std::string_view key) {
  if (database_ == nullptr) return {};
  Statement row =
      database_->prepare_statement("SELECT value FROM shelf WHERE topic = ? AND key = ?", key_namespace, key);
  return std::string(row.step() ? row.get_bytes(0) : "");
}

void HistoryStore::for_each(std::string_view key_namespace, const Visitor& visit) {
  if (database_ == nullptr) return;
  for (Statement row =
           database_->prepare_statement("SELECT key, value FROM shelf WHERE topic = ?", key_namespace);
       row.step();)
    visit(row.get_bytes(0), row.get_bytes(1));
}

void HistoryStore::put(std::string_view key_namespace, std::string_view key, std::string_view value) {
  if (is_writable_)
    database_->execute_sql("REPLACE INTO shelf VALUES (?, ?, ?)", key_namespace, key, Blob{value});
}

void HistoryStore::erase(std::string_view key_namespace, std::string_view key) {
  if (is_writable_)
    database_->execute_sql("DELETE FROM shelf WHERE topic = ? AND key = ?", key_namespace, key);
}

}  // namespace sooner
