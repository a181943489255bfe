/* The rows of an analysis's profile, and the choice of those that a table has room for. */
#pragma once

#include "analysis/distribution.h"
#include "base/heap.h"
#include "model/record.h"

struct instance {
    uint64_t start_ns, duration_ns;
    uint32_t process;
};

enum { SLOWEST_KEPT = 3 };

struct instances {
    struct distribution distribution;
    struct instance slowest[SLOWEST_KEPT]; /* slowest first; fewer if there were fewer */
};

/* All the kernels, copies, calls or ranges that bear one name, over all processes. Instants have no row. */
struct profile_row {
    uint64_t self_ns; /* not inside another call or range of the same thread */
    /* Of the work that was launched inside it, at any depth, whenever that ran. */
    uint64_t device_ns, device_count;
    struct instances *instances; /* NULL while there is only the first: where names are many, most occur once */
    uint64_t first_start_ns, first_duration_ns;
    uint32_t first_process;
    string_id name;
    uint32_t site; /* OpenMP's rows also go by their site */
    category_id category;
    uint8_t domain;
};

/* Counts an instance after the first. */
void profile_row_add(struct profile_row *row, uint64_t start_ns, uint64_t duration_ns, uint32_t process);

/* It refers to the row, and is only to be read. */
struct distribution profile_row_distribution(const struct profile_row *row);

/* `place` is below SLOWEST_KEPT; past the last instance the result is zeros. */
struct instance profile_row_slowest(const struct profile_row *row, size_t place);

static inline uint64_t profile_row_total_ns(const struct profile_row *row)
{
    return row->instances ? (uint64_t)MIN(row->instances->distribution.durations.total, UINT64_MAX)
                          : row->first_duration_ns;
}

/* Sets `weight`, and returns whether the row belongs in the table at all. */
typedef bool row_scale(const struct profile_row *row, const void *context, uint64_t *weight);

/* The indices of the heaviest rows, at most `limit`, as the values of an array for the caller to free. `eligible` gets
 * the number that belong in the table. */
struct heap_item *profile_rows_choose(const struct profile_row *rows, row_scale *weigh, const void *context,
                                      size_t limit, size_t *eligible);

/* Orders such an array by total time, largest first, and then by the start of the slowest instance. */
void profile_rows_order_by_total(const struct profile_row *rows, struct heap_item *chosen);

void profile_rows_free(struct profile_row *rows);
