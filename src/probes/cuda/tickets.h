/*
 * Issues tickets (spool/cuda.h), and remembers which calls fell into pauses. CUPTI reports their work like any other,
 * and perhaps when recording is on again.
 */
#pragma once

#include "spool/cuda.h"

/* Widens the correlation id of a recent call. Never 0 for one that CUPTI gave. */
uint64_t tickets_id(uint32_t correlation);

/* As tickets_id(), for a call that is beginning. */
uint64_t tickets_new_id(uint32_t correlation);

/* Calls will go unseen for a while, and may use up most of a lap of ids. */
void tickets_expect_gap(void);

/* True if it is recorded. */
bool tickets_issue(struct cuda_ticket ticket);

bool tickets_fell_into_pause(uint64_t id);
