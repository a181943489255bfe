/* The groups of counters that the run asked for, as each GPU offers them. */
#pragma once

#include "apis/rocprofiler.h"
#include "probes/common/registry.h"

extern struct rocp_sdk sdk __attribute__((visibility("hidden")));

struct counter_group {
    uint64_t config; /* the SDK's; 0 if this GPU cannot count them */
    size_t count;
    uint64_t *counters; /* the SDK's ids. Where each is stored is its key in spool/device.h */
};

/* Keyed by the SDK's id. */
struct counted_gpu {
    struct registry_entry entry;
    uint64_t hsa_agent;
    struct counter_group *_Atomic groups; /* made at its first counted kernel */
    _Atomic uint64_t counted_kernels;
};

/* Reads the run's settings, and gives the SDK the user's definitions. False if there is nothing to count. */
bool groups_prepare(void);

/* The group for the GPU's next kernel; NULL, after a notice the first time, if it cannot be counted. */
const struct counter_group *groups_take_turn(struct counted_gpu *gpu);
