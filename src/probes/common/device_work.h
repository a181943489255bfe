/* What the probes that note device work (spool/device.h) share. */
#pragma once

#include "recorder/recorder.h"
#include "spool/device.h"

/* The first of `count` consecutive ids that no other work of this process has. Never 0. */
uint64_t device_work_ids(uint64_t count);

/* For work that was noted, and that the runtime refused or whose loss has been counted. */
void device_work_withdraw(uint64_t id);

/* For work that was noted, and has ended without sound times. Counts the loss. */
void device_work_untimed(uint64_t id);

/* Gathers the times of finished work into few records. Starts zeroed; for one thread at a time. */
struct completions {
    size_t count;
    struct device_done done[32];
};

void completions_add(struct completions *completions, struct device_done done);

void completions_flush(struct completions *completions);
