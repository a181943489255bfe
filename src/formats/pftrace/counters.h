/* The counter tracks of a process: bytes being copied, bytes allocated, scratch memory and hardware counters. */
#pragma once

#include "formats/pftrace/tracks.h"

enum counter_family { COUNTING_COPIES, COUNTING_ALLOCATIONS, COUNTING_SCRATCH, COUNTING_HARDWARE, FAMILY_COUNT };

/* Zeroed but for `tracks`, it is ready for a process. */
struct counters {
    struct tracks *tracks;
    struct counter_track *all;
    struct map by_key;
    struct track_id *sampled; /* array, by counter */
    struct map allocated[2];  /* real and virtual memory, by address */
    struct {
        uint64_t first_ns, last_ns;
        bool has_begun;
    } families[FAMILY_COUNT];
    size_t pending_count; /* at most this many values are yet to be written for the records so far */
};

/* Records come in start order. */
void counters_add_copy(struct counters *counters, const struct copy *copy);
void counters_add_allocation(struct counters *counters, const struct allocation *allocation);
void counters_add_kernel(struct counters *counters, const struct kernel *kernel, const struct counter_sum *sums);
void counters_add_value(struct counters *counters, const struct counter_sample *value);

/* Writes the values that no record starting at `now_ns` or later can change. */
void counters_catch_up(struct counters *counters, uint64_t now_ns);

/* Writes the remaining values. */
void counters_finish(struct counters *counters);

/* Forgets the process. */
void counters_clear(struct counters *counters);
