/* What the analysis needs of a record in start order. It has a range's size, and goes through the sorter as one. */
#pragma once

#include "model/record.h"

enum step_type {
    STEP_HOST,
    STEP_DEVICE,
    STEP_ALLOCATION, /* `id` is the address, and `bytes` 0 for a free */
    STEP_TASK,       /* OpenMP switches tasks */
    STEP_REQUEST,    /* a non-blocking operation begins */
    STEP_COMPLETION,
};

enum step_flag { STEP_UNFINISHED = 1, STEP_SMALL_COPY = 2 };

/* Above its flags, device work has a hash of its stream and queue. Work of one lane mostly runs in launch order. */
enum { STEP_LANE_SHIFT = 2, STEP_LANES = 8 };

static inline uint8_t step_lane_flags(uint32_t stream, uint32_t queue)
{
    return (uint8_t)((stream + 2 * queue) % STEP_LANES << STEP_LANE_SHIFT);
}

struct __attribute__((may_alias)) step {
    uint64_t start_ns, end_ns, id;
    union {
        uint64_t parent_id, bytes;
    };
    uint32_t size;
    uint8_t kind, flags, type, role;
    uint32_t thread, row;
    union {
        uint32_t agent, site; /* the second is the host's */
    };
    string_id range_name;
};

_Static_assert(sizeof(struct step) == sizeof(struct record) &&
                   offsetof(struct step, kind) == offsetof(struct record, kind),
               "the sorter takes a step for a range");
