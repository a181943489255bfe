/* Ties device work to the call that asked for it, holds it while it is in flight, and feeds it when it is done. */
#include "base/array.h"
#include "formats/spool/counters.h"
#include "formats/spool/devices.h"
#include "formats/spool/sites.h"
#include "model/vocabulary.h"
#include "spool/call.h"
#include "spool/device.h"

/* A thread's call that launches a graph. Its id is 0 while the thread is in none. */
struct graph_run {
    struct graph_launch launch;
    uint64_t id, node_count;
    bool is_shown;
};

/* Who asked for work. */
struct request {
    struct record record;
    struct origin origin;
    uint32_t stream;
    struct graph_run *graph; /* or NULL */
};

struct device_queue_state {
    uint64_t id;
    uint32_t agent, index; /* the index is NO_INDEX until a record needs it */
};

/* Its start is the time of its request. A free slot has size 0, and the next free one in `id`. */
union flight {
    struct record record;
    struct kernel kernel;
    struct copy copy;
};

struct work {
    struct replay *replay;
    struct devices *devices;
    struct sites *sites;
    struct counter_values counter_values;
    struct device_queue_state *queues; /* array */
    struct map queue_by_key;           /* these three hold an index plus one */
    struct map flight_by_id, agent_by_address;
    union flight *flights;    /* array */
    uint64_t free_flight;     /* an index plus one, or 0 */
    struct graph_run *graphs; /* array, by thread */
    uint64_t *busy_until_ns;  /* array, by the index of the queue */
    string_id kernel_operation, fill_name;
};

static void *open_work(struct replay *replay)
{
    struct work *work = xcalloc(1, sizeof *work);
    work->replay = replay;
    work->devices = devices_of(replay);
    work->sites = sites_of(replay);
    work->kernel_operation = trace_intern(replay->trace, OPERATION_KERNEL);
    work->fill_name = trace_intern(replay->trace, copy_operation(COPY_FILL));
    return work;
}

/* Feeds a record that has no attributes. */
static void feed_whole(struct work *work, const struct record *record)
{
    memcpy(feed_record(work->replay->feed, record->kind), record, record->size);
}

static struct graph_run *find_graph(const struct work *work, uint32_t thread)
{
    return thread < arrlenu(work->graphs) && work->graphs[thread].id ? &work->graphs[thread] : NULL;
}

static struct request make_request(struct work *work, const struct note *note, struct device_caller caller,
                                   enum record_kind kind, category_id category)
{
    struct graph_run *graph = find_graph(work, note->thread);
    const struct span *call = replay_innermost(work->replay, note->thread);
    struct origin origin =
        graph && !call ? (struct origin){.id = graph->launch.record.id} : replay_origin(work->replay, note->thread);
    /* HSA's call only rings the doorbell; the one around it launches the kernel. */
    if (kind == RECORD_KERNEL && call && SPOOL_DOMAIN_BIT(call->domain) & HSA_CALL_DOMAINS)
        origin.id = call->parent_id ? call->parent_id : graph ? graph->launch.record.id : call->id;
    struct record record = {
        .start_ns = note->time_ns,
        .end_ns = note->time_ns,
        .id = origin.id,
        .parent_id = origin.id,
        .size = record_fixed_size[kind],
        .kind = (uint8_t)kind,
        .category = category,
        .thread = note->thread,
        .site = caller.site ? sites_find(work->sites, caller.site) : 0,
    };
    return (struct request){record, origin, devices_stream(work->devices, caller.stream), graph};
}

static void begin_graph(struct work *work, const struct note *note)
{
    const struct device_graph_launch *launch = device_payload(work->replay, note, struct device_graph_launch);
    if (!launch)
        return;
    struct record record = make_request(work, note, launch->caller, RECORD_GRAPH_LAUNCH, CATEGORY_HIP_GRAPH).record;
    record.name = record.operation = trace_intern(work->replay->trace, OPERATION_GRAPH_LAUNCH);
    *arrslot(work->graphs, note->thread) = (struct graph_run){
        .launch = {record, devices_graph_id(work->devices, launch->graph), .agent = NO_INDEX, .queue = NO_INDEX},
        .id = launch->id,
        .is_shown = note->domain == SPOOL_HIP_GRAPH,
    };
}

static void end_graph(struct work *work, struct graph_run *graph, uint64_t end_ns, bool succeeded)
{
    graph->launch.record.end_ns = MAX(end_ns, graph->launch.record.start_ns);
    if (graph->id && graph->is_shown && succeeded)
        feed_whole(work, &graph->launch.record);
    graph->id = 0;
}

static void follow_up_graph(struct work *work, const struct note *note)
{
    const struct device_graph_end *end = device_payload(work->replay, note, struct device_graph_end);
    for (size_t thread = 0; end && thread < arrlenu(work->graphs); thread++)
        if (work->graphs[thread].id == end->id)
            end_graph(work, &work->graphs[thread], note->time_ns, end->succeeded);
}

static void define_queue(struct work *work, const struct note *note)
{
    const struct device_queue *queue = device_payload(work->replay, note, struct device_queue);
    if (!queue)
        return;
    struct device_queue_state state = {
        .id = devices_next_queue_id(work->devices),
        .agent = devices_agent(work->devices, queue->agent),
        .index = NO_INDEX,
    };
    arrput(work->queues, state);
    map_put(&work->queue_by_key, queue->key, arrlenu(work->queues));
}

static struct device_queue_state *find_queue(const struct work *work, uint64_t key)
{
    uint64_t found = map_get(&work->queue_by_key, key);
    return found ? &work->queues[found - 1] : NULL;
}

static uint32_t queue_index(struct work *work, struct device_queue_state *queue)
{
    if (queue->index == NO_INDEX)
        queue->index = devices_add_queue(work->devices, queue->id);
    return queue->index;
}

static union flight *take_off(struct work *work, uint64_t id)
{
    if (!work->free_flight) {
        arrput(work->flights, (union flight){0});
        work->free_flight = arrlenu(work->flights);
    }
    map_put(&work->flight_by_id, id, work->free_flight);
    union flight *flight = &work->flights[work->free_flight - 1];
    work->free_flight = flight->record.id;
    return flight;
}

/* NULL if there is no such work: its note may have fallen into a pause. Valid until the next take_off(). */
static union flight *find_flight(struct work *work, uint64_t id)
{
    uint64_t found = map_take(&work->flight_by_id, id);
    return found ? &work->flights[found - 1] : NULL;
}

static void free_flight(struct work *work, union flight *flight)
{
    flight->record = (struct record){.id = work->free_flight};
    work->free_flight = (uint64_t)(flight - work->flights) + 1;
}

static uint64_t count_in_graph(struct work *work, struct graph_run *graph, struct device_queue_state *queue)
{
    if (!graph->launch.kernel_count++) {
        graph->launch.agent = queue->agent;
        graph->launch.queue = queue_index(work, queue);
    }
    return graph->node_count++;
}

static void add_kernel(struct work *work, const struct note *note)
{
    const struct device_kernel *noted = device_payload(work->replay, note, struct device_kernel);
    if (!noted)
        return;
    struct device_queue_state *queue = find_queue(work, noted->queue);
    if (!queue) {
        replay_reject(work->replay);
        return;
    }
    struct graph_run *graph = find_graph(work, note->thread);
    uint64_t node = graph ? count_in_graph(work, graph, queue) : 0;
    if (!noted->id)
        return;
    struct request request = make_request(work, note, noted->caller, RECORD_KERNEL, CATEGORY_KERNEL_DISPATCH);
    struct kernel *kernel = &take_off(work, noted->id)->kernel;
    *kernel = (struct kernel){
        .record = request.record,
        .dispatch_id = ++work->replay->last_dispatch_id,
        .external_id = request.origin.external_id,
        .graph_exec_id = graph ? graph->launch.graph_exec_id : 0,
        .graph_node_id = node,
        .agent = queue->agent,
        .queue = queue_index(work, queue),
        .stream = request.stream,
        .symbol = devices_symbol(work->devices, noted->symbol, queue->agent),
        .scratch_bytes = noted->scratch_bytes,
        .lds_bytes = noted->lds_bytes,
        .range_name = request.origin.range_name,
    };
    kernel->record.name = process_symbol(work->replay->process, kernel->symbol)->display_name;
    kernel->record.operation = work->kernel_operation;
    for (int i = 0; i < 3; i++) {
        kernel->workgroup[i] = noted->workgroup[i];
        uint64_t count = noted->grid[i] | (i ? 0 : (uint64_t)noted->grid_x_high << 32);
        kernel->grid[i] = count * (noted->flags & DEVICE_GRID_IN_GROUPS ? noted->workgroup[i] : 1);
    }
}

static void add_copy(struct work *work, const struct note *note)
{
    const struct device_copy *noted = device_payload(work->replay, note, struct device_copy);
    if (!noted)
        return;
    struct request request = make_request(work, note, noted->caller, RECORD_COPY, CATEGORY_MEMORY_COPY);
    struct copy copy = {
        .record = request.record,
        .bytes = noted->bytes,
        .source_address = noted->source_address,
        .destination_address = noted->destination_address,
        .source_agent = devices_agent(work->devices, noted->source_agent),
        .destination_agent = devices_agent(work->devices, noted->destination_agent),
        .queue = NO_INDEX,
        .stream = request.stream,
    };
    copy.record.name = copy.record.operation =
        note->operation == DEVICE_FILL ? work->fill_name
                                       : devices_copy_name(work->devices, copy.source_agent, copy.destination_agent);
    if (request.graph) {
        copy.graph_exec_id = request.graph->launch.graph_exec_id;
        copy.graph_node_id = request.graph->node_count++;
    }
    take_off(work, noted->id)->copy = copy;
}

static void land(struct work *work, union flight *flight, uint64_t start_ns, uint64_t duration_ns)
{
    flight->record.start_ns = start_ns;
    flight->record.end_ns = start_ns + duration_ns;
    if (flight->record.kind == RECORD_KERNEL) {
        uint64_t *busy_until_ns = arrslot(work->busy_until_ns, flight->kernel.queue);
        *busy_until_ns = MAX(*busy_until_ns, flight->record.end_ns);
    }
    feed_whole(work, &flight->record);
    if (flight->record.kind == RECORD_KERNEL)
        counter_values_feed(&work->counter_values, work->replay->feed, flight->kernel.dispatch_id);
    free_flight(work, flight);
}

static void define_counter(struct work *work, const struct note *note)
{
    counter_values_define(&work->counter_values, work->replay, note);
}

static void add_values(struct work *work, const struct note *note)
{
    const struct device_value *value = (const struct device_value *)note->payload.data;
    for (size_t left = note->payload.words * sizeof(uint64_t) / sizeof *value; left > 0; left--, value++) {
        uint64_t found = map_get(&work->flight_by_id, value->id);
        const union flight *flight = found ? &work->flights[found - 1] : NULL;
        if (flight && (flight->record.kind != RECORD_KERNEL ||
                       !counter_values_add(&work->counter_values, flight->kernel.dispatch_id, value)))
            replay_reject(work->replay);
    }
}

static void add_completions(struct work *work, const struct note *note)
{
    const struct device_done *done = (const struct device_done *)note->payload.data;
    for (size_t left = note->payload.words * sizeof(uint64_t) / sizeof *done; left > 0; left--, done++) {
        if (done->end_ns < done->start_ns || done->end_ns - done->start_ns > note->time_ns) {
            replay_reject(work->replay);
            continue;
        }
        union flight *flight = find_flight(work, done->id);
        uint64_t duration_ns = done->end_ns - done->start_ns;
        if (flight)
            land(work, flight,
                 device_start_between(done->start_ns, duration_ns, flight->record.start_ns, note->time_ns),
                 duration_ns);
    }
}

static void follow_up(struct work *work, const struct note *note)
{
    const uint64_t *word = device_payload(work->replay, note, uint64_t);
    union flight *flight = word ? find_flight(work, *word) : NULL;
    if (flight && note->operation == DEVICE_WITHDRAWN)
        free_flight(work, flight);
    else if (flight)
        land(work, flight, flight->record.start_ns, note->time_ns - MIN(flight->record.start_ns, note->time_ns));
}

static void place_allocation(struct work *work, struct allocation *allocation, const struct device_allocation *noted)
{
    if (allocation->level == LEVEL_SCRATCH) {
        struct device_queue_state *queue = find_queue(work, noted->queue);
        allocation->agent = queue ? queue->agent : NO_INDEX;
        allocation->queue = queue ? queue_index(work, queue) : NO_INDEX;
    } else if (allocation->type == ALLOCATION_ALLOC) {
        allocation->agent = devices_agent(work->devices, noted->agent);
        map_put(&work->agent_by_address, noted->address, allocation->agent + 1ULL);
    } else {
        allocation->agent = (uint32_t)(map_take(&work->agent_by_address, noted->address) - 1);
    }
}

static void add_allocation(struct work *work, const struct note *note)
{
    static const uint8_t types[] = {
        [DEVICE_ALLOCATE] = ALLOCATION_ALLOC, [DEVICE_FREE] = ALLOCATION_FREE, [DEVICE_RECLAIM] = ALLOCATION_RECLAIM};
    static const uint8_t levels[] = {[DEVICE_MEMORY_REAL] = LEVEL_REAL,
                                     [DEVICE_MEMORY_VIRTUAL] = LEVEL_VIRTUAL,
                                     [DEVICE_MEMORY_SCRATCH] = LEVEL_SCRATCH};
    const struct device_allocation *noted = device_payload(work->replay, note, struct device_allocation);
    if (!noted)
        return;
    if (noted->action >= COUNT_OF(types) || noted->level >= COUNT_OF(levels) || noted->duration_ns > note->time_ns) {
        replay_reject(work->replay);
        return;
    }
    category_id category = noted->level == DEVICE_MEMORY_SCRATCH ? CATEGORY_SCRATCH_MEMORY : CATEGORY_MEMORY_ALLOCATION;
    struct request request = make_request(work, note, noted->caller, RECORD_ALLOCATION, category);
    struct allocation allocation = {
        .record = request.record,
        .address = noted->address,
        .bytes = noted->bytes,
        .queue = NO_INDEX,
        .stream = request.stream,
        .scratch_flags = noted->scratch_flags,
        .type = types[noted->action],
        .level = levels[noted->level],
    };
    allocation.record.start_ns -= noted->duration_ns;
    allocation.record.parent_id = request.origin.parent_id;
    allocation.record.name = allocation.record.operation =
        trace_intern(work->replay->trace, allocation_operation(allocation.type, allocation.level));
    place_allocation(work, &allocation, noted);
    feed_whole(work, &allocation.record);
}

static void decode_note(void *state, const struct note *note)
{
    static const struct {
        void (*decode)(struct work *, const struct note *);
        bool needs_thread;
    } kinds[DEVICE_NOTE_COUNT] = {
        [DEVICE_QUEUE] = {define_queue, false},        [DEVICE_DONE] = {add_completions, false},
        [DEVICE_DONE_NOW] = {follow_up, false},        [DEVICE_WITHDRAWN] = {follow_up, false},
        [DEVICE_GRAPH_END] = {follow_up_graph, false}, [DEVICE_GRAPH_BEGIN] = {begin_graph, true},

        [DEVICE_KERNEL] = {add_kernel, true},          [DEVICE_COPY] = {add_copy, true},
        [DEVICE_ALLOCATION] = {add_allocation, true},  [DEVICE_FILL] = {add_copy, true},
        [DEVICE_COUNTER] = {define_counter, false},    [DEVICE_VALUES] = {add_values, false},
    };
    struct work *work = state;
    if (note->operation >= DEVICE_NOTE_COUNT || !kinds[note->operation].decode)
        device_definitions_decoder.note(work->devices, note);
    else if (kinds[note->operation].needs_thread && note->thread == NO_INDEX)
        replay_reject(work->replay);
    else
        kinds[note->operation].decode(work, note);
}

static int compare_flights(const void *first, const void *second)
{
    const union flight *a = first, *b = second;
    uint64_t order_a = a->record.kind == RECORD_KERNEL ? a->kernel.dispatch_id : 0;
    uint64_t order_b = b->record.kind == RECORD_KERNEL ? b->kernel.dispatch_id : 0;
    return (order_a > order_b) - (order_a < order_b);
}

/* A queue's oldest unfinished kernel is the one that it was running. The others were waiting, and get no length. */
static void land_unfinished(struct work *work)
{
    if (!work->flights)
        return;
    qsort(work->flights, arrlenu(work->flights), sizeof *work->flights, compare_flights);
    for (size_t i = 0; i < arrlenu(work->flights); i++) {
        union flight *flight = &work->flights[i];
        if (!flight->record.size)
            continue;
        uint64_t start_ns = flight->record.start_ns;
        if (flight->record.kind == RECORD_KERNEL)
            start_ns = MAX(start_ns, *arrslot(work->busy_until_ns, flight->kernel.queue));
        flight->record.flags |= RECORD_UNFINISHED;
        land(work, flight, start_ns, MAX(work->replay->end_ns, start_ns) - start_ns);
    }
}

static void close_work(void *state)
{
    struct work *work = state;
    land_unfinished(work);
    for (size_t thread = 0; thread < arrlenu(work->graphs); thread++) {
        work->graphs[thread].launch.record.flags |= RECORD_UNFINISHED;
        end_graph(work, &work->graphs[thread], work->replay->end_ns, true);
    }
    arrfree(work->queues);
    arrfree(work->flights);
    counter_values_free(&work->counter_values);
    arrfree(work->graphs);
    arrfree(work->busy_until_ns);
    map_free(&work->queue_by_key);
    map_free(&work->flight_by_id);
    map_free(&work->agent_by_address);
    free(work);
}

const struct decoder device_decoder = {
    .domains = DEVICE_DOMAINS,
    .open = open_work,
    .note = decode_note,
    .close = close_work,
};
