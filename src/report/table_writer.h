/*
 * Writes one table, row by row, in bounded memory. Text may be any bytes: it stays text in every format.
 *
 * The console format takes its column widths from the first rows. On a terminal it shortens text until the table
 * fits, and shows a table that still cannot fit one value to a line; anywhere else it cuts nothing.
 */
#pragma once

#include "base/buffer.h"

enum table_format { TABLE_CONSOLE, TABLE_CSV, TABLE_JSON, TABLE_MARKDOWN, TABLE_HTML, TABLE_FORMAT_COUNT };

/* "console", "csv", "json", "md", "html" and a NULL: what --format takes, and the endings of file names. */
extern const char *const table_format_names[TABLE_FORMAT_COUNT + 1];

struct column {
    const char *name;
    bool keeps_case; /* in CSV, where headings are otherwise in title case, as rocpd writes them */
    bool optional;   /* a narrow terminal may leave it out; the last such column goes first */
};

enum cell_type {
    CELL_NULL,
    CELL_INTEGER,
    CELL_REAL,
    CELL_TEXT,
    CELL_NUMBER, /* one that the caller has spelled: written as it is, aligned as a number, never cut */
};

struct cell {
    enum cell_type type;
    union {
        int64_t integer;
        double real;
        const char *text;
    };
    size_t length; /* of the text */
};

static inline struct cell cell_integer(int64_t value)
{
    return (struct cell){.type = CELL_INTEGER, .integer = value};
}

static inline struct cell cell_real(double value)
{
    return (struct cell){.type = CELL_REAL, .real = value};
}

static inline struct cell cell_text(const char *text, size_t length)
{
    return (struct cell){.type = CELL_TEXT, .text = text, .length = length};
}

static inline struct cell cell_of(const char *text)
{
    return cell_text(text, strlen(text));
}

struct table_writer;

/* `out` and `columns` outlive the writer. Failed writes are reported when the caller closes `out`. */
struct table_writer *table_writer_open(struct buffer *out, enum table_format format, const struct column *columns,
                                       size_t column_count);

/* One cell for each column. They are the caller's again on return. */
void table_writer_row(struct table_writer *writer, const struct cell *cells);

/* Ends the table and frees the writer. NULL is allowed. */
void table_writer_close(struct table_writer *writer);
