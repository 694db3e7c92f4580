#include "lib/history/database.hpp"

#include <cstring>

namespace sooner {
namespace {

constexpr int busy_timeout_milliseconds = 10'000;

/// Throws HistoryError with the last error message of `database` if `code` is an error code.
void check_result_code(sqlite3* database, int code) {
  if (code == SQLITE_OK || code == SQLITE_ROW || code == SQLITE_DONE) return;
  std::string error_message = sqlite3_errmsg(database);
  const int system_error =
      code == SQLITE_CANTOPEN || code == SQLITE_IOERR ? sqlite3_system_errno(database) : 0;
  if (system_error != 0) error_message += std::string(": ") + std::strerror(system_error);
  throw HistoryError(error_message);
}

/// Returns a non-null pointer to `text`, because SQLite binds a null pointer as NULL.
const char* get_non_null_data(std::string_view text) { return text.empty() ? "" : text.data(); }

}  // namespace

Statement::Statement(sqlite3* database, std::string_view sql) : database_(database) {
  sqlite3_stmt* statement = nullptr;
  check_result_code(
      database, sqlite3_prepare_v2(database, sql.data(), static_cast<int>(sql.size()), &statement, nullptr));
  statement_.reset(statement);
}

bool Statement::step() {
  const int code = sqlite3_step(statement_.get());
  check_result_code(database_, code);
  return code == SQLITE_ROW;
}

std::int64_t Statement::execute() {
  const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> resetter(statement_.get(), sqlite3_reset);
  if (!step()) return 0;
  const std::int64_t first_value = get_integer(0);
  while (step()) {
  }
  return first_value;
}

std::string_view Statement::get_bytes(int column) const {
  const auto* data = static_cast<const char*>(sqlite3_column_blob(statement_.get(), column));
  return {data, static_cast<std::size_t>(sqlite3_column_bytes(statement_.get(), column))};
}

void Statement::bind_parameter(int parameter_index, std::int64_t value) {
  check_result_code(database_, sqlite3_bind_int64(statement_.get(), parameter_index, value));
}

void Statement::bind_parameter(int parameter_index, std::string_view text) {
  check_result_code(database_, sqlite3_bind_text64(statement_.get(), parameter_index, get_non_null_data(text),
                                                   text.size(), nullptr, SQLITE_UTF8));
}

void Statement::bind_parameter(int parameter_index, Blob blob) {
  check_result_code(database_,
                    sqlite3_bind_blob64(statement_.get(), parameter_index, get_non_null_data(blob.bytes),
                                        blob.bytes.size(), nullptr));
}

Database::Database(const std::string& path, int open_flags) {
  sqlite3* connection = nullptr;
  const int code = sqlite3_open_v2(path.c_str(), &connection, open_flags | SQLITE_OPEN_NOMUTEX, nullptr);
  handle_.reset(connection);
  check_result_code(connection, code);
  sqlite3_busy_timeout(connection, busy_timeout_milliseconds);
}

Statement& Database::get_cached_statement(std::string_view sql) {
  // A pragma may take effect when it is prepared.
  const auto cached = sql.starts_with("PRAGMA") ? statements_.end() : statements_.find(sql);
  if (cached != statements_.end()) return cached->second;
  return statements_.insert_or_assign(std::string(sql), Statement(get_handle(), sql)).first->second;
}

void Database::execute_script(const char* sql) {
  check_result_code(get_handle(), sqlite3_exec(get_handle(), sql, nullptr, nullptr, nullptr));
}

void Database::write_blob(const char* table, const char* column, std::int64_t row_id,
                          std::string_view bytes) {
  sqlite3_blob* blob = nullptr;
  check_result_code(get_handle(), sqlite3_blob_open(get_handle(), "main", table, column, row_id, 1, &blob));
  const int code = sqlite3_blob_write(blob, bytes.data(), static_cast<int>(bytes.size()), 0);
  const int close_code = sqlite3_blob_close(blob);
  check_result_code(get_handle(), code != SQLITE_OK ? code : close_code);
}

bool Database::try_begin_transaction(bool should_wait) {
  sqlite3_busy_timeout(get_handle(), should_wait ? busy_timeout_milliseconds : 0);
  const int code = sqlite3_exec(get_handle(), "BEGIN IMMEDIATE", nullptr, nullptr, nullptr);
  if (code != SQLITE_BUSY) check_result_code(get_handle(), code);
  sqlite3_busy_timeout(get_handle(), busy_timeout_milliseconds);
  return code != SQLITE_BUSY;
}

void Database::begin_transaction() {
  if (!try_begin_transaction(true))
    throw HistoryError("timed out waiting for another process to release the write lock");
}

}  // namespace sooner
