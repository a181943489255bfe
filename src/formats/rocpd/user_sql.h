/* Runs the SQL that a user wrote, on a database that is open read-only. */
#pragma once

#include "base/error.h"

#include <sqlite3.h>

/* Runs every statement of the file. The tables and views that it creates are TEMP, whether it says so or not. */
bool sql_run_script(sqlite3 *database, const char *path, struct error *err);

/* The one statement in `text`, for the caller to finalize; NULL on failure. */
sqlite3_stmt *sql_prepare_one(sqlite3 *database, const char *text, struct error *err);

/* States the database's last error. Returns false. */
bool sql_fail(sqlite3 *database, struct error *err);
