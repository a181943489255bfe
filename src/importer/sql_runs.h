/* Fills the table behind ROWS_OF(): for each table and process, the runs of rowids that hold the process's rows. */
#pragma once

#include "base/error.h"

#include <sqlite3.h>
#include <stdint.h>

bool sql_runs_create(sqlite3 *db, struct error *err);

/* For a file of one process: all of `table` is one run. */
bool sql_runs_add_whole(sqlite3 *db, const char *table, int64_t key, struct error *err);

/* `owners` is a query of the shape ROW_OWNER, which this finalises. */
bool sql_runs_add(sqlite3 *db, const char *table, sqlite3_stmt *owners, struct error *err);
