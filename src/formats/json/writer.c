#include "formats/json/writer.h"

#include "formats/json/definitions.h"
#include "formats/json/records.h"

struct json_writer {
    struct sink sink;
    const struct trace *trace;
    const struct destination *destination;
    const struct write_options *options;
    struct buffer file;
    struct escape_cache strings;
    bool has_processes;
    struct json_records records; /* of the current process, as are the totals */
    struct name_totals totals;
};

static bool begin_process(struct sink *sink, const struct process *process, struct error *err)
{
    (void)err;
    struct json_writer *writer = (struct json_writer *)sink;
    buffer_put_text(&writer->file, writer->has_processes ? "," : "");
    /* The reader chooses processes by these two, so they come first. */
    buffer_put_text(&writer->file, "{\"guid\":");
    escape_json(&writer->file, process->guid, strlen(process->guid));
    if (process->rank != NO_RANK)
        buffer_printf(&writer->file, ",\"rank\":%lld", (long long)process->rank);
    buffer_put_text(&writer->file, ",\"buffer_records\":{");
    writer->has_processes = true;

    writer->records = (struct json_records){.trace = writer->trace,
                                            .process = process,
                                            .kernel_rename = writer->options->kernel_rename,
                                            .strings = &writer->strings};
    json_arrays_begin(&writer->records.arrays, &writer->file, destination_staging_folder(writer->destination),
                      json_records_spell);
    operations_init(&writer->records.operations, writer->trace);
    return true;
}

static bool write_batch(struct sink *sink, const struct process *process, struct batch batch, struct error *err)
{
    (void)process;
    struct json_writer *writer = (struct json_writer *)sink;
    json_records_add(&writer->records, batch);
    if (writer->options->statistics)
        for_each_event (record, batch)
            name_totals_add(&writer->totals, record, trace_domain(writer->trace, record),
                            record_shown_name(record, writer->options->kernel_rename));
    return json_arrays_settle(&writer->records.arrays, err);
}

static bool put_array_after(struct json_writer *writer, const char *text, unsigned array, struct error *err)
{
    buffer_put_text(&writer->file, text);
    return json_arrays_put(&writer->records.arrays, array, err);
}

static bool end_process(struct sink *sink, const struct process *process, struct error *err)
{
    struct json_writer *writer = (struct json_writer *)sink;
    struct buffer *file = &writer->file;
    if (!json_arrays_put_records(&writer->records.arrays, err) ||
        !put_array_after(writer, "},\"callback_records\":{\"spm_counter_collection\":[],\"counter_collection\":",
                         ARRAY_COUNTERS, err) ||
        !put_array_after(writer, "},\"strings\":{\"marker_api\":", ARRAY_MESSAGES, err) ||
        !put_array_after(writer, ",\"correlation_id\":{\"external\":", ARRAY_RENAMES, err))
        return false;
    buffer_put_text(file, "},\"buffer_records\":");
    operations_put_json(file, &writer->records.operations);
    buffer_put_text(file, ",\"callback_records\":[],\"counters\":{\"dimension_ids\":[]},\"pc_sample_instructions\":[],"
                          "\"pc_sample_comments\":[],\"att_filenames\":[],\"code_object_snapshot_filenames\":[]}");
    json_put_definitions(file, writer->trace, process);
    json_put_sites(file, writer->trace, writer->records.sites);
    json_put_summary(file, writer->trace, &writer->totals);
    buffer_put_char(file, '}');

    json_records_free(&writer->records);
    name_totals_clear(&writer->totals);
    return true;
}

static bool finish(struct sink *sink, struct error *err)
{
    struct json_writer *writer = (struct json_writer *)sink;
    buffer_put_text(&writer->file, "]}");
    return buffer_close(&writer->file, err);
}

static void close_writer(struct sink *sink)
{
    struct json_writer *writer = (struct json_writer *)sink;
    json_records_free(&writer->records);
    name_totals_free(&writer->totals);
    escape_cache_free(&writer->strings);
    buffer_free(&writer->file);
    free(writer);
}

struct sink *json_open_writer(const struct trace *trace, const struct destination *destination,
                              const struct write_options *options, struct error *err)
{
    static const struct sink_ops ops = {begin_process, write_batch, end_process, finish, close_writer};
    struct buffer file;
    if (!destination_create(destination, "results.json", &file, err))
        return NULL;
    struct json_writer *writer = xmalloc(sizeof *writer);
    *writer = (struct json_writer){.sink = {&ops, NEED_EVERYTHING},
                                   .trace = trace,
                                   .destination = destination,
                                   .options = options,
                                   .file = file,
                                   .strings = {.pool = &trace->strings, .escape = escape_json}};
    buffer_put_text(&writer->file, "{\"rocprofiler-sdk-tool\":[");
    return &writer->sink;
}
