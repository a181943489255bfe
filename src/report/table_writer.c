#include "report/table_writer.h"

#include "base/array.h"
#include "base/escape.h"
#include "report/console_table.h"

#include <ctype.h>
#include <math.h>

const char *const table_format_names[TABLE_FORMAT_COUNT + 1] = {[TABLE_CONSOLE] = "console",
                                                                [TABLE_CSV] = "csv",
                                                                [TABLE_JSON] = "json",
                                                                [TABLE_MARKDOWN] = "md",
                                                                [TABLE_HTML] = "html"};

/* One line, in which nothing is markup. An underscore inside a word never is. */
static void escape_markdown(struct buffer *out, const char *text, size_t length)
{
    struct buffer line = {0};
    escape_terminal(&line, text, length);
    const char *start = buffer_text(&line);
    for (const char *c = start; *c; c++) {
        size_t plain = strcspn(c, "\\|*`[]~$_<&");
        buffer_put(out, c, plain);
        if (!*(c += plain))
            break;
        bool in_word = c > start && isalnum((unsigned char)c[-1]) && isalnum((unsigned char)c[1]);
        if (strchr("\\|*`[]~$", *c) || (*c == '_' && !in_word))
            buffer_put_char(out, '\\');
        if (*c == '<' || *c == '&')
            escape_html(out, c, 1);
        else
            buffer_put_char(out, *c);
    }
    buffer_free(&line);
}

struct syntax {
    escaper *escape;
    const char *null;
    const char *row_start, *between_cells, *row_end, *between_rows, *table_end;
};

static const struct syntax syntaxes[TABLE_FORMAT_COUNT] = {
    [TABLE_CONSOLE] = {escape_terminal, "", "", "", "", "", ""},
    [TABLE_CSV] = {escape_csv, "\"\"", "", ",", "\n", "", ""},
    [TABLE_JSON] = {escape_json, "null", "\n{", ",", "}", ",", "\n]\n"},
    [TABLE_MARKDOWN] = {escape_markdown, "", "| ", " | ", " |\n", "", ""},
    [TABLE_HTML] = {escape_html, "", "<tr><td>", "</td><td>", "</td></tr>\n", "", "</tbody>\n</table>\n"},
};

struct table_writer {
    struct buffer *out;
    enum table_format format;
    const struct column *columns;
    size_t column_count;
    bool has_rows;
    char **json_keys; /* array */
    struct console_table *console;
    struct buffer spelling;
};

/* Readers keep one member of each name, so a second column "id" becomes "id:1", as in SQLite's views. */
static void add_json_key(struct table_writer *writer, const char *name)
{
    struct buffer key = {0};
    for (unsigned repeat = 0, taken = 1; taken; repeat++) {
        char *unique = repeat ? xasprintf("%s:%u", name, repeat) : xstrdup(name);
        key.length = taken = 0;
        escape_json(&key, unique, strlen(unique));
        buffer_put_char(&key, ':');
        for (size_t i = 0; i < arrlenu(writer->json_keys); i++)
            taken += strcmp(writer->json_keys[i], buffer_text(&key)) == 0;
        free(unique);
    }
    arrput(writer->json_keys, buffer_take(&key));
}

static void put_headings(struct table_writer *writer, const char *start, const char *between, const char *end)
{
    buffer_put_text(writer->out, start);
    for (size_t i = 0; i < writer->column_count; i++) {
        const struct column *column = &writer->columns[i];
        bool recased = writer->format == TABLE_CSV && !column->keeps_case;
        buffer_put_text(writer->out, i ? between : "");
        (recased ? escape_csv_title : syntaxes[writer->format].escape)(writer->out, column->name, strlen(column->name));
    }
    buffer_put_text(writer->out, end);
}

/* Markdown aligns a column by its cell in `first_row`, which is NULL in an empty table. */
static void put_head(struct table_writer *writer, const struct cell *first_row)
{
    if (writer->format == TABLE_CSV) {
        put_headings(writer, "", ",", "\n");
    } else if (writer->format == TABLE_HTML) {
        put_headings(writer, "<meta charset=\"utf-8\">\n<table>\n<thead>\n<tr><th>", "</th><th>",
                     "</th></tr>\n</thead>\n<tbody>\n");
    } else if (writer->format == TABLE_MARKDOWN) {
        put_headings(writer, "| ", " | ", " |\n|");
        for (size_t i = 0; i < writer->column_count; i++)
            buffer_put_text(writer->out, first_row && first_row[i].type != CELL_TEXT ? " ---: |" : " --- |");
        buffer_put_char(writer->out, '\n');
    } else if (writer->format == TABLE_JSON) {
        buffer_put_char(writer->out, '[');
        for (size_t i = 0; i < writer->column_count; i++)
            add_json_key(writer, writer->columns[i].name);
    }
}

struct table_writer *table_writer_open(struct buffer *out, enum table_format format, const struct column *columns,
                                       size_t column_count)
{
    struct table_writer *writer = xmalloc(sizeof *writer);
    *writer = (struct table_writer){.out = out, .format = format, .columns = columns, .column_count = column_count};
    if (format == TABLE_CONSOLE)
        writer->console = console_table_open(out, columns, column_count);
    return writer;
}

static void put_value(struct buffer *out, enum table_format format, const struct cell *cell)
{
    if (cell->type == CELL_INTEGER)
        buffer_put_i64(out, cell->integer);
    else if (cell->type == CELL_TEXT)
        syntaxes[format].escape(out, cell->text, cell->length);
    else if (cell->type == CELL_NUMBER)
        buffer_put(out, cell->text, cell->length);
    else if (cell->type == CELL_REAL && (isfinite(cell->real) || format != TABLE_JSON))
        buffer_put_real(out, cell->real);
    else
        buffer_put_text(out, syntaxes[format].null);
}

static void put_console_row(struct table_writer *writer, const struct cell *cells)
{
    for (size_t i = 0; i < writer->column_count; i++) {
        writer->spelling.length = 0;
        put_value(&writer->spelling, TABLE_CONSOLE, &cells[i]);
        console_table_cell(writer->console, buffer_text(&writer->spelling), writer->spelling.length,
                           cells[i].type != CELL_TEXT);
    }
}

void table_writer_row(struct table_writer *writer, const struct cell *cells)
{
    if (writer->console) {
        put_console_row(writer, cells);
        return;
    }
    const struct syntax *syntax = &syntaxes[writer->format];
    if (writer->has_rows)
        buffer_put_text(writer->out, syntax->between_rows);
    else
        put_head(writer, cells);
    writer->has_rows = true;
    for (size_t i = 0; i < writer->column_count; i++) {
        buffer_put_text(writer->out, i ? syntax->between_cells : syntax->row_start);
        if (writer->json_keys)
            buffer_put_text(writer->out, writer->json_keys[i]);
        put_value(writer->out, writer->format, &cells[i]);
    }
    buffer_put_text(writer->out, syntax->row_end);
}

void table_writer_close(struct table_writer *writer)
{
    if (!writer)
        return;
    if (writer->console)
        console_table_close(writer->console);
    if (!writer->has_rows)
        put_head(writer, NULL);
    buffer_put_text(writer->out, syntaxes[writer->format].table_end);
    array_free_strings(writer->json_keys);
    buffer_free(&writer->spelling);
    free(writer);
}
