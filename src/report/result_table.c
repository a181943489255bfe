/* Writes the tables of analysis_tables.h. */
#include "base/amount.h"
#include "base/array.h"
#include "base/time_unit.h"
#include "report/analysis_tables.h"

/* For people: "7.03 ms", "1,024", "3.50 GB/s". */
static void quantity_put(struct buffer *out, enum quantity quantity, struct cell cell)
{
    if (cell.type == CELL_NULL)
        return;
    switch (quantity) {
    case QUANTITY_TEXT:
        buffer_put(out, cell.text, cell.length);
        break;
    case QUANTITY_ID:
        buffer_put_i64(out, cell.integer);
        break;
    case QUANTITY_COUNT:
        amount_put_count(out, (uint64_t)cell.integer);
        break;
    case QUANTITY_DURATION:
        if (cell.integer)
            time_put_rounded(out, (double)cell.integer, UNIT_AUTOMATIC);
        else
            buffer_put_char(out, '0');
        break;
    case QUANTITY_MOMENT:
        buffer_printf(out, "%.6f s", time_in_unit((double)cell.integer, UNIT_SEC));
        break;
    case QUANTITY_BYTES:
        amount_put_bytes(out, (double)cell.integer);
        break;
    case QUANTITY_RATE:
        amount_put_bytes(out, cell.real);
        buffer_put_text(out, "/s");
        break;
    case QUANTITY_PERCENT:
        buffer_printf(out, "%.1f%%", cell.real);
        break;
    }
}

/* People are spared a column that has nothing in it. */
static bool is_for_people(const struct result_table *table, size_t column)
{
    for (size_t row = 0; table->columns[column].heading && row < table->row_count; row++) {
        struct cell cell = table->cells[row * table->column_count + column];
        if (cell.type != CELL_NULL && (table->columns[column].quantity != QUANTITY_DURATION || cell.integer))
            return true;
    }
    return false;
}

static struct cell spell(struct buffer *text, enum quantity quantity, struct cell cell)
{
    if (quantity == QUANTITY_TEXT)
        return cell;
    text->length = 0;
    quantity_put(text, quantity, cell);
    return (struct cell){.type = CELL_NUMBER, .text = buffer_text(text), .length = text->length};
}

void result_table_put(struct buffer *out, const struct result_table *table)
{
    struct column *columns = xcalloc(table->column_count, sizeof *columns);
    struct cell *cells = xcalloc(table->column_count, sizeof *cells);
    struct buffer *texts = xcalloc(table->column_count, sizeof *texts);
    size_t *shown = xcalloc(table->column_count, sizeof *shown), count = 0;
    for (size_t i = 0; i < table->column_count; i++) {
        const struct result_column *column = &table->columns[i];
        if (!is_for_people(table, i))
            continue;
        shown[count] = i;
        columns[count++] = (struct column){column->heading, true, column->optional};
    }

    struct table_writer *writer = count ? table_writer_open(out, TABLE_CONSOLE, columns, count) : NULL;
    for (size_t row = 0; writer && row < table->row_count; row++) {
        for (size_t i = 0; i < count; i++) {
            struct cell cell = table->cells[row * table->column_count + shown[i]];
            cells[i] = spell(&texts[i], table->columns[shown[i]].quantity, cell);
        }
        table_writer_row(writer, cells);
    }
    table_writer_close(writer);
    for (size_t i = 0; i < count; i++)
        buffer_free(&texts[i]);
    free(columns);
    free(cells);
    free(texts);
    free(shown);
}
