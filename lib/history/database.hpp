// RAII wrappers for SQLite handles. Every SQLite error is thrown as HistoryError.
#pragma once

#include <sqlite3.h>

#include <cstdint>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>

namespace sooner {

/// The message holds only the reason, such as "database or disk is full". The caller adds the path.
struct HistoryError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A parameter that is bound as a BLOB instead of as TEXT.
struct Blob {
  std::string_view bytes;
};

/// A prepared SQL statement.
class Statement {
 public:
  /// Prepares `sql` and binds `values` to its parameters in order. Text and blob values are not copied, so
  /// their bytes must outlive the statement.
  template <class... Values>
  Statement(sqlite3* database, std::string_view sql, const Values&... values) : Statement(database, sql) {
    bind_parameters(values...);
  }
  Statement(sqlite3* database, std::string_view sql);

  template <class... Values>
  void bind_parameters(const Values&... values) {
    [[maybe_unused]] int parameter_index = 0;
    (bind_parameter(++parameter_index, values), ...);
  }
  /// Executes the statement to completion, and resets it for the next execution. Returns the first column of
  /// the first row as an integer, or 0 if there is no row.
  std::int64_t execute();

  /// Advances to the next row. Returns false if there are no more rows.
  bool step();
  /// Returns the zero-based `column` of the current row, or 0 if its value is NULL.
  [[nodiscard]] std::int64_t get_integer(int column) const {
    return sqlite3_column_int64(statement_.get(), column);
  }
  /// Returns the zero-based `column` of the current row. The view is valid until the next call of `step`.
  [[nodiscard]] std::string_view get_bytes(int column) const;

 private:
  void bind_parameter(int parameter_index, std::int64_t value);
  void bind_parameter(int parameter_index, std::string_view text);
  void bind_parameter(int parameter_index, Blob blob);

  sqlite3* database_;
  std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement_{nullptr, sqlite3_finalize};
};

/// A connection to an SQLite database. Destroying the connection rolls back its open transaction.
class Database {
 public:
  /// Opens `path` with the SQLITE_OPEN_* bits in `open_flags`.
  Database(const std::string& path, int open_flags);

  /// Returns the statement `sql` with `values` bound to its parameters.
  template <class... Values>
  Statement prepare_statement(std::string_view sql, const Values&... values) {
    return {get_handle(), sql, values...};
  }

  /// Executes the statement `sql` to completion, with `values` bound to its parameters. Returns the first
  /// column of the first row as an integer, or 0 if there is no row.
  template <class... Values>
  std::int64_t execute_sql(std::string_view sql, const Values&... values) {
    Statement& statement = get_cached_statement(sql);
    statement.bind_parameters(values...);
    return statement.execute();
  }

  /// Executes the statements in `sql`, which are separated by semicolons and have no parameters.
  void execute_script(const char* sql);
  /// Writes `bytes` to `column` of the row `row_id` in `table`, which must hold a zeroblob of the same size.
  /// This avoids the copy that SQLite makes of a bound blob.
  void write_blob(const char* table, const char* column, std::int64_t row_id, std::string_view bytes);

  /// Begins a write transaction. Returns false if another connection holds the write lock: immediately, or
  /// after the busy timeout if `should_wait` is true.
  bool try_begin_transaction(bool should_wait);
  /// Begins a write transaction. Throws HistoryError if the busy timeout expires first.
  void begin_transaction();

  [[nodiscard]] sqlite3* get_handle() const { return handle_.get(); }

 private:
  Statement& get_cached_statement(std::string_view sql);

  /// Closing is deferred until the last statement is finalized, whichever member is assigned first.
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_{nullptr, sqlite3_close_v2};
  /// Preparing a statement takes longer than inserting a row.
  std::map<std::string, Statement, std::less<>> statements_;
};

}  // namespace sooner
