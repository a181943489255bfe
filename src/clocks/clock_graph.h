/* Clocks, and the proofs that link them. A clock's time plus its curve there is the time that they all share. */
#pragma once

#include "clocks/curve.h"

#include <stdint.h>

/* A moment on one clock came before a moment on another. */
struct proof {
    uint32_t from, to;
    double sent, received;
};

struct graph_clock {
    struct curve by_wall; /* what the wall clock says: a straight line */
    struct curve curve;   /* starts as a copy of that */
    uint32_t *proofs;     /* array: the indices of those that name it */
    bool is_fixed;        /* the first of the clocks that traffic links, which the others are fitted to */
};

/* Two arrays. Clock 0 is the reference. */
struct clock_graph {
    struct graph_clock *clocks;
    struct proof *proofs;
};

/* How long after the first moment the second comes, by the curves. */
static inline double proof_slack(const struct clock_graph *graph, const struct proof *proof)
{
    return proof->received + curve_at(&graph->clocks[proof->to].curve, proof->received) - proof->sent -
           curve_at(&graph->clocks[proof->from].curve, proof->sent);
}

/* Less slack than this might turn negative when times are rounded. */
#define PROOF_SAFE_SLACK 2.5

/* Fits all curves afresh. */
void clock_graph_fit(struct clock_graph *graph);

/* Nudges the curves until every proof holds; where the proofs contradict each other, leaves them as they were
 * and returns false. */
bool clock_graph_repair(struct clock_graph *graph);

/* For each clock, how far it could be from the reference without violating a proof: infinite if they do not limit
 * that. The caller frees the result. */
double *clock_graph_error_bounds(struct clock_graph *graph);

void clock_graph_free(struct clock_graph *graph);
