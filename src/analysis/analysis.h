/*
 * What `weft analyze` works out from a trace, in one pass. docs/reference/analysis.md defines each figure.
 *
 *     struct analysis analysis;
 *     struct sink *sink = analysis_open(&analysis, trace, DEFAULT_THRESHOLD_PERCENT);
 *     ... feed it, sink_finish(), sink_close(), read the results ...
 *     analysis_free(&analysis);
 *
 * Results refer to the trace's strings and processes, so the trace outlives them. All lists are arrays (base/array.h).
 */
#pragma once

#include "analysis/profile_rows.h"
#include "messages/matcher.h"

/* Something to fix. Its text is not wrapped, and holds users' names, which are shortened but not escaped. */
struct finding {
    const char *kind; /* "host_late", "straggler" and so on */
    char *title;
    uint64_t cost_ns;
    char **evidence; /* sentences */
    const char *advice;
    uint64_t start_ns, end_ns; /* the worst instance, to look at on a timeline; both 0 if there is none */
};

/*    identifier  key           for people */
#define IDLE_CAUSES(C)                           \
    C(HOST, "host_late_ns", "Host late")         \
    C(SYNC, "sync_ns", "Sync")                   \
    C(COPY, "copy_ns", "Copy")                   \
    C(RANK, "other_rank_ns", "Rank")             \
    C(SETUP, "setup_ns", "Set-up")               \
    C(LAUNCH, "launch_delay_ns", "Launch delay") \
    C(UNKNOWN, "unknown_ns", "Unknown")

#define IDLE_IDENTIFIER(identifier, key, heading) IDLE_##identifier,
enum idle_cause { IDLE_CAUSES(IDLE_IDENTIFIER) IDLE_CAUSE_COUNT };

/* One process's use of one device, from the start of its first work there to the end of its last. */
struct device_usage {
    char *name; /* "GPU 0", or among several processes "rank 3 GPU 0" */
    uint32_t process, agent;
    uint64_t first_ns, last_ns;
    uint64_t busy_ns, idle_ns;
    uint64_t idle_by_cause[IDLE_CAUSE_COUNT]; /* adds up to idle_ns */
    uint64_t compute_ns;
    uint64_t communication_ns, hidden_ns; /* of collective kernels, and the part of that beside compute */
    uint64_t kernel_count, copy_count;
    uint64_t tiny_runs, tiny_kernels, tiny_idle_ns; /* runs of tiny kernels, those in them, and the gaps between */
    struct distribution launch_delay;
    uint64_t peak_bytes, peak_ns; /* 0 if allocations were not traced */
};

/* The copies of one direction and order of size. */
struct copy_class {
    string_id name;
    uint64_t below_bytes; /* the limit of the class; 0 if the trace has no sizes, UINT64_MAX for the largest */
    uint64_t count, bytes, total_ns;
};

/* A process that communicates. */
struct rank_usage {
    uint32_t process;
    uint64_t span_ns;
    /* In MPI, but for starting and ending it; or in collective kernels that have no compute beside. */
    uint64_t exposed_ns;
    uint64_t hidden_ns; /* outside MPI with a non-blocking operation under way; or in the other collective kernels */
    uint64_t late_sender_ns, late_receiver_ns, collective_wait_ns;
    uint64_t caused_ns; /* how long others waited because of it */
};

/* A cell of the message matrix. */
struct message_total {
    int32_t sender, receiver; /* ranks */
    uint64_t count, bytes;
};

/* An OpenMP parallel region. Times are those of an average thread, in an average process that ran it. */
struct region_balance {
    string_id name;
    uint32_t site;
    uint32_t thread_count; /* the most in one process */
    uint64_t time_ns, barrier_ns;
    uint64_t imbalance_ns; /* the part of barrier_ns before the last thread came */
    uint64_t most_work_ns, least_work_ns;
};

/* What a thread or queue was inside when its process ended. */
struct open_work {
    uint32_t process;
    char *place;  /* "thread 4711", "GPU 0 queue 1" */
    char *inside; /* "step > solve > MPI_Recv", outermost first */
    uint64_t since_ns, duration_ns;
};

struct analysis {
    const struct trace *trace;
    uint64_t event_count;
    struct match_counts matches;
    uint64_t first_ns, last_ns;
    uint64_t run_ns; /* the longest process, from its first event to its last: what costs are compared with */

    struct finding *findings;       /* costliest first */
    struct profile_row *profile;    /* in no order: see profile_rows_choose() */
    struct device_usage *devices;   /* by rank */
    struct copy_class *copies;      /* by name and size */
    struct rank_usage *ranks;       /* by rank */
    struct message_total *messages; /* by sender and receiver; cells of 0 are left out */
    struct region_balance *regions; /* by imbalance, largest first */
    struct open_work *open_work;    /* by rank */
};

/* A loss below this share of the run is no finding. */
enum { DEFAULT_THRESHOLD_PERCENT = 5 };

/* A sink whose finish() completes `analysis`, which must stay in place. It sorts for itself, on a thread of its own. */
struct sink *analysis_open(struct analysis *analysis, const struct trace *trace, double threshold_percent);

/* Close the sink first. A zeroed analysis is allowed. */
void analysis_free(struct analysis *analysis);

/* The name, with " in function (file.c:12)" if the row has a site. */
void analysis_put_name(struct buffer *out, const struct trace *trace, string_id name, uint32_t site);

/* "GPU 0". */
void analysis_put_agent(struct buffer *out, const struct process *process, uint32_t agent);

/* "rank 3", or "process 4711" if it has no rank. */
void analysis_put_process(struct buffer *out, const struct process *process);
