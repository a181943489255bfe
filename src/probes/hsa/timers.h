/*
 * Signals for kernels that come without one, in which the GPU leaves their times. A queue takes them a block at a time,
 * and the collector makes each block ready again, so a launch neither creates nor touches a signal.
 */
#pragma once

#include "probes/hsa/runtime.h"

enum { TIMER_BLOCK_SIZE = 64 };

struct timer_block;

/* One queue's supply, for one thread at a time. It starts zeroed. */
struct timers {
    struct timer_block *block;
    struct hsa_signal *const *next, *const *end;
    uint64_t next_id;
};

bool timers_refill(struct timers *timers, hsa_handle agent);

/* A signal that must then go into a packet, and the id under which it will be reported; NULL if none is to be had. */
static inline struct hsa_signal *timers_take(struct timers *timers, hsa_handle agent, uint64_t *id)
{
    if (timers->next == timers->end && !timers_refill(timers, agent))
        return NULL;
    *id = timers->next_id++;
    return *timers->next++;
}

/* For a signal that was taken and will go into no packet after all. Its id is not reported. */
void timers_give_back(struct hsa_signal *signal);

/* Gives back what is left, and leaves the supply zeroed. */
void timers_close(struct timers *timers);

/* Reports the kernels that have finished. Unless `thorough`, it may miss some that overtook many others. */
void timers_collect(bool thorough);

/* Grows the pool while the GPU falls behind, which spares the launching threads that. Returns whether any were taken
 * since the last call. */
bool timers_replenish(void);

/* Once the collector has stopped. */
void timers_destroy_all(void);
