#include "model/names.h"

#include "base/array.h"
#include "base/files.h"
#include "model/demangle.h"

#include <string.h>

void kernel_symbol_set_names(struct trace *trace, struct kernel_symbol *symbol, const char *raw_name,
                             enum kernel_naming naming)
{
    size_t length = symbol_function_length(raw_name);
    char *function = xstrndup(raw_name, length);
    char *demangled = symbol_demangle(function);
    const char *truncated = symbol_truncate(demangled, &length);

    symbol->raw_name = trace_intern(trace, raw_name);
    symbol->demangled_name = strcmp(demangled, raw_name) == 0 ? symbol->raw_name : trace_intern(trace, demangled);
    symbol->truncated_name = string_pool_add(&trace->strings, truncated, length);
    symbol->display_name = naming == KERNEL_NAMES_MANGLED     ? symbol->raw_name
                           : naming == KERNEL_NAMES_TRUNCATED ? symbol->truncated_name
                                                              : symbol->demangled_name;
    free(demangled);
    free(function);
}

const char *agent_type_name(enum agent_type type)
{
    static const char *const names[] = {
        [AGENT_UNKNOWN] = "UNK", [AGENT_CPU] = "CPU", [AGENT_GPU] = "GPU", [AGENT_NIC] = "NIC"};
    return names[type];
}

const char *agent_label(const struct agent *agent, enum agent_index index)
{
    return index == AGENT_INDEX_TYPE_RELATIVE ? agent_type_name(agent->type) : "Agent";
}

uint32_t agent_number(const struct agent *agent, enum agent_index index)
{
    return index == AGENT_INDEX_ABSOLUTE   ? agent->absolute_index
           : index == AGENT_INDEX_RELATIVE ? agent->logical_index
                                           : agent->type_index;
}

void agent_put_timeline_name(struct buffer *out, const struct agent *agent, enum agent_index index)
{
    buffer_put_text(out, agent_label(agent, index));
    buffer_put_char(out, '-');
    buffer_put_u64(out, agent_number(agent, index));
}

const struct agent *process_agent_or_unknown(const struct process *process, uint32_t index)
{
    static const struct agent unknown;
    return index == NO_INDEX ? &unknown : process_agent(process, index);
}

const char *process_program(const struct trace *trace, const struct process *process)
{
    string_id program = arrlenu(process->arguments) ? process->arguments[0] : process->command;
    return program ? trace_text(trace, program) : "unknown";
}

void site_put_label(struct buffer *out, const struct trace *trace, uint32_t site)
{
    const struct site *place = trace_site(trace, site);
    buffer_put_text(out, trace_text(trace, place->function));
    if (place->file)
        buffer_printf(out, " (%s:%u)", path_base_name(trace_text(trace, place->file)), place->line);
}
