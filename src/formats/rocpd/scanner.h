/*
 * Reads a table of records in pieces, each a range of ids, on as many threads as there are cores, and hands the pieces
 * over in order. Rows leave SQLite as the arguments of an aggregate function, which costs far less than
 * sqlite3_step() and a call for each column.
 */
#pragma once

#include "formats/rocpd/details.h"

enum { DETAIL_ARGUMENTS, DETAIL_COUNTERS, DETAIL_KINDS };

struct scan {
    /* Calls take_row() with the cells of `shape`, the first being the id, for the rows with ids from ?1 to ?2. */
    const char *select;
    struct row_shape shape;
    int64_t first_id, last_id;
    bool is_of_copy; /* it reads a temporary table, which only the caller's connection has */
    /* NULL, or DETAIL_KINDS of them: each row then ends with its event's id, and is followed by details_fetch()'s. */
    const struct details *details;
    /* Runs on the caller's thread; false stops the scan, which is no failure. */
    bool (*consume)(void *context, const struct rows *rows);
    void *context;
};

struct scanner;

/* `db` is the caller's connection to `path`; both outlive the scanner. */
struct scanner *scanner_open(sqlite3 *db, const char *path);
bool scanner_run(struct scanner *scanner, const struct scan *scan, struct error *err);

/* NULL is allowed. */
void scanner_close(struct scanner *scanner);
