/*
 * Reads CSV a row at a time, as rocprofv3 writes it or as a spreadsheet saves it: with commas, semicolons or tabs, any
 * line ends, a byte-order mark, a title above the headings, and empty rows.
 */
#pragma once

#include "base/source.h"
#include "base/text_span.h"

struct csv_scanner {
    struct source_window window;
    char delimiter;
    bool has_quoted_headings; /* a spreadsheet takes those quotes off */
    char **headings;          /* array */
    struct text_span *cells;  /* array: the current row, at least as long as `headings` */
    struct buffer unquoted;
    uint64_t line, next_line;
    bool lacks_line_end; /* the current row does */
};

enum { CSV_LINES_SEARCHED = 32 };

/* The line of headings in a file that starts so; empty if there is none with a heading that weft knows. */
struct text_span csv_find_headings(const char *head, size_t size);

/* Whether the line mentions that heading, in any case. */
bool csv_mentions(struct text_span line, const char *heading);

/* Call csv_scanner_close() whatever the result. */
bool csv_scanner_open(struct csv_scanner *scanner, const char *path, bool shows_progress, struct error *err);
void csv_scanner_close(struct csv_scanner *scanner);

enum csv_step { CSV_ROW, CSV_END, CSV_FAILED };

enum csv_step csv_scanner_next(struct csv_scanner *scanner, struct error *err);

/* The column with that heading, in any case; -1 if there is none. */
int csv_scanner_column(const struct csv_scanner *scanner, const char *heading);

/* A cell's text without the apostrophe that weft puts before a formula. */
struct text_span csv_cell_text(struct text_span cell);

/* An empty cell is 0. One that a spreadsheet has shortened is refused. */
bool csv_scanner_integer(const struct csv_scanner *scanner, int column, uint64_t *value, struct error *err);
bool csv_scanner_real(const struct csv_scanner *scanner, int column, double *value, struct error *err);
