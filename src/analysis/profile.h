/* Gathers the rows of the profile. Until profile_finish(), a row's index is how the other parts name things. */
#pragma once

#include "analysis/analysis.h"
#include "analysis/roles.h"
#include "base/name_map.h"

/* Row 0 stands for time outside every traced call and range. */
enum { NO_ROW = 0 };

struct row_state {
    uint64_t self_ns;    /* in the current process */
    uint32_t path_count; /* how many of the paths of credits.h it is in */
    uint16_t path_place; /* a guess at where */
    uint8_t role;
};

/* One of the rows in which a process spent most of its time. */
struct pastime {
    uint32_t process, row;
    uint64_t self_ns;
};

struct profile {
    const struct trace *trace;
    struct profile_row *rows; /* array */
    struct row_state *states; /* array, by row */
    struct name_map by_name, by_site;
    uint32_t *spent_in;       /* array: the rows with self time in the current process */
    struct pastime *pastimes; /* array */
};

void profile_init(struct profile *profile, const struct trace *trace);

/* Counts the record, and returns its row. */
uint32_t profile_add(struct profile *profile, const struct process *process, const struct record *record);

/* The annotation or operator of that name; NO_ROW if there is none. */
uint32_t profile_find_range(const struct profile *profile, string_id name);

static inline void profile_add_self(struct profile *profile, uint32_t row, uint64_t ns)
{
    if (!profile->states[row].self_ns && ns)
        arrput(profile->spent_in, row);
    profile->states[row].self_ns += ns;
}

void profile_end_process(struct profile *profile, const struct process *process);

/* Hands over the rows. */
struct profile_row *profile_finish(struct profile *profile);

void profile_free(struct profile *profile);
