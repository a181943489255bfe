#include "launch/steward.h"

#include "base/log.h"
#include "base/memory.h"
#include "launch/census.h"
#include "launch/panel.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    ROUND_MS = 200,
    TIDY_ROUNDS = 300, /* a few notes are written even on standby */
    EXTRA_NICENESS = 5,
    VISITOR_STEP_MS = 5,
    VISITOR_PATIENCE_MS = 60000,
};

struct steward {
    const struct store *store;
    const struct launch *launch;
    struct watch *watch;
    struct panel panel;
    int beacon;
    pthread_t thread;
    bool has_thread;
    atomic_bool stopping;

    pthread_mutex_t lock;               /* for the rest, and for all work */
    uint32_t requests, fired, captures; /* those that have been dealt with */
    unsigned rounds;
    bool stopped_harvesting;
};

struct steward *steward_open(const struct store *store, const struct launch *launch)
{
    struct steward *steward = xcalloc(1, sizeof *steward);
    struct error err;
    *steward = (struct steward){.store = store, .launch = launch, .beacon = census_announce(store)};
    if (!panel_open(&steward->panel, store->live, &err))
        log_warning("%s", err.text);
    pthread_mutex_init(&steward->lock, NULL);
    return steward;
}

static void tell_cause(struct steward *steward)
{
    const struct spool_control *control = steward->panel.control;
    uint32_t fired = __atomic_load_n(&control->live.fired, __ATOMIC_ACQUIRE);
    if (fired == steward->fired)
        return;
    steward->fired = fired;
    struct spool_trigger cause = control->live.cause;
    log_notice("%.*s took %.3f ms, so a snapshot is taken%s", (int)sizeof cause.name, cause.name,
               (double)cause.ticks / control->ticks_per_ns / 1e6,
               fired < control->most_triggered ? "" : "; it is the last that --snapshot-limit allows");
}

static void answer_requests(struct steward *steward)
{
    uint32_t requests = __atomic_load_n(&steward->panel.control->live.requests, __ATOMIC_ACQUIRE);
    if (requests == steward->requests)
        return;
    steward->requests = requests;
    tell_cause(steward);
    steward->launch->snapshot(steward->store, steward->launch->context);
}

/* After a failure the files wait for the end of the run, where that is reported. */
static void write_ended_processes(struct steward *steward)
{
    if (steward->stopped_harvesting || !watch_has_news(steward->watch) || panel_has_visitors(&steward->panel))
        return;
    struct harvest harvest;
    struct error ignored;
    bool ok = watch_harvest(steward->watch, false, &harvest, &ignored);
    harvest.is_interim = true;
    steward->stopped_harvesting = !ok || !steward->launch->finish(&harvest, steward->launch->context);
    harvest_free(&harvest);
}

static void clear_up(struct steward *steward)
{
    const struct panel *panel = &steward->panel;
    const struct spool_live *live = &panel->control->live;
    uint32_t captures = __atomic_load_n(&live->captures, __ATOMIC_ACQUIRE);
    if ((captures == steward->captures && ++steward->rounds < TIDY_ROUNDS) || !panel_exclude(panel))
        return;
    panel_capture(panel, 0, 0, true);
    panel_tidy(panel, captures != steward->captures);
    steward->captures = captures;
    steward->rounds = 0;
    panel_admit(panel);
}

static void *serve(void *argument)
{
    struct steward *steward = argument;
    struct spool_control *control = steward->panel.control;
    /* Writing files must not slow the program. On Linux this holds for one thread, and those that it starts. */
    if (control->keep_bytes)
        setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + EXTRA_NICENESS);
    for (uint32_t seen = 0; !steward->stopping;) {
        spool_await_request(&control->live.requests, seen, &(struct timespec){0, ROUND_MS * 1000000L});
        pthread_mutex_lock(&steward->lock);
        seen = __atomic_load_n(&control->live.requests, __ATOMIC_ACQUIRE);
        if (control->standby && !steward->stopping) {
            clear_up(steward);
        } else if (!steward->stopping) {
            answer_requests(steward);
            write_ended_processes(steward);
        }
        pthread_mutex_unlock(&steward->lock);
    }
    return NULL;
}

void steward_start(struct steward *steward, struct watch *watch)
{
    const struct spool_control *control = steward->panel.control;
    steward->watch = watch;
    if (!control || !(control->standby || control->keep_bytes))
        return;
    steward->has_thread = pthread_create(&steward->thread, NULL, serve, steward) == 0;
    if (!steward->has_thread)
        log_warning("cannot start a thread to take snapshots and to clear up after captures");
}

static void see_visitors_off(const struct panel *panel)
{
    __atomic_fetch_add(&panel->control->live.endings, 1, __ATOMIC_SEQ_CST);
    for (int waited_ms = 0; waited_ms < VISITOR_PATIENCE_MS && panel_has_visitors(panel); waited_ms += VISITOR_STEP_MS)
        usleep(VISITOR_STEP_MS * 1000);
}

bool steward_take_over(struct steward *steward, bool ends_visits)
{
    const struct panel *panel = &steward->panel;
    if (panel->control && !ends_visits && panel_has_visitors(panel))
        return false;
    pthread_mutex_lock(&steward->lock);
    steward->stopped_harvesting = true; /* from now on the keeper's main thread does it */
    if (panel->control)
        answer_requests(steward);
    if (panel->control && ends_visits)
        see_visitors_off(panel);
    return true;
}

void steward_hand_back(struct steward *steward)
{
    pthread_mutex_unlock(&steward->lock);
}

void steward_close(struct steward *steward)
{
    if (steward->has_thread) {
        steward->stopping = true;
        spool_make_request(&steward->panel.control->live.requests);
        pthread_join(steward->thread, NULL);
    }
    if (steward->beacon >= 0)
        close(steward->beacon);
    panel_close(&steward->panel);
    pthread_mutex_destroy(&steward->lock);
    free(steward);
}
