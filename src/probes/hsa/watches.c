#include "probes/hsa/watches.h"

#include "probes/common/device_work.h"
#include "probes/common/hash.h"
#include "probes/hsa/collector.h"

#include <pthread.h>
#include <stdatomic.h>

enum { BUCKET_BITS = 12, BUCKET_COUNT = 1 << BUCKET_BITS, LOCK_COUNT = 64 };

struct watch {
    struct watch *next;
    struct hsa_signal *signal;
    struct hsa_signal *stand_in; /* what the work signals in its place, or NULL */
    uint64_t id;                 /* 0 once cancelled */
    hsa_handle agent;
    struct hsa_copy_time time;
};

/* By signal. Every store to any signal looks here, so an empty bucket must show without a lock. */
static struct watch *_Atomic buckets[BUCKET_COUNT];
static pthread_mutex_t locks[LOCK_COUNT];
static _Atomic size_t watch_count; /* in all buckets; spares most waits the search */

static struct watch *_Atomic finished;

static size_t bucket_of(const struct hsa_signal *signal)
{
    return hash_slot((uintptr_t)signal, BUCKET_BITS);
}

static bool is_occupied(size_t bucket)
{
    return atomic_load_explicit(&buckets[bucket], memory_order_acquire);
}

static void push(size_t bucket, struct watch *watch)
{
    watch_count++;
    watch->next = atomic_load_explicit(&buckets[bucket], memory_order_relaxed);
    atomic_store_explicit(&buckets[bucket], watch, memory_order_relaxed);
}

/* Reads the times, and hands the watch to the collector. */
static void finish(struct watch *watch, struct hsa_signal *signal)
{
    if (watch->agent)
        watch->time = (struct hsa_copy_time){signal->start_ticks, signal->end_ticks};
    else if (hsa.amd_profiling_get_async_copy_time(signal, &watch->time) != HSA_STATUS_SUCCESS)
        watch->time.start = 0;
    watch->next = finished;
    while (!atomic_compare_exchange_weak(&finished, &watch->next, watch))
        continue;
}

enum settling {
    SETTLE_IF_DONE,
    SETTLE_NOW,     /* the program has raised the signal again, so the work is done whatever its value */
    SETTLE_OR_DROP, /* the signal is going away; work that is not done stays unfinished */
};

/* Goes through a bucket's watches on `signal`, or on any if that is NULL; returns whether one remains. */
static bool settle_bucket(size_t bucket, const struct hsa_signal *signal, enum settling how)
{
    bool remains = false;
    struct watch *kept = NULL;
    pthread_mutex_lock(&locks[bucket % LOCK_COUNT]);
    for (struct watch *watch = buckets[bucket], *next; watch; watch = next) {
        next = watch->next;
        bool matches = !signal || watch->signal == signal;
        if (matches && (how == SETTLE_NOW || hsa_signal_value(watch->signal) < 1)) {
            finish(watch, watch->signal);
            watch_count--;
        } else if (matches && how == SETTLE_OR_DROP) {
            free(watch);
            watch_count--;
        } else {
            remains |= matches;
            watch->next = kept;
            kept = watch;
        }
    }
    /* Only now may the bucket look empty: whoever sees that goes on to reuse the signal. */
    atomic_store_explicit(&buckets[bucket], kept, memory_order_release);
    pthread_mutex_unlock(&locks[bucket % LOCK_COUNT]);
    return remains;
}

static bool settle(const struct hsa_signal *signal, enum settling how)
{
    size_t bucket = bucket_of(signal);
    return signal && is_occupied(bucket) && settle_bucket(bucket, signal, how);
}

void watches_note_store(const struct hsa_signal *signal)
{
    settle(signal, SETTLE_IF_DONE);
}

void watches_note_destruction(const struct hsa_signal *signal)
{
    settle(signal, SETTLE_OR_DROP);
}

void watches_note_reuse(const struct hsa_signal *signal)
{
    if (is_occupied(bucket_of(signal)) && hsa_signal_value(signal) == 1)
        settle(signal, SETTLE_NOW);
}

static bool pass_on(int64_t value, void *data)
{
    struct watch *watch = data;
    struct hsa_signal *signal = watch->signal, *stand_in = watch->stand_in;
    if (watch->id) {
        if (watch->agent && !settle(signal, SETTLE_IF_DONE)) {
            signal->start_ticks = stand_in->start_ticks;
            signal->end_ticks = stand_in->end_ticks;
        }
        finish(watch, stand_in);
        if (value < 0) /* how a copy fails */
            hsa.signal_store_screlease(signal, value);
        else
            hsa.signal_subtract_screlease(signal, 1);
    } else {
        free(watch);
    }
    hsa.signal_destroy(stand_in);
    return false;
}

static bool start_stand_in(struct watch *watch)
{
    if (hsa.amd_signal_create(1, 0, NULL, 0, &watch->stand_in) != HSA_STATUS_SUCCESS)
        return false;
    if (hsa.amd_signal_async_handler(watch->stand_in, HSA_SIGNAL_CONDITION_LT, 1, pass_on, watch) == HSA_STATUS_SUCCESS)
        return true;
    hsa.signal_destroy(watch->stand_in);
    return false;
}

static void start_in_place(struct watch *watch)
{
    size_t bucket = bucket_of(watch->signal);
    settle(watch->signal, SETTLE_NOW);
    watch->signal->start_ticks = watch->signal->end_ticks = 0;
    pthread_mutex_lock(&locks[bucket % LOCK_COUNT]);
    push(bucket, watch);
    pthread_mutex_unlock(&locks[bucket % LOCK_COUNT]);
}

struct watch *watch_start(struct hsa_signal **signal, uint64_t id, hsa_handle agent)
{
    struct watch *watch = malloc(sizeof *watch);
    if (watch) {
        *watch = (struct watch){.signal = *signal, .id = id, .agent = agent};
        if (hsa_signal_value(*signal) == 1) {
            start_in_place(watch);
            return watch;
        }
        if (start_stand_in(watch)) {
            *signal = watch->stand_in;
            return watch;
        }
    }
    free(watch);
    recorder_count_loss(SPOOL_LOSS_NO_MEMORY, 1);
    return NULL;
}

void watch_cancel(struct watch *watch)
{
    if (watch->stand_in) {
        watch->id = 0;
        hsa.signal_store_screlease(watch->stand_in, 0);
    } else {
        settle(watch->signal, SETTLE_OR_DROP);
    }
}

void watches_collect(void)
{
    for (size_t bucket = 0; bucket < BUCKET_COUNT && watch_count; bucket++)
        if (is_occupied(bucket))
            settle_bucket(bucket, NULL, SETTLE_IF_DONE);
    for (struct watch *watch = atomic_exchange(&finished, NULL), *next; watch; watch = next) {
        next = watch->next;
        collector_report(watch->id, watch->agent, watch->time.start, watch->time.end);
        free(watch);
    }
}

void watches_forget_all(void)
{
    for (size_t bucket = 0; bucket < BUCKET_COUNT; bucket++)
        if (is_occupied(bucket))
            buckets[bucket] = NULL;
    for (size_t i = 0; i < LOCK_COUNT; i++)
        pthread_mutex_init(&locks[i], NULL);
    finished = NULL;
    watch_count = 0;
}
