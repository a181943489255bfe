/* Spells records as CSV rows. */
#pragma once

#include "base/escape_cache.h"
#include "formats/csv/columns.h"
#include "model/format.h"

struct csv_rows {
    const struct trace *trace;
    const struct write_options *options;
    const struct process *process;
    struct counter_sum counter; /* the caller's to set for a row of csv_counter_columns */
    struct escape_cache strings;
    struct buffer guid;
    struct buffer *categories, *agents; /* arrays of spellings, filled as they are needed */
    struct buffer spelling;
};

void csv_rows_init(struct csv_rows *rows, const struct trace *trace, const struct write_options *options);
void csv_rows_free(struct csv_rows *rows);

void csv_rows_begin_process(struct csv_rows *rows, const struct process *process);

/* Writes the line of headings, and returns the fields under them: an array for the caller to free. */
enum csv_field *csv_put_headings(struct buffer *out, const struct csv_column *columns, enum layout layout);

void csv_put_row(struct csv_rows *rows, struct buffer *out, const enum csv_field *fields, const struct record *record);
