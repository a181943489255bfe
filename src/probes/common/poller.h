/*
 * A thread that looks for finished device work every few milliseconds. It looks instead of being woken, so a launch
 * makes no system call. Running pollers are flushed when the process ends by exit() or _exit(). A forked child has
 * none.
 */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

/* Of static storage. Set `pass` alone. */
struct poller {
    /* Returns whether it found work. Every few passes, and each that serves a flush, is thorough: it must miss none. */
    bool (*pass)(bool is_thorough);

    _Atomic bool is_finishing; /* for a pass to read: the process is ending */

    pthread_t thread;
    _Atomic pid_t owner; /* the process in which it runs, or 0 */
    _Atomic bool is_stopping;
    _Atomic uint32_t flushes_asked, flushes_done;
    bool is_listed;
    struct poller *next;
};

/* Starts the thread if it is not running; false, after a notice, if that fails. */
bool poller_start(struct poller *poller);

/* Returns after a whole pass that began after the call. Keeps errno, and is safe in a signal handler. */
void poller_flush(struct poller *poller);

/* As poller_flush(), when the process is ending. */
void poller_finish(struct poller *poller);

/* Flushes and ends the thread; false if there was none, or it is stuck. It may be started again. */
bool poller_stop(struct poller *poller);
