/* How kernels, functions and agents are spelled for people. */
#pragma once

#include "model/symbol_text.h"
#include "model/trace.h"

enum agent_index { AGENT_INDEX_RELATIVE, AGENT_INDEX_ABSOLUTE, AGENT_INDEX_TYPE_RELATIVE };

/* Fills in all four names from the raw one. */
void kernel_symbol_set_names(struct trace *trace, struct kernel_symbol *symbol, const char *raw_name,
                             enum kernel_naming naming);

/* With `rename`, a kernel that was launched inside a range takes that range's name. */
static inline string_id record_shown_name(const struct record *record, bool rename)
{
    const struct kernel *kernel = (const struct kernel *)record;
    return rename && record->kind == RECORD_KERNEL && kernel->range_name ? kernel->range_name : record->name;
}

/* "CPU", "GPU", "NIC" or "UNK". */
const char *agent_type_name(enum agent_type type);

/* The two parts of "Agent 1" or "GPU 0". */
const char *agent_label(const struct agent *agent, enum agent_index index);
uint32_t agent_number(const struct agent *agent, enum agent_index index);

/* "Agent-1" or "GPU-0", as timelines spell it. */
void agent_put_timeline_name(struct buffer *out, const struct agent *agent, enum agent_index index);

/* For NO_INDEX, an agent of unknown type whose numbers are 0. */
const struct agent *process_agent_or_unknown(const struct process *process, uint32_t index);

/* The first word of the command. */
const char *process_program(const struct trace *trace, const struct process *process);

/* "function (file.c:12)", with the file's base name; just the function if there is no file. */
void site_put_label(struct buffer *out, const struct trace *trace, uint32_t site);
