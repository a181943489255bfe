/*
 * The driver calls InitializeInjection() in the library that CUDA_INJECTION64_PATH names, when CUDA starts.
 *
 * CUPTI slows launches whether or not anything is recorded. So it is loaded only when it is first needed, and rests
 * while it is not. It is never detached: cuptiFinalize() makes the graphs that it has seen fault.
 */
#include "probes/common/poller.h"
#include "probes/common/rest.h"
#include "probes/cuda/activity.h"
#include "probes/cuda/agents.h"
#include "probes/cuda/calls.h"
#include "probes/cuda/library.h"
#include "probes/cuda/streams.h"
#include "recorder/recorder.h"
#include "spool/cuda.h"

#include <errno.h>
#include <pthread.h>

#define CUDA_DOMAINS (SPOOL_DOMAIN_BIT(SPOOL_CUDA) | SPOOL_DOMAIN_BIT(SPOOL_CUDA_WORK))

/* The poller's, once `starting` has been let go. */
static enum { UNATTACHED, RESTING, WORKING, OVER } state;
static pthread_mutex_t starting = PTHREAD_MUTEX_INITIALIZER;

static bool tend(bool is_thorough);
static struct poller poller = {.pass = tend};

static void on_callback(void *user, uint32_t domain, uint32_t id, const void *data)
{
    (void)user;
    if (!library_is_usable())
        return;
    if (domain == CUPTI_DRIVER || domain == CUPTI_RUNTIME) {
        calls_handle(domain, id, data);
    } else if (domain == CUPTI_RESOURCE && id == CUPTI_CONTEXT_CREATED) {
        streams_note_new_context(((const struct cupti_resource *)data)->context);
        activity_wake();
    }
}

static void finish_at_exit(void)
{
    poller_finish(&poller);
}

static bool subscribe(void)
{
    state = library_subscribe(on_callback) ? RESTING : OVER;
    if (state == OVER)
        return false;
    if (!calls_prepare())
        recorder_notice("CUDA calls were not traced: CUPTI allows no callbacks");
    if (recorder_traces(SPOOL_CUDA_WORK))
        cupti.EnableCallback(1, cupti.subscriber, CUPTI_RESOURCE, CUPTI_CONTEXT_CREATED);
    return true;
}

/* Calls go on first and off last, so that all reported work has its ticket. */
static void start_work(void)
{
    static bool has_worked;
    if (state == UNATTACHED)
        subscribe();
    if (state == RESTING) {
        calls_switch(true);
        activity_switch(true);
        state = WORKING;
        /* Again after CUPTI has registered its own handlers, so that this one runs before them. */
        if (!has_worked)
            atexit(finish_at_exit);
        has_worked = true;
    }
    rest_end();
}

static void follow_need(void)
{
    bool is_needed = rest_is_over(CUDA_DOMAINS);
    if (is_needed && state == UNATTACHED) {
        cuda_await_driver();
        activity_wake();
    }
    if (is_needed && state != WORKING) {
        start_work();
    } else if (!is_needed && state == WORKING && !calls_are_open() && rest_begin(&poller)) {
        activity_switch(false);
        calls_switch(false);
        state = RESTING;
    }
}

static bool tend(bool is_thorough)
{
    (void)is_thorough;
    bool is_last = poller.is_finishing;
    calls_hide_thread();
    pthread_mutex_lock(&starting);
    if (state != OVER && !is_last)
        follow_need();
    if (state != OVER)
        activity_collect(is_last);
    if (is_last) {
        state = OVER; /* CUPTI's destructors come next */
        rest_end();
    }
    pthread_mutex_unlock(&starting);
    return false;
}

static void attach(void)
{
    const struct spool_control *control = recorder_control();
    if (!control || !cuda_is_needed(control))
        return;
    pthread_mutex_lock(&starting);
    atexit(finish_at_exit);
    if (!poller_start(&poller)) {
        if (subscribe())
            calls_switch(true);
    } else if (rest_is_over(CUDA_DOMAINS) || !rest_begin(&poller)) {
        start_work();
    } else if (control->start_paused && !subscribe()) { /* to hear of cudaProfilerStart() */
        rest_end();
    }
    pthread_mutex_unlock(&starting);
}

ENTRY_POINT int InitializeInjection(void); /* NOLINT(readability-identifier-naming) */

int InitializeInjection(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    int saved_errno = errno;
    pthread_once(&once, attach);
    errno = saved_errno;
    return 1;
}
