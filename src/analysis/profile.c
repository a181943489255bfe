#include "analysis/profile.h"

#include "base/heap.h"

enum { PASTIMES_KEPT = 16 };

void profile_init(struct profile *profile, const struct trace *trace)
{
    *profile = (struct profile){.trace = trace};
    (void)arrslot(profile->rows, NO_ROW);
    (void)arrslot(profile->states, NO_ROW);
}

/* A domain is one family of names, but for that of all the categories that weft does not know. */
static uint32_t family_of(enum domain domain, category_id category)
{
    return domain == DOMAIN_OTHER ? (uint32_t)DOMAIN_COUNT + category : domain;
}

uint32_t profile_add(struct profile *profile, const struct process *process, const struct record *record)
{
    enum domain domain = trace_domain(profile->trace, record);
    uint32_t site = record_telling_site(record);
    struct name_map *map = site ? &profile->by_site : &profile->by_name;
    uint32_t qualifier = site ? site : family_of(domain, record->category);
    uint32_t row = name_map_get(map, record->name, qualifier);
    uint64_t ns = record->end_ns - record->start_ns;
    if (row) {
        profile_row_add(&profile->rows[row], record->start_ns, ns, process->index);
        return row;
    }
    row = (uint32_t)arrlenu(profile->rows);
    arrput(profile->rows, ((struct profile_row){.first_start_ns = record->start_ns,
                                                .first_duration_ns = ns,
                                                .first_process = process->index,
                                                .name = record->name,
                                                .site = site,
                                                .category = record->category,
                                                .domain = (uint8_t)domain}));
    arrput(profile->states, ((struct row_state){.role = role_of(profile->trace, record)}));
    name_map_add(map, record->name, qualifier, row);
    return row;
}

uint32_t profile_find_range(const struct profile *profile, string_id name)
{
    uint32_t row = name_map_get(&profile->by_name, name, DOMAIN_MARKER);
    return row ? row : name_map_get(&profile->by_name, name, family_of(DOMAIN_OTHER, CATEGORY_PYTORCH_OPERATOR));
}

void profile_end_process(struct profile *profile, const struct process *process)
{
    struct heap_item *longest = NULL;
    for (size_t i = 0; i < arrlenu(profile->spent_in); i++) {
        uint32_t row = profile->spent_in[i];
        struct row_state *state = &profile->states[row];
        profile->rows[row].self_ns += state->self_ns;
        bool is_own =
            row && state->role != ROLE_MPI_CALL && state->role != ROLE_COLLECTIVE && state->role != ROLE_BARRIER;
        if (is_own && (arrlenu(longest) < PASTIMES_KEPT || heap_has_up_to(longest, state->self_ns)))
            heap_push(&longest, state->self_ns, row);
        if (arrlenu(longest) > PASTIMES_KEPT)
            heap_pop(longest);
        state->self_ns = 0;
    }
    for (size_t i = 0; i < arrlenu(longest); i++)
        arrput(profile->pastimes, ((struct pastime){process->index, (uint32_t)longest[i].value, longest[i].key}));
    arrfree(longest);
    arrclear(profile->spent_in);
}

struct profile_row *profile_finish(struct profile *profile)
{
    struct profile_row *rows = profile->rows;
    profile->rows = NULL;
    arrdelswap(rows, NO_ROW);
    return rows;
}

void profile_free(struct profile *profile)
{
    profile_rows_free(profile->rows);
    arrfree(profile->states);
    name_map_free(&profile->by_name);
    name_map_free(&profile->by_site);
    arrfree(profile->spent_in);
    arrfree(profile->pastimes);
}
