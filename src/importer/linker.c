#include "importer/linker.h"

#include "base/array.h"
#include "model/vocabulary.h"

/* What device work takes from its call. */
struct origin {
    uint64_t id, parent_id;
    uint32_t thread;
    string_id range_name;
};

struct open_range {
    uint64_t end_ns, id;
    string_id range_name;
    bool is_within_marker;
};

struct stage_sink {
    struct sink sink;
    struct linker *linker;
    enum stage stage;
};

struct linker {
    struct importer *importer;
    struct stage_sink sinks[STAGE_COUNT];
    struct open_range **stacks; /* arrays, by thread */
    struct paged_table origins; /* by correlation id */
    uint64_t *first_id_by_name; /* array */
    uint64_t last_id, last_dispatch_id;
    string_id started_range, kernel_operation;
    bool has_mpi;
};

/* A kernel's range is the innermost marker around its call or, where there is none, the innermost operator. */
static void name_range(struct linker *linker, struct open_range *range, const struct record *record)
{
    bool is_marker = record->flags & RECORD_HAS_MESSAGE;
    if (!is_marker && (range->is_within_marker || record->category != CATEGORY_PYTORCH_OPERATOR))
        return;
    range->range_name = record->name;
    range->is_within_marker = is_marker;
    uint64_t *first_id = arrslot(linker->first_id_by_name, record->name);
    *first_id = *first_id ? *first_id : record->id;
}

static void link_host_record(struct linker *linker, struct record *record)
{
    const struct importer *importer = linker->importer;
    bool may_launch = importer->keeps_ids || record->id & IMPORTED_CALL;
    uint64_t correlation = importer->keeps_ids ? record->id : record->id & ~IMPORTED_CALL;
    record->id = importer->keeps_ids ? record->id : ++linker->last_id;

    struct open_range **stack = arrslot(linker->stacks, record->thread);
    bool is_nested = record->operation != linker->started_range;
    size_t depth = arrlenu(*stack);
    while (depth && (*stack)[depth - 1].end_ns < (is_nested ? record->end_ns : record->start_ns))
        depth--;
    struct open_range range = depth ? (*stack)[depth - 1] : (struct open_range){0};
    record->parent_id = importer->keeps_parents ? record->parent_id : range.id;
    if (is_nested && record->end_ns > record->start_ns) {
        range.id = record->id;
        range.end_ns = record->end_ns;
        name_range(linker, &range, record);
        arrsetlen(*stack, depth);
        arrput(*stack, range);
    }
    if (may_launch && correlation) {
        struct origin *origin = paged_table_at(&linker->origins, correlation);
        if (!origin->id)
            *origin = (struct origin){record->id, record->parent_id, record->thread, range.range_name};
    }
}

/* A call that the trace lacks still gets an id, for all its work to share. */
static struct origin find_origin(struct linker *linker, const struct record *record)
{
    const struct origin *found = record->id ? paged_table_find(&linker->origins, record->id) : NULL;
    if (found && found->id)
        return *found;
    struct origin origin = {linker->importer->keeps_ids ? record->id : ++linker->last_id, 0, NO_INDEX, 0};
    if (record->id && !linker->importer->keeps_ids)
        *(struct origin *)paged_table_at(&linker->origins, record->id) = origin;
    return origin;
}

static void link_kernel(struct linker *linker, struct kernel *kernel, string_id range_name)
{
    struct importer *importer = linker->importer;
    kernel->record.operation = linker->kernel_operation;
    if (!kernel->record.name)
        kernel->record.name = process_symbol(importer->process, kernel->symbol)->display_name;
    if (!kernel->range_name && range_name) {
        kernel->range_name = range_name;
        kernel->external_id = linker->first_id_by_name[range_name];
    }
    if (!importer->keeps_ids)
        kernel->dispatch_id = ++linker->last_dispatch_id;
}

static void link_device_record(struct linker *linker, struct record *record)
{
    struct origin origin = find_origin(linker, record);
    record->id = origin.id;
    if (!record->parent_id)
        record->parent_id = record->kind == RECORD_ALLOCATION ? origin.parent_id : origin.id;
    if (record->thread == NO_INDEX)
        record->thread = origin.thread;
    if (record->thread == NO_INDEX)
        record->thread = importer_thread(linker->importer, linker->importer->process->pid);
    if (record->kind == RECORD_KERNEL)
        link_kernel(linker, (struct kernel *)record, origin.range_name);
    else if (record->kind == RECORD_COPY)
        ((struct copy *)record)->range_name = origin.range_name;
}

/* The place of the first of the kernel's counter values that no other kernel has taken, or 0. */
static uint64_t take_counters(struct importer *importer, const struct record *record)
{
    if (record->kind != RECORD_KERNEL || !importer->counter_value_count)
        return 0;
    struct dispatch_counters *counters =
        paged_table_at(&importer->counters_by_dispatch, ((const struct kernel *)record)->dispatch_id);
    uint64_t first = counters->last ? counters->first : 0;
    counters->last = 0;
    return first;
}

static void feed_counters(struct importer *importer, uint64_t place)
{
    for (const struct counter_value *value; place && (value = paged_table_find(&importer->counter_values, place));
         place = value->next)
        feed_attribute(importer->feed, (struct attribute){.role = ATTRIBUTE_COUNTER,
                                                          .format = VALUE_REAL,
                                                          .name = value->counter,
                                                          .real = value->value});
}

static void note_lack_of_messages(struct linker *linker)
{
    static const char notice[] = "MPI calls are read from this format without their messages, so late senders and "
                                 "waits at collectives cannot be seen; weft's database and OTF2 hold them";
    linker->has_mpi = true;
    process_add_notice(linker->importer->process, trace_intern(linker->importer->trace, notice));
}

static void feed_staged(struct linker *linker, enum stage stage, const struct record *staged)
{
    struct importer *importer = linker->importer;
    if (staged->end_ns < staged->start_ns) {
        importer->backward_count++;
        return;
    }
    uint64_t counters = take_counters(importer, staged);
    if (stage == STAGE_STANDBY && !counters)
        return;
    struct record *record = feed_copy(importer->feed, staged);
    record->start_ns += importer->base_ns;
    record->end_ns += importer->base_ns;
    if (importer->complete)
        importer->complete(importer->context, record);
    if (record->category == CATEGORY_MPI_API && !linker->has_mpi)
        note_lack_of_messages(linker);
    if (stage == STAGE_HOST)
        link_host_record(linker, record);
    else
        link_device_record(linker, record);
    feed_counters(importer, counters);
}

static bool write_staged(struct sink *sink, const struct process *process, struct batch batch, struct error *err)
{
    (void)process;
    const struct stage_sink *stage = (const struct stage_sink *)sink;
    for_each_record (record, batch)
        feed_staged(stage->linker, stage->stage, record);
    const struct feed *feed = stage->linker->importer->feed;
    if (feed->failed)
        *err = feed->failure;
    return !feed->failed;
}

static void close_stage(struct sink *sink)
{
    (void)sink;
}

struct linker *linker_open(struct importer *importer)
{
    static const struct sink_ops ops = {.write = write_staged, .close = close_stage};
    struct linker *linker = xmalloc(sizeof *linker);
    *linker = (struct linker){.importer = importer,
                              .origins.item_size = sizeof(struct origin),
                              .started_range = trace_intern(importer->trace, OPERATION_STARTED_RANGE),
                              .kernel_operation = trace_intern(importer->trace, OPERATION_KERNEL)};
    for (enum stage stage = 0; stage < STAGE_COUNT; stage++)
        linker->sinks[stage] = (struct stage_sink){{&ops, 0}, linker, stage};
    return linker;
}

struct sink *linker_sink(struct linker *linker, enum stage stage)
{
    return &linker->sinks[stage].sink;
}

bool linker_close(struct linker *linker, struct error *err)
{
    bool ok = paged_table_close(&linker->origins, err);
    for (size_t i = 0; i < arrlenu(linker->stacks); i++)
        arrfree(linker->stacks[i]);
    arrfree(linker->stacks);
    arrfree(linker->first_id_by_name);
    free(linker);
    return ok;
}
