/* Records the times of finished work, from a thread of its own (probes/common/poller.h). */
#pragma once

#include "probes/hsa/abi.h"

/* Starts the thread if it is not running; false, after a notice, if that fails. */
bool collector_start(void);

/* Flushes, ends the thread and gives the runtime its signals back. */
void collector_stop(void);

/* The program has waited for a device, and is about to learn that work is done. Collects it on the calling thread,
 * so that a crash a moment later cannot make it look unfinished. */
void collector_note_wait(void);

/* In a forked child. */
void collector_forget_lock(void);

/* For the collecting functions. Times are by the agent's clock, or with agent 0 by the
 * system's. Work without sound times is counted as lost. */
void collector_report(uint64_t id, hsa_handle agent, uint64_t start_ticks, uint64_t end_ticks);
