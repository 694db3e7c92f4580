// SQLite registers its built-in extensions whenever it opens a database. The history uses none of them, and
// they would be a third of SQLite in every test binary. These definitions keep the linker from taking them
// out of an archive that has an object for each. They have no effect on any other build of SQLite.
#include <sqlite3.h>

// NOLINTBEGIN(readability-identifier-naming)
#define SOONER_OMIT_EXTENSION(function) \
  extern "C" [[gnu::visibility("hidden")]] int function(sqlite3* /*database*/) { return SQLITE_OK; }

SOONER_OMIT_EXTENSION(sqlite3Fts3Init)
SOONER_OMIT_EXTENSION(sqlite3Fts5Init)
SOONER_OMIT_EXTENSION(sqlite3RtreeInit)
SOONER_OMIT_EXTENSION(sqlite3DbstatRegister)
SOONER_OMIT_EXTENSION(sqlite3StmtVtabInit)
SOONER_OMIT_EXTENSION(sqlite3JsonTableFunctions)
SOONER_OMIT_EXTENSION(sqlite3RegisterJsonFunctions)
// NOLINTEND(readability-identifier-naming)
