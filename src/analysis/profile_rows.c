#include "analysis/profile_rows.h"

#include "base/key_sort.h"

enum { SPARE_CANDIDATES = 4096 };

/* Of equals the earliest is kept, so that the result does not depend on the order of the records. */
static bool is_slower(struct instance a, struct instance b)
{
    return a.duration_ns != b.duration_ns ? a.duration_ns > b.duration_ns : a.start_ns < b.start_ns;
}

static inline __attribute__((always_inline)) void add_instance(struct instances *instances, struct instance instance)
{
    size_t place = MIN(instances->distribution.durations.count, SLOWEST_KEPT);
    for (; place > 0 && is_slower(instance, instances->slowest[place - 1]); place--)
        if (place < SLOWEST_KEPT)
            instances->slowest[place] = instances->slowest[place - 1];
    if (place < SLOWEST_KEPT)
        instances->slowest[place] = instance;
    distribution_add(&instances->distribution, instance.duration_ns);
}

void profile_row_add(struct profile_row *row, uint64_t start_ns, uint64_t duration_ns, uint32_t process)
{
    if (!row->instances) {
        struct instance first = profile_row_slowest(row, 0);
        row->instances = xcalloc(1, sizeof *row->instances);
        add_instance(row->instances, first);
    }
    add_instance(row->instances, (struct instance){start_ns, duration_ns, process});
}

struct distribution profile_row_distribution(const struct profile_row *row)
{
    return row->instances ? row->instances->distribution
                          : (struct distribution){.durations = durations_of_one(row->first_duration_ns),
                                                  .values = (uint64_t *)&row->first_duration_ns};
}

struct instance profile_row_slowest(const struct profile_row *row, size_t place)
{
    if (row->instances)
        return row->instances->slowest[place];
    return place ? (struct instance){0}
                 : (struct instance){row->first_start_ns, row->first_duration_ns, row->first_process};
}

void profile_rows_order_by_total(const struct profile_row *rows, struct heap_item *chosen)
{
    for_each_in (item, chosen)
        item->key = item->value;
    sort_by_key(chosen);
    for_each_in (item, chosen)
        item->key = profile_row_slowest(&rows[item->value], 0).start_ns;
    sort_by_key(chosen);
    for_each_in (item, chosen)
        item->key = ~profile_row_total_ns(&rows[item->value]);
    sort_by_key(chosen);
}

/* Returns the weight that a row needs from now on. */
static uint64_t keep_heaviest(struct heap_item *chosen, const struct profile_row *rows, row_scale *weigh,
                              const void *context, size_t limit)
{
    profile_rows_order_by_total(rows, chosen);
    for_each_in (item, chosen) {
        weigh(&rows[item->value], context, &item->key);
        item->key = ~item->key;
    }
    sort_by_key(chosen);
    if (arrlenu(chosen) <= limit)
        return 0;
    stbds_header(chosen)->length = limit;
    return ~chosen[limit].key;
}

struct heap_item *profile_rows_choose(const struct profile_row *rows, row_scale *weigh, const void *context,
                                      size_t limit, size_t *eligible)
{
    struct heap_item *chosen = NULL;
    uint64_t weight, least = 0;
    *eligible = 0;
    for (size_t i = 0; i < arrlenu(rows); i++) {
        if (!weigh(&rows[i], context, &weight))
            continue;
        ++*eligible;
        if (weight >= least)
            arrput(chosen, ((struct heap_item){0, i}));
        if (arrlenu(chosen) > SPARE_CANDIDATES && (arrlenu(chosen) - SPARE_CANDIDATES) / 2 > limit)
            least = keep_heaviest(chosen, rows, weigh, context, limit);
    }
    keep_heaviest(chosen, rows, weigh, context, limit);
    return chosen;
}

void profile_rows_free(struct profile_row *rows)
{
    for_each_in (row, rows) {
        if (row->instances)
            distribution_free(&row->instances->distribution);
        free(row->instances);
    }
    arrfree(rows);
}
