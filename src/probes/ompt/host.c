/* The callbacks for what OpenMP does on the host. */
#include "probes/ompt/scopes.h"

enum { LEVEL_BITS = 3, LEADER_LIMIT = 1 << (OPENMP_TEAM_BITS - LEVEL_BITS) };

/* A worker's next region mostly has its word in the same place, where the primary thread has just written it. */
static FAST_THREAD_LOCAL const tool_word *last_region;

/* A team is known by its primary thread and by how many teams that thread already leads. Never 0. */
static uint64_t next_team(void)
{
    static uint32_t leaders;
    static FAST_THREAD_LOCAL uint32_t leader;
    if (!leader)
        leader = __atomic_fetch_add(&leaders, 1, __ATOMIC_RELAXED) % (LEADER_LIMIT - 1) + 1;
    return leader << LEVEL_BITS | scope_innermost()->teams_led % (1U << LEVEL_BITS);
}

static void on_thread_begin(int type, tool_word *thread)
{
    scope_instant(OPENMP_THREAD_BEGIN, 0);
}

static void on_thread_end(tool_word *thread)
{
    scopes_finish();
    if (tool_wants(OPENMP_THREAD_END))
        scope_instant(OPENMP_THREAD_END, 0);
}

/* GCC's regions and teams may also return into the runtime, but differ in their flags. */
static bool is_helpers_region(int flags, const void *return_address)
{
    return scope_is_runtimes(return_address) && scopes.top == scopes.base &&
           (flags & (OMPT_PARALLEL_BY_RUNTIME | OMPT_PARALLEL_LEAGUE)) == OMPT_PARALLEL_BY_RUNTIME;
}

static void on_parallel_begin(tool_word *task, const void *frame, tool_word *region, unsigned requested_threads,
                              int flags, const void *return_address)
{
    if (is_helpers_region(flags, return_address)) {
        *region = SITE_OF_HELPERS;
        return;
    }
    /* The teams of a target region return into the offloading runtime. */
    bool is_targets = flags & OMPT_PARALLEL_LEAGUE && scope_innermost()->key == scope_key(OPENMP_TARGET_SUBMIT, 0);
    uint64_t site = scope_site(is_targets ? NULL : return_address);
    if (site == SITE_OF_HELPERS)
        site = 0;
    *region = site | next_team() << SPOOL_SITE_BITS;
    if (tool_wants(OPENMP_PARALLEL_BEGIN))
        scope_instant(OPENMP_PARALLEL_BEGIN, site);
}

static void on_parallel_end(tool_word *region, tool_word *task, int flags, const void *return_address)
{
    uint64_t word = region && *region ? *region : scope_site(return_address);
    if (word != SITE_OF_HELPERS)
        scope_instant(OPENMP_PARALLEL_END, word & SPOOL_SITE_MASK);
}

static void on_implicit_task(int endpoint, tool_word *region, tool_word *task, unsigned threads, unsigned index,
                             int flags)
{
    uint64_t key = scope_key(OPENMP_IMPLICIT_TASK, 0);
    if (endpoint == OMPT_END) {
        scope_end(key);
        return;
    }
    /* The task that stands for a thread's serial code is no region's: thread_begin and thread_end give its times. */
    uint64_t word = region ? *region : 0;
    last_region = region;
    if (!word && flags & OMPT_TASK_INITIAL)
        return;
    if (threads < 2)
        word &= SPOOL_SITE_MASK;
    else if (index == 0 && openmp_team(word))
        word |= OPENMP_PRIMARY;
    scope_begin(key, word, false);
}

/* GCC's code does not say where `single` ends, and no code says where a cancelled loop does. */
static void end_worksharing(void)
{
    if (scope_innermost()->is_worksharing)
        scope_end(scope_innermost()->key);
}

static void on_work(int kind, int endpoint, tool_word *region, tool_word *task, uint64_t count,
                    const void *return_address)
{
    /* Apart from that, a construct may end as another kind than it began. */
    uint64_t key = scope_key(OPENMP_WORK, kind == OMPT_WORK_TASKLOOP);
    if (endpoint & OMPT_BEGIN) {
        bool is_worksharing = kind != OMPT_WORK_TASKLOOP && kind != OMPT_WORK_DISTRIBUTE && kind != OMPT_WORK_SCOPE;
        if (is_worksharing)
            end_worksharing();
        scope_begin(key, scope_site(return_address), is_worksharing);
    }
    if (endpoint & OMPT_END)
        scope_end(key);
}

/* Callbacks are given a copy of the task's word, whose address means nothing. */
static uintptr_t current_task(void)
{
    tool_word *task = NULL, *region = NULL;
    void *frame = NULL;
    int flags = 0, thread = 0;
    tool.get_task_info(0, &flags, &task, &frame, &region, &thread);
    return (uintptr_t)task;
}

static inline void report_sync(enum openmp_operation operation, int kind, int endpoint, const void *return_address)
{
    /* A taskgroup is matched by its task, which may move to a thread that is in a taskgroup of its own. */
    if (kind == OMPT_SYNC_TASKWAIT || kind == OMPT_SYNC_TASKGROUP) {
        scope_report(endpoint, scope_key(operation, kind == OMPT_SYNC_TASKGROUP ? current_task() : 1), return_address);
        return;
    }
    if (endpoint & OMPT_BEGIN) {
        end_worksharing();
        uint64_t outer = scope_innermost()->word, team = outer & OPENMP_PRIMARY ? 0 : outer & ~SPOOL_SITE_MASK;
        bool is_last = kind == OMPT_SYNC_REGION_END || kind == OMPT_SYNC_LEAGUE_END;
        scope_begin(scope_key(operation, 0), scope_site(is_last ? NULL : return_address) | team, false);
    }
    if (endpoint & OMPT_END)
        scope_end(scope_key(operation, 0));
}

static void on_sync_region(int kind, int endpoint, tool_word *region, tool_word *task, const void *return_address)
{
    report_sync(OPENMP_SYNC_REGION, kind, endpoint, return_address);
}

static void on_sync_region_wait(int kind, int endpoint, tool_word *region, tool_word *task, const void *return_address)
{
    if (kind == OMPT_SYNC_REGION_END && endpoint == OMPT_END)
        __builtin_prefetch(last_region);
    report_sync(OPENMP_SYNC_REGION_WAIT, kind, endpoint, return_address);
}

static void on_reduction(int kind, int endpoint, tool_word *region, tool_word *task, const void *return_address)
{
    scope_report(endpoint, scope_key(OPENMP_REDUCTION, 0), return_address);
}

static void on_masked(int endpoint, tool_word *region, tool_word *task, const void *return_address)
{
    if (endpoint & OMPT_BEGIN)
        end_worksharing();
    scope_report(endpoint, scope_key(OPENMP_MASKED, 0), return_address);
}

static void on_dispatch(tool_word *region, tool_word *task, int kind, tool_word instance)
{
    scope_instant(OPENMP_DISPATCH, scope_site(NULL));
}

/* A task's word is the site that created it. */
static void on_task_create(tool_word *parent, const void *frame, tool_word *task, int flags, int has_dependences,
                           const void *return_address)
{
    *task = scope_site(return_address);
    scope_instant(OPENMP_TASK_CREATE, *task);
}

static uint64_t task_site(const tool_word *task)
{
    return task && *task ? *task : scope_site(NULL);
}

/* Of the task that starts, or else of the one that stops. */
static void on_task_schedule(tool_word *prior, int status, tool_word *next)
{
    scope_instant(OPENMP_TASK_SCHEDULE, task_site(next && *next ? next : prior));
}

static void on_dependences(tool_word *task, const void *dependences, int count)
{
    scope_instant(OPENMP_DEPENDENCES, task_site(task));
}

static void on_task_dependence(tool_word *source, tool_word *sink)
{
    scope_instant(OPENMP_TASK_DEPENDENCE, task_site(sink));
}

static void on_lock_init(int kind, unsigned hint, unsigned method, uint64_t lock, const void *return_address)
{
    scope_instant(OPENMP_LOCK_INIT, scope_site(return_address));
}

static void on_mutex_acquire(int kind, unsigned hint, unsigned method, uint64_t lock, const void *return_address)
{
    scope_instant(OPENMP_MUTEX_ACQUIRE, scope_site(return_address));
}

static void on_mutex_acquired(int kind, uint64_t lock, const void *return_address)
{
    scope_instant(OPENMP_MUTEX_ACQUIRED, scope_site(return_address));
}

static void on_mutex_released(int kind, uint64_t lock, const void *return_address)
{
    scope_instant(OPENMP_MUTEX_RELEASED, scope_site(return_address));
}

static void on_nest_lock(int endpoint, uint64_t lock, const void *return_address)
{
    scope_instant(OPENMP_NEST_LOCK, scope_site(return_address));
}

static void on_lock_destroy(int kind, uint64_t lock, const void *return_address)
{
    scope_instant(OPENMP_LOCK_DESTROY, scope_site(return_address));
}

static void on_flush(tool_word *thread, const void *return_address)
{
    scope_instant(OPENMP_FLUSH, scope_site(return_address));
}

static void on_cancel(tool_word *task, int flags, const void *return_address)
{
    scope_instant(OPENMP_CANCEL, scope_site(return_address));
}

static void on_error(int severity, const char *message, size_t length, const void *return_address)
{
    scope_instant(OPENMP_ERROR, scope_site(return_address));
}

/* The operations asked for, and those that must be followed to make sense of them. */
static uint64_t needed_operations(void)
{
    uint64_t needed = tool.operations | OPENMP_BIT(OPENMP_THREAD_END);
    uint64_t without_regions = openmp_category_operations("thread") | openmp_category_operations("target") |
                               openmp_category_operations("device");
    if (needed & ~without_regions)
        needed |= OPENMP_BIT(OPENMP_PARALLEL_BEGIN) | OPENMP_BIT(OPENMP_IMPLICIT_TASK);
    if (needed & OPENMP_BIT(OPENMP_WORK))
        needed |= OPENMP_BIT(OPENMP_SYNC_REGION);
    return needed;
}

void host_subscribe(tool_set_callback set)
{
#define CALLBACK(name, function)                                 \
    {                                                            \
        OPENMP_##name, OMPT_ON_##name, (tool_function)(function) \
    }
    static const struct {
        enum openmp_operation operation;
        int event;
        tool_function function;
    } callbacks[] = {
        CALLBACK(THREAD_BEGIN, on_thread_begin),
        CALLBACK(THREAD_END, on_thread_end),
        CALLBACK(PARALLEL_BEGIN, on_parallel_begin),
        CALLBACK(PARALLEL_END, on_parallel_end),
        CALLBACK(IMPLICIT_TASK, on_implicit_task),
        CALLBACK(WORK, on_work),
        CALLBACK(SYNC_REGION, on_sync_region),
        CALLBACK(SYNC_REGION_WAIT, on_sync_region_wait),
        CALLBACK(REDUCTION, on_reduction),
        CALLBACK(MASKED, on_masked),
        CALLBACK(DISPATCH, on_dispatch),
        CALLBACK(TASK_CREATE, on_task_create),
        CALLBACK(TASK_SCHEDULE, on_task_schedule),
        CALLBACK(DEPENDENCES, on_dependences),
        CALLBACK(TASK_DEPENDENCE, on_task_dependence),
        CALLBACK(LOCK_INIT, on_lock_init),
        CALLBACK(MUTEX_ACQUIRE, on_mutex_acquire),
        CALLBACK(MUTEX_ACQUIRED, on_mutex_acquired),
        CALLBACK(MUTEX_RELEASED, on_mutex_released),
        CALLBACK(NEST_LOCK, on_nest_lock),
        CALLBACK(LOCK_DESTROY, on_lock_destroy),
        CALLBACK(FLUSH, on_flush),
        CALLBACK(CANCEL, on_cancel),
        CALLBACK(ERROR, on_error),
    };
    uint64_t needed = needed_operations();
    for (size_t i = 0; i < sizeof callbacks / sizeof *callbacks; i++)
        if (needed & OPENMP_BIT(callbacks[i].operation))
            set(callbacks[i].event, callbacks[i].function);
}
