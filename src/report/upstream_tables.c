/* The layouts of rocprofv3 and rocpd, which scripts parse. */
#include "base/array.h"
#include "base/escape.h"
#include "base/terminal.h"
#include "report/console_table.h"
#include "report/statistics_table.h"

#include <unistd.h>

enum { NAME_WIDTH = 40, DOMAIN_WIDTH = 12, NUMBER_WIDTH = 15, PERCENT_WIDTH = 13 };

struct text_table {
    struct buffer *out;
    const char *indent;
    enum time_unit unit;
    size_t name_width, domain_width;
    struct buffer cell;
};

/* Leaves the name in `cell`, with nothing in it that would end the cell or the line. Returns its width. */
static size_t spell_name(struct text_table *table, const char *name)
{
    table->cell.length = 0;
    for (size_t length; *name; name += length) {
        if (*name == '|')
            buffer_put_char(&table->cell, '\\');
        length = 1 + strcspn(name + 1, "|");
        escape_terminal(&table->cell, name, length);
    }
    return text_width(buffer_text(&table->cell), table->cell.length);
}

static void put_text_head(struct text_table *table)
{
    const struct {
        const char *name;
        size_t width;
        bool has_unit;
    } headings[] = {{"NAME", table->name_width, false}, {"DOMAIN", table->domain_width, false},
                    {"CALLS", NUMBER_WIDTH, false},     {"DURATION", NUMBER_WIDTH, true},
                    {"AVERAGE", NUMBER_WIDTH, true},    {"PERCENT (INC)", PERCENT_WIDTH, false},
                    {"MIN", NUMBER_WIDTH, true},        {"MAX", NUMBER_WIDTH, true},
                    {"STDDEV", NUMBER_WIDTH, false}};
    buffer_printf(table->out, "%s|", table->indent);
    for (size_t i = 0; i < COUNT_OF(headings); i++) {
        table->cell.length = 0;
        buffer_put_text(&table->cell, headings[i].name);
        if (headings[i].has_unit)
            buffer_printf(&table->cell, " (%s)", time_unit_names[table->unit]);
        int padding = (int)(headings[i].width - table->cell.length);
        buffer_printf(table->out, " %*s%s%*s |", padding / 2, "", buffer_text(&table->cell), (padding + 1) / 2, "");
    }
    buffer_printf(table->out, "\n%s|", table->indent);
    for (size_t i = 0; i < COUNT_OF(headings); i++) {
        text_put_repeated(table->out, '-', headings[i].width + 2);
        buffer_put_char(table->out, '|');
    }
    buffer_put_char(table->out, '\n');
}

/* Moves what is in `cell` to the table, padded on the left for a number and else on the right. */
static void put_cell(struct text_table *table, size_t used, size_t width, bool is_number)
{
    size_t padding = width - MIN(used, width), length = table->cell.length;
    char *to = memset(buffer_reserve(table->out, padding + length + 3), ' ', padding + length + 2);
    memcpy(to + 1 + (is_number ? padding : 0), table->cell.data, length);
    to[padding + length + 2] = '|';
    table->out->length += padding + length + 3;
    table->cell.length = 0;
}

static void put_number(struct text_table *table, size_t width)
{
    put_cell(table, table->cell.length, width, true);
}

static void put_exact_time(struct text_table *table, uint128 ns)
{
    if (table->unit == UNIT_NSEC)
        durations_put_total(&table->cell, &(struct durations){.total = ns});
    else
        buffer_put_double(&table->cell, time_in_unit((double)ns, table->unit));
    put_number(table, NUMBER_WIDTH);
}

static void put_rounded_time(struct text_table *table, double ns)
{
    buffer_put_scientific(&table->cell, time_in_unit(ns, table->unit), 3);
    put_number(table, NUMBER_WIDTH);
}

static void put_text_row(struct text_table *table, const struct statistic *row, const struct durations *whole)
{
    const struct durations *durations = &row->durations;
    buffer_put_text(table->out, table->indent);
    buffer_put_char(table->out, '|');
    put_cell(table, spell_name(table, row->name), table->name_width, false);
    buffer_put_text(&table->cell, domain_names[row->domain].name);
    put_cell(table, table->cell.length, table->domain_width, false);
    buffer_put_u64(&table->cell, durations->count);
    put_number(table, NUMBER_WIDTH);
    put_exact_time(table, durations->total);
    put_rounded_time(table, durations_mean(durations));
    buffer_put_fixed(&table->cell, durations_percent(durations, whole), 6);
    put_number(table, PERCENT_WIDTH);
    put_exact_time(table, durations->min);
    put_exact_time(table, durations->max);
    put_rounded_time(table, durations_deviation(durations));
    buffer_put_char(table->out, '\n');
}

void statistics_put_rocprofv3(struct buffer *out, const char *title, const struct statistic_list *rows,
                              enum time_unit unit)
{
    struct text_table table = {.out = out,
                               .indent = out->fd == STDOUT_FILENO || out->fd == STDERR_FILENO ? "    " : "",
                               .unit = unit == UNIT_AUTOMATIC ? UNIT_NSEC : unit,
                               .name_width = NAME_WIDTH,
                               .domain_width = DOMAIN_WIDTH};
    size_t count = statistic_list_count(rows);
    for (size_t i = 0; i < count; i++) {
        struct statistic row = statistic_list_at(rows, i);
        size_t width = spell_name(&table, row.name);
        table.name_width = MAX(table.name_width, MIN(width, (size_t)WIDEST_PADDED_COLUMN));
        table.domain_width = MAX(table.domain_width, strlen(domain_names[row.domain].name));
    }
    buffer_printf(out, "\n%sROCPROFV3 %s%sSUMMARY:\n\n", table.indent, title, *title ? " " : "");
    put_text_head(&table);
    struct statistic whole = statistic_list_sum(rows, 0, count, NULL);
    for (size_t i = 0; i < count; i++) {
        struct statistic row = statistic_list_at(rows, i);
        put_text_row(&table, &row, &whole.durations);
    }
    buffer_put_char(out, '\n');
    buffer_free(&table.cell);
}

/* These two put a comma first. */
static void put_stats_integer(struct buffer *out, uint128 value)
{
    buffer_put_char(out, ',');
    durations_put_total(out, &(struct durations){.total = value});
}

static void put_stats_real(struct buffer *out, double value, int decimals, int decimals_if_small)
{
    buffer_put_char(out, ',');
    if (value > 0.01)
        buffer_put_fixed(out, value, decimals);
    else
        buffer_put_scientific(out, value, decimals_if_small);
}

void statistics_put_stats_csv(struct buffer *out, const struct statistic_list *rows)
{
    buffer_put_text(out, "\"Name\",\"Calls\",\"TotalDurationNs\",\"AverageNs\",\"Percentage\",\"MinNs\",\"MaxNs\","
                         "\"StdDev\"\n");
    struct statistic whole = statistic_list_sum(rows, 0, statistic_list_count(rows), NULL);
    for (size_t i = 0; i < statistic_list_count(rows); i++) {
        struct statistic row = statistic_list_at(rows, i);
        double percent = durations_percent(&row.durations, &whole.durations);
        escape_csv(out, row.name, strlen(row.name));
        put_stats_integer(out, row.durations.count);
        put_stats_integer(out, row.durations.total);
        put_stats_real(out, durations_mean(&row.durations), 6, 8);
        put_stats_real(out, percent, percent >= 1 ? 2 : 4, 3);
        put_stats_integer(out, row.durations.min);
        put_stats_integer(out, row.durations.max);
        put_stats_real(out, durations_deviation(&row.durations), 6, 8);
        buffer_put_char(out, '\n');
    }
}

/* `spelling` holds the digits of a value that is too large for an integer cell. */
static struct cell nanoseconds_cell(struct buffer *spelling, uint128 ns)
{
    if (ns <= INT64_MAX)
        return cell_integer((int64_t)ns);
    spelling->length = 0;
    durations_put_total(spelling, &(struct durations){.total = ns});
    return (struct cell){.type = CELL_NUMBER, .text = spelling->data, .length = spelling->length};
}

static const struct column rocpd_columns[] = {
    {.name = "ProcessID"},       {.name = "Hostname"},       {.name = "Name"},          {.name = "Calls"},
    {.name = "DURATION (nsec)"}, {.name = "AVERAGE (nsec)"}, {.name = "PERCENT (INC)"}, {.name = "MIN (nsec)"},
    {.name = "MAX (nsec)"},      {.name = "STD_DEV"}};
enum { PROCESS_COLUMN_COUNT = 2 };

static void put_rocpd_row(struct table_writer *writer, const struct statistic *row, const struct durations *whole)
{
    const struct durations *durations = &row->durations;
    const char *hostname = row->process ? row->process->hostname : "";
    struct buffer spellings[3] = {0};
    struct cell cells[COUNT_OF(rocpd_columns)] = {cell_integer(row->process ? (int64_t)row->process->pid : 0),
                                                  cell_of(hostname),
                                                  cell_of(row->name),
                                                  cell_integer((int64_t)durations->count),
                                                  nanoseconds_cell(&spellings[0], durations->total),
                                                  cell_real(durations_mean(durations)),
                                                  cell_real(durations_percent(durations, whole)),
                                                  nanoseconds_cell(&spellings[1], durations->min),
                                                  nanoseconds_cell(&spellings[2], durations->max),
                                                  durations->count > 1 ? cell_real(durations_deviation(durations))
                                                                       : (struct cell){.type = CELL_NULL}};
    table_writer_row(writer, row->process ? cells : cells + PROCESS_COLUMN_COUNT);
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        free(spellings[i].data);
}

void statistics_put_rocpd(struct buffer *out, enum table_format format, const struct statistic_list *rows)
{
    size_t skipped = rows->by_process ? 0 : PROCESS_COLUMN_COUNT;
    struct table_writer *writer =
        table_writer_open(out, format, rocpd_columns + skipped, COUNT_OF(rocpd_columns) - skipped);
    for (size_t i = 0; i < statistic_list_count(rows);) {
        size_t end = statistic_list_end_of_process(rows, i);
        for (struct statistic whole = statistic_list_sum(rows, i, end, NULL); i < end; i++) {
            struct statistic row = statistic_list_at(rows, i);
            put_rocpd_row(writer, &row, &whole.durations);
        }
    }
    table_writer_close(writer);
}
