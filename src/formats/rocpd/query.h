/* For a connection from rocpd_open_for_query(). Nothing here reaches the file. */
#pragma once

#include "model/window.h"

#include <sqlite3.h>

/* Leaves only the window's records in the base views, and so in all others. */
bool rocpd_query_set_window(sqlite3 *db, const struct window *window, struct error *err);

/* Makes the views name each kernel after the range that it was launched in, if any. */
bool rocpd_query_rename_kernels(sqlite3 *db, struct error *err);

/* If SQLite would read all of a view's records again for each row of another, makes it set the views' rows aside and
 * index them instead. Call it before preparing the statement. */
void rocpd_query_avoid_rescans(sqlite3 *db, const char *statement);

bool rocpd_query_has_records(sqlite3 *db, bool *result, struct error *err);

/* Adds the losses and notices of all the database's processes to the one given. */
bool rocpd_query_losses(sqlite3 *db, struct trace *trace, struct process *process, struct error *err);
