/* How often each name occurred and how long it took, over any number of processes and traces. */
#pragma once

#include "analysis/process_totals.h"
#include "base/team.h"
#include "model/sink.h"

struct statistics_options {
    struct grouping_options grouping;
    bool by_process;    /* keep what it takes to tell processes apart */
    bool borrows_names; /* the traces outlive the statistics, so their text need not be copied */
};

struct statistic_process {
    uint64_t pid;
    int64_t rank;
    const char *hostname;
    uint32_t number; /* in order of arrival */
};

struct statistics;

struct statistics *statistics_open(const struct statistics_options *options);

/* NULL is allowed. */
void statistics_close(struct statistics *statistics);

/* Adds each process as it ends. Several of these sinks may work at once, each with its own trace and thread.
 * The calls below, and statistic_list.h, are for when they have finished. */
struct sink *statistics_sink(struct statistics *statistics, const struct trace *trace);

/* Makes such a sink add to these statistics too, which have the same grouping. */
void statistics_share_sink(struct statistics *statistics, struct sink *sink);

/* All members call it. The leader then has what it would have had from reading the processes of each in turn. */
void statistics_gather(struct statistics *statistics, const struct team *team);

/* The categories that have records: an array, in order of first appearance. It holds each name's text once. */
const struct category *statistics_categories(const struct statistics *statistics);
