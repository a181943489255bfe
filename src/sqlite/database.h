/* Connections to SQLite, and its errors in weft's words. A connection belongs to one thread at a time. */
#pragma once

#include "base/buffer.h"

#include <sqlite3.h>

/* Whether a file that starts with these bytes is a database. */
bool database_has_magic(const char *head, size_t size);

/* A new file with a transaction begun, and no journal: after a failure it is good for nothing. NULL on failure. */
sqlite3 *database_create(const char *path, struct error *err);

/* Never writes to the file or its folder, nor blocks a writer. NULL on failure. */
sqlite3 *database_open(const char *path, struct error *err);

/* The same for a file that may be compressed, which then gets a nameless copy in the scratch folder. Views are
 * turned off, and a file with a computed column is refused. */
sqlite3 *database_open_any(const char *path, struct error *err);

/* Unpacks a compressed database into the new file `copy`. */
bool database_unpack(const char *path, const char *copy, struct error *err);

/* Like database_open(), as the schema "input" of a connection from database_create(), between its transactions. */
bool database_attach(sqlite3 *db, const char *path, struct error *err);

/* Says why the last call on the connection failed. Returns false. */
bool database_failure(sqlite3 *db, struct error *err);

bool database_run(sqlite3 *db, const char *sql, struct error *err);
/* Only the first statement: SQLite lets a file put more after the definition of a view. */
bool database_run_first(sqlite3 *db, const char *sql, struct error *err);
bool database_run_and_free(sqlite3 *db, struct buffer *sql, struct error *err);

/* NULL on failure. */
sqlite3_stmt *database_prepare(sqlite3 *db, const char *sql, struct error *err);
sqlite3_stmt *database_prepare_and_free(sqlite3 *db, struct buffer *sql, struct error *err);

/* Ends a loop over a statement's rows, given the last result of sqlite3_step(). */
bool database_finalize(sqlite3_stmt *statement, int status, struct error *err);

/* Redefines a view as SELECT columns FROM (what it was) WHERE condition. */
bool database_wrap_view(sqlite3 *db, const char *schema, const char *view, const char *columns, const char *condition,
                        struct error *err);

/* Writes the SELECT that defines a view; nothing if there is no such view. */
bool database_put_definition(struct buffer *sql, sqlite3 *db, const char *schema, const char *view, struct error *err);

/* With the conversions of sqlite3_mprintf(): %Q for a value, "%w" for a name. */
void database_put_sql(struct buffer *sql, const char *format, ...);

/* Writes all up to the SELECT of statements that make, or replace, a large temporary table. */
void database_put_temporary_table(struct buffer *sql, const char *name);

/* NULL counts as the empty string. */
static inline const char *database_text(sqlite3_stmt *statement, int column)
{
    const unsigned char *text = sqlite3_column_text(statement, column);
    return text ? (const char *)text : "";
}
