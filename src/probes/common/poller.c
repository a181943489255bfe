#include "probes/common/poller.h"

#include "recorder/process.h"
#include "recorder/recorder.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    BUSY_PERIOD_NS = 2000000,
    IDLE_PERIOD_NS = 10000000,
    BUSY_PASSES = 50,     /* after the last one that found work */
    THOROUGH_EVERY = 8,   /* passes */
    FLUSH_PATIENCE = 200, /* idle periods: the caller may be a signal handler that holds what the thread needs */
    STOP_PATIENCE_S = 1,  /* likewise */
};

static pthread_mutex_t starting = PTHREAD_MUTEX_INITIALIZER;
static struct poller *_Atomic pollers;

static void await_change(_Atomic uint32_t *word, uint32_t value, long timeout_ns)
{
    syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, value, &(struct timespec){.tv_nsec = timeout_ns});
}

static void announce_change(_Atomic uint32_t *word)
{
    syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, INT_MAX);
}

static void *poll_until_stopped(void *data)
{
    struct poller *poller = data;
    pthread_setname_np(pthread_self(), "weft");
    for (unsigned pass = 0, idle_passes = 0; !poller->is_stopping; pass++) {
        uint32_t asked = poller->flushes_asked;
        bool is_flush = asked != poller->flushes_done;
        bool found_work = poller->pass(is_flush || pass % THOROUGH_EVERY == 0);
        idle_passes = found_work ? 0 : idle_passes + (idle_passes < BUSY_PASSES);
        if (is_flush) {
            poller->flushes_done = asked;
            announce_change(&poller->flushes_done);
        }
        await_change(&poller->flushes_asked, asked, idle_passes < BUSY_PASSES ? BUSY_PERIOD_NS : IDLE_PERIOD_NS);
    }
    return NULL;
}

static void forget_threads(void)
{
    pthread_mutex_init(&starting, NULL);
    for (struct poller *poller = pollers; poller; poller = poller->next)
        poller->owner = 0;
}

static void start_thread(struct poller *poller)
{
    if (!pollers)
        pthread_atfork(NULL, NULL, forget_threads);
    if (!poller->is_listed) {
        poller->is_listed = true;
        poller->next = pollers;
        pollers = poller;
    }
    /* The program's signals must go to the program's threads. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    poller->is_stopping = false;
    int error = pthread_create(&poller->thread, NULL, poll_until_stopped, poller);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (error)
        recorder_notice("kernels and copies were not traced: cannot start a thread: %s", strerror(error));
    else
        poller->owner = getpid();
}

bool poller_start(struct poller *poller)
{
    if (!poller->owner) {
        pthread_mutex_lock(&starting);
        if (!poller->owner)
            start_thread(poller);
        pthread_mutex_unlock(&starting);
    }
    return poller->owner;
}

/* A pass may call back into the program, which may ask for a flush or exit. */
static bool runs_on_another_thread(const struct poller *poller)
{
    return poller->owner && poller->owner == getpid() && !pthread_equal(poller->thread, pthread_self());
}

void poller_flush(struct poller *poller)
{
    if (!runs_on_another_thread(poller))
        return;
    int saved_errno = errno;
    uint32_t asked = ++poller->flushes_asked;
    announce_change(&poller->flushes_asked);
    for (int waits = 0; waits < FLUSH_PATIENCE; waits++) {
        uint32_t done = poller->flushes_done;
        if ((int32_t)(done - asked) >= 0)
            break;
        await_change(&poller->flushes_done, done, IDLE_PERIOD_NS);
    }
    errno = saved_errno;
}

void poller_finish(struct poller *poller)
{
    if (runs_on_another_thread(poller))
        poller->is_finishing = true;
    poller_flush(poller);
}

bool poller_stop(struct poller *poller)
{
    if (!runs_on_another_thread(poller))
        return false;
    poller_flush(poller);
    poller->is_stopping = true;
    poller->flushes_asked++;
    announce_change(&poller->flushes_asked);
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += STOP_PATIENCE_S;
    bool has_ended = pthread_timedjoin_np(poller->thread, NULL, &deadline) == 0;
    poller->owner = 0;
    return has_ended;
}

static void flush_all(int status, void *unused)
{
    (void)status, (void)unused;
    for (struct poller *poller = pollers; poller; poller = poller->next)
        poller_finish(poller);
}

/* Destructors that run after this one may still use the GPU. A handler that is registered now runs after them all. */
__attribute__((destructor)) static void flush_last(void)
{
    if (pollers && on_exit(flush_all, NULL) != 0)
        flush_all(0, NULL);
}

/* Python's multiprocessing ends its workers with _exit(), which runs no handlers. */
static void (*next_exit)(int);

__attribute__((constructor)) static void find_next_exit(void)
{
    next_exit = (void (*)(int))dlsym(RTLD_NEXT, "_exit");
}

ENTRY_POINT void _exit(int status) /* NOLINT(bugprone-reserved-identifier) */
{
    flush_all(status, NULL);
    process_note_status(status, NULL);
    if (next_exit)
        next_exit(status);
    for (;;)
        syscall(SYS_exit_group, status);
}

ENTRY_POINT void _Exit(int status) /* NOLINT(bugprone-reserved-identifier) */
{
    _exit(status);
}
