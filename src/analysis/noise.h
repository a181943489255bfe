/* Tells a change in time from chance. docs/reference/diff.md gives the method. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct run_total {
    double ns, count;
};

/* What the runs of one side say about one total. */
struct estimate {
    double time_ns, count;    /* of a typical run */
    double least_ns, most_ns; /* of any run; only if there are several */
    double variance;          /* of time_ns */
    double freedom;           /* the degrees of freedom behind `variance`; 0 if it is only assumed */
    size_t run_count;
    bool occurs;
};

/* `runs` is an array, which it sorts, of the totals of those runs that have any. `run_count` counts all: 2 or more. */
struct estimate estimate_from_runs(struct run_total *runs, size_t run_count);

/* For a lone run, given the variance of its total. */
struct estimate estimate_from_total(struct run_total run, double variance);

/* The rise in time that chance alone exceeds once in a hundred comparisons; the same holds for a fall. */
double noise_between(const struct estimate *base, const struct estimate *changed);
