/* weft summary */
#include "analysis/summary_tables.h"
#include "base/array.h"
#include "base/log.h"
#include "base/terminal.h"
#include "cli/commands.h"
#include "cli/output/output_formats.h"
#include "cli/team/input_shares.h"
#include "cli/team/mpi_team.h"
#include "report/statistics_table.h"

#include <unistd.h>

struct summary_settings {
    struct input_options input;
    struct output_options output;
    enum table_format format;
    bool domain_summary, by_rank, truncate_kernels, mangled_kernels;
    const char **categories;
    enum mpi_use mpi;
};

#define SETTING(member) OPTION_FIELD(struct summary_settings, member)

static const struct option_group format_options = {
    "Output",
    (const struct command_option[]){
        {"format", 'f', OPTION_CHOICE, SETTING(format), .alias = "output-format", .argument = "FORMAT",
         .choices = table_format_names, .refused_choices = table_formats_refused, .fallback = "console",
         .help = "all but console write a file for each table"},
        {0},
    },
};

static const struct option_group table_options = {
    "Tables",
    (const struct command_option[]){
        {"domain-summary", 0, OPTION_FLAG, SETTING(domain_summary),
         .help = "add a table with a row for each of the others"},
        {"summary-by-rank", 0, OPTION_FLAG, SETTING(by_rank), .help = "add a twin of each table, process by process"},
        {"region-categories", 0, OPTION_LIST, SETTING(categories), .argument = "WORD",
         .suggestions = "KERNEL MEMORY SCRATCH GRAPH MARKER HIP HSA RCCL OMPT MPI CUDA OPENCL NONE",
         .help = "only these tables: KERNEL, MEMORY, SCRATCH, GRAPH, MARKER, HIP, HSA, RCCL, OMPT and so on; "
                 "NONE for all tables of device work"},
        {"truncate-kernels", 0, OPTION_FLAG, SETTING(truncate_kernels),
         .help = "group kernels by their bare function name"},
        {"mangled-kernels", 0, OPTION_FLAG, SETTING(mangled_kernels), .help = "group kernels by their raw symbol"},
        {0},
    },
};

struct summary {
    const struct summary_settings *settings;
    const struct team *team;
    struct statistics *statistics;
    struct summary_table *tables;    /* array */
    struct destination *destination; /* NULL for the console */
    struct buffer console;
};

static struct summary_table *choose_tables(const char **words, const struct category *categories, bool tells)
{
    struct summary_table *tables = NULL;
    if (!words)
        summary_tables_add_all(&tables, categories);
    for (size_t i = 0; i < arrlenu(words); i++) {
        char *list = xstrdup(words[i]), *rest;
        for (char *word = strtok_r(list, ", ", &rest); word; word = strtok_r(NULL, ", ", &rest))
            if (!summary_tables_add_named(&tables, categories, word) && tells)
                log_notice("--region-categories %s: there are no such records", word);
        free(list);
    }
    return tables;
}

static char *name_file(const struct summary_settings *settings, const char *table, bool by_process)
{
    return xasprintf("%s_summary%s.%s", table, by_process ? "_by_rank" : "", table_format_names[settings->format]);
}

/* The files that these options would give for a trace with records of every kind. */
static void supersede_tables(const struct summary_settings *settings, struct destination *destination)
{
    struct category *categories = NULL;
    for (size_t i = 0; i < KNOWN_CATEGORY_COUNT; i++)
        arrput(categories, known_categories[i]);
    struct summary_table *tables = choose_tables(settings->categories, categories, false);
    for (size_t i = 0; i < arrlenu(tables) + settings->domain_summary; i++) {
        for (int by_process = 0; by_process <= settings->by_rank; by_process++) {
            char *name = name_file(settings, i < arrlenu(tables) ? tables[i].name : "domain", by_process);
            destination_supersede(destination, "_%s", name);
            free(name);
        }
    }
    summary_tables_free(tables);
    arrfree(categories);
}

static void print_table(struct buffer *out, const char *title, const struct statistic_list *rows)
{
    buffer_printf(out, "\n%s_SUMMARY%s:\n", title, rows->by_process ? "_BY_RANK" : "");
    if (terminal_width(out))
        statistics_put_for_terminal(out, rows, UNIT_AUTOMATIC);
    else
        statistics_put_rocpd(out, TABLE_CONSOLE, rows);
}

static bool write_table(struct summary *summary, const struct summary_table *table, const struct statistic_list *rows,
                        struct error *err)
{
    if (!summary->destination) {
        print_table(&summary->console, table->title, rows);
        return true;
    }
    enum table_format format = summary->settings->format;
    char *name = name_file(summary->settings, table->name, rows->by_process);
    struct buffer file;
    bool ok = destination_create(summary->destination, name, &file, err);
    free(name);
    if (ok)
        statistics_put_rocpd(&file, format, rows);
    return ok && buffer_close(&file, err);
}

static bool write_tables(struct summary *summary, bool by_process, struct error *err)
{
    struct statistic_list sums = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < arrlenu(summary->tables); i++) {
        const struct summary_table *table = &summary->tables[i];
        struct statistic_list rows = summary_table_rows(table, summary->statistics, by_process);
        ok = write_table(summary, table, &rows, err);
        for (size_t first = 0, end; summary->settings->domain_summary && first < statistic_list_count(&rows);
             first = end) {
            end = statistic_list_end_of_process(&rows, first);
            statistic_list_add(&sums, statistic_list_sum(&rows, first, end, table->title));
        }
        statistic_list_free(&rows);
    }
    statistic_list_sort(&sums);
    if (ok && statistic_list_count(&sums))
        ok = write_table(summary, &(struct summary_table){.name = "domain", .title = "DOMAIN"}, &sums, err);
    statistic_list_free(&sums);
    return ok;
}

static bool gather(struct summary *summary, struct inputs *inputs, struct error *err)
{
    const struct summary_settings *settings = summary->settings;
    summary->statistics = statistics_open(&(struct statistics_options){
        .grouping = {.kernel_rename = settings->input.kernel_rename,
                     .kernel_naming = settings->mangled_kernels    ? KERNEL_NAMES_MANGLED
                                      : settings->truncate_kernels ? KERNEL_NAMES_TRUNCATED
                                                                   : KERNEL_NAMES_DEMANGLED,
                     .as_rocpd = true},
        .by_process = settings->by_rank,
        .borrows_names = true,
    });
    struct sink *sink = statistics_sink(summary->statistics, inputs_trace(inputs));
    bool ok = inputs_read_shared(inputs, sink, summary->team, err) && sink_finish(sink, err);
    sink_close(sink);
    if (ok && summary->team)
        statistics_gather(summary->statistics, summary->team);
    if (ok && inputs_record_count(inputs))
        summary->tables = choose_tables(settings->categories, statistics_categories(summary->statistics), true);
    return ok;
}

static bool summarise(struct summary *summary, struct inputs *inputs, struct error *err)
{
    const struct summary_settings *settings = summary->settings;
    bool ok = true;
    if (settings->format == TABLE_CONSOLE)
        buffer_attach(&summary->console, STDOUT_FILENO, "standard output");
    else if (team_leads(summary->team))
        ok = (summary->destination = inputs_open_destination(inputs, &settings->output, err));
    ok = team_agree(summary->team, ok, err) && gather(summary, inputs, err);
    if (!ok || !team_leads(summary->team))
        return ok;
    if (summary->destination)
        supersede_tables(settings, summary->destination);
    return write_tables(summary, false, err) && (!settings->by_rank || write_tables(summary, true, err)) &&
           (summary->destination ? destination_publish(summary->destination, err)
                                 : buffer_close(&summary->console, err));
}

static int summarise_in_team(struct invocation *call, const struct team *team, struct error *err)
{
    struct summary summary = {.settings = call->settings, .team = team};
    struct inputs *inputs;
    int status = inputs_open_shared(&inputs, call, &summary.settings->input, team, SHARE_AMONG_ALL, err);
    if (status == EXIT_SUCCESS && !summarise(&summary, inputs, err))
        status = EXIT_FAILURE;
    buffer_free(&summary.console);
    destination_close(summary.destination);
    summary_tables_free(summary.tables);
    statistics_close(summary.statistics);
    inputs_close(inputs);
    return status;
}

static int run_summary_command(struct invocation *call, struct error *err)
{
    return mpi_team_run(summarise_in_team, ((const struct summary_settings *)call->settings)->mpi, call, err);
}

const struct command summary_command = {
    .name = "summary",
    .usage = "[options] INPUT...",
    .summary = "show how often each kernel, call and range ran, and for how long",
    .description = "Sums up one or more traces by name, in a table for each kind of record. For example:\n"
                   "  weft summary out_results.db\n"
                   "  weft summary --region-categories KERNEL --summary-by-rank -f csv run/",
    .groups =
        (const struct group_use[]){
            {&input_path_options, offsetof(struct summary_settings, input)},
            {&input_filter_options, offsetof(struct summary_settings, input)},
            {&table_options, 0},
            {&format_options, 0},
            {&output_path_options, offsetof(struct summary_settings, output)},
            {&input_naming_options, offsetof(struct summary_settings, input)},
            {&mpi_team_options, offsetof(struct summary_settings, mpi)},
            {0},
        },
    .settings_size = sizeof(struct summary_settings),
    .operands = OPERANDS_FILES,
    .run = run_summary_command,
};
