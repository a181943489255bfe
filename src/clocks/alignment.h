/* Puts several clocks on one timeline: by their wall-clock samples first, then by what their meetings prove. */
#pragma once

#include "base/map.h"
#include "clocks/meetings.h"
#include "model/clock_offsets.h"
#include "model/process.h"

struct aligned_clock {
    /* What alignment_fit() starts from. */
    uint64_t id;  /* process->clock */
    int64_t rank; /* the lowest on it, or NO_RANK */
    char hostname[72];
    uint64_t first_ns, last_ns;   /* of its processes */
    struct clock_sample *samples; /* array, in any order */

    /* What it finds. */
    struct clock_offset *offsets; /* array; NULL if its times stay as they are */
    double drift;                 /* how much faster than the reference it runs: 1e-6 is 1 ppm */
    double error_ns;              /* infinite if traffic does not bound it */
};

/* A zeroed one is empty. */
struct alignment {
    struct aligned_clock *clocks; /* array */
    struct map by_id;             /* an index plus one */
    uint32_t reference;
    uint64_t message_count, collective_count; /* that join clocks */
    bool has_several_jobs;
    uint64_t backward_messages, backward_collectives, worst_backward_ns;
};

/* Finds or adds, and returns the index, which is what an attendance names. */
uint32_t alignment_add_clock(struct alignment *alignment, uint64_t id);

/* Keeps a few, spread over the time. */
void alignment_add_samples(struct aligned_clock *clock, const struct clock_sample *samples, size_t count);

/* NULL if there is no such clock. */
static inline const struct aligned_clock *alignment_find(const struct alignment *alignment, uint64_t id)
{
    uint64_t found = map_get(&alignment->by_id, id);
    return found ? &alignment->clocks[found - 1] : NULL;
}

/* The reference is the clock of the lowest rank. */
bool alignment_fit(struct alignment *alignment, struct meetings *meetings, struct error *err);

/* For a feed: gives the process the offsets of its clock, if that was aligned. */
void alignment_apply(const void *alignment, struct process *process);

void alignment_free(struct alignment *alignment);
