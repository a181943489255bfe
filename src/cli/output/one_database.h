/* All inputs as one database, for `merge` and for `query`. */
#pragma once

#include "cli/input/inputs.h"
#include "formats/rocpd/naming.h"

#include <sqlite3.h>

/* The inputs' files as an array to arrfree(), if they are databases whose every process is chosen; else NULL. */
struct input_file *merge_whole_databases(const struct inputs *inputs);

/* Copies these databases row for row, ids included, into a new one at `path`. */
bool merge_verbatim(const struct input_file *databases, const char *path, struct error *err);

/* Writes what inputs_read() yields into a new database at `path`. */
bool merge_through_model(struct inputs *inputs, const char *path, struct error *err);

/* Says of `db`, which holds these databases unread, what inputs_read() would have said of losses or of no events. */
bool merge_warn(struct inputs *inputs, const struct input_file *databases, sqlite3 *db, struct error *err);

/* What --kernel-rename and --agent-index-value ask of a database. */
struct rocpd_naming merge_naming(const struct invocation *call, const struct input_options *options);
