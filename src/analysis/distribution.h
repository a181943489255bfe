/* Percentiles and a histogram of durations, in a few kilobytes at most. */
#pragma once

#include "model/durations.h"

/* Up to this many durations are kept as they are; more go into buckets that are at most 1/64 as wide as their values.
 */
enum { DISTRIBUTION_EXACT_COUNT = 256, DISTRIBUTION_STEP_BITS = 6 };

/* A zeroed one is empty. */
struct distribution {
    struct durations durations;
    uint64_t *values; /* the durations themselves, or the count of each bucket from `first_bucket` on */
    uint32_t first_bucket, bucket_count;
};

struct histogram_bar {
    uint64_t low_ns, high_ns; /* both inclusive */
    uint64_t count;
};

static inline uint32_t distribution_bucket(uint64_t ns)
{
    unsigned shift = 63 - DISTRIBUTION_STEP_BITS - (unsigned)__builtin_clzll(ns | 1U << DISTRIBUTION_STEP_BITS);
    return (shift << DISTRIBUTION_STEP_BITS) + (uint32_t)(ns >> shift);
}

void distribution_make_place(struct distribution *distribution, uint64_t ns);

static inline void distribution_add(struct distribution *distribution, uint64_t ns)
{
    uint32_t place = distribution_bucket(ns) - distribution->first_bucket;
    if (place < distribution->bucket_count)
        distribution->values[place]++;
    else
        distribution_make_place(distribution, ns);
    durations_add(&distribution->durations, ns);
}

/* The smallest duration that `percent` of them do not exceed, to within 0.8%; 0 if there is none. */
uint64_t distribution_percentile(const struct distribution *distribution, unsigned percent);

/* At most `most_bars` (1 or more) adjoining bars from the shortest duration to the longest, about equally wide on a
 * logarithmic axis: an array for the caller to free. */
struct histogram_bar *distribution_histogram(const struct distribution *distribution, unsigned most_bars);

void distribution_free(struct distribution *distribution);

/* Reorders the array. The lower of two middles; 0 if it is empty. */
uint64_t median_of_times(uint64_t *times);
