/*
 * All that one pass over the inputs holds in memory: the processes, and the text, categories and code sites that
 * they share. Only the reader's thread adds to it; sinks read it on the terms of process.h.
 */
#pragma once

#include "base/map.h"
#include "model/process.h"
#include "model/record.h"

/* A place in the program's code. */
struct site {
    string_id function; /* demangled; "library+0x1f0" if the code is stripped */
    string_id file;     /* empty without debug information */
    uint32_t line;
};

struct trace {
    struct string_pool strings;
    struct table processes, categories, sites;
    struct map category_by_name, site_by_hash;
    /* Not empty once a reader has been given more than the model holds. The surplus is dropped, so that reading stays
     * cheap, and whoever runs the reader refuses its input. */
    struct error excess;
};

void trace_init(struct trace *trace);
void trace_free(struct trace *trace);

/* A zeroed process with no rank. */
struct process *trace_add_process(struct trace *trace);

/* Finds or adds. A name that is not one of CATEGORIES belongs to DOMAIN_OTHER. May set `excess`. */
category_id trace_find_category(struct trace *trace, const char *name);

/* Finds or adds. Never 0, unless the site is empty. */
uint32_t trace_find_site(struct trace *trace, struct site site);

/* NULL counts as the empty string. */
static inline string_id trace_intern(struct trace *trace, const char *text)
{
    return string_pool_add_text(&trace->strings, text);
}

static inline const struct string *trace_string(const struct trace *trace, string_id id)
{
    return string_pool_get(&trace->strings, id);
}

static inline const char *trace_text(const struct trace *trace, string_id id)
{
    return trace_string(trace, id)->text;
}

static inline struct process *trace_process(const struct trace *trace, uint32_t index)
{
    return table_at(&trace->processes, index, sizeof(struct process));
}

static inline const struct category *trace_category(const struct trace *trace, category_id id)
{
    return id < KNOWN_CATEGORY_COUNT ? &known_categories[id]
                                     : table_at(&trace->categories, id - KNOWN_CATEGORY_COUNT, sizeof(struct category));
}

/* Device records go by their kind, and only they have those domains, whatever category another tool gave them. */
static inline enum domain trace_domain(const struct trace *trace, const struct record *record)
{
    switch (record->kind) {
    case RECORD_KERNEL:
        return DOMAIN_KERNEL;
    case RECORD_COPY:
        return DOMAIN_COPY;
    case RECORD_ALLOCATION:
        return ((const struct allocation *)record)->level == LEVEL_SCRATCH ? DOMAIN_SCRATCH : DOMAIN_ALLOCATION;
    case RECORD_GRAPH_LAUNCH:
        return DOMAIN_GRAPH;
    default: {
        enum domain domain = trace_category(trace, record->category)->domain;
        return domain_is_of_device(domain) ? DOMAIN_OTHER : domain;
    }
    }
}

static inline const struct site *trace_site(const struct trace *trace, uint32_t index)
{
    return table_at(&trace->sites, index, sizeof(struct site));
}
