/* The durations of one trace's records, by name. OpenMP has few names, so its records also go by their site. */
#pragma once

#include "base/name_map.h"
#include "model/durations.h"
#include "model/trace.h"

struct name_sums {
    struct durations durations;
    uint64_t unfinished;
};

/* Where names are many, most occur once. Such a one needs no sums. */
struct name_total {
    uint64_t first_ns; /* its first duration */
    uint32_t sums;     /* their index plus one; 0 while `first_ns` is all there is, and finished */
    uint32_t group;
    string_id name;
    uint32_t site;
};

/* A zeroed one is empty. */
struct name_totals {
    struct name_total *entries; /* array, in order of first appearance */
    struct name_sums *sums;     /* array */
    size_t first_findable;
    struct name_map by_name, by_site;
};

/* Equal names stay apart if their `group` differs: it is the record's category or domain, as the caller likes.
 * The entry is valid until the next change. */
const struct name_total *name_totals_add(struct name_totals *totals, const struct record *record, uint32_t group,
                                         string_id name);

/* The same for what has been summed elsewhere. */
void name_totals_merge(struct name_totals *totals, uint32_t group, string_id name, uint32_t site,
                       const struct name_sums *more);

static inline struct name_sums name_totals_sums(const struct name_totals *totals, const struct name_total *entry)
{
    return entry->sums ? totals->sums[entry->sums - 1] : (struct name_sums){durations_of_one(entry->first_ns), 0};
}

/* The name, or "omp_work in function (file.c:12)". Returns the offset of the site's part in `out`; 0 without one. */
size_t name_totals_put_label(struct buffer *out, const struct trace *trace, const struct name_total *entry);

/* Keeps the entries, but from now on each name gets a new one. */
void name_totals_start_afresh(struct name_totals *totals);

/* Empties it. Like the last, in a time that follows its own entries and not all the names of the trace. */
void name_totals_clear(struct name_totals *totals);

void name_totals_free(struct name_totals *totals);
