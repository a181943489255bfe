#include "page/results_data.h"

#include "base/array.h"
#include "base/files.h"
#include "report/analysis_tables.h"
#include "report/domain_titles.h"

#include <math.h>

enum { MOST_ROWS = 2000, MOST_BARS = 32, MATRIX_SIDE = 128, MOST_FINDINGS = 20, MOST_SENTENCES = 10 };

static void put_sentences(struct page_data *data, const char *opening, char *const *sentences)
{
    data_open(data, opening);
    for (size_t i = 0; i < MIN(arrlenu(sentences), MOST_SENTENCES); i++)
        data_put_text(data, NULL, sentences[i]);
    if (arrlenu(sentences) > MOST_SENTENCES) {
        buffer_printf(&data->scratch, "And %zu more.", arrlenu(sentences) - MOST_SENTENCES);
        data_put_scratch(data, NULL);
    }
    data_close(data, ']');
}

static void put_findings(struct page_data *data, const struct analysis *analysis)
{
    data_open(data, "\"findings\":[");
    for (size_t i = 0; i < MIN(arrlenu(analysis->findings), MOST_FINDINGS); i++) {
        const struct finding *finding = &analysis->findings[i];
        data_open(data, "{");
        data_put_text(data, "title", finding->title);
        data_put_text(data, "advice", finding->advice);
        put_sentences(data, "\"evidence\":[", finding->evidence);
        data_put_number(data, "cost", finding->cost_ns);
        if (finding->end_ns) {
            data_put_number(data, "start", finding->start_ns - analysis->first_ns);
            data_put_number(data, "end", finding->end_ns - analysis->first_ns);
        }
        data_close(data, '}');
    }
    data_close(data, ']');
}

static void put_cell(struct page_data *data, struct cell cell)
{
    if (cell.type == CELL_TEXT) {
        buffer_put(&data->scratch, cell.text, MIN(cell.length, data->text_limit + 1));
        data_put_scratch(data, NULL);
    } else if (cell.type == CELL_INTEGER && cell.integer >= 0) {
        data_put_number(data, NULL, (uint64_t)cell.integer);
    } else if (cell.type == CELL_REAL && isfinite(cell.real)) {
        buffer_printf(&data->json, "%.6g,", cell.real);
    } else {
        data_open(data, "null,");
    }
}

static void put_table(struct page_data *data, const struct result_table *table)
{
    static const char *const quantities[] = {
        [QUANTITY_TEXT] = "text",         [QUANTITY_ID] = "id",          [QUANTITY_COUNT] = "count",
        [QUANTITY_DURATION] = "duration", [QUANTITY_MOMENT] = "moment",  [QUANTITY_BYTES] = "bytes",
        [QUANTITY_RATE] = "rate",         [QUANTITY_PERCENT] = "percent"};
    buffer_printf(&data->json, "{\"key\":\"%s\",\"title\":\"%s\",\"omitted\":%zu,\"columns\":[", table->key,
                  table->title, table->omitted_count);
    for (const struct result_column *column = table->columns; column < table->columns + table->column_count; column++)
        buffer_printf(&data->json, "{\"key\":\"%s\",\"heading\":\"%s\",\"quantity\":\"%s\"},", column->key,
                      column->heading ? column->heading : "", quantities[column->quantity]);
    data_close(data, ']');
    data_open(data, "\"cells\":[");
    for_each_in (cell, table->cells)
        put_cell(data, *cell);
    data_close(data, ']');
    data_close(data, '}');
}

/* The page's profile has all that these two tables have, and histograms. */
static void put_tables(struct page_data *data, const struct analysis *analysis, size_t row_limit)
{
    struct result_table *tables = analysis_tables(analysis, row_limit);
    data_open(data, "\"tables\":[");
    for_each_in (table, tables)
        if (table->row_count && strcmp(table->key, "kernels") != 0 && strcmp(table->key, "host") != 0)
            put_table(data, table);
    data_close(data, ']');
    analysis_tables_free(tables);
}

static void put_histogram(struct page_data *data, const struct distribution *distribution)
{
    struct histogram_bar *bars = distribution_histogram(distribution, MOST_BARS);
    data_open(data, "\"bars\":[");
    for_each_in (bar, bars) {
        data_put_number(data, NULL, bar->low_ns);
        data_put_number(data, NULL, bar->count);
    }
    data_close(data, ']');
    arrfree(bars);
}

static void put_slowest(struct page_data *data, const struct analysis *analysis, const struct profile_row *row)
{
    data_open(data, "\"slowest\":[");
    for (size_t i = 0; i < MIN(profile_row_distribution(row).durations.count, SLOWEST_KEPT); i++) {
        struct instance instance = profile_row_slowest(row, i);
        data_open(data, "[");
        data_put_number(data, NULL, instance.start_ns - analysis->first_ns);
        data_put_number(data, NULL, instance.duration_ns);
        analysis_put_process(&data->scratch, trace_process(analysis->trace, instance.process));
        data_put_scratch(data, NULL);
        data_close(data, ']');
    }
    data_close(data, ']');
}

static void put_profile_row(struct page_data *data, const struct analysis *analysis, const struct profile_row *row)
{
    struct distribution distribution = profile_row_distribution(row);
    const struct durations *durations = &distribution.durations;
    data_open(data, "{");
    analysis_put_name(&data->scratch, analysis->trace, row->name, row->site);
    data_put_scratch(data, "name");
    data_put_number(data, "domain", row->domain);
    data_put_number(data, "count", durations->count);
    data_put_number(data, "total", profile_row_total_ns(row));
    if (!domain_is_of_device(row->domain))
        data_put_number(data, "self", row->self_ns);
    data_put_number(data, "min", durations->min);
    data_put_number(data, "median", distribution_percentile(&distribution, 50));
    data_put_number(data, "p99", distribution_percentile(&distribution, 99));
    data_put_number(data, "max", durations->max);
    put_histogram(data, &distribution);
    put_slowest(data, analysis, row);
    data_close(data, '}');
}

static bool weigh_in_domain(const struct profile_row *row, const void *domain, uint64_t *weight)
{
    *weight = profile_row_total_ns(row);
    return row->domain == *(const enum domain *)domain;
}

/* Each domain has a limit of its own, so that a million ranges do not crowd out the kernels. */
static void put_profile(struct page_data *data, const struct analysis *analysis, size_t row_limit)
{
    size_t counts[DOMAIN_COUNT] = {0};
    for_each_in (row, analysis->profile)
        counts[row->domain]++;
    struct heap_item *shown = NULL;
    for (enum domain domain = 0; domain < DOMAIN_COUNT; domain++) {
        if (!counts[domain])
            continue;
        struct heap_item *chosen =
            profile_rows_choose(analysis->profile, weigh_in_domain, &domain, row_limit, &counts[domain]);
        for_each_in (item, chosen)
            arrput(shown, *item);
        arrfree(chosen);
    }
    profile_rows_order_by_total(analysis->profile, shown);
    data_open(data, "\"profile\":[");
    for (size_t i = 0; i < arrlenu(shown) && !data_is_over_budget(data); i++)
        put_profile_row(data, analysis, &analysis->profile[shown[i].value]);
    arrfree(shown);
    data_close(data, ']');
    data_open(data, "\"domains\":[");
    for (enum domain domain = 0; domain < DOMAIN_COUNT; domain++)
        buffer_printf(&data->json, "{\"key\":\"%s\",\"title\":\"%s\",\"nameCount\":%zu},", domain_names[domain].name,
                      domain_title(domain), counts[domain]);
    data_close(data, ']');
}

/* Ranks are summed in blocks if there are too many. Four numbers a cell: sender, receiver, messages and bytes. */
static void put_matrix(struct page_data *data, const struct message_total *messages)
{
    uint64_t rank_count = 0;
    for_each_in (cell, messages)
        if (cell->sender >= 0 && cell->receiver >= 0)
            rank_count = MAX(rank_count, (uint64_t)MAX(cell->sender, cell->receiver) + 1);
    if (!rank_count)
        return;
    uint64_t block = (rank_count - 1) / MATRIX_SIDE + 1;
    struct message_total(*sums)[MATRIX_SIDE] = xcalloc(MATRIX_SIDE, sizeof *sums);
    for_each_in (cell, messages) {
        if (cell->sender < 0 || cell->receiver < 0)
            continue;
        struct message_total *sum = &sums[(uint64_t)cell->sender / block][(uint64_t)cell->receiver / block];
        sum->count += cell->count;
        sum->bytes += cell->bytes;
    }
    data_open(data, "\"matrix\":{\"cells\":[");
    for (size_t i = 0; i < (size_t)MATRIX_SIDE * MATRIX_SIDE; i++) {
        const struct message_total *sum = &sums[i / MATRIX_SIDE][i % MATRIX_SIDE];
        uint64_t numbers[] = {i / MATRIX_SIDE, i % MATRIX_SIDE, sum->count, sum->bytes};
        for (size_t k = 0; sum->count && k < COUNT_OF(numbers); k++)
            data_put_number(data, NULL, numbers[k]);
    }
    data_close(data, ']');
    data_put_number(data, "ranks", rank_count);
    data_put_number(data, "block", block);
    data_close(data, '}');
    free(sums);
}

static void put_run(struct page_data *data, const struct analysis *analysis)
{
    const struct trace *trace = analysis->trace;
    const struct process *first = NULL;
    struct map hosts = {0}, sources = {0}, commands = {0};
    uint64_t ranked = 0;
    for (uint32_t i = 0; i < trace->processes.count; i++) {
        const struct process *process = trace_process(trace, i);
        first = !first || (uint64_t)process->rank < (uint64_t)first->rank ? process : first;
        ranked += process->rank != NO_RANK;
        map_put(&hosts, process->host.hostname, 1);
        map_put(&sources, process->source, 1);
        map_put(&commands, process->command, 1);
    }
    /* Some tools put a label such as "MPI Rank 0" for the command. */
    bool is_of_all = first && (ranked < 2 || commands.count < ranked);
    data_put_text(data, "command", is_of_all ? trace_text(trace, first->command) : "");
    data_put_text(data, "host", first ? trace_text(trace, first->host.hostname) : "");
    data_put_text(data, "source", first ? path_base_name(trace_text(trace, first->source)) : "");
    data_put_number(data, "hostCount", hosts.count);
    data_put_number(data, "sourceCount", sources.count);
    data_put_number(data, "processCount", trace->processes.count);
    data_put_number(data, "rankCount", ranked);
    data_put_number(data, "eventCount", analysis->event_count);
    data_put_number(data, "runTime", analysis->run_ns);
    data_put_number(data, "threshold", DEFAULT_THRESHOLD_PERCENT);
    map_free(&hosts);
    map_free(&sources);
    map_free(&commands);
}

void results_data_put(struct page_data *data, const struct analysis *analysis, char *const *warnings)
{
    for (size_t row_limit = MOST_ROWS;; row_limit /= 2) {
        data_open(data, "{");
        put_run(data, analysis);
        put_sentences(data, "\"warnings\":[", warnings);
        put_findings(data, analysis);
        put_matrix(data, analysis->messages);
        put_tables(data, analysis, row_limit);
        put_profile(data, analysis, row_limit);
        data_close(data, '}');
        if (!data_is_over_budget(data))
            return;
        data_start_over(data);
    }
}
