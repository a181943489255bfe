#include "probes/ompt/scopes.h"

#include <errno.h>
#include <stdlib.h>

FAST_THREAD_LOCAL struct scopes scopes;

/* By team: whether a worker may have a recorded range open. If none has, a paused run need not note a team's end. */
static bool has_recorded_worker[1 << OPENMP_TEAM_BITS];

static enum openmp_operation operation_of(uint64_t key)
{
    return (enum openmp_operation)(key & 0xff);
}

/* LLVM's runtime reports a barrier and the wait in it one straight after the other, both as they begin and as they end,
 * and then the end of a worker's implicit task. One reading of the clock serves for each such run. */
static bool is_llvms_barrier(const struct scope *scope)
{
    return scope->is_recorded && tool.runtime.size &&
           (scope->key == scope_key(OPENMP_SYNC_REGION, 0) || scope->key == scope_key(OPENMP_SYNC_REGION_WAIT, 0));
}

static bool is_workers(uint64_t word)
{
    return word > SPOOL_SITE_MASK && word < OPENMP_PRIMARY;
}

static __attribute__((noinline)) bool grow(void)
{
    size_t capacity = scopes.base ? 2 * (size_t)(scopes.last - scopes.base + 1) : 32;
    ptrdiff_t depth = scopes.base ? scopes.top - scopes.base : 0;
    int saved_errno = errno;
    struct scope *base = realloc(scopes.base, capacity * sizeof *base);
    errno = saved_errno;
    if (!base) {
        recorder_count_loss(SPOOL_LOSS_NO_MEMORY, 1);
        return false;
    }
    *base = (struct scope){.key = scope_key(OPENMP_OPERATION_COUNT, 0)};
    scopes = (struct scopes){.top = base + depth, .base = base, .last = base + capacity - 1};
    return true;
}

void scope_begin(uint64_t key, uint64_t word, bool is_worksharing)
{
    if (scopes.top == scopes.last && !grow())
        return;
    struct scope *scope = ++scopes.top;
    *scope = (struct scope){.word = word,
                            .key = key,
                            .teams_led = (uint8_t)(scope[-1].teams_led + (word >= OPENMP_PRIMARY)),
                            .is_worksharing = is_worksharing,
                            .is_wanted = tool_wants(operation_of(key)) && word != SITE_OF_HELPERS};
    scopes.left_barrier = false;
    bool at_once = key == scope_key(OPENMP_SYNC_REGION_WAIT, 0) && is_llvms_barrier(scope - 1);
    if (!scope->is_wanted || !recorder_event(SPOOL_BEGIN, SPOOL_OPENMP, operation_of(key), NULL, &word, 1,
                                             RECORD_RECURS | (at_once ? RECORD_AT_ONCE : 0)))
        return;
    scope->is_recorded = true;
    if (is_workers(word) && !__atomic_load_n(&has_recorded_worker[openmp_team(word)], __ATOMIC_RELAXED))
        __atomic_store_n(&has_recorded_worker[openmp_team(word)], true, __ATOMIC_RELAXED);
}

static __attribute__((noinline)) void note_team_end(uint64_t word)
{
    if (__atomic_exchange_n(&has_recorded_worker[openmp_team(word)], false, __ATOMIC_RELAXED))
        recorder_follow_up(SPOOL_OPENMP, OPENMP_TEAM_END, &word, 1);
}

ALWAYS_INLINE void close_innermost(void)
{
    const struct scope *scope = scopes.top--;
    if (scope->word >= OPENMP_PRIMARY && !scope->is_recorded)
        note_team_end(scope->word);
    bool is_barrier = is_llvms_barrier(scope);
    bool at_once = scopes.left_barrier && (is_barrier || is_workers(scope->word));
    scopes.left_barrier = is_barrier;
    if (scope->is_wanted)
        recorder_end_event(SPOOL_OPENMP, NULL, 0, at_once ? RECORD_AT_ONCE : 0);
}

static __attribute__((noinline)) void close_down_to(const struct scope *kept)
{
    while (scopes.top != kept)
        close_innermost();
}

void scope_end(uint64_t key)
{
    const struct scope *scope = scopes.top;
    if (LIKELY(scope && scope->key == key)) {
        close_innermost();
        return;
    }
    while (scope != scopes.base && scope->key != key && operation_of(scope->key) != OPENMP_IMPLICIT_TASK)
        scope--;
    if (scope && scope->key == key)
        close_down_to(scope - 1);
}

void scope_instant(enum openmp_operation operation, uint64_t site)
{
    recorder_event(SPOOL_INSTANT, SPOOL_OPENMP, operation, NULL, &site, 1, RECORD_RECURS);
}

void scopes_finish(void)
{
    close_down_to(scopes.base);
    free(scopes.base);
    scopes = (struct scopes){0};
}
