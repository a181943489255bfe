#include "formats/csv/writer.h"

#include "formats/csv/agent_rows.h"
#include "formats/csv/rows.h"

/* The direct layout has a file of host records for each domain; these follow. */
enum {
    FILE_REGIONS = DOMAIN_COUNT,
    FILE_KERNELS,
    FILE_COUNTERS,
    FILE_COPIES,
    FILE_ALLOCATIONS,
    FILE_SCRATCH,
    FILE_LAUNCHES,
    FILE_AGENTS,
    FILE_COUNT
};

static const struct file_kind {
    const char *stem;
    const struct csv_column *columns;
} file_kinds[FILE_COUNT] = {
    [FILE_REGIONS] = {"regions", csv_host_columns},
    [FILE_KERNELS] = {"kernel", csv_kernel_columns},
    [FILE_COUNTERS] = {"counter_collection", csv_counter_columns},
    [FILE_COPIES] = {"memory_copy", csv_copy_columns},
    [FILE_ALLOCATIONS] = {"memory_allocation", csv_allocation_columns},
    [FILE_SCRATCH] = {"scratch_memory", csv_scratch_columns},
    [FILE_LAUNCHES] = {"graph_launch", csv_launch_columns},
    [FILE_AGENTS] = {"agent_info", NULL},
};

struct csv_file {
    char *name; /* NULL until there is a row */
    struct buffer out;
    enum csv_field *fields;
};

struct csv_writer {
    struct sink sink;
    const struct destination *destination;
    bool is_direct, has_records;
    struct csv_rows rows;
    struct counter_sum *sums; /* array */
    uint32_t *sum_places;
    struct csv_file files[FILE_COUNT];
};

static struct file_kind kind_of(unsigned which)
{
    return which < DOMAIN_COUNT ? (struct file_kind){domain_names[which].stem, csv_host_columns} : file_kinds[which];
}

static char *name_file(unsigned which, bool is_direct)
{
    bool is_trace = which != FILE_AGENTS && !(which == FILE_COUNTERS && is_direct);
    return xasprintf("%s%s.csv", kind_of(which).stem, is_trace ? "_trace" : "");
}

void csv_supersede(struct destination *destination, const struct write_options *options)
{
    bool is_direct = options->layout == LAYOUT_DIRECT;
    for (unsigned which = 0; which < FILE_COUNT; which++) {
        bool is_due = which < DOMAIN_COUNT ? options->traced_domains >> which & 1
                                           : !is_direct || (which == FILE_COUNTERS && options->traced_counters);
        char *name = name_file(which, is_direct);
        if (is_due)
            destination_supersede(destination, "_%s", name);
        free(name);
    }
}

static bool open_file(struct csv_writer *writer, unsigned which, struct error *err)
{
    struct csv_file *file = &writer->files[which];
    struct file_kind kind = kind_of(which);
    file->name = name_file(which, writer->is_direct);
    if (!destination_create(writer->destination, file->name, &file->out, err))
        return false;
    if (kind.columns)
        file->fields = csv_put_headings(&file->out, kind.columns, writer->rows.options->layout);
    else
        csv_put_agent_headings(&file->out, writer->rows.options->layout);
    return true;
}

static inline bool add_row(struct csv_writer *writer, unsigned which, const struct record *record, struct error *err)
{
    struct csv_file *file = &writer->files[which];
    if (!file->name && !open_file(writer, which, err))
        return false;
    csv_put_row(&writer->rows, &file->out, file->fields, record);
    return true;
}

static bool add_counter_rows(struct csv_writer *writer, const struct record *kernel, struct error *err)
{
    record_sum_counters(kernel, &writer->sums, &writer->sum_places);
    for (size_t i = 0; i < arrlenu(writer->sums); i++) {
        writer->rows.counter = writer->sums[i];
        if (!add_row(writer, FILE_COUNTERS, kernel, err))
            return false;
    }
    return true;
}

static bool add_allocation_rows(struct csv_writer *writer, const struct record *record, struct error *err)
{
    bool is_scratch = ((const struct allocation *)record)->level == LEVEL_SCRATCH;
    return (!is_scratch || add_row(writer, FILE_SCRATCH, record, err)) &&
           ((is_scratch && writer->is_direct) || add_row(writer, FILE_ALLOCATIONS, record, err));
}

static bool add_rows(struct csv_writer *writer, const struct record *record, struct error *err)
{
    switch (record->kind) {
    case RECORD_KERNEL:
        return add_row(writer, FILE_KERNELS, record, err) && add_counter_rows(writer, record, err);
    case RECORD_COPY:
        return add_row(writer, FILE_COPIES, record, err);
    case RECORD_ALLOCATION:
        return add_allocation_rows(writer, record, err);
    case RECORD_GRAPH_LAUNCH:
        return add_row(writer, FILE_LAUNCHES, record, err);
    default:
        if (writer->is_direct)
            return add_row(writer, trace_domain(writer->rows.trace, record), record, err);
        return record->kind == RECORD_INSTANT || add_row(writer, FILE_REGIONS, record, err);
    }
}

static bool begin_process(struct sink *sink, const struct process *process, struct error *err)
{
    (void)err;
    csv_rows_begin_process(&((struct csv_writer *)sink)->rows, process);
    return true;
}

static bool write_batch(struct sink *sink, const struct process *process, struct batch batch, struct error *err)
{
    (void)process;
    struct csv_writer *writer = (struct csv_writer *)sink;
    writer->has_records = true;
    for_each_event (record, batch)
        if (!add_rows(writer, record, err))
            return false;

    /* A full disk ends the work now, and not after the rest of a long trace. */
    for (struct csv_file *file = writer->files; file < writer->files + FILE_COUNT; file++)
        if (file->out.write_errno)
            return buffer_close(&file->out, err);
    return true;
}

static bool end_process(struct sink *sink, const struct process *process, struct error *err)
{
    struct csv_writer *writer = (struct csv_writer *)sink;
    struct csv_file *agents = &writer->files[FILE_AGENTS];
    if (!process->agents.count || (writer->is_direct && !writer->has_records))
        return true;
    if (!agents->name && !open_file(writer, FILE_AGENTS, err))
        return false;
    csv_put_agents(&agents->out, writer->rows.trace, process, writer->rows.options->layout);
    return true;
}

static bool finish(struct sink *sink, struct error *err)
{
    struct csv_writer *writer = (struct csv_writer *)sink;
    for (struct csv_file *file = writer->files; file < writer->files + FILE_COUNT; file++)
        if (file->name && !buffer_close(&file->out, err))
            return false;
    return true;
}

static void close_writer(struct sink *sink)
{
    struct csv_writer *writer = (struct csv_writer *)sink;
    for (struct csv_file *file = writer->files; file < writer->files + FILE_COUNT; file++) {
        free(file->name);
        buffer_free(&file->out);
        arrfree(file->fields);
    }
    csv_rows_free(&writer->rows);
    arrfree(writer->sums);
    arrfree(writer->sum_places);
    free(writer);
}

struct sink *csv_open_writer(const struct trace *trace, const struct destination *destination,
                             const struct write_options *options, struct error *err)
{
    (void)err;
    static const struct sink_ops ops = {begin_process, write_batch, end_process, finish, close_writer};
    struct csv_writer *writer = xmalloc(sizeof *writer);
    *writer = (struct csv_writer){.sink = {&ops, NEED_IDS | NEED_COUNTERS},
                                  .destination = destination,
                                  .is_direct = options->layout == LAYOUT_DIRECT};
    csv_rows_init(&writer->rows, trace, options);
    return writer->is_direct ? &writer->sink
                             : sink_in_start_order(&writer->sink, destination_staging_folder(destination));
}
