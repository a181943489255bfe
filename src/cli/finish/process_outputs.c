#include "cli/finish/process_outputs.h"

#include "base/array.h"
#include "cli/finish/config.h"
#include "cli/finish/publishing.h"
#include "cli/finish/side_files.h"
#include "cli/output/pipeline.h"

static bool accept_batch(struct sink *sink, const struct process *process, struct batch batch, struct error *err)
{
    (void)sink, (void)process, (void)batch, (void)err;
    return true;
}

/* A sink that fails once it has seen enough. */
struct scale {
    struct sink sink;
    uint64_t bytes, least_bytes;
};

static bool weigh_batch(struct sink *sink, const struct process *process, struct batch batch, struct error *err)
{
    (void)process;
    struct scale *scale = (struct scale *)sink;
    scale->bytes += batch.size;
    return scale->bytes < scale->least_bytes || error_set(err, "there are records");
}

static bool has_losses(const struct trace *trace)
{
    return trace->processes.count && arrlenu(trace_process(trace, 0)->losses);
}

bool process_outputs_are_due(const struct spool *spool, const struct spooled_process *spooled, uint64_t least_bytes)
{
    static const struct sink_ops ops = {.write = weigh_batch};
    struct trace trace;
    struct feed feed;
    struct error ignored;
    trace_init(&trace);
    struct scale scale = {.sink = {&ops, least_bytes ? NEED_EVERYTHING : 0}, .least_bytes = least_bytes};
    feed_init(&feed, &trace, &scale.sink);
    struct process *process = spool_describe(spool, spooled, &trace);
    bool due = !spool_read(spool, spooled, process, KERNEL_NAMES_MANGLED, &feed, &ignored) || has_losses(&trace);
    feed_free(&feed);
    trace_free(&trace);
    return due;
}

static struct process *describe(const struct process_outputs *outputs, struct trace *trace)
{
    const struct traced_run *run = outputs->run;
    struct process *process = spool_describe(outputs->spool, outputs->spooled, trace);
    if (process->rank == NO_RANK)
        process->rank = job_rank_of(outputs->spooled->environment, run->settings->rank_variables).rank;
    if (process->rank == NO_RANK)
        process->rank = run->job.rank;
    if (outputs->name->prefix) {
        struct buffer config = {0};
        config_put(&config, outputs);
        process->config = trace_intern(trace, buffer_text(&config));
        buffer_free(&config);
    }
    return process;
}

static bool read_into(const struct process_outputs *outputs, struct trace *trace, struct sink *sink,
                      struct tally *tally, struct error *err)
{
    struct feed feed;
    struct sink *counter = tally_open(sink, tally);
    feed_init(&feed, trace, counter);
    enum kernel_naming naming = trace_settings_naming(outputs->run->settings);
    bool ok = spool_read(outputs->spool, outputs->spooled, describe(outputs, trace), naming, &feed, err) &&
              sink_finish(sink, err);
    feed_free(&feed);
    sink_close(counter);
    return ok;
}

/* For a process that gets no files: what it lost, and what it has to say, must still be told. */
static bool read_only(struct process_outputs *outputs, struct error *err)
{
    static const struct sink_ops ops = {.write = accept_batch};
    return read_into(outputs, &outputs->trace, &(struct sink){&ops, 0}, &outputs->tally, err);
}

static bool write_requested(struct process_outputs *outputs, struct destination *destination, struct error *err)
{
    const struct trace_settings *settings = outputs->run->settings;
    struct write_options options = trace_settings_writing(settings);
    struct sink **others = NULL;
    if (settings->statistics == TRISTATE_TRUE && settings->formats & 1U << FORMAT_CSV) {
        arrput(others, stats_files_open(&outputs->trace, destination, &options, outputs->summary));
        stats_files_supersede(destination, &options);
    } else if (outputs->summary) {
        arrput(others, run_summary_sink(outputs->summary, &outputs->trace));
    }
    output_formats_supersede(settings->formats, destination, &options);
    struct sink *sink = pipeline_open(&outputs->trace, destination, settings->formats, &options, others, err);
    bool ok = sink && read_into(outputs, &outputs->trace, sink, &outputs->tally, err);
    sink_close(sink);
    return ok;
}

/* rocprofv3 keeps OpenMP's events in the database alone, so scripts expect one wherever there are any. That is only
 * known after reading; but reading again costs little beside writing a database that nobody asked for. */
static bool add_database(struct process_outputs *outputs, const struct destination *destination, struct error *err)
{
    struct write_options options = trace_settings_writing(outputs->run->settings);
    struct trace trace;
    struct tally tally;
    trace_init(&trace);
    struct sink *sink = pipeline_open(&trace, destination, 1U << FORMAT_ROCPD, &options, NULL, err);
    outputs->added_database = sink && read_into(outputs, &trace, sink, &tally, err);
    sink_close(sink);
    trace_free(&trace);
    return outputs->added_database;
}

static bool write_files(struct process_outputs *outputs, struct error *err)
{
    struct destination *destination = publishing_open(outputs->name, outputs->spooled, outputs->run_start_ns, err);
    bool ok = destination && write_requested(outputs, destination, err);
    if (ok && outputs->tally.has_openmp && !(outputs->run->settings->formats & 1U << FORMAT_ROCPD))
        ok = add_database(outputs, destination, err);
    if (ok && (outputs->tally.record_count || has_losses(&outputs->trace)))
        ok = outputs->published = publishing_finish(outputs->name, outputs->spooled, destination, err);
    destination_close(destination);
    return ok;
}

bool process_outputs_write(struct process_outputs *outputs, struct error *err)
{
    trace_init(&outputs->trace);
    uint64_t least_bytes = outputs->run->settings->least_bytes;
    if (!outputs->name->prefix || outputs->spooled->empty ||
        (least_bytes && !process_outputs_are_due(outputs->spool, outputs->spooled, least_bytes))) {
        bool ok = read_only(outputs, err);
        outputs->too_small = least_bytes && outputs->tally.record_count;
        return ok && (!outputs->name->prefix || side_files_write(outputs, err));
    }
    if (write_files(outputs, err))
        return side_files_write(outputs, err);
    /* A disk that is too full for the files has probably cost events too. */
    struct error ignored;
    trace_free(&outputs->trace);
    trace_init(&outputs->trace);
    read_only(outputs, &ignored);
    return false;
}
