#include "recorder/thread.h"

#include "recorder/lasting.h"
#include "recorder/process.h"

#include <limits.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A thread's open ranges are copied into each new chunk, up to this many bytes of them. */
enum { CARRY_LIMIT = 32 << 10, CARRIED_OVERHEAD = STREAM_APPEND_OVERHEAD + 8 };

/* The kernel puts more than this on the stack between an interrupted call and its signal handler. */
enum { SIGNAL_FRAME_SIZE = 768 };

enum { MOST_SPARE_CHUNK_BYTES = 1 << 20 };

FAST_THREAD_LOCAL struct recorder_local recorder_local;

/* In a program built with ThreadSanitizer, it sees the recorder's memcpy() and not its atomics, so it has to be told.
 */
extern void tell_release(void *address) __asm__("__tsan_release") __attribute__((weak, visibility("default")));
extern void tell_acquire(void *address) __asm__("__tsan_acquire") __attribute__((weak, visibility("default")));

static pthread_key_t exit_key;
static bool has_exit_key;

static uint32_t tracked_depth(enum spool_stack stack)
{
    return recorder_local.depth[stack] < RECORDER_TRACKED_DEPTH ? recorder_local.depth[stack] : RECORDER_TRACKED_DEPTH;
}

/* Setting up a thread and its first chunk costs as much as a thousand ranges, and a page of the spool. So a thread that
 * ends leaves both to the next. */
static bool leave_as_spare(struct recorder_thread *thread)
{
    struct spare_threads *spares = process_spare_threads();
    struct stream *stream = &thread->levels[0].stream;
    uint32_t size = thread->inherited_size + stream->size;
    if (!spares || thread->has_nested || stream->stopped || (stream->chunk && !size) ||
        thread->levels[0].user != RECORDER_IDLE)
        return false;
    for (enum spool_stack stack = 0; stack < SPOOL_STACK_COUNT; stack++)
        for (uint32_t depth = 0; depth < tracked_depth(stack); depth++)
            thread->open[depth][stack].placed.record = 0;
    thread->inherited_size = size;
    thread->exit_calls = stream->size = 0;

    if (tell_release)
        tell_release(thread);
    bool fits = __atomic_add_fetch(&spares->chunk_bytes, size, __ATOMIC_RELAXED) <= MOST_SPARE_CHUNK_BYTES;
    for (size_t i = 0; fits && i < SPARE_THREAD_LIMIT; i++)
        if (__atomic_compare_exchange_n(&spares->threads[i], &(struct recorder_thread *){NULL}, thread, false,
                                        __ATOMIC_RELEASE, __ATOMIC_RELAXED))
            return true;
    __atomic_sub_fetch(&spares->chunk_bytes, size, __ATOMIC_RELAXED);
    return false;
}

static struct recorder_thread *spare_or_new_thread(void)
{
    struct spare_threads *spares = process_spare_threads();
    for (size_t i = 0; spares && i < SPARE_THREAD_LIMIT; i++) {
        struct recorder_thread *spare = __atomic_exchange_n(&spares->threads[i], NULL, __ATOMIC_ACQUIRE);
        if (spare) {
            if (tell_acquire)
                tell_acquire(spare);
            __atomic_sub_fetch(&spares->chunk_bytes, spare->inherited_size, __ATOMIC_RELAXED);
            return spare;
        }
    }
    return process_map_memory(sizeof(struct recorder_thread));
}

static void on_thread_exit(void *state)
{
    /* Other libraries' destructors may still end ranges, so wait. But ThreadSanitizer takes a thread's state away in
     * the last round, and what it wraps of libc then crashes. */
    struct recorder_thread *thread = state;
    if (++thread->exit_calls < PTHREAD_DESTRUCTOR_ITERATIONS - 1) {
        pthread_setspecific(exit_key, thread);
        return;
    }
    lasting_end_thread();
    if (thread->levels[0].stream.chunk && !thread->inherited_size)
        recorder_put(spool_long_unit(SPOOL_NOTE, SPOOL_PROCESS, false, SPOOL_THREAD_END), RECORD_ALWAYS, NULL, NULL, 0);

    struct section section;
    if (!section_enter(&section))
        return;
    recorder_local.thread = NULL;
    if (!leave_as_spare(thread)) {
        for (size_t i = 0; i < (thread->has_nested ? RECORDER_LEVELS : 1); i++)
            stream_close(&thread->levels[i].stream);
        munmap(thread, sizeof *thread);
    }
    section_leave(&section);
}

/* Early, because glibc allocates memory for keys after the first few. */
__attribute__((constructor)) static void create_exit_key(void)
{
    has_exit_key = pthread_key_create(&exit_key, on_thread_exit) == 0;
}

static uint64_t shortest_trigger(const struct spool_control *control)
{
    uint64_t ticks = UINT64_MAX;
    for (uint32_t i = 0; control && i < control->trigger_count; i++)
        ticks = control->triggers[i].ticks < ticks ? control->triggers[i].ticks : ticks;
    return ticks;
}

struct recorder_thread *thread_get(void)
{
    struct recorder_thread *thread = recorder_local.thread;
    if (LIKELY(thread && thread->gate))
        return thread;

    const uint64_t *gate = process_gate();
    struct section section;
    if (!section_enter(&section))
        return NULL;
    thread = recorder_local.thread ? recorder_local.thread : spare_or_new_thread();
    if (thread) {
        thread->control = recorder_control();
        thread->levels[0].stream.until_ticks = thread->control && thread->control->period_count ? 0 : UINT64_MAX;
        thread->rest_until_ticks = 0;
        thread->trigger_ticks = shortest_trigger(thread->control);
        thread->tid = (uint32_t)syscall(SYS_gettid);
        thread->gate = gate;
        thread->levels[0].user = RECORDER_IDLE;
        recorder_local.thread = thread;
        if (has_exit_key)
            pthread_setspecific(exit_key, thread);
    }
    section_leave(&section);
    return thread;
}

/* A handler that leaves by longjmp never returns to the call it interrupted. That call is known to be gone when we
 * find ourselves no deeper in the same stack. */
static bool is_abandoned(const struct recorder_level *level)
{
    stack_t signal_stack;
    return (uintptr_t)__builtin_frame_address(0) + SIGNAL_FRAME_SIZE > level->user &&
           sigaltstack(NULL, &signal_stack) == 0 && !(signal_stack.ss_flags & SS_ONSTACK);
}

struct recorder_level *thread_free_level(struct recorder_thread *thread)
{
    for (struct recorder_level *level = thread->levels; level < thread->levels + RECORDER_LEVELS; level++)
        if (LIKELY(level->user <= RECORDER_IDLE) || is_abandoned(level))
            return level;
    return NULL;
}

static struct spool_record record_in(const char *chunk, uint32_t offset)
{
    return spool_record_at((const uint32_t *)(chunk + offset));
}

/* An open range's record, spelled out in `room` if it is a repeat. */
static const char *begin_in(const char *chunk, struct placement placed, struct spool_pattern *room)
{
    const uint32_t *units = (const uint32_t *)(chunk + placed.record);
    if (!spool_is_repeat(units))
        return chunk + placed.record;
    memcpy(room, chunk + placed.source, sizeof room->units + record_in(chunk, placed.source).payload_size);
    spool_repeat_apply(units, SPOOL_LONGEST_REPEAT, room);
    return (const char *)room;
}

/* Gives up on the ranges that are too large to carry, and returns the room that carrying takes. */
static size_t plan_carry(struct recorder_thread *thread, const char *chunk)
{
    size_t room = 0, copied = 0;
    for (enum spool_stack stack = 0; stack < SPOOL_STACK_COUNT; stack++) {
        for (uint32_t depth = 0; depth < tracked_depth(stack); depth++) {
            struct open_range *range = &thread->open[depth][stack];
            room += range->placed.record ? CARRIED_OVERHEAD : 0;
            if (range->placed.record <= OPEN_ELSEWHERE)
                continue;
            struct spool_pattern spelled;
            struct spool_record begin = record_in(begin_in(chunk, range->placed, &spelled), 0);
            size_t size = begin.payload_size;
            if (begin.named)
                size += STREAM_APPEND_OVERHEAD + record_in(chunk, range->placed.source).payload_size;
            if (copied + size > CARRY_LIMIT)
                range->placed.record = OPEN_ELSEWHERE;
            else
                copied += size;
        }
        room += CARRIED_OVERHEAD;
    }
    return room + copied;
}

static void carry_hidden(struct stream *stream, enum spool_stack stack, uint64_t count)
{
    stream_append(stream, spool_long_unit(SPOOL_CARRIED_HIDDEN, spool_domain_on(stack), false, 0), 0,
                  (struct pieces){.first = &count, .first_size = sizeof count});
}

static void carry_range(struct stream *stream, struct open_range *range, const char *old_chunk)
{
    struct spool_pattern spelled;
    const char *bytes = begin_in(old_chunk, range->placed, &spelled);
    struct spool_record begin = record_in(bytes, 0);
    size_t skipped = begin.type == SPOOL_CARRIED ? sizeof range->ticks : 0;
    if (begin.named) {
        struct spool_record name = record_in(old_chunk, range->placed.source);
        range->placed.source =
            stream_find_name(stream, old_chunk + range->placed.source + name.header_size, name.payload_size - 1);
        begin.operation = stream_name_number(stream, range->placed.source);
    }
    struct pieces payload = {&range->ticks, bytes + begin.header_size + skipped, sizeof range->ticks,
                             begin.payload_size - skipped};
    range->placed.record =
        stream_append(stream, spool_long_unit(SPOOL_CARRIED, begin.domain, begin.named, begin.operation), 0, payload);
}

static void carry(struct recorder_thread *thread, struct stream *stream, const char *old_chunk)
{
    for (enum spool_stack stack = 0; stack < SPOOL_STACK_COUNT; stack++) {
        for (uint32_t depth = 0; depth < tracked_depth(stack); depth++) {
            struct open_range *range = &thread->open[depth][stack];
            if (range->placed.record == OPEN_ELSEWHERE)
                carry_hidden(stream, stack, 1);
            else if (range->placed.record)
                carry_range(stream, range, old_chunk);
        }
        uint32_t untracked = recorder_local.depth[stack] - tracked_depth(stack) - recorder_local.unwritten[stack];
        if (untracked)
            carry_hidden(stream, stack, untracked);
    }
}

static bool change_chunk(struct recorder_thread *thread, struct recorder_level *level, size_t room, uint64_t ticks)
{
    struct stream *stream = &level->stream;
    char *old_chunk = stream->chunk;
    bool nested = level != thread->levels;
    thread->has_nested |= nested;
    stream->flags = nested ? SPOOL_CHUNK_NESTED : 0;

    /* In a small ring, chunks that only just held the copies would be nothing but copies. */
    size_t carried = nested ? 0 : plan_carry(thread, old_chunk);
    if (!stream_change_chunk(stream, room + carried + carried / 2, ticks))
        return false;
    if (!nested)
        carry(thread, stream, old_chunk);
    process_release_chunk(old_chunk);
    return true;
}

/* A new chunk names its thread itself, but the reader does not look unless the one before is missing. */
static bool take_over(struct recorder_thread *thread, size_t room, uint64_t ticks)
{
    struct stream *stream = &thread->levels[0].stream;
    uint64_t tid = thread->tid;
    room += STREAM_APPEND_OVERHEAD + sizeof tid;
    stream->size = thread->inherited_size;
    thread->inherited_size = 0;
    if (!stream_has_room(stream, room) && !change_chunk(thread, thread->levels, room, ticks))
        return false;
    stream_append(stream, spool_long_unit(SPOOL_NOTE, SPOOL_PROCESS, false, SPOOL_THREAD_BEGIN), ticks,
                  (struct pieces){.first = &tid, .first_size = sizeof tid});
    return true;
}

bool thread_make_room(struct recorder_thread *thread, struct recorder_level *level, size_t room, uint64_t ticks)
{
    struct section section;
    if (level->stream.stopped || !section_enter(&section)) {
        recorder_count_loss(level->stream.stopped ? process_stop_cause() : SPOOL_LOSS_REENTERED, 1);
        return false;
    }
    bool made = level == thread->levels && thread->inherited_size ? take_over(thread, room, ticks)
                                                                  : change_chunk(thread, level, room, ticks);
    if (!made)
        recorder_count_loss(process_stop_cause(), 1);
    section_leave(&section);
    return made;
}
