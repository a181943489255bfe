/*
 * The two sides of a comparison, as a row for each process and name. Which run a process belongs to is known only when
 * all have been read, so the rows wait in the sorter, and memory does not grow with processes times names.
 */
#pragma once

#include "analysis/process_totals.h"
#include "model/sink.h"

enum side { SIDE_BASE, SIDE_NEW, SIDE_COUNT };

/* The runs of one side. The caller fills in the first three. */
struct run_set {
    const char *path;
    uint32_t *run_of; /* array, by process */
    size_t run_count;

    bool *has_events; /* array, by process */
    uint64_t unfinished_count;
    struct {
        const char *name;
        uint32_t process;
        enum domain domain;
        double ns;
    } unfinished; /* the longest such row of the first domain that has any */
};

/* It has a range's size, and goes through the sorter as one. */
struct __attribute__((may_alias)) side_row {
    uint64_t name; /* its domain, and below that its string */
    uint64_t count;
    double ns;
    double steady_ns; /* the total, had each instance taken as long as the median */
    uint32_t size;
    uint8_t kind, side;
    double variance; /* of the total */
    uint32_t process;
};

struct sides {
    struct run_set sets[SIDE_COUNT];
    struct string_pool names;
    struct sink in_order; /* where the sorter delivers */
    struct sink *sorter;
    void (*take)(void *context, const struct side_row *row);
    void *context;
};

/* `sides` must stay in place. */
void sides_init(struct sides *sides);

/* Adds each process of `trace` to a side. Only one such sink works at a time. */
struct sink *sides_sink(struct sides *sides, enum side side, const struct trace *trace,
                        const struct grouping_options *options);

/* Passes on all rows, with those of one name together. */
bool sides_replay(struct sides *sides, void (*take)(void *context, const struct side_row *row), void *context,
                  struct error *err);

void sides_free(struct sides *sides);

static inline enum domain side_row_domain(const struct side_row *row)
{
    return (enum domain)(row->name >> 32);
}

static inline const char *sides_name_of(const struct sides *sides, const struct side_row *row)
{
    return string_pool_get(&sides->names, (string_id)row->name)->text;
}
