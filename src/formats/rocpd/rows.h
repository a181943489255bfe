/* Rows on their way to or from SQLite, a batch at a time: 8-byte cells, with their text kept apart. */
#pragma once

#include "base/text_span.h"
#include "formats/rocpd/schema.h"

/* An integer; a double's bits; or the place of a text. CELL_NULL stands for null in all but a CELL_INTEGER. */
typedef uint64_t cell;

#define CELL_NULL ((cell)1 << 63)

/* The text "{}", the commonest of all: it takes no room, and is the same cell in every row. */
#define CELL_EMPTY_OBJECT (CELL_NULL | 2)
extern const char rows_empty_object[];

enum { MAX_CELLS = 32 };

struct rows {
    struct buffer cells, text;
};

struct row_shape {
    unsigned width;
    uint8_t types[MAX_CELLS];
};

/* Adds the types of a table's columns, whose names are separated by spaces. A name that ends in '?' is of an integer
 * that may be null. Writes the names to `sql`, each after `separator`. */
void row_shape_add(struct row_shape *shape, enum table_id table, const char *names, const char *separator,
                   struct buffer *sql);

/* The cell for what was written to `rows->text` since its length was `start`. */
static inline cell rows_end_text(struct rows *rows, size_t start)
{
    return (cell)start << 32 | (rows->text.length - start);
}

static inline cell rows_add_text(struct rows *rows, const void *text, size_t length)
{
    size_t start = rows->text.length;
    buffer_put(&rows->text, text, length);
    return rows_end_text(rows, start);
}

/* Not terminated. A null has length 0. */
static inline const char *rows_text(const struct rows *rows, cell place)
{
    return place & CELL_NULL || !(uint32_t)place ? rows_empty_object : rows->text.data + (place >> 32);
}

static inline size_t cell_length(cell place)
{
    return (uint32_t)place;
}

static inline bool rows_text_is(const struct rows *rows, cell place, const char *text)
{
    return span_is((struct text_span){rows_text(rows, place), cell_length(place)}, text);
}

static inline size_t rows_size(const struct rows *rows)
{
    return rows->cells.length + rows->text.length;
}

static inline void rows_clear(struct rows *rows)
{
    rows->cells.length = rows->text.length = 0;
}

static inline double cell_real(cell bits)
{
    double real;
    memcpy(&real, &bits, sizeof real);
    return real;
}

static inline cell rows_take_value(struct rows *rows, enum cell_type type, sqlite3_value *value)
{
    if (type == CELL_TEXT) {
        const unsigned char *text = sqlite3_value_text(value);
        if (!text || (text[0] == '{' && text[1] == '}' && !text[2]))
            return text ? CELL_EMPTY_OBJECT : CELL_NULL;
        return rows_add_text(rows, text, (size_t)sqlite3_value_bytes(value));
    }
    cell bits;
    if (type == CELL_REAL) {
        double real = sqlite3_value_double(value);
        memcpy(&bits, &real, sizeof bits);
        return bits;
    }
    bits = (cell)sqlite3_value_int64(value);
    return !bits && type == CELL_REFERENCE && sqlite3_value_type(value) == SQLITE_NULL ? CELL_NULL : bits;
}

/* Adds the first `shape->width` values as a row. */
static inline void rows_add(struct rows *rows, const struct row_shape *shape, sqlite3_value **values)
{
    cell *row = (cell *)buffer_reserve(&rows->cells, shape->width * sizeof(cell));
    for (unsigned i = 0; i < shape->width; i++)
        row[i] = rows_take_value(rows, shape->types[i], values[i]);
    rows->cells.length += shape->width * sizeof(cell);
}

void rows_free(struct rows *rows);
