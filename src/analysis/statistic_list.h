/* Rows of statistics in the order of a table. A list refers to the statistics' own rows, and so costs little. */
#pragma once

#include "analysis/statistics.h"
#include "base/heap.h"

/* Its pointers last as long as the statistics. */
struct statistic {
    struct durations durations;
    uint64_t unfinished;
    const char *name;
    const char *site;                        /* the end of `name` that says where in the program, or NULL */
    const struct statistic_process *process; /* NULL in a row of all processes */
    enum domain domain;
    string_id name_id; /* grows with each new name */
};

/* A zeroed one is empty. */
struct statistic_list {
    const struct statistics *statistics;
    bool by_process;
    struct heap_item *order; /* array; each value stands for a row */
    struct statistic *added; /* array: the rows that the statistics do not hold */
};

typedef bool category_filter(const struct category *category, const void *context);

/* One row for each name in the categories that `keep` accepts, sorted. A name that occurs in several has the domain of
 * the first. */
struct statistic_list statistic_list_select(const struct statistics *statistics, category_filter *keep,
                                            const void *context, bool by_process);

/* The same for a set of domains: bit 1 << DOMAIN_HIP and so on. */
struct statistic_list statistic_list_of_domains(const struct statistics *statistics, unsigned domains);

void statistic_list_add(struct statistic_list *list, struct statistic row);

/* By process id, then by total, largest first, then by first appearance. */
void statistic_list_sort(struct statistic_list *list);

static inline size_t statistic_list_count(const struct statistic_list *list)
{
    return arrlenu(list->order);
}

/* It is fastest for one row after another. */
struct statistic statistic_list_at(const struct statistic_list *list, size_t index);

/* A row for those from `first` to before `end`, with the process and domain of the first. There is one at least. */
struct statistic statistic_list_sum(const struct statistic_list *list, size_t first, size_t end, const char *name);

/* Where the rows of the same process as `first` end. */
size_t statistic_list_end_of_process(const struct statistic_list *list, size_t first);

void statistic_list_free(struct statistic_list *list);

static inline void statistic_merge(struct statistic *into, const struct statistic *more)
{
    durations_merge(&into->durations, &more->durations);
    into->unfinished += more->unfinished;
}
