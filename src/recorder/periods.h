/*
 * Collection periods, without a thread and mostly without the system's clock. This is the recorder's inside.
 *
 * A thread reads that clock, and works out a count of cycles until which the answer cannot change. In a window, its
 * first stream takes records until then. Between windows, its gate sends all events to recorder_put().
 */
#pragma once

#include "recorder/recorder.h"

/* Whether an event at `*ticks` lies in a window; true if there are no periods. It may move `*ticks` on to the moment
 * that it tested. The caller has taken the level's stream. */
bool periods_admit(struct recorder_thread *thread, const struct recorder_level *level, uint64_t *ticks);

/* Whether the thread is known to be between windows. */
ALWAYS_INLINE bool periods_rest(const struct recorder_thread *thread)
{
    return thread->rest_until_ticks && thread->control->clock == SPOOL_CLOCK_CYCLES &&
           spool_cycles() < thread->rest_until_ticks;
}
