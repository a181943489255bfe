/* The CSV files of --stats: one for each domain, and one with a row for each. */
#include "base/array.h"
#include "model/relay.h"
#include "report/run_summary.h"
#include "report/statistics_table.h"

struct stats_files {
    struct relay relay; /* to the statistics' sink */
    const struct destination *destination;
    struct statistics *statistics;
};

static bool pass_batch(struct sink *sink, const struct process *process, struct batch batch, struct error *err)
{
    return sink_write(((struct stats_files *)sink)->relay.next, process, batch, err);
}

static bool write_file(const struct stats_files *files, const char *stem, const struct statistic_list *rows,
                       struct error *err)
{
    if (!statistic_list_count(rows))
        return true;
    char *name = xasprintf("%s_stats.csv", stem);
    struct buffer file;
    bool ok = destination_create(files->destination, name, &file, err);
    free(name);
    if (ok)
        statistics_put_stats_csv(&file, rows);
    return ok && buffer_close(&file, err);
}

static bool write_files(struct sink *sink, struct error *err)
{
    const struct stats_files *files = (struct stats_files *)sink;
    struct statistic_list sums = {0};
    bool ok = true;
    for (unsigned domain = 0; ok && domain < DOMAIN_COUNT; domain++) {
        struct statistic_list rows = statistic_list_of_domains(files->statistics, 1U << domain);
        size_t count = statistic_list_count(&rows);
        if (count)
            statistic_list_add(&sums, statistic_list_sum(&rows, 0, count, domain_names[domain].name));
        ok = write_file(files, domain_names[domain].stem, &rows, err);
        statistic_list_free(&rows);
    }
    statistic_list_sort(&sums);
    ok = ok && write_file(files, "domain", &sums, err);
    statistic_list_free(&sums);
    return ok;
}

static void close_files(struct sink *sink)
{
    struct stats_files *files = (struct stats_files *)sink;
    sink_close(files->relay.next);
    statistics_close(files->statistics);
    free(files);
}

struct sink *stats_files_open(const struct trace *trace, const struct destination *destination,
                              const struct write_options *options, struct run_summary *summary)
{
    static const struct sink_ops ops = {NULL, pass_batch, relay_end_process, write_files, close_files};
    struct statistics *statistics = statistics_open(
        &(struct statistics_options){.grouping.kernel_rename = options->kernel_rename, .borrows_names = true});
    struct stats_files *files = xmalloc(sizeof *files);
    *files = (struct stats_files){{{&ops, 0}, statistics_sink(statistics, trace)}, destination, statistics};
    if (summary)
        run_summary_share_sink(summary, files->relay.next);
    return &files->relay.sink;
}

void stats_files_supersede(struct destination *destination, const struct write_options *options)
{
    for (unsigned domain = 0; domain < DOMAIN_COUNT; domain++)
        if (options->traced_domains >> domain & 1)
            destination_supersede(destination, "_%s_stats.csv", domain_names[domain].stem);
}
