/*
 * The inline half of recorder.h: an event that fits in its thread's chunk, timed by the cycle counter. All else goes
 * to recorder_put().
 *
 * A signal handler can interrupt between any two lines here, and record. It finds the thread's stream taken and uses
 * another; and it works above the depth that it finds, which is why a range is counted before it is filled in, and
 * cleared before it is counted off.
 */
#pragma once

#include "recorder/quick_records.h"
#include "recorder/trigger.h"

enum {
    RECORDER_LEVELS = 4,          /* the thread, and signal handlers that interrupt it and one another */
    RECORDER_TRACKED_DEPTH = 256, /* deeper ranges work too, but are only counted, and are not carried */
    RECORDER_IDLE = 1,
    OPEN_ELSEWHERE = 1,
};

struct open_range {
    struct placement placed; /* in the thread's chunk. The record is 0 if there is none, or OPEN_ELSEWHERE. */
    uint64_t ticks;
};

struct recorder_level {
    uintptr_t user; /* RECORDER_IDLE, or the stack address of the call that is writing */
    struct stream stream;
};

/* Zeroed in a forked child, which sends its next event down the slow path to set it up again. */
struct recorder_thread {
    const uint64_t *gate;
    const struct spool_control *control;     /* NULL if the process is not traced */
    uint64_t resting_gate, rest_until_ticks; /* see periods.h */
    uint64_t trigger_ticks;                  /* no shorter range can ask for a snapshot */
    uint32_t tid, exit_calls;
    uint32_t inherited_size; /* of a chunk that an earlier thread left, until this one has put its name to it */
    bool has_nested;
    struct spool_lasting *lasting_slots; /* the process's, once the thread has used them */
    size_t lasting_count;
    struct open_range open[RECORDER_TRACKED_DEPTH][SPOOL_STACK_COUNT];
    struct recorder_level levels[RECORDER_LEVELS];
};

extern __attribute__((visibility("hidden"))) FAST_THREAD_LOCAL struct recorder_local {
    struct recorder_thread *thread;
    uint32_t depth[SPOOL_STACK_COUNT];
    uint32_t unwritten[SPOOL_STACK_COUNT]; /* of the ranges too deep to track, the innermost that have no record */
} recorder_local;

enum recorder_rule { RECORD_IF_ON, RECORD_EVEN_IF_PAUSED, RECORD_ALWAYS };

/* What a probe knows of an event that makes it cheaper. */
enum recorder_hint {
    RECORD_RECURS = 1,  /* its payload mostly comes again word for word */
    RECORD_SIMILAR = 2, /* its payload is new, but close to the last */
    RECORD_AT_ONCE = 4, /* the thread has done nothing since its last record, whose time will do */
};

/* Records any event by the general path, and keeps the stacks for a begin or an end. `name` may be NULL. */
__attribute__((visibility("hidden"))) bool recorder_put(uint32_t first_unit, enum recorder_rule rule, const char *name,
                                                        const void *payload, size_t words);

/* True too if the run has no collection periods. */
__attribute__((visibility("hidden"))) bool recorder_is_in_period(void);

/* The thread, if it is set up and not in the middle of another event. */
ALWAYS_INLINE struct recorder_thread *recorder_idle_thread(void)
{
    struct recorder_thread *thread = recorder_local.thread;
    return LIKELY(thread && thread->levels[0].user == RECORDER_IDLE) ? thread : NULL;
}

ALWAYS_INLINE uint64_t recorder_gate(const struct recorder_thread *thread, enum spool_domain domain)
{
    return __atomic_load_n(thread->gate, __ATOMIC_RELAXED) &
           (SPOOL_DOMAIN_BIT(domain) | SPOOL_GATE_PAUSED | SPOOL_GATE_SLOW_CLOCK);
}

ALWAYS_INLINE bool recorder_gate_is_closed(uint64_t gate)
{
    return gate & ~SPOOL_GATE_SLOW_CLOCK;
}

ALWAYS_INLINE struct stream *recorder_take_stream(struct recorder_level *level)
{
    level->user = (uintptr_t)__builtin_frame_address(0);
    KEEP_ORDER();
    return &level->stream;
}

ALWAYS_INLINE void recorder_return_stream(struct recorder_level *level)
{
    KEEP_ORDER();
    level->user = RECORDER_IDLE;
}

ALWAYS_INLINE void recorder_open_range(struct recorder_thread *thread, enum spool_stack stack, struct open_range range)
{
    uint32_t depth = recorder_local.depth[stack]++;
    KEEP_ORDER();
    if (depth < RECORDER_TRACKED_DEPTH)
        thread->open[depth][stack] = range;
    else if (!range.placed.record)
        recorder_local.unwritten[stack]++;
}

/* Opens a range that has no record. */
ALWAYS_INLINE void recorder_pass_over(enum spool_stack stack)
{
    if (!LIKELY(recorder_local.depth[stack]++ < RECORDER_TRACKED_DEPTH))
        recorder_local.unwritten[stack]++;
}

/* Whether the end of the innermost range is to be recorded. */
ALWAYS_INLINE bool recorder_has_begin(const struct recorder_thread *thread, enum spool_stack stack)
{
    uint32_t depth = recorder_local.depth[stack] - 1;
    if (LIKELY(depth < RECORDER_TRACKED_DEPTH))
        return thread->open[depth][stack].placed.record;
    return recorder_local.depth[stack] && !recorder_local.unwritten[stack];
}

/* Closes the innermost range, if there is one, which has no record. */
ALWAYS_INLINE void recorder_pass_out(enum spool_stack stack)
{
    uint32_t depth = recorder_local.depth[stack] - 1;
    if (!LIKELY(depth < RECORDER_TRACKED_DEPTH)) {
        if (!recorder_local.depth[stack])
            return;
        recorder_local.unwritten[stack] -= recorder_local.unwritten[stack] != 0;
    }
    recorder_local.depth[stack] = depth;
}

/* Closes the innermost range, which has a record. */
ALWAYS_INLINE void recorder_close_range(struct recorder_thread *thread, enum spool_stack stack)
{
    uint32_t depth = recorder_local.depth[stack] - 1;
    if (depth < RECORDER_TRACKED_DEPTH)
        thread->open[depth][stack].placed.record = 0;
    KEEP_ORDER();
    recorder_local.depth[stack] = depth;
}

/* For the innermost range, whose end has just been written to the thread's first stream. */
ALWAYS_INLINE void recorder_time_range(const struct recorder_thread *thread, enum spool_stack stack)
{
    uint32_t depth = recorder_local.depth[stack] - 1;
    if (stack != SPOOL_STACK_MARKER || !LIKELY(depth < RECORDER_TRACKED_DEPTH))
        return;
    const struct stream *stream = &thread->levels[0].stream;
    const struct open_range *range = &thread->open[depth][stack];
    if (LIKELY(stream->last_ticks - range->ticks <= thread->trigger_ticks))
        return;
    if (range->placed.source && range->placed.record > OPEN_ELSEWHERE)
        trigger_consider(stream_name_text(stream, range->placed.source), range->ticks, stream->last_ticks);
}

ALWAYS_INLINE uint32_t recorder_depth(enum spool_domain domain)
{
    return recorder_local.depth[spool_stack_of(domain)];
}

ALWAYS_INLINE bool recorder_is_on(enum spool_domain domain)
{
    struct recorder_thread *thread = recorder_idle_thread();
    return thread ? !recorder_gate_is_closed(recorder_gate(thread, domain)) : recorder_traces(domain);
}

ALWAYS_INLINE bool recorder_is_due(enum spool_domain domain)
{
    return recorder_is_on(domain) && recorder_is_in_period();
}

ALWAYS_INLINE bool recorder_skip_begin(enum spool_domain domain)
{
    struct recorder_thread *thread = recorder_idle_thread();
    if (!thread || !recorder_gate_is_closed(recorder_gate(thread, domain)))
        return false;
    recorder_pass_over(spool_stack_of(domain));
    return true;
}

ALWAYS_INLINE bool recorder_skip_end(enum spool_domain domain)
{
    struct recorder_thread *thread = recorder_local.thread;
    if (!thread || recorder_has_begin(thread, spool_stack_of(domain)))
        return false;
    recorder_pass_out(spool_stack_of(domain));
    return true;
}

/* Chooses the smallest form that is worth looking for. */
ALWAYS_INLINE struct placement recorder_try_event(struct stream *stream, enum spool_type type, enum spool_domain domain,
                                                  unsigned operation, const char *name, const void *payload,
                                                  size_t words, unsigned hints)
{
    uint32_t spelled = name ? stream_try_name(stream, name) : 0;
    if (name && !LIKELY(spelled))
        return (struct placement){0};
    if (name)
        operation = stream_name_reference(stream, spelled);
    if (type == SPOOL_FOLLOW_UP)
        spool_cycle_fence();
    uint64_t ticks = hints & RECORD_AT_ONCE ? stream->last_ticks : spool_cycles();
    uint32_t first_unit = spool_long_unit(type, domain, name, operation);
    if (hints & RECORD_RECURS && words <= SPOOL_PATTERN_WORDS)
        return stream_try_recurring(stream, first_unit, payload, words, ticks);
    if (hints & RECORD_SIMILAR && words <= SPOOL_PATTERN_WORDS)
        return stream_try_similar(stream, first_unit, payload, words, ticks);
    if (type == SPOOL_BEGIN && !name && words - 1 < SPOOL_PATTERN_WORDS)
        return stream_try_sited(stream, first_unit, payload, words, ticks);
    if (type == SPOOL_BEGIN && name && LIKELY(operation < SPOOL_SHORT_FIELDS))
        return (struct placement){stream_try_short(stream, SPOOL_FORM_PUSH, operation, ticks), spelled};
    return (struct placement){stream_try_long(stream, first_unit, payload, words, ticks), spelled};
}

/* Any event but an end. A begin with a name is a push. */
ALWAYS_INLINE bool recorder_event(enum spool_type type, enum spool_domain domain, unsigned operation, const char *name,
                                  const void *payload, size_t words, unsigned hints)
{
    enum spool_stack stack = spool_stack_of(domain);
    struct recorder_thread *thread = recorder_idle_thread();
    if (LIKELY(thread)) {
        uint64_t gate = recorder_gate(thread, domain) & (type == SPOOL_FOLLOW_UP ? SPOOL_GATE_SLOW_CLOCK : UINT64_MAX);
        if (LIKELY(!gate && (type != SPOOL_BEGIN || !recorder_local.unwritten[stack]))) {
            struct stream *stream = recorder_take_stream(thread->levels);
            struct placement placed = recorder_try_event(stream, type, domain, operation, name, payload, words, hints);
            if (type == SPOOL_BEGIN && LIKELY(placed.record))
                recorder_open_range(thread, stack, (struct open_range){placed, stream->last_ticks});
            recorder_return_stream(thread->levels);
            if (LIKELY(placed.record))
                return true;
        } else if (recorder_gate_is_closed(gate)) {
            if (type == SPOOL_BEGIN)
                recorder_pass_over(stack);
            return false;
        }
    }
    return recorder_put(spool_long_unit(type, domain, false, operation),
                        type == SPOOL_FOLLOW_UP ? RECORD_ALWAYS : RECORD_IF_ON, name, payload, words);
}

ALWAYS_INLINE bool recorder_begin(enum spool_domain domain, unsigned operation, const void *payload, size_t words)
{
    return recorder_event(SPOOL_BEGIN, domain, operation, NULL, payload, words, 0);
}

ALWAYS_INLINE bool recorder_begin_recurring(enum spool_domain domain, unsigned operation, const uint64_t *payload,
                                            size_t words)
{
    return recorder_event(SPOOL_BEGIN, domain, operation, NULL, payload, words, RECORD_RECURS);
}

ALWAYS_INLINE void recorder_push(const char *name)
{
    recorder_event(SPOOL_BEGIN, SPOOL_MARKER, 0, name ? name : "", NULL, 0, 0);
}

ALWAYS_INLINE bool recorder_instant(enum spool_domain domain, unsigned operation, const void *payload, size_t words)
{
    return recorder_event(SPOOL_INSTANT, domain, operation, NULL, payload, words, 0);
}

ALWAYS_INLINE bool recorder_note(enum spool_domain domain, unsigned operation, const void *payload, size_t words)
{
    return recorder_event(SPOOL_NOTE, domain, operation, NULL, payload, words, RECORD_SIMILAR);
}

ALWAYS_INLINE bool recorder_named(enum spool_type type, enum spool_domain domain, const char *name, const void *payload,
                                  size_t words)
{
    return recorder_event(type, domain, 0, name ? name : "", payload, words, 0);
}

ALWAYS_INLINE void recorder_end_event(enum spool_domain domain, const void *payload, size_t words, unsigned hints)
{
    enum spool_stack stack = spool_stack_of(domain);
    struct recorder_thread *thread = recorder_idle_thread();
    if (recorder_skip_end(domain))
        return;
    if (LIKELY(thread && !(recorder_gate(thread, domain) & SPOOL_GATE_SLOW_CLOCK))) {
        struct stream *stream = recorder_take_stream(thread->levels);
        uint64_t word = 0;
        if (words == 1)
            memcpy(&word, payload, sizeof word);
        bool done = !words || word - 1 < SPOOL_SHORT_WORDS - 1
                        ? stream_try_short(stream, SPOOL_FORM_END, (unsigned)word << 2 | stack,
                                           hints & RECORD_AT_ONCE ? stream->last_ticks : spool_cycles())
                        : recorder_try_event(stream, SPOOL_END, domain, 0, NULL, payload, words, hints).record;
        if (LIKELY(done)) {
            recorder_time_range(thread, stack);
            recorder_close_range(thread, stack);
        }
        recorder_return_stream(thread->levels);
        if (LIKELY(done))
            return;
    }
    recorder_put(spool_long_unit(SPOOL_END, domain, false, 0), RECORD_ALWAYS, NULL, payload, words);
}

ALWAYS_INLINE void recorder_end(enum spool_domain domain, const void *payload, size_t words)
{
    recorder_end_event(domain, payload, words, 0);
}

ALWAYS_INLINE void recorder_end_recurring(enum spool_domain domain, const uint64_t *payload, size_t words)
{
    recorder_end_event(domain, payload, words, RECORD_RECURS);
}

ALWAYS_INLINE uint64_t recorder_mark_of(const struct stream *stream)
{
    return (uint64_t)stream->sequence << 32 | stream->used;
}

ALWAYS_INLINE uint64_t recorder_mark(void)
{
    const struct recorder_thread *thread = recorder_idle_thread();
    return thread ? recorder_mark_of(&thread->levels[0].stream) : 0;
}

ALWAYS_INLINE bool recorder_last_is_end(enum spool_domain domain, size_t words)
{
    struct recorder_thread *thread = recorder_idle_thread();
    if (!thread)
        return false;
    const struct stream *stream = recorder_take_stream(thread->levels);
    uint32_t size = 8 + (uint32_t)words * 8;
    bool is_end = stream->chunk && stream->used >= size &&
                  *stream_units(stream, stream->used - size) == spool_long_unit(SPOOL_END, domain, false, 0);
    recorder_return_stream(thread->levels);
    return is_end;
}

ALWAYS_INLINE bool recorder_amend(uint64_t mark, const uint64_t *payload, size_t words)
{
    struct recorder_thread *thread = recorder_idle_thread();
    if (!thread)
        return false;
    struct stream *stream = recorder_take_stream(thread->levels);
    bool is_latest = stream->chunk && recorder_mark_of(stream) == mark;
    for (size_t i = 0; is_latest && i < words; i++)
        memcpy(stream->chunk + stream->used - 8 * (words - i), payload + i, 8);
    recorder_return_stream(thread->levels);
    return is_latest;
}
