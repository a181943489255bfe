/* What the launcher knows of a run and finishing it needs, in a form that the spool keeps for `weft recover`. */
#pragma once

#include "cli/trace/job_rank.h"
#include "cli/trace/trace_settings.h"

struct traced_run {
    const struct trace_settings *settings;
    char *start_folder; /* weft's working directory */
    char *home;         /* the folder that the spool was made in; absolute */
    time_t launch_time;
    struct job_rank job; /* the launcher's */
};

/* `call` is the trace command's, as it was before trace_settings_resolve(). The program's arguments are left out. */
void traced_run_save_options(struct buffer *out, const struct invocation *call);

/* Follows the options. */
void traced_run_save_facts(struct buffer *out, const struct traced_run *run);

/* Rebuilds both. Call options_free() and traced_run_free() in any case. */
bool traced_run_load(struct traced_run *run, struct invocation *call, const char *saved, size_t size,
                     struct error *err);

/* As traced_run_load(), but leaves trace_settings_resolve() to the caller, who may change options first. */
bool traced_run_parse(struct traced_run *run, struct invocation *call, const char *saved, size_t size,
                      struct error *err);

void traced_run_free(struct traced_run *run);
