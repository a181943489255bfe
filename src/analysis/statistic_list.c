#include "analysis/statistic_list.h"

#include "analysis/statistics_state.h"
#include "base/key_sort.h"

/* A value below this is the index of one of the statistics' rows. */
#define FIRST_ADDED (1ULL << 32)

enum { LOOK_AHEAD = 6 };

static const struct name_total *entry_of(const struct statistic_list *list, uint64_t value)
{
    return &list->statistics->rows.entries[value];
}

/* A row of the statistics comes without its text. */
static inline struct statistic load(const struct statistic_list *list, uint64_t value)
{
    if (value >= FIRST_ADDED)
        return list->added[value - FIRST_ADDED];
    const struct name_total *entry = entry_of(list, value);
    const struct section *section = &list->statistics->sections[entry->group];
    struct name_sums sums = name_totals_sums(&list->statistics->rows, entry);
    return (struct statistic){.durations = sums.durations,
                              .unfinished = sums.unfinished,
                              .process = list->by_process ? section->process : NULL,
                              .domain = section->category.domain,
                              .name_id = entry->name};
}

/* NULL past the end, and for an added row. */
static const struct name_total *entry_at(const struct statistic_list *list, size_t index)
{
    return index < arrlenu(list->order) && list->order[index].value < FIRST_ADDED
               ? entry_of(list, list->order[index].value)
               : NULL;
}

/* Sorting has scattered the rows, and the way from each to its text has three steps. GCC would drop a call that only
 * prefetches. */
static inline __attribute__((always_inline)) void fetch_ahead(const struct statistic_list *list, size_t index)
{
    const struct name_total *near = entry_at(list, index + LOOK_AHEAD), *far = entry_at(list, index + 2 * LOOK_AHEAD);
    __builtin_prefetch(entry_at(list, index + 3 * LOOK_AHEAD));
    if (far)
        __builtin_prefetch(string_pool_get(&list->statistics->strings, far->name));
    if (near)
        __builtin_prefetch(string_pool_get(&list->statistics->strings, near->name)->text);
}

struct statistic statistic_list_at(const struct statistic_list *list, size_t index)
{
    const struct name_total *entry = entry_at(list, index);
    struct statistic row = load(list, list->order[index].value);
    fetch_ahead(list, index);
    if (entry) {
        row.name = string_pool_get(&list->statistics->strings, entry->name)->text;
        row.site = entry->site ? row.name + entry->site : NULL;
    }
    return row;
}

struct statistic statistic_list_sum(const struct statistic_list *list, size_t first, size_t end, const char *name)
{
    struct statistic sum = load(list, list->order[first].value);
    for (size_t i = first + 1; i < end; i++) {
        struct statistic row = load(list, list->order[i].value);
        __builtin_prefetch(entry_at(list, i + 3 * LOOK_AHEAD));
        statistic_merge(&sum, &row);
    }
    sum.name = name;
    sum.site = NULL;
    return sum;
}

static const struct statistic_process *process_at(const struct statistic_list *list, size_t index)
{
    return load(list, list->order[index].value).process;
}

size_t statistic_list_end_of_process(const struct statistic_list *list, size_t first)
{
    size_t end = list->by_process ? first + 1 : arrlenu(list->order);
    while (end < arrlenu(list->order) && process_at(list, end) == process_at(list, first))
        end++;
    return end;
}

static uint64_t keep_added(struct statistic_list *list, struct statistic row)
{
    arrput(list->added, row);
    return FIRST_ADDED + arrlenu(list->added) - 1;
}

void statistic_list_add(struct statistic_list *list, struct statistic row)
{
    list->by_process = row.process;
    arrput(list->order, ((struct heap_item){0, keep_added(list, row)}));
}

/* From the lightest to the weightiest. */
enum sort_key { KEY_NAME, KEY_TOTAL, KEY_HUGE_TOTAL, KEY_PROCESS, KEY_PID };

/* Returns whether any total needs more than 64 bits. */
static inline bool sort_by(struct statistic_list *list, enum sort_key key)
{
    bool has_huge = false;
    for_each_in (item, list->order) {
        struct statistic row = load(list, item->value);
        uint64_t high = (uint64_t)(row.durations.total >> 64);
        item->key = key == KEY_NAME         ? row.name_id
                    : key == KEY_TOTAL      ? ~(uint64_t)row.durations.total
                    : key == KEY_HUGE_TOTAL ? ~high
                    : key == KEY_PROCESS    ? row.process->number
                                            : row.process->pid;
        has_huge |= high != 0;
    }
    sort_by_key(list->order);
    return has_huge;
}

void statistic_list_sort(struct statistic_list *list)
{
    sort_by(list, KEY_NAME);
    if (sort_by(list, KEY_TOTAL))
        sort_by(list, KEY_HUGE_TOTAL);
    if (list->by_process) {
        sort_by(list, KEY_PROCESS);
        sort_by(list, KEY_PID);
    }
}

/* The keys are the rows' names above their indices, and a process's rows have adjoining indices. */
static void merge_equal_names(struct statistic_list *list)
{
    size_t kept = 0, count = arrlenu(list->order);
    for (size_t first = 0, end; first < count; first = end) {
        end = first + 1;
        while (end < count && list->order[end].key >> 32 == list->order[first].key >> 32 &&
               process_at(list, end) == process_at(list, first))
            end++;
        uint64_t value = list->order[first].value;
        if (end > first + 1) {
            struct statistic row = statistic_list_at(list, first), rest = statistic_list_sum(list, first + 1, end, "");
            statistic_merge(&row, &rest);
            value = keep_added(list, row);
        }
        list->order[kept++].value = value;
    }
    if (list->order)
        stbds_header(list->order)->length = kept;
}

struct statistic_list statistic_list_select(const struct statistics *statistics, category_filter *keep,
                                            const void *context, bool by_process)
{
    struct statistic_list list = {.statistics = statistics, .by_process = by_process};
    for_each_in (section, statistics->sections) {
        if (!keep(&section->category, context))
            continue;
        for_each_in (row, section->rows)
            arrput(list.order, ((struct heap_item){map_key_pair(entry_of(&list, *row)->name, *row), *row}));
    }
    sort_by_key(list.order);
    merge_equal_names(&list);
    statistic_list_sort(&list);
    return list;
}

static bool is_in_domains(const struct category *category, const void *domains)
{
    return *(const unsigned *)domains >> category->domain & 1;
}

struct statistic_list statistic_list_of_domains(const struct statistics *statistics, unsigned domains)
{
    return statistic_list_select(statistics, is_in_domains, &domains, false);
}

void statistic_list_free(struct statistic_list *list)
{
    arrfree(list->order);
    arrfree(list->added);
}
