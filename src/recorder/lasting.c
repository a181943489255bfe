#include "recorder/lasting.h"

#include "recorder/process.h"
#include "recorder/recorder.h"
#include "recorder/thread.h"
#include "spool/marker.h"

#include <sys/syscall.h>
#include <unistd.h>

enum { LONGEST_SEARCH = 64, IDS_PER_STEP = 1024 };

static uint64_t last_id;
static uint64_t last_recorded_id; /* or somewhat more */

static uint32_t own_tid(void)
{
    return (uint32_t)syscall(SYS_gettid);
}

static struct spool_lasting *find_slots(bool now, size_t *count)
{
    struct recorder_thread *thread = recorder_local.thread;
    if (!thread)
        return process_lasting_slots(now, count);
    if (!LIKELY(thread->lasting_slots))
        thread->lasting_slots = process_lasting_slots(now, &thread->lasting_count);
    *count = thread->lasting_count;
    return thread->lasting_slots;
}

/* Finds the slot for `key` that holds `expected`, and makes it the caller's. */
ALWAYS_INLINE struct spool_lasting *take_slot(uint64_t key, uint64_t expected)
{
    size_t count;
    struct spool_lasting *slots = find_slots(!expected, &count);
    size_t place = slots ? (uint32_t)key % (uint32_t)count : 0;
    for (size_t i = 0; slots && i < LONGEST_SEARCH; i++, place = place + 1 < count ? place + 1 : 0) {
        struct spool_lasting *slot = &slots[place];
        uint64_t found = __atomic_load_n(&slot->key, __ATOMIC_RELAXED);
        if (found == expected && (expected || __atomic_compare_exchange_n(&slot->key, &found, SPOOL_LASTING_BUSY, false,
                                                                          __ATOMIC_ACQUIRE, __ATOMIC_RELAXED)))
            return slot;
    }
    return NULL;
}

static void fill_slot(struct spool_lasting *slot, uint64_t key, uint64_t ticks, uint32_t tid, const char *name)
{
    slot->ticks = ticks;
    slot->tid = tid;
    *(char *)mempcpy(slot->name, name, strnlen(name, sizeof slot->name - 1)) = '\0';
    __atomic_store_n(&slot->key, key, __ATOMIC_RELEASE);
}

static void free_slot(struct spool_lasting *slot)
{
    __atomic_store_n(&slot->key, 0, __ATOMIC_RELEASE);
}

/* The thread has just recorded the start. */
static void keep_range(const struct recorder_thread *thread, uint64_t id, const char *name)
{
    static bool told;
    const struct stream *stream = &thread->levels[0].stream;
    struct spool_lasting *slot = take_slot(id, 0);
    if (slot && recorder_idle_thread() && stream->chunk)
        fill_slot(slot, id, stream->last_ticks, thread->tid, name);
    else if (slot)
        fill_slot(slot, id, spool_ticks(thread->control->clock), thread->tid, name);
    else if (!__atomic_exchange_n(&told, true, __ATOMIC_RELAXED))
        recorder_notice("too many started ranges were open at once for --keep-last; some of the long ones are missing");
}

uint64_t recorder_start(const char *name)
{
    uint64_t id = __atomic_add_fetch(&last_id, 1, __ATOMIC_RELAXED);
    name = name ? name : "";
    if (!recorder_event(SPOOL_NOTE, SPOOL_MARKER, 0, name, &id, 1, RECORD_SIMILAR))
        return id;
    uint64_t seen = __atomic_load_n(&last_recorded_id, __ATOMIC_RELAXED);
    while (seen < id && !__atomic_compare_exchange_n(&last_recorded_id, &seen, id + IDS_PER_STEP, true,
                                                     __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        continue;
    if (recorder_local.thread->control->keep_bytes)
        keep_range(recorder_local.thread, id, name);
    return id;
}

/* A ring keeps a chunk or loses it whole. */
static bool shares_chunk_with_start(const struct spool_lasting *slot)
{
    const struct recorder_thread *thread = recorder_idle_thread();
    const struct stream *stream = thread ? &thread->levels[0].stream : NULL;
    return thread && slot->tid == thread->tid && stream_has_room(stream, STREAM_APPEND_OVERHEAD + sizeof slot->key) &&
           slot->ticks > ((const struct spool_chunk *)stream->chunk)->first_ticks;
}

void recorder_stop(uint64_t id)
{
    /* The reader ignores a stop without a start; this only keeps a long pause from filling the spool with them. */
    const struct recorder_thread *thread =
        id - 1 < __atomic_load_n(&last_recorded_id, __ATOMIC_RELAXED) ? thread_get() : NULL;
    const struct spool_control *control = thread ? thread->control : NULL;
    if (!control)
        return;
    struct spool_lasting *slot = control->keep_bytes ? take_slot(id, id) : NULL;
    if (!slot || shares_chunk_with_start(slot)) {
        recorder_event(SPOOL_FOLLOW_UP, SPOOL_MARKER, 0, NULL, &id, 1, RECORD_SIMILAR);
    } else {
        struct spool_marker_stop stop = {id, slot->ticks, slot->tid};
        recorder_event(SPOOL_FOLLOW_UP, SPOOL_MARKER, 0, slot->name, &stop, sizeof stop / sizeof(uint64_t),
                       RECORD_SIMILAR);
    }
    if (!slot)
        return;
    if (control->trigger_count)
        trigger_consider(slot->name, slot->ticks, spool_ticks(control->clock));
    free_slot(slot);
}

/* Definitions stay for ever, so those of threads that come and go would fill a ring. */
void recorder_name_thread(uint64_t tid, const char *name)
{
    const struct spool_control *control = recorder_control();
    uint64_t key = SPOOL_LASTING_THREAD | tid;
    struct spool_lasting *slot = NULL;
    if (control && control->keep_bytes && name && tid == own_tid() && thread_get()) {
        if ((slot = take_slot(key, key)))
            free_slot(slot);
        slot = take_slot(key, 0);
    }
    if (slot)
        fill_slot(slot, key, spool_ticks(control->clock), (uint32_t)tid, name);
    else
        recorder_define(SPOOL_MARKER_CALL, SPOOL_MARKER_NAME_THREAD, &tid, 1, name);
}

void lasting_end_thread(void)
{
    uint64_t tid = own_tid(), key = SPOOL_LASTING_THREAD | tid;
    struct spool_lasting *slot = take_slot(key, key);
    if (!slot)
        return;
    uint64_t payload[1 + sizeof slot->name / sizeof(uint64_t)] = {tid};
    size_t length = strlen(slot->name);
    memcpy(payload + 1, slot->name, length);
    recorder_follow_up(SPOOL_MARKER_CALL, SPOOL_MARKER_NAME_THREAD, payload, 2 + length / sizeof(uint64_t));
    free_slot(slot);
}
