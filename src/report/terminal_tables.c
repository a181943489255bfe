/* Statistics for a person at a terminal. */
#include "base/amount.h"
#include "base/array.h"
#include "report/statistics_table.h"

#include <inttypes.h>

enum { PID, HOST, NAME, CALLS, TOTAL, SHARE, AVERAGE, LONGEST, SHORTEST, DEVIATION, COLUMN_COUNT };

static const struct column columns[COLUMN_COUNT] = {
    [PID] = {.name = "Process"},
    [HOST] = {.name = "Host"},
    [NAME] = {.name = "Name"},
    [CALLS] = {.name = "Calls"},
    [TOTAL] = {.name = "Total"},
    [SHARE] = {.name = "Share"},
    [AVERAGE] = {.name = "Average"},
    [LONGEST] = {.name = "Max", .optional = true},
    [SHORTEST] = {.name = "Min", .optional = true},
    [DEVIATION] = {.name = "Std dev", .optional = true},
};

struct terminal_table {
    struct table_writer *writer;
    size_t first_column;
    enum time_unit unit;
    struct buffer cells[COLUMN_COUNT];
};

static struct terminal_table table_begin(struct buffer *out, size_t first_column, enum time_unit unit)
{
    return (struct terminal_table){
        .writer = table_writer_open(out, TABLE_CONSOLE, columns + first_column, COLUMN_COUNT - first_column),
        .first_column = first_column,
        .unit = unit};
}

static void table_end(struct terminal_table *table)
{
    table_writer_close(table->writer);
    for (size_t i = 0; i < COLUMN_COUNT; i++)
        buffer_free(&table->cells[i]);
}

static void end_row(struct terminal_table *table)
{
    struct cell cells[COLUMN_COUNT];
    for (size_t i = 0; i < COLUMN_COUNT; i++) {
        cells[i] = cell_text(buffer_text(&table->cells[i]), table->cells[i].length);
        if (i != NAME && i != HOST)
            cells[i].type = CELL_NUMBER;
        table->cells[i].length = 0;
    }
    table_writer_row(table->writer, cells + table->first_column);
}

/* The part of a row that also makes sense for a sum of unlike things. `whole` may be NULL. */
static void spell_totals(struct terminal_table *table, const struct statistic *row, const struct durations *whole)
{
    struct buffer *cells = table->cells;
    amount_put_count(&cells[CALLS], row->durations.count);
    time_put_rounded(&cells[TOTAL], (double)row->durations.total, table->unit);
    if (whole) {
        buffer_put_fixed(&cells[SHARE], durations_percent(&row->durations, whole), 1);
        buffer_put_char(&cells[SHARE], '%');
    }
}

static void put_row(struct terminal_table *table, const struct statistic *row, const struct durations *whole)
{
    struct buffer *cells = table->cells;
    const struct durations *durations = &row->durations;
    if (row->process) {
        buffer_put_u64(&cells[PID], row->process->pid);
        buffer_put_text(&cells[HOST], row->process->hostname);
    }
    buffer_put_text(&cells[NAME], *row->name ? row->name : "(no name)");
    if (row->unfinished)
        buffer_printf(&cells[NAME], " [%" PRIu64 " unfinished]", row->unfinished);
    spell_totals(table, row, whole);
    if (durations->total) {
        time_put_rounded(&cells[AVERAGE], durations_mean(durations), table->unit);
        time_put_rounded(&cells[LONGEST], (double)durations->max, table->unit);
        time_put_rounded(&cells[SHORTEST], (double)durations->min, table->unit);
    }
    if (durations->total && durations->count > 1)
        time_put_rounded(&cells[DEVIATION], durations_deviation(durations), table->unit);
    end_row(table);
}

void statistics_put_for_terminal(struct buffer *out, const struct statistic_list *rows, enum time_unit unit)
{
    struct terminal_table table = table_begin(out, rows->by_process ? PID : NAME, unit);
    for (size_t i = 0; i < statistic_list_count(rows);) {
        size_t end = statistic_list_end_of_process(rows, i);
        for (struct statistic whole = statistic_list_sum(rows, i, end, NULL); i < end; i++) {
            struct statistic row = statistic_list_at(rows, i);
            put_row(&table, &row, &whole.durations);
        }
    }
    table_end(&table);
}

/* The sections share about a screenful, but each gets a few rows. */
enum { OVERVIEW_ROWS = 36, FEWEST_SECTION_ROWS = 6 };

struct section {
    const char *title;
    struct statistic_list rows;
    bool hides_instants;
    char **names; /* array: those of the rows that the statistics do not hold */
};

static void add_section(struct section **sections, struct section section)
{
    if (statistic_list_count(&section.rows))
        arrput(*sections, section);
}

/* Adds to the construct's row, whatever its site. */
static void add_construct(struct section *constructs, struct statistic row)
{
    size_t length = row.site ? strcspn(row.name, " ") : strlen(row.name);
    for_each_in (known, constructs->rows.added) {
        if (strncmp(known->name, row.name, length) == 0 && !known->name[length]) {
            statistic_merge(known, &row);
            return;
        }
    }
    arrput(constructs->names, xstrndup(row.name, length));
    row.name = arrlast(constructs->names);
    statistic_list_add(&constructs->rows, row);
}

/* A thread's share of a parallel region is an implicit task; all else happens inside those. */
static void add_openmp_sections(struct section **sections, struct statistic_list rows)
{
    static const char region_prefix[] = "omp_implicit_task ";
    struct section regions = {.title = "OpenMP parallel regions, all threads"};
    struct section constructs = {.title = "OpenMP constructs, all threads", .hides_instants = true};
    for (size_t i = 0; i < statistic_list_count(&rows); i++) {
        struct statistic row = statistic_list_at(&rows, i);
        if (row.site && strncmp(row.name, region_prefix, strlen(region_prefix)) == 0)
            statistic_list_add(&regions.rows, statistic_list_sum(&rows, i, i + 1, row.site));
        else
            add_construct(&constructs, row);
    }
    statistic_list_sort(&constructs.rows);
    add_section(sections, regions);
    add_section(sections, constructs);
    statistic_list_free(&rows);
}

/* Returns whether the limit left room for every row. */
static bool put_section(struct terminal_table *table, const struct section *section, size_t row_limit)
{
    const struct statistic_list *rows = &section->rows;
    size_t count = statistic_list_count(rows), shown = count <= row_limit + 1 ? count : row_limit;
    while (section->hides_instants && shown > 1 && !statistic_list_at(rows, shown - 1).durations.total)
        shown--;
    struct statistic whole = statistic_list_sum(rows, 0, count, NULL);
    buffer_put_text(&table->cells[NAME], section->title);
    spell_totals(table, &whole, NULL);
    end_row(table);

    for (size_t i = 0; i < shown; i++) {
        buffer_put_text(&table->cells[NAME], "  ");
        struct statistic row = statistic_list_at(rows, i);
        put_row(table, &row, &whole.durations);
    }
    if (shown < count) {
        struct statistic rest = statistic_list_sum(rows, shown, count, NULL);
        buffer_put_text(&table->cells[NAME], "  and ");
        amount_put_count(&table->cells[NAME], count - shown);
        buffer_put_text(&table->cells[NAME], " more");
        spell_totals(table, &rest, &whole.durations);
        end_row(table);
    }
    return count <= row_limit + 1;
}

bool statistics_put_overview(struct buffer *out, const struct statistics *statistics, enum time_unit unit)
{
    struct section *sections = NULL;
    for (unsigned domain = 0; domain < DOMAIN_COUNT; domain++) {
        struct statistic_list rows = statistic_list_of_domains(statistics, 1U << domain);
        if (domain == DOMAIN_OMPT)
            add_openmp_sections(&sections, rows);
        else
            add_section(&sections, (struct section){.title = domain_names[domain].name, .rows = rows});
    }

    bool is_complete = true;
    struct terminal_table table = table_begin(out, NAME, unit);
    for (size_t i = 0; i < arrlenu(sections); i++) {
        if (i)
            end_row(&table);
        is_complete &= put_section(&table, &sections[i], MAX(OVERVIEW_ROWS / arrlenu(sections), FEWEST_SECTION_ROWS));
        statistic_list_free(&sections[i].rows);
        array_free_strings(sections[i].names);
    }
    table_end(&table);
    arrfree(sections);
    return is_complete;
}
