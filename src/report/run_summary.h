/* What the tracer says of a run: the tables of --summary, -D and --summary-groups, and the files of --stats. */
#pragma once

#include "base/time_unit.h"
#include "model/format.h"

struct run_summary_options {
    bool overall, per_domain;
    char *const *groups; /* regular expressions over the names of domains */
    size_t group_count;
    enum time_unit unit;
    bool kernel_rename;
};

struct run_summary;

/* Whether run_summary_open() would take it as a group. */
bool run_summary_check_group(const char *pattern, struct error *err);

/* NULL if a group is not a regular expression, which is a usage error. The options are copied. */
struct run_summary *run_summary_open(const struct run_summary_options *options, struct error *err);

/* Adds each process to the summary as it ends. Any number of these sinks may work at once, each with its own trace
 * and thread. The summary keeps nothing of a trace, and outlives the sinks. */
struct sink *run_summary_sink(struct run_summary *summary, const struct trace *trace);

/* In place of such a sink: one from statistics_sink(), with the same kernel_rename, adds to the summary as well. */
void run_summary_share_sink(struct run_summary *summary, struct sink *sink);

/* The tables of the processes so far; nothing if they had no records. `out` is a file or a standard stream
 * (buffer_attach()): a terminal gets tables that fit it, anything else rocprofv3's layout. */
void run_summary_print(struct run_summary *summary, struct buffer *out);

/* NULL is allowed. */
void run_summary_close(struct run_summary *summary);

/* A writer of PREFIX_kernel_stats.csv and its like, and of PREFIX_domain_stats.csv. It also serves as the sink of
 * `summary`, which may be NULL. */
struct sink *stats_files_open(const struct trace *trace, const struct destination *destination,
                              const struct write_options *options, struct run_summary *summary);
writer_supersede stats_files_supersede;
