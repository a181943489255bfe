/* What `weft [options] -- program` was asked to do. One table (trace_options.c) fills it in. */
#pragma once

#include "cli/options/options.h"
#include "cli/output/output_formats.h"
#include "cli/trace/job_rank.h"
#include "report/run_summary.h"
#include "spool/run.h"

enum trace_log_level { TRACE_LOG_ENV = 5, TRACE_LOG_CONFIG }; /* after those of enum log_level */

enum { OPENMP_RUNTIME_NATIVE, OPENMP_RUNTIME_LLVM };

struct trace_settings {
    /* What to record. */
    enum tristate domains[SPOOL_DOMAIN_COUNT];
    enum tristate system, runtime, kokkos, hip, hsa;
    const char **openmp_words, **openmp_categories;
    enum tristate selected_regions, count_regions, store_environment;
    const char **periods;
    int period_unit;
    const char **rank_lists;
    struct rank_variables rank_variables;

    /* Hardware counters. A pass has one of `counter_groups`, or any number that take turns. */
    const char **counter_groups, **rotated_groups, **counted_launches;
    const char *included_kernels, *excluded_kernels, *counter_file;
    uint64_t group_interval;
    enum tristate collects_counters, lists_counters;

    /* Servers. */
    enum tristate standby, attachable, attaches_children, attaches_in_step;
    const char *attach_pid, *trigger_pause;
    const char **triggers;
    uint64_t attach_ms, keep_bytes, most_triggered;

    /* What to write. The folder and the prefix are patterns, and NULL if they were not given. */
    const char *folder, *prefix;
    unsigned formats, inherited_formats;
    uint64_t least_kilobytes, least_bytes;
    enum tristate writes_config, logs_periods, demangled_kernels;
    enum agent_index agent_index;
    enum tristate mangled_kernels, truncate_kernels, kernel_rename, group_by_queue;
    enum tristate statistics, summary, summary_per_domain;
    const char **summary_groups, *summary_file;
    enum time_unit summary_unit;

    /* How to run. */
    const char **preload, *spool_parent, *job_file, *rocm_root;
    enum tristate echoes;
    int log_level;
    int openmp_runtime;

    /* Worked out by trace_settings_resolve(), which also settles `domains`, `summary` and `least_bytes`. */
    uint64_t openmp_operations;
    bool openmp_was_named, domains_are_implied, summary_is_implied, wants_cuda_queries;
};

extern const struct group_use trace_option_groups[];
extern const struct option_group trace_output_options, trace_statistics_options, trace_idle_options,
    trace_unbuilt_options;

/* Applies the aggregates and the defaults that depend on other options. A failure is a usage error. */
bool trace_settings_resolve(struct invocation *call, struct error *err);

/* Fills in what to record, in a zeroed page. A failure is a usage error. */
bool trace_settings_fill_control(const struct trace_settings *settings, struct spool_control *control,
                                 struct error *err);

/* A process without a rank is traced. */
bool trace_settings_want_rank(const struct trace_settings *settings, int64_t rank);

/* The lowest traced rank from `rank` on, or NO_RANK if there is none. */
int64_t trace_settings_next_rank(const struct trace_settings *settings, int64_t rank);

bool trace_settings_want_tables(const struct trace_settings *settings);

/* STDOUT_FILENO or STDERR_FILENO; -1 if the summary goes to a file. */
int trace_settings_summary_stream(const struct trace_settings *settings);

struct run_summary_options trace_settings_summary(const struct trace_settings *settings);
struct write_options trace_settings_writing(const struct trace_settings *settings);
enum kernel_naming trace_settings_naming(const struct trace_settings *settings);
