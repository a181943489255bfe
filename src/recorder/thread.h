/* The life of a thread's streams. This is the recorder's inside, not for probes. */
#pragma once

#include "recorder/recorder.h"

/* The calling thread's state, set up on first use; NULL if that cannot be done now. */
struct recorder_thread *thread_get(void);

/* The first level that is not being written by a call which a signal interrupted; NULL if there is none. */
struct recorder_level *thread_free_level(struct recorder_thread *thread);

/* Gives the level's stream a chunk with `room` bytes to spare. On failure, counts one lost event. */
bool thread_make_room(struct recorder_thread *thread, struct recorder_level *level, size_t room, uint64_t ticks);
