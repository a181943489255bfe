#include "probes/ompt/scopes.h"

#include "probes/common/hash.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

FAST_THREAD_LOCAL struct scopes scopes;

/* By team: whether a worker may have a recorded range open. If none has, a paused run need not note a team's end. */
static bool has_recorded_worker[1 << OPENMP_TEAM_BITS];

/* The word that each slot was defined with; 0 if none. A word has one slot, and goes without if that is taken. */
static uint64_t slots[1 << OPENMP_SLOT_BITS];

static unsigned slot_of(uint64_t word)
{
    return (unsigned)hash_slot(word, OPENMP_SLOT_BITS);
}

static void forget_slots(void)
{
    memset(slots, 0, sizeof slots);
}

void scopes_start(void)
{
    pthread_atfork(NULL, NULL, forget_slots);
}

static __attribute__((noinline)) bool record_with_word(bool is_begin, enum openmp_operation operation, uint64_t word)
{
    uint64_t definition[] = {slot_of(word), word}, *slot = &slots[slot_of(word)], vacant = 0;
    if (slot != slots && !__atomic_load_n(slot, __ATOMIC_RELAXED) && recorder_is_on(SPOOL_OPENMP) &&
        __atomic_compare_exchange_n(slot, &vacant, UINT64_MAX, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
        recorder_define(SPOOL_OPENMP, OPENMP_SLOT, definition, 2, NULL);
        __atomic_store_n(slot, word, __ATOMIC_RELEASE);
    }
    return is_begin ? recorder_begin(SPOOL_OPENMP, operation, &word, 1)
                    : recorder_instant(SPOOL_OPENMP, operation, &word, 1);
}

ALWAYS_INLINE bool record(bool is_begin, enum openmp_operation operation, uint64_t word)
{
    unsigned slot = slot_of(word), code = slot << OPENMP_OPERATION_BITS | operation;
    if (!LIKELY(__atomic_load_n(&slots[slot], __ATOMIC_ACQUIRE) == word))
        return record_with_word(is_begin, operation, word);
    return is_begin ? recorder_begin(SPOOL_OPENMP, code, NULL, 0) : recorder_instant(SPOOL_OPENMP, code, NULL, 0);
}

static enum openmp_operation operation_of(uint64_t key)
{
    return (enum openmp_operation)(key & 0xff);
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
    if (!scope->is_wanted || !record(true, operation_of(key), word))
        return;
    scope->is_recorded = true;
    bool is_workers = word > SPOOL_SITE_MASK && word < OPENMP_PRIMARY;
    if (is_workers && !__atomic_load_n(&has_recorded_worker[openmp_team(word)], __ATOMIC_RELAXED))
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
    if (scope->is_wanted)
        recorder_end(SPOOL_OPENMP, NULL, 0);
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
    record(false, operation, site);
}

void scopes_finish(void)
{
    close_down_to(scopes.base);
    free(scopes.base);
    scopes = (struct scopes){0};
}
