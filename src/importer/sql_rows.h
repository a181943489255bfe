/* Turns the rows of a dialect's queries into records and definitions. */
#pragma once

#include "importer/importer.h"
#include "importer/sql_dialect.h"

#include <sqlite3.h>

struct sql_reading {
    struct importer importer;
    int64_t base_ns;
    uint64_t host_count;
};

/* For the shapes from ROW_PROCESS on. */
bool sql_take_row(struct sql_reading *reading, enum row_shape shape, sqlite3_stmt *row, struct error *err);

/* Once all rows are taken. */
void sql_complete_record(void *context, struct record *record);
