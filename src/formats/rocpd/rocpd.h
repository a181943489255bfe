/* The rocpd database (docs/reference/database.md). */
#pragma once

#include "model/format.h"

#include <sqlite3.h>

#define ROCPD_FILE_NAME "results.db"

/* Writes PREFIX_results.db, with any number of processes. */
writer_open rocpd_open_writer;

/* The same, into a new file at `path`. */
struct sink *rocpd_open_writer_at(const struct trace *trace, const char *path, struct error *err);

reader_list rocpd_list;
reader_run rocpd_read;
reader_open_ahead rocpd_open_ahead;
reader_close_ahead rocpd_close_ahead;
reader_recognise rocpd_recognise;

/* Copies every row of the databases, ids included, into a new file at `path`, with one input open at a time.
 * An error names the input at fault. Reports the inputs' sizes to progress_advance(). */
bool rocpd_merge(const char *const *inputs, size_t count, const char *path, struct error *err);

/* Opens a database where it lies, read-only, with the current views whatever its version. Statements may create
 * TEMP tables and views. NULL on failure; the caller adds the path to the error, and calls sqlite3_close(). */
sqlite3 *rocpd_open_for_query(const char *path, struct error *err);
