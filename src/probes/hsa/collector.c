#include "probes/hsa/collector.h"

#include "probes/common/device_work.h"
#include "probes/common/poller.h"
#include "probes/hsa/queues.h"
#include "probes/hsa/timers.h"
#include "probes/hsa/watches.h"

#include <errno.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* for these, and for all collecting */
static struct completions completions;
static bool found_work;

static bool to_system_clock(hsa_handle agent, uint64_t *ticks)
{
    return !agent || hsa.amd_profiling_convert_tick_to_system_domain(agent, *ticks, ticks) == HSA_STATUS_SUCCESS;
}

void collector_report(uint64_t id, hsa_handle agent, uint64_t start_ticks, uint64_t end_ticks)
{
    found_work = true;
    /* The end goes first: a late time makes the runtime compare its clocks anew, and both need the same result. */
    if (!start_ticks || end_ticks < start_ticks || !to_system_clock(agent, &end_ticks) ||
        !to_system_clock(agent, &start_ticks)) {
        device_work_untimed(id);
        return;
    }
    completions_add(&completions, (struct device_done){id, hsa_system_ns(start_ticks), hsa_system_ns(end_ticks)});
}

static bool collect(bool is_thorough)
{
    static FAST_THREAD_LOCAL bool is_collecting; /* another tool's hook may wait in its turn */
    if (is_collecting)
        return false;
    is_collecting = true;
    pthread_mutex_lock(&lock);
    found_work = false;
    timers_collect(is_thorough);
    watches_collect();
    completions_flush(&completions);
    bool found = found_work;
    pthread_mutex_unlock(&lock);
    is_collecting = false;
    return found;
}

static bool make_pass(bool is_thorough)
{
    queues_release_stragglers();
    bool found = collect(is_thorough);
    return timers_replenish() || found;
}

static struct poller poller = {.pass = make_pass};

void collector_note_wait(void)
{
    if (!poller.owner)
        return;
    int saved_errno = errno;
    collect(false);
    errno = saved_errno;
}

void collector_forget_lock(void)
{
    pthread_mutex_init(&lock, NULL);
}

bool collector_start(void)
{
    return poller_start(&poller);
}

void collector_stop(void)
{
    if (poller_stop(&poller))
        timers_destroy_all();
}
