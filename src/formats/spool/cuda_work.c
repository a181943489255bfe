/* Joins CUPTI's reports to the tickets of the calls that caused them (spool/cuda.h). */
#include "base/array.h"
#include "formats/spool/cuda_tickets.h"
#include "formats/spool/devices.h"
#include "model/vocabulary.h"

struct cuda_work {
    struct replay *replay;
    struct devices *devices;
    struct tickets tickets;
    struct map symbols, queues; /* by agent and name, and by agent and channel: an index plus one */
    string_id kernel_operation, fill_name, graph_name;
    uint64_t dropped, untimed;
    uint64_t too_late; /* reports whose tickets had been given up */
    bool is_drained;
};

static void *open_work(struct replay *replay)
{
    struct cuda_work *work = xcalloc(1, sizeof *work);
    work->replay = work->tickets.replay = replay;
    work->devices = devices_of(replay);
    work->kernel_operation = trace_intern(replay->trace, "KERNEL_DISPATCH_COMPLETE");
    work->fill_name = trace_intern(replay->trace, "MEMORY_SET");
    work->graph_name = trace_intern(replay->trace, "Graph Execution");
    return work;
}

static bool traces(const struct cuda_work *work, enum spool_domain domain)
{
    return work->replay->control->domains & SPOOL_DOMAIN_BIT(domain);
}

static struct record record_for(const struct ticket *ticket, enum record_kind kind, category_id category)
{
    return (struct record){
        .start_ns = ticket->time_ns,
        .end_ns = ticket->time_ns,
        .id = ticket->origin.id,
        .parent_id = ticket->origin.id,
        .size = record_fixed_size[kind],
        .kind = (uint8_t)kind,
        .category = category,
        .thread = ticket->thread,
    };
}

static struct graph_launch *begin_graph(struct cuda_work *work, const struct ticket *ticket)
{
    struct graph_launch *launch = xmalloc(sizeof *launch);
    *launch = (struct graph_launch){record_for(ticket, RECORD_GRAPH_LAUNCH, CATEGORY_HIP_GRAPH),
                                    devices_graph_id(work->devices, ticket->subject), 0, NO_INDEX, NO_INDEX};
    launch->record.name = launch->record.operation = work->graph_name;
    launch->record.flags = RECORD_UNFINISHED;
    return launch;
}

static void add_ticket(struct cuda_work *work, const struct note *note)
{
    struct cuda_ticket noted = {0};
    memcpy(&noted, note->payload.data, MIN(sizeof noted, note->payload.words * sizeof(uint64_t)));
    if (note->thread == NO_INDEX || noted.kind >= CUDA_TICKET_KIND_COUNT) {
        replay_reject(work->replay);
        return;
    }
    struct ticket ticket = {
        .id = noted.id,
        .subject = noted.subject,
        .time_ns = note->time_ns,
        .origin = replay_origin(work->replay, note->thread),
        .thread = note->thread,
        .kind = noted.kind,
        .awaits_report =
            noted.kind <= CUDA_FOR_GRAPH && traces(work, noted.kind == CUDA_FOR_COPY ? SPOOL_COPY : SPOOL_KERNEL),
    };
    if (ticket.kind == CUDA_FOR_GRAPH)
        ticket.graph = begin_graph(work, &ticket);
    tickets_add(&work->tickets, ticket);
}

static void end_call(struct cuda_work *work, const struct note *note)
{
    const struct cuda_return *outcome = (const struct cuda_return *)note->payload.data;
    struct ticket *ticket = tickets_find(&work->tickets, outcome->ticket);
    if (ticket && !outcome->succeeded) {
        ticket->awaits_report = false;
        free(ticket->graph);
        ticket->graph = NULL;
    } else if (ticket && ticket->graph) {
        ticket->graph->record.flags = 0;
        ticket->graph->record.end_ns = MAX(note->time_ns, ticket->time_ns);
    }
}

/* Work that no call is known for is the main thread's, with an id of its own. */
static struct ticket answer_ticket(struct cuda_work *work, uint64_t id)
{
    struct ticket *ticket = tickets_find(&work->tickets, id);
    if (ticket && ticket->kind == CUDA_FOR_PART)
        ticket = tickets_find(&work->tickets, ticket->subject);
    work->too_late += !ticket && id <= work->tickets.last_unreported_id;
    if (!ticket)
        return (struct ticket){.origin.id = replay_next_id(work->replay),
                               .thread = replay_thread(work->replay, (uint32_t)work->replay->process->pid)};
    ticket->awaits_report = false;
    return *ticket;
}

/* False if the report has no times. */
static bool time_record(struct cuda_work *work, struct record *record, const struct note *note)
{
    const struct cuda_report *report = (const struct cuda_report *)note->payload.data;
    uint64_t duration_ns = report->end_ns - report->start_ns;
    if (!report->end_ns || duration_ns > note->time_ns) {
        work->untimed++;
        return false;
    }
    record->start_ns = device_start_between(report->start_ns, duration_ns, record->start_ns, note->time_ns);
    record->end_ns = record->start_ns + duration_ns;
    return true;
}

/* The driver no longer describes its devices once the process has begun to end. */
static uint32_t agent_of(struct cuda_work *work, int32_t device)
{
    uint32_t agent = devices_agent(work->devices, cuda_agent_key(device));
    return agent || device == CUDA_HOST ? agent
                                        : devices_add_gpu(work->devices, cuda_agent_key(device), "GPU\nNVIDIA\nGPU");
}

static uint32_t stream_of(struct cuda_work *work, const struct cuda_report *report)
{
    return report->stream == (uint32_t)CUDA_NO_STREAM ? 0
                                                      : devices_stream(work->devices, cuda_stream_key(report->stream));
}

static uint32_t queue_of(struct cuda_work *work, uint32_t agent, uint32_t channel)
{
    uint64_t key = map_key_pair(agent, channel);
    if (!map_get(&work->queues, key))
        map_put(&work->queues, key, devices_add_queue(work->devices, devices_next_queue_id(work->devices)) + 1ULL);
    return (uint32_t)map_get(&work->queues, key) - 1;
}

static uint32_t symbol_of(struct cuda_work *work, uint32_t agent, string_id name, const struct cuda_kernel *kernel)
{
    uint64_t key = map_key_pair(agent, name), found = map_get(&work->symbols, key);
    if (!found) {
        struct device_symbol symbol = {.lds_bytes = kernel->static_shared_bytes,
                                       .scratch_bytes = kernel->local_bytes,
                                       .vgpr_count = kernel->registers};
        found = devices_add_symbol(work->devices, &symbol, agent, trace_text(work->replay->trace, name)) + 1ULL;
        map_put(&work->symbols, key, found);
    }
    return (uint32_t)found - 1;
}

static void add_kernel(struct cuda_work *work, const struct note *note)
{
    const struct cuda_kernel *noted = (const struct cuda_kernel *)note->payload.data;
    struct ticket ticket = answer_ticket(work, noted->report.ticket);
    struct record record = record_for(&ticket, RECORD_KERNEL, CATEGORY_KERNEL_DISPATCH);
    if (!time_record(work, &record, note))
        return;
    uint32_t agent = agent_of(work, (int32_t)noted->report.device);
    struct kernel kernel = {
        .record = record,
        .dispatch_id = ++work->replay->last_dispatch_id,
        .external_id = ticket.origin.external_id,
        .graph_exec_id = ticket.graph ? ticket.graph->graph_exec_id : 0,
        .graph_node_id = noted->graph_node,
        .agent = agent,
        .queue = queue_of(work, agent, noted->channel),
        .stream = stream_of(work, &noted->report),
        .symbol = symbol_of(work, agent, note->text, noted),
        .scratch_bytes = noted->local_bytes,
        .lds_bytes = noted->static_shared_bytes + noted->dynamic_shared_bytes,
        .range_name = ticket.origin.range_name,
    };
    kernel.record.name = process_symbol(work->replay->process, kernel.symbol)->display_name;
    kernel.record.operation = work->kernel_operation;
    for (int i = 0; i < 3; i++) {
        kernel.workgroup[i] = noted->block[i];
        kernel.grid[i] = (uint64_t)noted->grid[i] * noted->block[i];
    }
    if (ticket.graph && !ticket.graph->kernel_count++) {
        ticket.graph->agent = agent;
        ticket.graph->queue = kernel.queue;
    }
    *(struct kernel *)feed_record(work->replay->feed, RECORD_KERNEL) = kernel;
}

static void add_copy(struct cuda_work *work, const struct note *note)
{
    const struct cuda_copy *noted = (const struct cuda_copy *)note->payload.data;
    struct ticket ticket = answer_ticket(work, noted->report.ticket);
    struct record record = record_for(&ticket, RECORD_COPY, CATEGORY_MEMORY_COPY);
    if (!time_record(work, &record, note))
        return;
    struct copy copy = {
        .record = record,
        .bytes = noted->bytes,
        .graph_exec_id = ticket.graph ? ticket.graph->graph_exec_id : 0,
        .graph_node_id = noted->graph_node,
        .source_agent = agent_of(work, noted->source),
        .destination_agent = agent_of(work, noted->destination),
        .queue = NO_INDEX,
        .stream = stream_of(work, &noted->report),
    };
    copy.record.name = copy.record.operation =
        note->operation == CUDA_FILL ? work->fill_name
                                     : devices_copy_name(work->devices, copy.source_agent, copy.destination_agent);
    *(struct copy *)feed_record(work->replay->feed, RECORD_COPY) = copy;
}

/* It lasts from the start of its call until CUPTI saw it. */
static void add_allocation(struct cuda_work *work, const struct note *note)
{
    const struct cuda_memory *noted = (const struct cuda_memory *)note->payload.data;
    struct ticket ticket = answer_ticket(work, noted->report.ticket);
    struct record record = record_for(&ticket, RECORD_ALLOCATION, CATEGORY_MEMORY_ALLOCATION);
    if (!time_record(work, &record, note))
        return;
    struct allocation allocation = {
        .record = record,
        .address = noted->address,
        .bytes = note->operation == CUDA_FREE ? 0 : noted->bytes,
        .agent = agent_of(work, (int32_t)noted->report.device),
        .queue = NO_INDEX,
        .stream = stream_of(work, &noted->report),
        .type = note->operation == CUDA_FREE ? ALLOCATION_FREE : ALLOCATION_ALLOC,
        .level = LEVEL_REAL,
    };
    if (ticket.time_ns && !ticket.graph)
        allocation.record.start_ns = ticket.time_ns;
    allocation.record.parent_id = ticket.origin.parent_id;
    allocation.record.name = allocation.record.operation =
        trace_intern(work->replay->trace, allocation_operation(allocation.type, allocation.level));
    *(struct allocation *)feed_record(work->replay->feed, RECORD_ALLOCATION) = allocation;
}

static void note_fact(struct cuda_work *work, const struct note *note)
{
    if (note->operation == CUDA_DEFAULT_STREAM)
        devices_set_default_stream(work->devices, note->payload.data[0]);
    else if (note->operation == CUDA_DROPPED)
        work->dropped += note->time_ns < work->replay->from_ns ? 0 : note->payload.data[0];
    else
        work->is_drained = true;
}

/* CUPTI may report work that was over before a capture began. A ring keeps it, since that may be all it holds. */
static bool is_outdated(struct cuda_work *work, const struct note *note)
{
    const struct cuda_report *report = (const struct cuda_report *)note->payload.data;
    const struct replay *replay = work->replay;
    bool was_over = report->end_ns && report->end_ns < replay->from_ns && !replay->control->keep_bytes;
    return note->time_ns < replay->from_ns || (was_over && !tickets_find(&work->tickets, report->ticket));
}

static void decode_note(void *state, const struct note *note)
{
    static const struct {
        void (*decode)(struct cuda_work *, const struct note *);
        size_t least_size;
        bool is_report;
    } kinds[CUDA_NOTE_COUNT] = {
        [CUDA_TICKET] = {add_ticket, sizeof(uint64_t), false},
        [CUDA_RETURN] = {end_call, sizeof(struct cuda_return), false},
        [CUDA_KERNEL] = {add_kernel, sizeof(struct cuda_kernel), true},
        [CUDA_COPY] = {add_copy, sizeof(struct cuda_copy), true},
        [CUDA_FILL] = {add_copy, sizeof(struct cuda_copy), true},
        [CUDA_ALLOCATE] = {add_allocation, sizeof(struct cuda_memory), true},
        [CUDA_FREE] = {add_allocation, sizeof(struct cuda_memory), true},
        [CUDA_DEFAULT_STREAM] = {note_fact, sizeof(uint64_t), false},
        [CUDA_DROPPED] = {note_fact, sizeof(uint64_t), false},
        [CUDA_DRAINED] = {note_fact, sizeof(uint64_t), false},
    };
    struct cuda_work *work = state;
    unsigned kind = note->text ? CUDA_KERNEL : note->operation;
    if (kind >= CUDA_NOTE_COUNT)
        replay_reject(work->replay);
    else if (device_payload_of_size(work->replay, note, kinds[kind].least_size) &&
             !(kinds[kind].is_report && is_outdated(work, note)))
        kinds[kind].decode(work, note);
}

static void add_loss(struct cuda_work *work, const char *cause, uint64_t count)
{
    if (count)
        process_add_loss(work->replay->process, trace_intern(work->replay->trace, cause), count);
}

static void close_work(void *state)
{
    struct cuda_work *work = state;
    tickets_close(&work->tickets);
    /* A copy or a graph may rightly have no report, so those count only if CUPTI was cut short. */
    const uint64_t *unreported = work->tickets.unreported;
    uint64_t missing =
        unreported[CUDA_FOR_KERNEL] + (work->is_drained ? 0 : unreported[CUDA_FOR_COPY] + unreported[CUDA_FOR_GRAPH]);
    add_loss(work, "CUPTI dropped them", work->dropped);
    add_loss(work, "CUPTI had no times for them, or they were still running at exit", work->untimed);
    add_loss(work,
             work->replay->control->is_excerpt ? "CUPTI had not yet reported the last launches"
                                               : "the process ended before CUPTI reported these launches",
             missing - MIN(missing, work->dropped + work->too_late));
    map_free(&work->symbols);
    map_free(&work->queues);
    free(work);
}

const struct decoder cuda_work_decoder = {
    .domains = SPOOL_DOMAIN_BIT(SPOOL_CUDA_WORK),
    .open = open_work,
    .note = decode_note,
    .close = close_work,
};
