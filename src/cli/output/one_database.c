#include "cli/output/one_database.h"

#include "analysis/tally.h"
#include "base/array.h"
#include "base/log.h"
#include "base/processors.h"
#include "formats/rocpd/query.h"
#include "formats/rocpd/rocpd.h"

struct input_file *merge_whole_databases(const struct inputs *inputs)
{
    struct input_file *files = inputs_whole_files(inputs);
    for (size_t i = 0; i < arrlenu(files); i++)
        if (files[i].format->recognise != rocpd_recognise)
            arrfree(files);
    return files;
}

bool merge_verbatim(const struct input_file *databases, const char *path, struct error *err)
{
    const char **paths = NULL;
    for (size_t i = 0; i < arrlenu(databases); i++)
        arrput(paths, databases[i].path);
    progress_begin("merging", input_files_size(databases));
    bool ok = rocpd_merge(paths, arrlenu(paths), path, err);
    progress_end();
    arrfree(paths);
    return ok;
}

bool merge_through_model(struct inputs *inputs, const char *path, struct error *err)
{
    struct sink *sink = rocpd_open_writer_at(inputs_trace(inputs), path, err);
    if (sink && processors_available() > 1)
        sink = sink_on_own_thread(sink);
    bool ok = sink && inputs_read(inputs, sink, err) && sink_finish(sink, err);
    sink_close(sink);
    return ok;
}

/* With no record to show, reading the inputs is what tells an empty trace from a misplaced window. */
static bool explain_emptiness(struct inputs *inputs, struct error *err)
{
    struct survey unused = {0};
    struct sink *sink = survey_open(inputs_trace(inputs), &unused);
    bool ok = inputs_read(inputs, sink, err);
    sink_close(sink);
    return ok;
}

bool merge_warn(struct inputs *inputs, const struct input_file *databases, sqlite3 *db, struct error *err)
{
    const char *source = arrlenu(databases) == 1 ? databases->path : "the inputs";
    bool has_records;
    if (!rocpd_query_has_records(db, &has_records, err))
        return error_wrap(err, "%s", source);
    if (!has_records)
        return explain_emptiness(inputs, err);
    struct trace trace;
    trace_init(&trace);
    struct process *all = trace_add_process(&trace);
    all->source = trace_intern(&trace, source);
    bool ok = rocpd_query_losses(db, &trace, all, err) || error_wrap(err, "%s", source);
    tally_warn(&(struct tally){0}, &trace);
    trace_free(&trace);
    return ok;
}

struct rocpd_naming merge_naming(const struct invocation *call, const struct input_options *options)
{
    return (struct rocpd_naming){.kernel_rename = options->kernel_rename,
                                 .labels_agents = options_given(call, "agent-index-value"),
                                 .agent_index = options->agent_index};
}
