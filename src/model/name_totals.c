#include "model/name_totals.h"

#include "base/array.h"
#include "model/names.h"

static inline __attribute__((always_inline)) struct name_total *
merge(struct name_totals *totals, uint32_t group, string_id name, uint32_t site, const struct name_sums *more)
{
    struct name_map *map = site ? &totals->by_site : &totals->by_name;
    uint32_t qualifier = site ? site : group, number = name_map_get(map, name, qualifier);
    struct name_total *entry;
    if (number) {
        entry = &totals->entries[number - 1];
    } else {
        arrput(totals->entries, ((struct name_total){more->durations.min, 0, group, name, site}));
        name_map_add(map, name, qualifier, (uint32_t)arrlenu(totals->entries));
        entry = &arrlast(totals->entries);
        if (more->durations.count == 1 && !more->unfinished)
            return entry;
    }
    if (!entry->sums) {
        struct name_sums so_far = number ? name_totals_sums(totals, entry) : (struct name_sums){0};
        arrput(totals->sums, so_far);
        entry->sums = (uint32_t)arrlenu(totals->sums);
    }
    struct name_sums *sums = &totals->sums[entry->sums - 1];
    durations_merge(&sums->durations, &more->durations);
    sums->unfinished += more->unfinished;
    return entry;
}

const struct name_total *name_totals_add(struct name_totals *totals, const struct record *record, uint32_t group,
                                         string_id name)
{
    struct name_sums one = {durations_of_one(record->end_ns - record->start_ns),
                            (record->flags & RECORD_UNFINISHED) != 0};
    return merge(totals, group, name, record_telling_site(record), &one);
}

void name_totals_merge(struct name_totals *totals, uint32_t group, string_id name, uint32_t site,
                       const struct name_sums *more)
{
    merge(totals, group, name, site, more);
}

size_t name_totals_put_label(struct buffer *out, const struct trace *trace, const struct name_total *entry)
{
    buffer_put_text(out, trace_text(trace, entry->name));
    if (!entry->site)
        return 0;
    buffer_put_text(out, " in ");
    size_t site_offset = out->length;
    site_put_label(out, trace, entry->site);
    return site_offset;
}

void name_totals_start_afresh(struct name_totals *totals)
{
    for (; totals->first_findable < arrlenu(totals->entries); totals->first_findable++) {
        const struct name_total *entry = &totals->entries[totals->first_findable];
        (entry->site ? totals->by_site : totals->by_name).first[entry->name].value = 0;
    }
    map_free(&totals->by_name.others);
    map_free(&totals->by_site.others);
}

void name_totals_clear(struct name_totals *totals)
{
    name_totals_start_afresh(totals);
    arrfree(totals->entries);
    arrfree(totals->sums);
    totals->first_findable = 0;
}

void name_totals_free(struct name_totals *totals)
{
    arrfree(totals->entries);
    arrfree(totals->sums);
    name_map_free(&totals->by_name);
    name_map_free(&totals->by_site);
}
