#include "lib/history/schema.hpp"

#include <absl/strings/str_replace.h>
#include <fmt/format.h>
#include <unistd.h>

#include <bit>
#include <cstring>
#include <filesystem>

#include "lib/runner/state_directory.hpp"
#include "lib/runner/text.hpp"

namespace sooner {
namespace {

namespace fs = std::filesystem;

static_assert(sizeof(StoredResult) == 16 && std::endian::native == std::endian::little);

constexpr std::int64_t application_id = 0x736f6f6e;
constexpr std::int64_t format_version = 1;

constexpr const char* schema = R"(
-- Test lists: the tests that a run selected, in declared order, one per line. A line of traits holds the test's
-- fixture, its name, its parameters as id=value and its tags as #tag, separated by tabs.
CREATE TABLE rosters (id INTEGER PRIMARY KEY, size INTEGER, bytes INTEGER, names BLOB, traits BLOB);
-- is_in_doubt holds an UnconfirmedScope. is_whole is 1 if the run is complete.
CREATE TABLE runs (id INTEGER PRIMARY KEY AUTOINCREMENT, roster INTEGER, binary TEXT, started INTEGER,
                   is_whole INTEGER, is_in_doubt INTEGER, detail_bytes INTEGER);
-- Arrays of StoredResult, in completion order.
CREATE TABLE results (id INTEGER PRIMARY KEY, run INTEGER, packed BLOB);
CREATE INDEX results_by_run ON results (run);
-- Messages and output, stored while the run can be resumed. place is the index in the test list, or NULL for a
-- failure outside tests.
CREATE TABLE details (run INTEGER, place INTEGER, heading TEXT, message TEXT, output TEXT);
-- Each line of items holds an ID and a value, separated by a tab.
CREATE TABLE recorded (test TEXT PRIMARY KEY, run INTEGER, items TEXT) WITHOUT ROWID;
CREATE TABLE set_ups (fixture TEXT PRIMARY KEY, run INTEGER, nanoseconds INTEGER) WITHOUT ROWID;
)";

bool is_nonempty_file(const std::string& path) {
  std::error_code error;
  const auto size = fs::file_size(path, error);
  return !error && size > 0;
}

Database open_database(const std::string& path, int open_flags) {
  // SQLite would read the first page from the write-ahead log, and not detect that the file was overwritten.
  if (is_nonempty_file(path) && !is_database(path))
    throw HistoryError("the file is damaged or is not a history");
  const fs::path file = fs::absolute(path);
  // To read a database in WAL mode, SQLite must create a file in the same directory, unless the database is
  // opened as immutable.
  const bool is_immutable = open_flags == SQLITE_OPEN_READONLY &&
                            access(file.parent_path().c_str(), W_OK) != 0 && !is_nonempty_file(path + "-wal");
  const std::string uri =
      "file://" + absl::StrReplaceAll(file.string(), {{"%", "%25"}, {"?", "%3f"}, {"#", "%23"}});
  Database database(is_immutable ? uri + "?immutable=1" : uri, open_flags | SQLITE_OPEN_URI);
  sqlite3_db_config(database.get_handle(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
  // A small cache is sufficient, because each page is read once.
  database.execute_sql("PRAGMA cache_size = 64");
  return database;
}

/// Returns true if `database` is a history in the supported format, and false if it is empty. Otherwise
/// throws HistoryError.
bool check_format(Database& database) {
  const std::int64_t id = database.execute_sql("PRAGMA application_id");
  if (id == 0 && database.execute_sql("SELECT count(*) FROM sqlite_schema") == 0) return false;
  if (id != application_id) throw HistoryError("the file is an SQLite database, but not a history");
  if (const std::int64_t version = database.execute_sql("PRAGMA user_version"); version != format_version) {
    throw HistoryError(
        fmt::format("the file has format {}, from a newer sooner, but this version reads format {}", version,
                    format_version));
  }
  return true;
}

/// Enables WAL mode and creates the tables, unless a concurrent process has already created them.
void create_schema(Database& database) {
  // SQLite does not apply the busy timeout to the lock that this pragma takes.
  for (int attempt = 0; attempt < 1000; ++attempt) {
    if (sqlite3_exec(database.get_handle(), "PRAGMA journal_mode = WAL", nullptr, nullptr, nullptr) !=
        SQLITE_BUSY)
      break;
    sqlite3_sleep(5);
  }
  database.begin_transaction();
  if (!check_format(database)) {
    database.execute_script(schema);
    database.execute_sql(fmt::format("PRAGMA application_id = {}", application_id));
    database.execute_sql(fmt::format("PRAGMA user_version = {}", format_version));
  }
  database.execute_sql("COMMIT");
}

}  // namespace

bool has_table(Database& database, std::string_view name) {
  return database.execute_sql("SELECT count(*) FROM sqlite_schema WHERE name = ?", name) != 0;
}

std::string truncate_for_history(const std::string& text, std::size_t max_bytes) {
  if (text.size() <= max_bytes) return text;
  return text.substr(0, find_character_start(text, max_bytes)) + "\n[The history kept no more.]";
}

Blob pack_results(std::span<const StoredResult> results) {
  return {{reinterpret_cast<const char*>(results.data()), results.size_bytes()}};
}

std::vector<StoredResult> unpack_results(std::string_view bytes, std::size_t test_count) {
  constexpr float max_seconds = 3e9;  // About 100 years.
  std::vector<StoredResult> results(bytes.size() / sizeof(StoredResult));
  bool is_valid = bytes.size() % sizeof(StoredResult) == 0;
  if (is_valid) bytes.copy(reinterpret_cast<char*>(results.data()), bytes.size());
  for (const StoredResult& result : results) {
    is_valid &= result.test_index < test_count && result.verdict < Verdict::not_run && result.seconds >= 0 &&
                result.seconds < max_seconds;
  }
  if (!is_valid) throw HistoryError("the file is damaged: a run has invalid results");
  return results;
}

std::vector<std::string_view> split_terminated_lines(std::string_view text) {
  std::vector<std::string_view> lines;
  for (std::size_t end = text.find('\n'); end != std::string_view::npos; end = text.find('\n')) {
    lines.push_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  return lines;
}

bool is_database(const std::string& path) {
  // This check excludes pipes, from which reading would consume the data.
  if (!is_nonempty_file(path)) return false;
  // Closing any descriptor of a file releases all locks that the process has on it, so another run could then
  // delete the write-ahead log of an open connection. SQLite defers the close of its own descriptors.
  sqlite3* connection = nullptr;
  sqlite3_file* file = nullptr;
  std::array<char, 16> header{};
  if (sqlite3_open_v2(fs::absolute(path).c_str(), &connection, SQLITE_OPEN_READONLY, nullptr) == SQLITE_OK &&
      sqlite3_file_control(connection, "main", SQLITE_FCNTL_FILE_POINTER, static_cast<void*>(&file)) ==
          SQLITE_OK)
    file->pMethods->xRead(file, header.data(), header.size() - 1, 0);
  sqlite3_close(connection);
  return header.data() == std::string_view("SQLite format 3");
}

std::optional<Database> open_to_read(const std::string& path) {
  if (!is_nonempty_file(path)) return std::nullopt;
  Database database = open_database(path, SQLITE_OPEN_READONLY);
  // The transaction gives all reads one consistent snapshot.
  database.execute_sql("BEGIN");
  return check_format(database) ? std::optional(std::move(database)) : std::nullopt;
}

Database open_to_write(const std::string& path) {
  if (const std::error_code error = create_state_directory(fs::absolute(path).parent_path()))
    throw HistoryError(fmt::format("cannot create the parent directory: {}", error.message()));

  Database database = open_database(path, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE);
  database.execute_sql("BEGIN");
  const bool has_schema = check_format(database);
  database.execute_sql("COMMIT");
  database.execute_sql("PRAGMA synchronous = NORMAL");
  if (!has_schema) create_schema(database);
  return database;
}

void enable_checkpoint_on_close(Database& database, bool should_force) {
  // The log size is limited because every run reads the whole log when it opens the database.
  constexpr std::uintmax_t max_log_bytes = 512 << 10;
  std::error_code error;
  const std::uintmax_t size =
      fs::file_size(sqlite3_filename_wal(sqlite3_db_filename(database.get_handle(), "main")), error);
  if (should_force || size > max_log_bytes)
    sqlite3_db_config(database.get_handle(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, nullptr);
}

}  // namespace sooner
