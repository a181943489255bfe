/* Decodes MPI calls (spool/mpi.h). */
#include "formats/spool/mpi_traffic.h"
#include "formats/spool/prototypes.h"

#include <inttypes.h>
#include <stdio.h>

/* What the notes within a thread's call have said. */
struct remarks {
    uint64_t *overflow; /* array */
    int32_t failure;
};

struct mpi_calls {
    struct replay *replay;
    struct mpi_traffic traffic;
    struct remarks *remarks; /* array, by thread */
    string_id names[1 << MPI_FUNCTION_BITS];
};

static void *mpi_open(struct replay *replay)
{
    struct mpi_calls *calls = xcalloc(1, sizeof *calls);
    calls->replay = replay;
    mpi_traffic_init(&calls->traffic, replay);
    return calls;
}

/* The event may have been a message, and then all later ones of its channel would be paired wrongly. */
static void reject(struct mpi_calls *calls)
{
    replay_reject(calls->replay);
    numbering_give_up(calls->traffic.numbering);
}

static void feed_extra(struct mpi_calls *calls, const char *name, int64_t value)
{
    if (!feed_needs(calls->replay->feed, NEED_EXTRAS | NEED_COMMUNICATION))
        return;
    char text[24];
    struct attribute extra = {.role = ATTRIBUTE_EXTRA, .name = trace_intern(calls->replay->trace, name)};
    feed_text_attribute(calls->replay->feed, extra, text, (size_t)snprintf(text, sizeof text, "%" PRId64, value));
}

/* A receive that never returned has no message, but what it waited for is what the user wants to know. */
static void feed_awaited(struct mpi_calls *calls, enum mpi_role role, struct payload begin)
{
    size_t word = role == MPI_ROLE_RECEIVE ? 1 : 2;
    if ((role != MPI_ROLE_RECEIVE && role != MPI_ROLE_EXCHANGE) || word >= begin.words)
        return;
    int32_t source = (int32_t)(begin.data[word] >> 32), tag = (int32_t)begin.data[word];
    if (source >= 0)
        feed_extra(calls, "source", source);
    if (tag >= 0)
        feed_extra(calls, "tag", tag);
}

static struct record *feed_call(struct mpi_calls *calls, const struct span *span, string_id name, bool is_poll_run)
{
    struct record *record = replay_feed_span(calls->replay, span, CATEGORY_MPI_API, name);
    if (span->operation & MPI_BEGAN_EARLIER && span->begin.words)
        record->start_ns = MIN(record->start_ns, replay_time_ns(calls->replay, span->begin.data[0]));
    if (is_poll_run && span->end.data[1]) {
        record->end_ns = MAX(record->end_ns, replay_time_ns(calls->replay, span->end.data[1]));
        calls->replay->end_ns = MAX(calls->replay->end_ns, record->end_ns);
    }
    return record;
}

static void mpi_span(void *state, const struct span *span)
{
    struct mpi_calls *calls = state;
    unsigned function = span->operation % COUNT_OF(calls->names);
    if (function >= mpi_function_count) {
        reject(calls);
        return;
    }
    if (!calls->names[function])
        calls->names[function] = trace_intern(calls->replay->trace, prototype_names + mpi_function_names[function]);

    enum mpi_role role = mpi_role_of(span->operation);
    struct remarks *remarks = arrslot(calls->remarks, span->thread);
    struct payload end = span->end;
    bool may_poll = role == MPI_ROLE_PLAIN || role == MPI_ROLE_MATCH || role == MPI_ROLE_COMPLETE;
    bool is_poll_run = may_poll && end.words == 2 && end.data[0] & MPI_IS_POLL_RUN;
    calls->traffic.call = *feed_call(calls, span, calls->names[function], is_poll_run);
    calls->traffic.is_shown = true;
    if (is_poll_run)
        feed_extra(calls, "polls", (int64_t)(end.data[0] & ~MPI_IS_POLL_RUN));
    if (remarks->failure)
        feed_extra(calls, "error", remarks->failure);
    if (span->unfinished)
        feed_awaited(calls, role, span->begin);

    bool has_traffic = !is_poll_run && (!remarks->failure || end.words);
    if (has_traffic && feed_needs(calls->replay->feed, NEED_COMMUNICATION)) {
        struct payload overflow = {remarks->overflow, arrlenu(remarks->overflow)};
        if ((overflow.words && !mpi_traffic_decode(&calls->traffic, role, span->begin, overflow)) ||
            !mpi_traffic_decode(&calls->traffic, role, span->begin, end))
            reject(calls);
    }
    arrclear(remarks->overflow);
    remarks->failure = 0;
}

static bool decode_unseen(struct mpi_calls *calls, struct payload payload)
{
    size_t begin_words = payload.data[0] >> 32;
    if (begin_words >= payload.words)
        return false;
    calls->traffic.call = (struct record){.thread = NO_INDEX};
    calls->traffic.is_shown = false;
    return !feed_needs(calls->replay->feed, NEED_COMMUNICATION) ||
           mpi_traffic_decode(&calls->traffic, mpi_role_of((uint32_t)payload.data[0]),
                              (struct payload){payload.data + 1, begin_words},
                              (struct payload){payload.data + 1 + begin_words, payload.words - 1 - begin_words});
}

/* A call that is not recorded may fail too, and has no end to take the remark. */
static void remark(struct mpi_calls *calls, const struct note *note)
{
    const struct span *call = replay_innermost_of(calls->replay, note->thread, SPOOL_STACK_CALL, 0);
    if (!call || call->domain != SPOOL_MPI)
        return;
    struct remarks *remarks = arrslot(calls->remarks, note->thread);
    if (note->operation == MPI_NOTE_FAILURE)
        remarks->failure = (int32_t)note->payload.data[0];
    else
        memcpy(arraddnptr(remarks->overflow, note->payload.words), note->payload.data, note->payload.words * 8);
}

static bool decode_note(struct mpi_calls *calls, const struct note *note)
{
    switch (note->operation) {
    case MPI_NOTE_CONSTANTS:
        memcpy(&calls->traffic.constants, note->payload.data, sizeof calls->traffic.constants);
        return true;
    case MPI_NOTE_COMMUNICATOR:
        mpi_communicators_define(&calls->traffic.communicators, note->payload);
        return true;
    case MPI_NOTE_NAME:
        mpi_communicators_name(&calls->traffic.communicators, note->payload);
        return true;
    case MPI_NOTE_FAILURE:
    case MPI_NOTE_OVERFLOW:
        remark(calls, note);
        return true;
    default:
        return note->operation == MPI_NOTE_UNSEEN && decode_unseen(calls, note->payload);
    }
}

static void mpi_note(void *state, const struct note *note)
{
    struct mpi_calls *calls = state;
    if (!note->payload.words || !decode_note(calls, note))
        reject(calls);
}

static void mpi_close(void *state)
{
    struct mpi_calls *calls = state;
    mpi_traffic_free(&calls->traffic);
    for (size_t i = 0; i < arrlenu(calls->remarks); i++)
        arrfree(calls->remarks[i].overflow);
    arrfree(calls->remarks);
    free(calls);
}

const struct decoder mpi_decoder = {SPOOL_DOMAIN_BIT(SPOOL_MPI), mpi_open, mpi_span, mpi_note, mpi_close};
