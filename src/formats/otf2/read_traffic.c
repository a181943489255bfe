/*
 * From MPI's events to messages and collectives. Their numbers follow the order of the whole process, while its
 * threads are read one after another, so they pass through the sorter before they are numbered.
 */
#include "base/files.h"
#include "formats/otf2/reading.h"
#include "messages/numbering.h"

#include <xxhash.h>

struct known_communicator {
    const int32_t *peers; /* array: their ranks in the job; NULL if it has the process alone */
    bool names_places;    /* events name a peer by its place among all MPI locations */
    uint64_t collective_count;
};

struct traffic {
    struct sink numberer;
    struct reading *reading;
    struct sink *sorter;
    struct buffer batch;
    struct numbering *numbering;
    struct map communicator_by_ref;
    struct known_communicator *communicators; /* array, as the process's */
    struct map started_by_request;            /* non-blocking collectives that have yet to tell their communicator */
    struct map sequence_by_request;
};

static void number_collective(struct traffic *traffic, const struct collective *read)
{
    struct collective *collective = feed_record(traffic->reading->feed, RECORD_COLLECTIVE);
    *collective = *read;
    if (read->communicator == NO_INDEX)
        return;
    if (read->step == COLLECTIVE_COMPLETE)
        collective->sequence = map_take(&traffic->sequence_by_request, read->request);
    else
        collective->sequence = ++traffic->communicators[read->communicator].collective_count;
    if (read->step == COLLECTIVE_REQUEST)
        map_put(&traffic->sequence_by_request, read->request, collective->sequence);
}

static bool number_steps(struct sink *sink, const struct process *process, struct batch batch, struct error *err)
{
    (void)process, (void)err;
    struct traffic *traffic = (struct traffic *)sink;
    for_each_record (record, batch) {
        const struct message *message = (const struct message *)record;
        if (record->kind == RECORD_COLLECTIVE) {
            number_collective(traffic, (const struct collective *)record);
            continue;
        }
        if (message->step == MESSAGE_IRECV_REQUEST)
            numbering_post_receive(traffic->numbering, message->request,
                                   (struct receive_pattern){NO_INDEX, ANY_PEER, ANY_TAG});
        numbering_add(traffic->numbering, message, true);
    }
    return true;
}

static struct traffic *traffic_of(struct reading *reading)
{
    static const struct sink_ops ops = {.write = number_steps};
    if (!reading->traffic) {
        struct traffic *traffic = reading->traffic = xmalloc(sizeof *traffic);
        *traffic =
            (struct traffic){.numberer.ops = &ops, .reading = reading, .numbering = numbering_open(reading->feed)};
        traffic->sorter = sink_in_start_order(&traffic->numberer, folder_for_scratch());
    }
    return reading->traffic;
}

static void pass_batch(struct traffic *traffic)
{
    struct reading *reading = traffic->reading;
    struct batch batch = batch_take(&traffic->batch);
    reading->failed = reading->failed || !sink_write(traffic->sorter, NULL, batch, &reading->failure);
}

static void sort_step(struct traffic *traffic, const struct record *record)
{
    buffer_put(&traffic->batch, record, record->size);
    if (traffic->batch.length >= FEED_BATCH_SIZE)
        pass_batch(traffic);
}

static void release_request(struct traffic *traffic, struct collective *request, const struct collective *completion)
{
    if (!request)
        return;
    if (completion) {
        request->communicator = completion->communicator;
        request->operation = completion->operation;
        request->root = completion->root;
        request->sent_bytes = completion->sent_bytes;
        request->received_bytes = completion->received_bytes;
    }
    sort_step(traffic, &request->record);
    free(request);
}

/* In OTF2 only the completion of a non-blocking collective says what it was. */
static void pass_step(struct traffic *traffic, const union step *step)
{
    const struct collective *collective = &step->collective;
    if (step->record.kind == RECORD_COLLECTIVE && collective->step != COLLECTIVE_BLOCKING) {
        struct collective *earlier = map_as_pointer(map_take(&traffic->started_by_request, collective->request));
        release_request(traffic, earlier, collective->step == COLLECTIVE_COMPLETE ? collective : NULL);
    }
    if (step->record.kind == RECORD_COLLECTIVE && collective->step == COLLECTIVE_REQUEST)
        map_put(&traffic->started_by_request, collective->request,
                (uintptr_t)memcpy(xmalloc(sizeof *collective), collective, sizeof *collective));
    else
        sort_step(traffic, &step->record);
}

void traffic_end_call(struct reading *reading, const struct record *call, size_t first_step)
{
    for (union step *step = reading->steps + first_step; step < reading->steps + arrlenu(reading->steps); step++) {
        struct record own = step->record;
        uint64_t after_start_ns = own.start_ns - MIN(own.start_ns, call->start_ns);
        uint64_t before_end_ns = call->end_ns - MIN(own.end_ns, call->end_ns);
        step->record = *call;
        step->record.kind = own.kind;
        step->record.size = own.size;
        if (own.kind == RECORD_MESSAGE) {
            step->message.inset_ns = message_counts_from_start(&step->message) ? after_start_ns : before_end_ns;
        } else {
            step->collective.begin_inset_ns = step->collective.step == COLLECTIVE_COMPLETE ? 0 : after_start_ns;
            step->collective.end_inset_ns = step->collective.step == COLLECTIVE_REQUEST ? 0 : before_end_ns;
        }
        pass_step(reading->traffic, step);
    }
    arrsetlen(reading->steps, first_step);
}

static OTF2_CallbackCode add_step(struct reading *reading, union step step, enum record_kind kind, uint64_t start_ns,
                                  uint64_t end_ns)
{
    struct traffic *traffic = traffic_of(reading);
    step.record = (struct record){.start_ns = MIN(start_ns, end_ns),
                                  .end_ns = end_ns,
                                  .size = record_fixed_size[kind],
                                  .kind = (uint8_t)kind,
                                  .category = CATEGORY_MPI_API,
                                  .thread = reading->place.thread};
    const struct frame *call = arrlenu(reading->frames) ? &arrlast(reading->frames) : NULL;
    if (call && call->region->is_mpi && !call->place.is_device && call->record.start_ns <= start_ns)
        arrput(reading->steps, step);
    else
        pass_step(traffic, &step);
    return reading_status(reading);
}

static struct listed_group *find_group(struct reading *reading, OTF2_GroupRef ref)
{
    struct listed_group *group = catalogue_group(reading->catalogue, ref);
    if (!group || group->ranks)
        return group;
    for (size_t i = 0; i < arrlenu(group->members); i++) {
        uint64_t place = group->type == OTF2_GROUP_TYPE_COMM_LOCATIONS ? i : group->members[i];
        const struct listed_owner *owner = catalogue_mpi_process(reading->catalogue, place);
        /* weft lists ranks in order, and gives those that it did not trace one location. */
        arrput(group->ranks, !owner ? NO_RANK : reading->catalogue->is_wefts ? (int32_t)place : (int32_t)owner->rank);
    }
    group->ranks_text = members_intern(reading->trace, group->ranks, arrlenu(group->ranks));
    return group;
}

/* NO_INDEX if the rank is not a member. */
static uint32_t place_among(const int32_t *ranks, int64_t rank)
{
    if ((uint64_t)rank < arrlenu(ranks) && ranks[rank] == rank)
        return (uint32_t)rank;
    for (uint32_t i = 0; i < arrlenu(ranks); i++)
        if (ranks[i] == rank)
            return i;
    return NO_INDEX;
}

static uint64_t make_identity(const struct reading *reading, OTF2_CommRef ref, int64_t only_member)
{
    uint64_t words[] = {reading->catalogue->identity, ref, (uint64_t)only_member};
    return XXH3_64bits(words, sizeof words) >> 1;
}

static uint32_t add_communicator(struct reading *reading, OTF2_CommRef ref, const struct listed_communicator *listed)
{
    int32_t rank = (int32_t)reading->process->rank;
    const struct listed_group *own = find_group(reading, listed->group),
                              *other = find_group(reading, listed->other_group);
    if (!own)
        return NO_INDEX;
    if (other && place_among(other->ranks, rank) != NO_INDEX) {
        const struct listed_group *first = own;
        own = other;
        other = first;
    }
    bool is_self = own->type == OTF2_GROUP_TYPE_COMM_SELF;
    struct communicator communicator = {
        .identity = make_identity(reading, ref, is_self ? rank : NO_RANK),
        .parent_identity = listed->parent == OTF2_UNDEFINED_COMM ? 0 : make_identity(reading, listed->parent, NO_RANK),
        .members = is_self ? members_intern(reading->trace, &rank, 1) : own->ranks_text,
        .remote_members = other ? other->ranks_text : 0,
        .size = is_self ? 1 : (uint32_t)arrlenu(own->ranks),
        .remote_size = other ? (uint32_t)arrlenu(other->ranks) : 0,
        .rank = is_self ? 0 : place_among(own->ranks, rank),
        .name = trace_intern(reading->trace, listed->name)};
    const struct listed_group *peers = other ? other : own;
    arrput(reading->traffic->communicators,
           ((struct known_communicator){peers->ranks, peers->flags & OTF2_GROUP_FLAG_GLOBAL_MEMBERS, 0}));
    return process_add_communicator(reading->process, &communicator);
}

/* NO_INDEX, and the event is counted as lost, if the archive does not define it. */
static uint32_t find_communicator(struct reading *reading, OTF2_CommRef ref)
{
    struct traffic *traffic = traffic_of(reading);
    uint32_t index = (uint32_t)map_get(&traffic->communicator_by_ref, ref) - 1;
    const struct listed_communicator *listed =
        index == NO_INDEX ? catalogue_communicator(reading->catalogue, ref) : NULL;
    if (listed && (index = add_communicator(reading, ref, listed)) != NO_INDEX)
        map_put(&traffic->communicator_by_ref, ref, index + 1);
    reading->undefined += index == NO_INDEX;
    return index;
}

/* The rank in the communicator of whom an event names. */
static int32_t find_peer(const struct reading *reading, uint32_t communicator, uint32_t named)
{
    const struct known_communicator *known = &reading->traffic->communicators[communicator];
    const struct listed_owner *owner = known->names_places ? catalogue_mpi_process(reading->catalogue, named) : NULL;
    return (int32_t)(owner ? place_among(known->peers, owner->rank) : named);
}

static bool is_wanted(struct reading *reading, uint64_t ticks, uint64_t *time_ns)
{
    *time_ns = reading_time(reading, ticks);
    return feed_needs(reading->feed, NEED_COMMUNICATION);
}

/* In the model, 0 is no request. */
static uint64_t request_of(uint64_t id)
{
    return id ? id : INT64_MAX;
}

static OTF2_CallbackCode add_transfer(struct reading *reading, uint64_t ticks, OTF2_CommRef ref, struct message message)
{
    uint64_t time_ns;
    if (!is_wanted(reading, ticks, &time_ns) || (message.communicator = find_communicator(reading, ref)) == NO_INDEX)
        return reading_status(reading);
    const int32_t *peers = reading->traffic->communicators[message.communicator].peers;
    message.peer = find_peer(reading, message.communicator, (uint32_t)message.peer);
    message.world_peer = !peers                                    ? (int32_t)reading->process->rank
                         : (uint32_t)message.peer < arrlenu(peers) ? peers[message.peer]
                                                                   : NO_RANK;
    return add_step(reading, (union step){.message = message}, RECORD_MESSAGE, time_ns, time_ns);
}

static OTF2_CallbackCode add_request_step(struct reading *reading, uint64_t ticks, enum message_step step, uint64_t id)
{
    uint64_t time_ns;
    if (!is_wanted(reading, ticks, &time_ns))
        return reading_status(reading);
    struct message message = {
        .request = request_of(id), .communicator = NO_INDEX, .world_peer = NO_RANK, .step = (uint8_t)step};
    return add_step(reading, (union step){.message = message}, RECORD_MESSAGE, time_ns, time_ns);
}

#define TRANSFER_PARAMETERS EVENT_PARAMETERS, uint32_t peer, OTF2_CommRef ref, uint32_t tag, uint64_t bytes
#define ADD_TRANSFER(what, id) \
    add_transfer(              \
        context, ticks, ref,   \
        (struct message){.request = (id), .bytes = bytes, .peer = (int32_t)peer, .tag = (int32_t)tag, .step = (what)})

static OTF2_CallbackCode take_send(TRANSFER_PARAMETERS)
{
    return ADD_TRANSFER(MESSAGE_SEND, 0);
}

static OTF2_CallbackCode take_isend(TRANSFER_PARAMETERS, uint64_t id)
{
    return ADD_TRANSFER(MESSAGE_ISEND, request_of(id));
}

static OTF2_CallbackCode take_recv(TRANSFER_PARAMETERS)
{
    return ADD_TRANSFER(MESSAGE_RECV, 0);
}

static OTF2_CallbackCode take_irecv(TRANSFER_PARAMETERS, uint64_t id)
{
    return ADD_TRANSFER(MESSAGE_IRECV, request_of(id));
}

static OTF2_CallbackCode take_isend_complete(EVENT_PARAMETERS, uint64_t id)
{
    return add_request_step(context, ticks, MESSAGE_ISEND_COMPLETE, id);
}

static OTF2_CallbackCode take_irecv_request(EVENT_PARAMETERS, uint64_t id)
{
    return add_request_step(context, ticks, MESSAGE_IRECV_REQUEST, id);
}

static OTF2_CallbackCode take_cancelled(EVENT_PARAMETERS, uint64_t id)
{
    return add_request_step(context, ticks, MESSAGE_CANCELLED, id);
}

static OTF2_CallbackCode begin_collective(EVENT_PARAMETERS)
{
    struct reading *reading = context;
    reading->is_in_collective = is_wanted(reading, ticks, &reading->collective_begin_ns);
    return reading_status(reading);
}

static OTF2_CallbackCode add_collective(struct reading *reading, uint64_t ticks, OTF2_CommRef ref,
                                        struct collective collective)
{
    uint64_t time_ns;
    bool has_begin = collective.step == COLLECTIVE_BLOCKING && reading->is_in_collective;
    reading->is_in_collective &= !has_begin;
    if (!is_wanted(reading, ticks, &time_ns) || (collective.communicator = find_communicator(reading, ref)) == NO_INDEX)
        return reading_status(reading);
    if (collective.operation >= COLLECTIVE_OPERATION_COUNT) {
        reading->undefined++;
        return reading_status(reading);
    }
    if (collective.root >= 0)
        collective.root = find_peer(reading, collective.communicator, (uint32_t)collective.root);
    return add_step(reading, (union step){.collective = collective}, RECORD_COLLECTIVE,
                    has_begin ? reading->collective_begin_ns : time_ns, time_ns);
}

#define COLLECTIVE_PARAMETERS \
    EVENT_PARAMETERS, OTF2_CollectiveOp operation, OTF2_CommRef ref, uint32_t root, uint64_t sent, uint64_t received
#define ADD_COLLECTIVE(what, id)                                   \
    add_collective(context, ticks, ref,                            \
                   (struct collective){.request = (id),            \
                                       .sent_bytes = sent,         \
                                       .received_bytes = received, \
                                       .root = (int32_t)root,      \
                                       .operation = operation,     \
                                       .step = (what)})

static OTF2_CallbackCode end_collective(COLLECTIVE_PARAMETERS)
{
    return ADD_COLLECTIVE(COLLECTIVE_BLOCKING, 0);
}

static OTF2_CallbackCode complete_collective(COLLECTIVE_PARAMETERS, uint64_t id)
{
    return ADD_COLLECTIVE(COLLECTIVE_COMPLETE, request_of(id));
}

static OTF2_CallbackCode request_collective(EVENT_PARAMETERS, uint64_t id)
{
    uint64_t time_ns;
    if (!is_wanted(context, ticks, &time_ns))
        return reading_status(context);
    struct collective collective = {
        .request = request_of(id), .communicator = NO_INDEX, .root = ROOT_NONE, .step = COLLECTIVE_REQUEST};
    return add_step(context, (union step){.collective = collective}, RECORD_COLLECTIVE, time_ns, time_ns);
}

void traffic_set_callbacks(OTF2_EvtReaderCallbacks *callbacks)
{
    OTF2_EvtReaderCallbacks_SetMpiSendCallback(callbacks, take_send);
    OTF2_EvtReaderCallbacks_SetMpiIsendCallback(callbacks, take_isend);
    OTF2_EvtReaderCallbacks_SetMpiRecvCallback(callbacks, take_recv);
    OTF2_EvtReaderCallbacks_SetMpiIrecvCallback(callbacks, take_irecv);
    OTF2_EvtReaderCallbacks_SetMpiIsendCompleteCallback(callbacks, take_isend_complete);
    OTF2_EvtReaderCallbacks_SetMpiIrecvRequestCallback(callbacks, take_irecv_request);
    OTF2_EvtReaderCallbacks_SetMpiRequestCancelledCallback(callbacks, take_cancelled);
    OTF2_EvtReaderCallbacks_SetMpiCollectiveBeginCallback(callbacks, begin_collective);
    OTF2_EvtReaderCallbacks_SetMpiCollectiveEndCallback(callbacks, end_collective);
    OTF2_EvtReaderCallbacks_SetNonBlockingCollectiveRequestCallback(callbacks, request_collective);
    OTF2_EvtReaderCallbacks_SetNonBlockingCollectiveCompleteCallback(callbacks, complete_collective);
}

void traffic_end_process(struct reading *reading)
{
    struct traffic *traffic = reading->traffic;
    if (!traffic)
        return;
    for (size_t i = 0; i < traffic->started_by_request.capacity; i++)
        release_request(traffic, map_as_pointer(traffic->started_by_request.entries[i].value), NULL);
    pass_batch(traffic);
    reading->failed = reading->failed || !sink_end_process(traffic->sorter, NULL, &reading->failure);
    numbering_close(traffic->numbering);
    sink_close(traffic->sorter);
    buffer_free(&traffic->batch);
    map_free(&traffic->communicator_by_ref);
    map_free(&traffic->started_by_request);
    map_free(&traffic->sequence_by_request);
    arrfree(traffic->communicators);
    free(traffic);
    reading->traffic = NULL;
}
