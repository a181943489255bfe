/* A tool's database is described by queries whose rows have one of a few shapes. ?1 in a query is the process's key. */
#pragma once

#include "model/format.h"

enum row_shape {
    ROW_KEY,      /* the key of a process: any number of times, in any order; has no ?1 */
    ROW_IDENTITY, /* anything that tells this file from others; has no ?1 */
    ROW_BASE,     /* the time that the others count from; has no ?1 */
    ROW_RANK,     /* a process's key, its rank; the last counts; has no ?1 */
    ROW_SETUP,    /* none: it fills a temporary table for the queries below, once for all processes; has no ?1 */
    ROW_OWNER,    /* a process's key, a rowid: for each row of the table, in order, if ROWS_OF() names it; has no ?1 */
    ROW_PROCESS,  /* pid, command, host name; NULL for what it does not know */
    ROW_THREAD,   /* tid, name */
    ROW_GPU,      /* ordinal, name */
    ROW_STREAM,   /* id, name */
    ROW_HOST,     /* start, end (NULL if unfinished), tid, correlation, name, a ROLE_ or category, details */
    ROW_KERNEL,   /* start, end, GPU, stream, correlation, name, grid XYZ, workgroup XYZ, LDS, scratch, registers */
    ROW_COPY, /* start, end, GPU, stream, correlation, enum copy_direction, bytes, from GPU, to GPU, pageable, pinned */
    ROW_ALLOCATION, /* time, time, GPU (NULL for the host), address, correlation, is it a free, bytes */
    ROW_LEFT_OUT,   /* what, how many; has no ?1, and counts for the first process */
};

/* The grid is in work-items. These are in the sixth column of ROW_HOST; a call is filed by its name if weft knows it.
 */
#define ROLE_MARK "'mark'"
#define ROLE_PUSHED "'pushed'"
#define ROLE_STARTED "'started'"

/* In a FROM clause: the process's rows of a table, and a few of others, which the WHERE clause must leave out. Reading
 * all of a table for each process would take time in the square of their number. */
#define ROWS_OF(table, alias)                                                                    \
    " temp.weft_runs CROSS JOIN " table " " alias " ON run_table = '" table "' AND run_key = ?1" \
    " AND " alias ".rowid BETWEEN run_first AND run_last"

struct sql_query {
    enum row_shape shape;
    const char *table; /* the query is run only if the file has it */
    const char *sql;
    const char *older_sql; /* for a file that lacks a column or table of `sql`; may be NULL, and "" means no rows */
};

struct sql_dialect {
    const char *telling_table;
    const struct sql_query *queries; /* ends with {0}; events in a table without one are counted as left out */
};

bool sql_recognise(const struct sql_dialect *dialect, const char *path, const char *head, size_t size);
bool sql_list(const struct sql_dialect *dialect, const char *path, struct process_key **keys, struct error *err);
bool sql_read(const struct sql_dialect *dialect, const char *path, struct feed *feed, struct error *err);
