/*
 * Messages and collectives: what a call did, as records beside the call's own range.
 *
 * Such a record has the span, thread, id, name and category of its call, so a window keeps or drops both, and in start
 * order it follows its call directly. It is no event of its own: statistics and lists of events pass over it. Without
 * a call, it has no name and spans only itself.
 *
 * Each side names a message or collective alike without having asked the other: see message_id(), collective_id().
 */
#pragma once

#include "model/trace.h"

/* In the order of OTF2's MpiSend, MpiIsend, MpiIsendComplete, MpiIrecvRequest, MpiRecv, MpiIrecv and so on. */
enum message_step {
    MESSAGE_SEND,
    MESSAGE_ISEND,
    MESSAGE_ISEND_COMPLETE,
    MESSAGE_IRECV_REQUEST,
    MESSAGE_RECV,
    MESSAGE_IRECV,
    MESSAGE_CANCELLED,
    MESSAGE_STEP_COUNT
};

/* Only the steps that send or deliver have a communicator; the others have NO_INDEX, and just name their request. */
struct message {
    struct record record;
    uint64_t inset_ns; /* how far inside the call it happened: see message_time_ns() */
    uint64_t request;  /* joins the steps of one non-blocking operation in a process; 0 for a blocking one */
    uint64_t sequence; /* from 1, among those of one sender, receiver, communicator and tag; 0 if unknown */
    uint64_t bytes;
    uint32_t communicator;
    int32_t peer;       /* its rank in the communicator, or in the remote group */
    int32_t world_peer; /* its rank in the job, as process->rank; NO_RANK if it has none */
    int32_t tag;
    uint8_t step;
};

/* clang-format off */
/* In the order of OTF2_CollectiveOp. */
#define COLLECTIVE_OPERATIONS(O) \
    O(BARRIER) O(BCAST) O(GATHER) O(GATHERV) O(SCATTER) O(SCATTERV) O(ALLGATHER) O(ALLGATHERV) O(ALLTOALL) \
    O(ALLTOALLV) O(ALLTOALLW) O(ALLREDUCE) O(REDUCE) O(REDUCE_SCATTER) O(SCAN) O(EXSCAN) O(REDUCE_SCATTER_BLOCK) \
    O(CREATE_HANDLE) O(DESTROY_HANDLE) O(ALLOCATE) O(DEALLOCATE) O(CREATE_HANDLE_AND_ALLOCATE) \
    O(DESTROY_HANDLE_AND_DEALLOCATE)
/* clang-format on */

#define COLLECTIVE_IDENTIFIER(name) COLLECTIVE_##name,
enum collective_operation { COLLECTIVE_OPERATIONS(COLLECTIVE_IDENTIFIER) COLLECTIVE_OPERATION_COUNT };

/* A non-blocking collective has two records, alike but for their step and call. */
enum collective_step { COLLECTIVE_BLOCKING, COLLECTIVE_REQUEST, COLLECTIVE_COMPLETE, COLLECTIVE_STEP_COUNT };

/* The last two are MPI_ROOT and MPI_PROC_NULL on an inter-communicator. As unsigned numbers, all are OTF2's. */
enum { ROOT_NONE = -1, ROOT_SELF = -2, ROOT_THIS_GROUP = -3 };

struct collective {
    struct record record;
    uint64_t begin_inset_ns, end_inset_ns; /* from the call's start, and to its end */
    uint64_t request;                      /* as a message's */
    uint64_t sequence;                     /* from 1, among those of its communicator; 0 if unknown */
    uint64_t sent_bytes, received_bytes;
    uint32_t communicator; /* may be NO_INDEX in a request that never completed */
    int32_t root;          /* a rank in the communicator, or a ROOT_ constant */
    uint8_t operation, step;
};

/* The extra attribute in which an RCCL or NCCL call names its communicator, alike in all ranks. */
#define COMMUNICATOR_ID_ATTRIBUTE "comm_id"

extern const char *const message_step_names[MESSAGE_STEP_COUNT];
extern const char *const collective_step_names[COLLECTIVE_STEP_COUNT];
extern const char *const collective_operation_names[COLLECTIVE_OPERATION_COUNT];

static inline bool message_is_sent(const struct message *message)
{
    return message->step == MESSAGE_SEND || message->step == MESSAGE_ISEND;
}

static inline bool message_is_received(const struct message *message)
{
    return message->step == MESSAGE_RECV || message->step == MESSAGE_IRECV;
}

/* Insets are durations, so that correcting a clock need only move the record's start and end. */
static inline uint64_t record_after_start_ns(const struct record *record, uint64_t inset_ns)
{
    return inset_ns < record->end_ns - record->start_ns ? record->start_ns + inset_ns : record->end_ns;
}

static inline uint64_t record_before_end_ns(const struct record *record, uint64_t inset_ns)
{
    return inset_ns < record->end_ns - record->start_ns ? record->end_ns - inset_ns : record->start_ns;
}

/* Steps that begin something count from their call's start, the others from its end. */
static inline bool message_counts_from_start(const struct message *message)
{
    return message_is_sent(message) || message->step == MESSAGE_IRECV_REQUEST;
}

static inline uint64_t message_time_ns(const struct message *message)
{
    return message_counts_from_start(message) ? record_after_start_ns(&message->record, message->inset_ns)
                                              : record_before_end_ns(&message->record, message->inset_ns);
}

/* A request happens at the first of these times, and a completion at the second. */
static inline uint64_t collective_begin_ns(const struct collective *collective)
{
    return record_after_start_ns(&collective->record, collective->begin_inset_ns);
}

static inline uint64_t collective_end_ns(const struct collective *collective)
{
    return record_before_end_ns(&collective->record, collective->end_inset_ns);
}

/* The same for all messages of one sender, receiver, communicator and tag, on both sides. 0 for a step that neither
 * sends nor delivers, or whose peer or order is unknown. */
uint64_t message_channel(const struct process *process, const struct message *message);

/* The same on both sides of one message; 0 when its channel is. Below 2^63, as is the next. */
uint64_t message_id(const struct process *process, const struct message *message);

/* The same for all members in one collective; 0 if it is unknown. */
uint64_t collective_id(const struct process *process, const struct collective *collective);

/* Ranks in the job as text, in their order: "0-3,8", or "0-62:2" with a stride. A member without a rank is "?". */
string_id members_intern(struct trace *trace, const int32_t *ranks, size_t count);

/* The reverse, as an array that the caller frees. NULL if the text is empty, malformed or absurdly long. */
int32_t *members_expand(const char *text);
