#include "model/trace.h"

#include <xxhash.h>

void trace_init(struct trace *trace)
{
    *trace = (struct trace){0};
    string_pool_init(&trace->strings);
    table_add(&trace->sites, &(struct site){0}, sizeof(struct site));
    for (unsigned i = 0; i < KNOWN_CATEGORY_COUNT; i++)
        map_put(&trace->category_by_name, trace_intern(trace, known_categories[i].name), i + 1);
}

void trace_free(struct trace *trace)
{
    for (uint32_t i = 0; i < trace->processes.count; i++)
        process_free(trace_process(trace, i));
    table_free(&trace->processes);
    table_free(&trace->categories);
    table_free(&trace->sites);
    map_free(&trace->category_by_name);
    map_free(&trace->site_by_hash);
    string_pool_free(&trace->strings);
}

struct process *trace_add_process(struct trace *trace)
{
    struct process process = {.index = trace->processes.count, .rank = NO_RANK};
    return trace_process(trace, table_add(&trace->processes, &process, sizeof process));
}

category_id trace_find_category(struct trace *trace, const char *name)
{
    enum { MOST_FOREIGN = 1000 }; /* real traces have a few dozen, and each gets a table of its own in a summary */
    string_id name_id = trace_intern(trace, name);
    uint64_t found = map_get(&trace->category_by_name, name_id);
    if (!found && trace->categories.count == MOST_FOREIGN) {
        error_set(&trace->excess, "events are of over %d categories that weft does not know", MOST_FOREIGN);
        return KNOWN_CATEGORY_COUNT;
    }
    if (!found) {
        struct category category = {.name = trace_text(trace, name_id), .domain = DOMAIN_OTHER};
        found = KNOWN_CATEGORY_COUNT + table_add(&trace->categories, &category, sizeof category) + 1;
        map_put(&trace->category_by_name, name_id, found);
    }
    return (category_id)(found - 1);
}

uint32_t trace_find_site(struct trace *trace, struct site site)
{
    if (!site.function && !site.file)
        return 0;
    for (uint64_t key = XXH3_64bits(&site, sizeof site);; key++) {
        uint32_t index = (uint32_t)map_get(&trace->site_by_hash, key);
        if (!index) {
            index = table_add(&trace->sites, &site, sizeof site);
            map_put(&trace->site_by_hash, key, index);
        }
        if (memcmp(trace_site(trace, index), &site, sizeof site) == 0)
            return index;
    }
}
