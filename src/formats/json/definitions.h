/* The members of a process's object that do not grow with its records. Each call writes keys and values
 * after an earlier member, and is for when the process has ended. */
#pragma once

#include "model/name_totals.h"

/* `metadata`, `agents`, `counters`, `code_objects`, `kernel_symbols`, `host_functions`, `losses`, `notices` and
 * `names`. */
void json_put_definitions(struct buffer *out, const struct trace *trace, const struct process *process);

/* `sites` is an array of the trace's sites. */
void json_put_sites(struct buffer *out, const struct trace *trace, const uint32_t *sites);

/* The groups of the totals are domains. */
void json_put_summary(struct buffer *out, const struct trace *trace, const struct name_totals *totals);
