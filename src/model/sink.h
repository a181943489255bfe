/*
 * A sink consumes records: a writer, an analysis, or a stage that passes them on to other sinks.
 *
 * Calls come from one thread at a time: for each process in turn begin_process(), any number of write(), and
 * end_process(); then finish(); then close(). After a failure only close() follows. Records come in no promised
 * order, though mostly by end time: a sink that needs more puts sink_in_start_order() before itself.
 */
#pragma once

#include "model/trace.h"

/* What a reader may leave out, and save the time for, unless a sink asks for it. */
enum sink_need {
    NEED_ARGUMENTS = 1,       /* attributes of role ARGUMENT, RESULT and STREAM */
    NEED_COUNTERS = 2,        /* attributes of role COUNTER */
    NEED_IDS = 4,             /* id, parent_id and external_id */
    NEED_EXTRAS = 8,          /* attributes of role EXTRA */
    NEED_COMMUNICATION = 16,  /* messages, collectives and MPI's extras; a sink gets them when another asks too */
    NEED_COUNTER_VALUES = 32, /* the records; likewise */
    NEED_EVERYTHING = 63,
    NEED_OPERATION_NUMBERS = 64, /* no part of the records: process->operations */
    NEED_ONLY_TRAFFIC = 128,     /* of a sink that stands alone: no events, unless the process calls RCCL */
};

struct sink;

/* Any but write() may be NULL. */
struct sink_ops {
    bool (*begin_process)(struct sink *sink, const struct process *process, struct error *err);
    /* The batch is the caller's again on return. */
    bool (*write)(struct sink *sink, const struct process *process, struct batch batch, struct error *err);
    bool (*end_process)(struct sink *sink, const struct process *process, struct error *err);
    /* Completes the output. Publishing it is the business of whoever owns the destination. */
    bool (*finish)(struct sink *sink, struct error *err);
    void (*close)(struct sink *sink);
};

/* The first member of each implementation's own struct. */
struct sink {
    const struct sink_ops *ops;
    unsigned needs;
};

/* The struct that holds `sink` as a member other than its first: a stage has such a one for its sorter to deliver to.
 */
#define SINK_OWNER(sink, type, member) ((type *)((char *)(sink)-offsetof(type, member)))

static inline bool sink_begin_process(struct sink *sink, const struct process *process, struct error *err)
{
    return !sink->ops->begin_process || sink->ops->begin_process(sink, process, err);
}

static inline bool sink_write(struct sink *sink, const struct process *process, struct batch batch, struct error *err)
{
    return !batch.size || sink->ops->write(sink, process, batch, err);
}

static inline bool sink_end_process(struct sink *sink, const struct process *process, struct error *err)
{
    return !sink->ops->end_process || sink->ops->end_process(sink, process, err);
}

static inline bool sink_finish(struct sink *sink, struct error *err)
{
    return !sink->ops->finish || sink->ops->finish(sink, err);
}

/* NULL is allowed. */
static inline void sink_close(struct sink *sink)
{
    if (sink && sink->ops->close)
        sink->ops->close(sink);
}

/* Stages. Each owns the sinks that it is given, and closes them with itself. */

/* Passes everything to each of `sinks`, an array (base/array.h) that it takes over. */
struct sink *sink_tee(struct sink **sinks);

/* Runs `next` on a thread of its own, behind a bounded queue. Its failure surfaces in a later call. */
struct sink *sink_on_own_thread(struct sink *next);

/* Waits until such a stage has passed on all that it was given. */
bool sink_catch_up(struct sink *on_own_thread, struct error *err);

/* Orders each process's records by start, longer ones first, and parents before children of the same span.
 * What does not fit in memory goes to a nameless file in `scratch_folder`. `next` hears of a process only once it has
 * ended, so it may read late definitions from begin_process() on. */
struct sink *sink_in_start_order(struct sink *next, const char *scratch_folder);

/* Undoes sink_in_start_order(), so that several sinks can share one. NULL if `sink` is anything else. */
struct sink *sink_without_sorter(struct sink *sink);
