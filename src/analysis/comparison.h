/* What `weft diff` works out: for each name, its time in a typical run of two sides, and whether that changed. */
#pragma once

#include "analysis/sides.h"
#include "base/heap.h"

enum verdict { VERDICT_SAME, VERDICT_SLOWER, VERDICT_FASTER, VERDICT_NEW, VERDICT_GONE, VERDICT_COUNT };

struct change {
    const char *name;                              /* belongs to the sides */
    double time_ns[SIDE_COUNT], count[SIDE_COUNT]; /* of a typical run */
    double rise_ns, noise_ns;
    uint8_t domain, verdict;
    bool occurs[SIDE_COUNT];
    bool by_medians; /* the totals were too noisy to tell, so the rise and its noise come from the medians */
    bool fails;
};

struct comparison {
    struct change *changes;    /* array */
    struct heap_item *order;   /* array of their indices: by domain and then by the size of the change, largest first */
    struct change device_time; /* of all kernels and copies; it occurs on no side if there are none */
    double totals_ns[DOMAIN_COUNT][SIDE_COUNT];
    double limit_percent; /* negative if there is none */
    size_t failure_count;
};

/* A row below this share of its table is too small to fail a comparison. */
enum { LEAST_GUARDED_PERCENT = 1 };

/* Which names take part. */
struct name_filter {
    bool (*keeps)(const char *name, void *context);
    void *context;
};

/* Uses up the sides' rows. Names that took no time on either side, such as marks, are left out. Whatever the result,
 * the comparison is to be freed. */
bool comparison_make(struct comparison *comparison, struct sides *sides, struct name_filter filter,
                     double limit_percent, struct error *err);

void comparison_free(struct comparison *comparison);

static inline const struct change *comparison_at(const struct comparison *comparison, size_t place)
{
    return &comparison->changes[comparison->order[place].value];
}

/* Of its domain's time, on the side where that is larger. */
double comparison_share(const struct comparison *comparison, const struct change *change);

static inline bool change_occurs(const struct change *change)
{
    return change->occurs[SIDE_BASE] || change->occurs[SIDE_NEW];
}
