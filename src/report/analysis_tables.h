/* The results of an analysis as tables, for the terminal, JSON and the HTML page alike. */
#pragma once

#include "analysis/analysis.h"
#include "report/table_writer.h"

/* What a column's cells hold. Any cell may be CELL_NULL. */
enum quantity {
    QUANTITY_TEXT,
    QUANTITY_ID,       /* an integer that names something, such as a rank */
    QUANTITY_COUNT,    /* integer */
    QUANTITY_DURATION, /* integer nanoseconds */
    QUANTITY_MOMENT,   /* integer nanoseconds since the analysis's first_ns */
    QUANTITY_BYTES,    /* integer */
    QUANTITY_RATE,     /* real bytes a second */
    QUANTITY_PERCENT,  /* real */
};

struct result_column {
    const char *key;     /* "busy_ns" */
    const char *heading; /* "Busy"; NULL if the column is only for programs */
    enum quantity quantity;
    bool optional; /* as in struct column */
};

struct result_table {
    const char *key, *title; /* "devices", "Devices" */
    const struct result_column *columns;
    size_t column_count;
    struct cell *cells; /* array, row after row; a limit leaves out the least weighty */
    size_t row_count;
    size_t omitted_count; /* rows beyond the limit */
    char **texts;         /* array: what the cells point to */
};

/* Every table, empty ones too, with at most `row_limit` rows each: an array. It refers to the analysis and its trace.
 */
struct result_table *analysis_tables(const struct analysis *analysis, size_t row_limit);

void analysis_tables_free(struct result_table *tables);

/* The same as members of a JSON object, each after a comma. It holds one row at a time. */
void analysis_tables_put_json(struct buffer *out, const struct analysis *analysis, size_t row_limit);

/* For the console, with headings and rounded numbers. */
void result_table_put(struct buffer *out, const struct result_table *table);
