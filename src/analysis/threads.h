/* Follows each thread of a process through time: what it is inside, what it did lately, and what each call belongs to.
 */
#pragma once

#include "analysis/credits.h"

/* What a thread is doing, as far as an idle device is concerned. */
struct activity {
    uint32_t row;   /* the outermost call of a runtime, or else the innermost range or function */
    uint32_t range; /* the row of the innermost range */
    uint32_t site;  /* of the call */
    enum role role; /* of `row` */
};

struct frame {
    uint64_t end_ns;
    uint64_t range_id; /* of the innermost range, which may be this one */
    struct activity activity;
    uint32_t row, region; /* the second is the row of the innermost parallel region */
    uint32_t range_count; /* that range, and those that their ids lead out to */
};

/* It began where the one before it ended. */
struct stretch {
    uint64_t end_ns;
    struct activity activity;
};

struct thread_track {
    struct frame *frames;            /* array: a frame of nothing that never ends, then what is open */
    struct stretch *history;         /* array, up to now_ns; old stretches are merged out of order */
    size_t history_limit, forgotten; /* the second have gone early, and count towards the first */
    uint64_t shortenings;            /* of the history, which move its stretches */
    uint64_t now_ns;
    uint64_t mpi_ns, hidden_ns;
    uint32_t open_requests;
    bool is_traced; /* it has had a call or range */
};

struct threads {
    struct profile *profile;
    struct thread_track *tracks; /* array, by thread */
    bool feeds_devices;          /* only then are launchers and history kept */
    uint64_t *worked_until_ns;   /* array, by agent; UINT64_MAX if it has not. No history before the least is needed */
    struct credits credits;
};

void threads_begin(struct threads *threads, struct profile *profile, bool feeds_devices);

/* Brings the thread up to that time. The result is valid until the next call. */
struct thread_track *threads_advance(struct threads *threads, uint32_t thread, uint64_t now_ns);

/* Takes a host step. Returns its frame, until the next call. */
const struct frame *threads_enter(struct threads *threads, const struct step *step);

static inline void threads_note_work(struct threads *threads, uint32_t agent, uint64_t until_ns)
{
    while (arrlenu(threads->worked_until_ns) <= agent)
        arrput(threads->worked_until_ns, UINT64_MAX);
    threads->worked_until_ns[agent] = until_ns;
}

/* Closes what is open, and gives the most time that a thread spent in MPI, and that thread's hidden time. */
bool threads_end(struct threads *threads, struct rank_usage *usage, struct error *err);
