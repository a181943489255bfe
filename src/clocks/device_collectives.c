#include "clocks/device_collectives.h"

#include "base/array.h"
#include "model/communication.h"

#include <xxhash.h>

enum { MOST_WAITING = 1 << 16 };

/* A call that launches the kernel of one collective. A kernel has the id of that call, or of one inside it. */
struct launch {
    uint64_t first_id, last_id, end_ns;
    uint64_t communicator, sequence; /* a sequence of 0: its kernel has come */
};

struct caller {
    struct launch *launches; /* array, oldest first */
    struct launch grouped;   /* the last call in the open group */
    unsigned group_depth, grouped_count;
};

struct stage {
    struct sink sink;
    struct sink ordered; /* where the sorter delivers */
    struct sink *sorter, *next;
    const struct trace *trace;
    struct buffer batch;

    /* Of the current process. */
    struct map totals, counts, communicator_indices; /* by communicator */
    struct caller *callers;                          /* array, by thread */
    struct process stand_in;
};

/* 0 unless it is a call that names a communicator and enqueues work. */
static uint64_t find_communicator(const struct stage *stage, const struct record *record)
{
    if (record->kind != RECORD_RANGE || record->category != CATEGORY_RCCL_API)
        return 0;
    for_each_attribute (attribute, record)
        if (attribute->role == ATTRIBUTE_EXTRA && attribute->format == VALUE_TEXT &&
            strcmp(trace_text(stage->trace, attribute->name), COMMUNICATOR_ID_ATTRIBUTE) == 0)
            return XXH3_64bits(attribute_text(attribute), attribute->text_length) | 1;
    return 0;
}

static bool is_called(const struct stage *stage, const struct record *record, const char *name)
{
    return record->category == CATEGORY_RCCL_API && strcmp(trace_text(stage->trace, record->name), name) == 0;
}

static bool awaits_everybody(const struct stage *stage, const struct record *record)
{
    return is_called(stage, record, "ncclAllReduce") || is_called(stage, record, "ncclAllGather") ||
           is_called(stage, record, "ncclReduceScatter");
}

static void add_launch(struct caller *caller, struct launch launch, const struct record *call)
{
    if (arrlenu(caller->launches) == MOST_WAITING)
        arrdeln(caller->launches, 0, MOST_WAITING / 2);
    launch.first_id = launch.last_id = call->id;
    launch.end_ns = call->end_ns;
    arrput(caller->launches, launch);
}

/* A group's calls are launched at its end, and which kernel is whose shows only if it has a single call. */
static void take_call(struct stage *stage, struct caller *caller, const struct record *call)
{
    if (arrlenu(caller->launches) && call->start_ns < arrlast(caller->launches).end_ns)
        arrlast(caller->launches).last_id = MAX(arrlast(caller->launches).last_id, call->id);
    struct launch launch = {.communicator = find_communicator(stage, call)};
    if (launch.communicator && awaits_everybody(stage, call))
        launch.sequence = map_add(&stage->counts, launch.communicator, 1);
    if (is_called(stage, call, "ncclGroupStart")) {
        caller->grouped_count *= caller->group_depth++ > 0;
    } else if (is_called(stage, call, "ncclGroupEnd")) {
        if (caller->group_depth && !--caller->group_depth && caller->grouped_count == 1 && caller->grouped.sequence)
            add_launch(caller, caller->grouped, call);
    } else if (launch.communicator && caller->group_depth) {
        caller->grouped = launch;
        caller->grouped_count++;
    } else if (launch.sequence) {
        add_launch(caller, launch, call);
    }
}

/* Ranks that recorded different numbers of a communicator's collectives may count them differently, and never meet. */
static uint32_t index_communicator(struct stage *stage, uint64_t communicator)
{
    if (!map_get(&stage->communicator_indices, communicator)) {
        uint64_t total = map_get(&stage->totals, communicator);
        struct communicator added = {.identity = XXH3_64bits_withSeed(&total, sizeof total, communicator) >> 1};
        map_put(&stage->communicator_indices, communicator, process_add_communicator(&stage->stand_in, &added) + 1);
    }
    return (uint32_t)map_get(&stage->communicator_indices, communicator) - 1;
}

static void take_kernel(struct stage *stage, struct caller *caller, const struct record *kernel)
{
    struct launch *launch = caller->launches;
    for (size_t count = arrlenu(caller->launches); count > 1; count -= count / 2)
        launch += launch[count / 2].first_id <= kernel->id ? count / 2 : 0;
    if (!launch || !launch->sequence || kernel->id < launch->first_id || kernel->id > launch->last_id ||
        kernel->flags & RECORD_UNFINISHED || !strstr(trace_text(stage->trace, kernel->name), "ccl"))
        return;
    struct collective collective = {.record = {.start_ns = kernel->start_ns,
                                               .end_ns = kernel->end_ns,
                                               .size = sizeof collective,
                                               .kind = RECORD_COLLECTIVE},
                                    .sequence = launch->sequence,
                                    .communicator = index_communicator(stage, launch->communicator)};
    buffer_put(&stage->batch, &collective, sizeof collective);
    launch->sequence = 0;
}

static bool take_ordered(struct sink *sink, const struct process *process, struct batch batch, struct error *err)
{
    struct stage *stage = SINK_OWNER(sink, struct stage, ordered);
    stage->stand_in.index = process->index;
    for_each_record (record, batch)
        (record->kind == RECORD_KERNEL ? take_kernel : take_call)(stage, arrslot(stage->callers, record->thread),
                                                                  record);
    return sink_write(stage->next, &stage->stand_in, batch_take(&stage->batch), err);
}

static bool stage_write(struct sink *sink, const struct process *process, struct batch batch, struct error *err)
{
    struct stage *stage = (struct stage *)sink;
    for_each_record (record, batch) {
        uint64_t communicator = find_communicator(stage, record);
        if (communicator && awaits_everybody(stage, record))
            map_add(&stage->totals, communicator, 1);
        if (record->kind == RECORD_RANGE || record->kind == RECORD_KERNEL)
            buffer_put(&stage->batch, record, record->size);
    }
    return sink_write(stage->sorter, process, batch_take(&stage->batch), err);
}

static void forget_process(struct stage *stage)
{
    for (size_t i = 0; i < arrlenu(stage->callers); i++)
        arrfree(stage->callers[i].launches);
    arrfree(stage->callers);
    map_free(&stage->totals);
    map_free(&stage->counts);
    map_free(&stage->communicator_indices);
    process_free(&stage->stand_in);
    stage->stand_in = (struct process){0};
}

static bool stage_end_process(struct sink *sink, const struct process *process, struct error *err)
{
    struct stage *stage = (struct stage *)sink;
    bool ok = sink_end_process(stage->sorter, process, err);
    forget_process(stage);
    return ok;
}

static bool stage_finish(struct sink *sink, struct error *err)
{
    return sink_finish(((struct stage *)sink)->next, err);
}

static void stage_close(struct sink *sink)
{
    struct stage *stage = (struct stage *)sink;
    sink_close(stage->sorter);
    sink_close(stage->next);
    forget_process(stage);
    buffer_free(&stage->batch);
    free(stage);
}

struct sink *device_collectives_open(const struct trace *trace, struct sink *next, const char *scratch_folder)
{
    static const struct sink_ops ops = {NULL, stage_write, stage_end_process, stage_finish, stage_close};
    static const struct sink_ops ordered_ops = {.write = take_ordered};
    struct stage *stage = xmalloc(sizeof *stage);
    *stage = (struct stage){
        .sink = {&ops, NEED_IDS | NEED_EXTRAS}, .ordered.ops = &ordered_ops, .next = next, .trace = trace};
    stage->sorter = sink_in_start_order(&stage->ordered, scratch_folder);
    return &stage->sink;
}
