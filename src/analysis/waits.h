/* Who sent what to whom, how long each rank waited for another, and whose fault that was in the end. */
#pragma once

#include "analysis/analysis.h"
#include "analysis/requests.h"

enum wait_kind { WAIT_AT_COLLECTIVE, WAIT_FOR_SENDER, WAIT_FOR_RECEIVER, WAIT_KIND_COUNT };

struct wait {
    uint64_t start_ns, end_ns;
    uint32_t waiter, culprit; /* processes */
    string_id call;
    uint32_t site;
};

enum { RECENT_WAITS = 8 };

/* Of one process. */
struct blame {
    struct rank_usage usage;

    /* The waits that it caused. Their costs add up to usage.caused_ns, and count ranks that wait at once as one. */
    uint64_t cost_ns[WAIT_KIND_COUNT];
    uint64_t waited_ns[WAIT_KIND_COUNT]; /* by all ranks together */
    uint64_t indirect_ns;                /* the part of that in which they waited for a rank that waited for it */
    struct map by_place;                 /* from call and site to nanoseconds waited */
    struct wait worst;
    uint64_t counted_from_ns, counted_to_ns, counted_before_ns;

    struct wait recent[RECENT_WAITS]; /* its own, as a ring */
    size_t recent_count;
};

struct waits {
    struct sink in_order; /* where the sorter delivers */
    const struct trace *trace;
    struct blame *blames; /* array, by process */
    struct requests requests;
    struct sink *matcher, *sorter;
    struct buffer found; /* waits on their way to the sorter */
    uint64_t *times;     /* array, for one collective at a time */
    bool failed;
    struct error failure;
    struct message_total *messages; /* array */
    struct map message_cells;       /* of the current process, by receiver: an index plus one */
};

/* `waits` must stay in place. */
void waits_init(struct waits *waits, const struct trace *trace, struct match_counts *counts);

struct blame *waits_blame(struct waits *waits, uint32_t process);

/* Takes a message or collective. Flush after each batch. */
void waits_add(struct waits *waits, const struct process *process, const struct record *record);
bool waits_flush(struct waits *waits, const struct process *process, struct error *err);

bool waits_end_process(struct waits *waits, const struct process *process, struct error *err);

/* Blames the wait's culprit. `waited_ns` may include the waits of other ranks beside it. */
void waits_charge(struct waits *waits, const struct wait *wait, enum wait_kind kind, uint64_t waited_ns,
                  uint64_t cost_ns);

/* Completes the blames, and gives the analysis its ranks and messages. */
bool waits_finish(struct waits *waits, struct analysis *analysis, struct error *err);

void waits_free(struct waits *waits);
