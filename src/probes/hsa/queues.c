#include "probes/hsa/queues.h"

#include "probes/common/device_work.h"
#include "probes/common/hash.h"
#include "probes/hsa/collector.h"
#include "probes/hsa/kernels.h"
#include "probes/hsa/neighbours.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

enum { BUCKET_BITS = 9, MOST_YIELDS = 100, STALL_LIMIT_NS = 1000000000 };

/* In the order of their indexes, its packets are: released to the GPU, then written or not yet, then not reserved. */
struct queue {
    struct hsa_queue *handle;
    struct hsa_packet *ring;
    uint64_t mask;
    _Atomic uint64_t reserved, released;
    _Atomic uint32_t *writers; /* by slot: the thread that reserved it */

    atomic_bool is_locked; /* guards the rest of this group */
    bool *is_prepared;     /* by slot */
    uint64_t free_until;   /* the GPU was done with the slots of the packets before this, when last asked */
    bool rings_early;      /* the program has rung for a packet that it had not finished writing */
    struct kernel_source source;

    uint64_t next_held; /* under the runtime's lock of an intercept queue */

    /* Under the lock of `all`. */
    struct queue *next;
    unsigned references; /* the runtime hands out one cooperative queue to all who ask */
    uint64_t stalled_at, stalled_since_ns;
};

/* Finds a queue by its handle or its doorbell, without a lock. So an entry is never freed, only used again. */
struct entry {
    struct entry *next;
    const void *_Atomic key;
    struct queue *queue;
};

static struct entry *_Atomic buckets[1 << BUCKET_BITS];
static struct queue *all;
static pthread_mutex_t all_lock = PTHREAD_MUTEX_INITIALIZER;

static inline struct entry *find_entry(const void *bucket_key, const void *key)
{
    struct entry *entry = buckets[hash_slot((uintptr_t)bucket_key, BUCKET_BITS)];
    while (entry && entry->key != key)
        entry = entry->next;
    return entry;
}

static inline struct queue *find_queue(const void *key)
{
    struct entry *entry = key ? find_entry(key, key) : NULL;
    return entry ? entry->queue : NULL;
}

static bool add_entry(const void *key, struct queue *queue)
{
    struct entry *entry = find_entry(key, NULL);
    if (!entry) {
        if (!(entry = calloc(1, sizeof *entry)))
            return false;
        entry->next = buckets[hash_slot((uintptr_t)key, BUCKET_BITS)];
        buckets[hash_slot((uintptr_t)key, BUCKET_BITS)] = entry;
    }
    entry->queue = queue;
    entry->key = key;
    return true;
}

static void remove_entry(const void *key)
{
    struct entry *entry = find_entry(key, key);
    if (entry)
        entry->key = NULL;
}

static uint32_t this_thread(void)
{
    static _Atomic uint32_t count;
    static FAST_THREAD_LOCAL uint32_t number;
    return number ? number : (number = ++count);
}

static inline uint64_t peek(const _Atomic uint64_t *index)
{
    return atomic_load_explicit(index, memory_order_relaxed);
}

/* Not a mutex, whose unlocking alone would be a third of what a launch costs while paused. */
static inline bool try_lock_queue(struct queue *queue)
{
    return !atomic_exchange_explicit(&queue->is_locked, true, memory_order_acquire);
}

static inline void lock_queue(struct queue *queue)
{
    for (unsigned tries = 0; !try_lock_queue(queue); tries++) {
        /* Yielding would never let a holder of lower priority run. */
        if (tries < MOST_YIELDS)
            sched_yield();
        else
            clock_nanosleep(CLOCK_MONOTONIC, 0, &(struct timespec){.tv_nsec = 1000}, NULL);
    }
}

static inline void unlock_queue(struct queue *queue)
{
    atomic_store_explicit(&queue->is_locked, false, memory_order_release);
}

/* Packets that a kernel or another tool has put into the ring directly are taken as released. */
static void catch_up(struct queue *queue)
{
    lock_queue(queue);
    uint64_t written = hsa.queue_load_write_index_relaxed(queue->handle), released = queue->released;
    if (written > released && atomic_compare_exchange_strong(&queue->reserved, &released, written))
        queue->released = written;
    unlock_queue(queue);
}

ALWAYS_INLINE struct queue *find_to_write(const struct hsa_queue *handle)
{
    static atomic_bool reported;
    struct queue *queue = find_queue(handle);
    if (queue && __atomic_load_n(&handle->write_index, __ATOMIC_RELAXED) > peek(&queue->released))
        catch_up(queue);
    if (!queue && handle && handle->features & HSA_QUEUE_FEATURE_KERNEL_DISPATCH && !reported) {
        reported = true;
        recorder_notice("some kernels were not traced: the program used a kind of queue that weft does not know");
    }
    return queue;
}

ALWAYS_INLINE uint64_t claim(struct queue *queue, uint64_t first, uint64_t end)
{
    uint32_t thread = this_thread();
    for (uint64_t index = first; index < end && index - first <= queue->mask; index++)
        atomic_store_explicit(&queue->writers[index & queue->mask], thread, memory_order_relaxed);
    return first;
}

static uint64_t swap_index(struct queue *queue, uint64_t expected, uint64_t index)
{
    if (atomic_compare_exchange_strong(&queue->reserved, &expected, index))
        claim(queue, expected, index);
    return expected;
}

ALWAYS_INLINE uint64_t add_to_index(struct queue *queue, uint64_t count)
{
    uint64_t first = atomic_fetch_add(&queue->reserved, count);
    return claim(queue, first, first + count);
}

#define LOADS(F) F(queue_load_write_index_scacquire) F(queue_load_write_index_relaxed)
#define STORES(F) F(queue_store_write_index_screlease) F(queue_store_write_index_relaxed)
#define IN_EVERY_ORDER(F, name) F(name##_scacq_screl) F(name##_scacquire) F(name##_relaxed) F(name##_screlease)
#define SWAPS(F) IN_EVERY_ORDER(F, queue_cas_write_index)
#define ADDITIONS(F) IN_EVERY_ORDER(F, queue_add_write_index)

#define DEFINE_LOAD(name)                                  \
    static uint64_t name(const struct hsa_queue *handle)   \
    {                                                      \
        struct queue *queue = find_to_write(handle);       \
        return queue ? queue->reserved : hsa.name(handle); \
    }
LOADS(DEFINE_LOAD)

#define DEFINE_STORE(name)                                                 \
    static void name(const struct hsa_queue *handle, uint64_t index)       \
    {                                                                      \
        struct queue *queue = find_to_write(handle);                       \
        if (queue)                                                         \
            claim(queue, atomic_exchange(&queue->reserved, index), index); \
        else                                                               \
            hsa.name(handle, index);                                       \
    }
STORES(DEFINE_STORE)

#define DEFINE_SWAP(name)                                                                      \
    static uint64_t name(const struct hsa_queue *handle, uint64_t expected, uint64_t index)    \
    {                                                                                          \
        struct queue *queue = find_to_write(handle);                                           \
        return queue ? swap_index(queue, expected, index) : hsa.name(handle, expected, index); \
    }
SWAPS(DEFINE_SWAP)

#define DEFINE_ADDITION(name)                                                \
    static uint64_t name(const struct hsa_queue *handle, uint64_t count)     \
    {                                                                        \
        struct queue *queue = find_to_write(handle);                         \
        return queue ? add_to_index(queue, count) : hsa.name(handle, count); \
    }
ADDITIONS(DEFINE_ADDITION)

/* Until the GPU has passed it, a slot still holds the packet of the lap before. */
static inline bool has_slot(struct queue *queue, uint64_t index)
{
    if (index >= queue->free_until)
        queue->free_until = hsa.queue_load_read_index_scacquire(queue->handle) + queue->mask + 1;
    return index < queue->free_until;
}

static inline bool is_own(const struct queue *queue, uint64_t index)
{
    return atomic_load_explicit(&queue->writers[index & queue->mask], memory_order_relaxed) == this_thread();
}

/* The first packet from `index` on that is not prepared. Others pile up behind a thread that is held up. */
static inline uint64_t skip_prepared(const struct queue *queue, uint64_t index)
{
    const bool *flag = &queue->is_prepared[index & queue->mask], *end = queue->is_prepared + queue->mask + 1;
    if (!*flag)
        return index;
    const bool *found = memchr(flag, false, (size_t)(end - flag));
    return index + (uint64_t)((found ? found : end) - flag);
}

/* Each thread prepares its own packets, so that they are noted within the call that made them. */
ALWAYS_INLINE void prepare_packets(struct queue *queue, uint64_t end, bool of_all_threads)
{
    for (uint64_t index = peek(&queue->released); index < end; index++) {
        index = skip_prepared(queue, index);
        if (index >= end || !has_slot(queue, index))
            return;
        struct hsa_packet *packet = &queue->ring[index & queue->mask];
        if (__atomic_load_n(&packet->type, __ATOMIC_ACQUIRE) != HSA_PACKET_TYPE_INVALID &&
            !queue->is_prepared[index & queue->mask] && (of_all_threads || is_own(queue, index))) {
            kernels_prepare(&queue->source, packet, index & queue->mask);
            queue->is_prepared[index & queue->mask] = true;
        }
    }
}

ALWAYS_INLINE bool release_packets(struct queue *queue)
{
    uint64_t first = peek(&queue->released), end = first;
    for (; queue->is_prepared[end & queue->mask]; end++)
        queue->is_prepared[end & queue->mask] = false;
    if (end == first)
        return false;
    atomic_store_explicit(&queue->released, end, memory_order_relaxed);
    hsa.queue_store_write_index_screlease(queue->handle, end);
    hsa.signal_store_screlease(queue->handle->doorbell, (int64_t)end - 1);
    return true;
}

/* The GPU may have run some of them already, and no doorbell must wait for those. */
static void adopt_packets(struct queue *queue, uint64_t end)
{
    uint64_t read = hsa.queue_load_read_index_scacquire(queue->handle);
    for (uint64_t index = peek(&queue->released); index < end; index++) {
        struct hsa_packet *packet = &queue->ring[index & queue->mask];
        if (index >= read && __atomic_load_n(&packet->type, __ATOMIC_ACQUIRE) != HSA_PACKET_TYPE_INVALID)
            kernels_prepare(&queue->source, packet, index & queue->mask);
        else
            recorder_count_loss(SPOOL_LOSS_UNTIMED, 1);
    }
    queue->released = end;
}

void queues_time_held(const struct hsa_queue *handle, struct hsa_packet *packets, uint64_t count, uint64_t first_index)
{
    struct queue *queue = find_queue(handle);
    if (!queue || !queue->source.held)
        return;
    uint64_t index = first_index > queue->next_held ? first_index : queue->next_held, end = queue->released;
    for (struct hsa_packet *packet = packets; packet < packets + count; packet++) {
        while (index < end && !queue->source.held[index & queue->mask].kernel_object)
            index++;
        /* A kernel that does not match is the other tool's own. */
        struct held_kernel *held = &queue->source.held[index & queue->mask];
        if (index < end && kernels_is_kernel(packet) && packet->kernel_object == held->kernel_object)
            kernels_time_held(&queue->source, held, packet);
    }
    queue->next_held = index;
}

bool queues_ring(struct hsa_signal *signal, int64_t packet_index)
{
    struct queue *queue = find_queue(signal);
    if (!queue)
        return false;
    lock_queue(queue);
    uint64_t end = peek(&queue->reserved), index = (uint64_t)packet_index;
    /* A tool that was loaded after weft may keep an index of its own, and advance the real one. */
    uint64_t written = index >= end ? hsa.queue_load_write_index_relaxed(queue->handle) : 0;
    if (written > end && atomic_compare_exchange_strong(&queue->reserved, &end, written)) {
        end = written;
        adopt_packets(queue, end);
    }
    /* A thread that rings for another's packet speaks for all. */
    prepare_packets(queue, end, index >= end || !is_own(queue, index));
    if (!release_packets(queue) && index < queue->released)
        hsa.signal_store_screlease(signal, (int64_t)queue->released - 1);
    else if (index >= peek(&queue->released) && index < end && !queue->is_prepared[index & queue->mask])
        queue->rings_early = true;
    unlock_queue(queue);
    return true;
}

static void release_if_stalled(struct queue *queue, uint64_t now_ns)
{
    if (queue->stalled_at != queue->released + 1) {
        queue->stalled_at = queue->released + 1;
        queue->stalled_since_ns = now_ns;
    }
    if (!try_lock_queue(queue))
        return;
    if (queue->rings_early || now_ns - queue->stalled_since_ns > STALL_LIMIT_NS) {
        prepare_packets(queue, queue->reserved, true);
        release_packets(queue);
    }
    unlock_queue(queue);
}

void queues_release_stragglers(void)
{
    pthread_mutex_lock(&all_lock);
    for (struct queue *queue = all; queue; queue = queue->next)
        if (peek(&queue->released) < peek(&queue->reserved))
            release_if_stalled(queue, spool_clock_ns(CLOCK_MONOTONIC));
    pthread_mutex_unlock(&all_lock);
}

static void free_queue(struct queue *queue)
{
    free((void *)queue->writers);
    free(queue->is_prepared);
    free(queue->source.held);
    free(queue);
}

static void add_queue(struct hsa_queue *handle, hsa_handle agent, bool holds_kernels)
{
    struct queue *queue = malloc(sizeof *queue);
    if (!queue)
        return;
    uint64_t written = hsa.queue_load_write_index_relaxed(handle);
    *queue = (struct queue){
        .handle = handle,
        .ring = handle->ring,
        .mask = handle->capacity - 1,
        .reserved = written,
        .released = written,
        .writers = calloc(handle->capacity, sizeof *queue->writers),
        .is_prepared = calloc(handle->capacity, sizeof *queue->is_prepared),
        .source = {.key = (uintptr_t)handle, .agent = agent},
        .next = all,
        .references = 1,
    };
    if (holds_kernels)
        queue->source.held = calloc(handle->capacity, sizeof *queue->source.held);
    if (!queue->writers || !queue->is_prepared || (holds_kernels && !queue->source.held) ||
        !add_entry(handle->doorbell, queue) || !add_entry(handle, queue)) {
        remove_entry(handle->doorbell);
        free_queue(queue);
        return;
    }
    all = queue;
    struct device_queue definition = {queue->source.key, agent};
    recorder_define(SPOOL_KERNEL, DEVICE_QUEUE, DEVICE_PAYLOAD(definition), NULL);
}

/* A queue that cannot be traced is reported when it is used. */
static void trace_queue(struct hsa_queue *handle, hsa_handle agent)
{
    bool holds_kernels = neighbours_has_joined(handle);
    if (!(handle->features & HSA_QUEUE_FEATURE_KERNEL_DISPATCH) || !collector_start())
        return;
    if (recorder_traces(SPOOL_KERNEL) && hsa.amd_profiling_set_profiler_enabled(handle, true) != HSA_STATUS_SUCCESS)
        return;
    pthread_mutex_lock(&all_lock);
    struct queue *queue = find_queue(handle);
    if (queue)
        queue->references++;
    else
        add_queue(handle, agent, holds_kernels);
    pthread_mutex_unlock(&all_lock);
}

static int create_queue(HSA_QUEUE_PARAMETERS)
{
    int status = hsa.queue_create(agent, capacity, type, callback, data, scratch_bytes, lds_bytes, handle);
    if (status == HSA_STATUS_SUCCESS)
        trace_queue(*handle, agent);
    return status;
}

/* Another profiler may ask for one in the program's place. */
static int create_intercept_queue(HSA_QUEUE_PARAMETERS)
{
    int status =
        hsa.amd_queue_intercept_create(agent, capacity, type, callback, data, scratch_bytes, lds_bytes, handle);
    if (status == HSA_STATUS_SUCCESS) {
        neighbours_join_queue(*handle);
        trace_queue(*handle, agent);
    }
    return status;
}

static int create_described_queue(hsa_handle agent, struct hsa_queue_descriptor *wish)
{
    if (wish->version != HSA_QUEUE_DESCRIPTOR_VERSION || wish->engine != HSA_QUEUE_ENGINE_COMPUTE)
        return hsa.amd_queue_create(agent, wish, 1);
    /* Reading a packet back from GPU memory would take microseconds. */
    uint16_t placement = wish->placement;
    wish->placement &= ~HSA_QUEUE_RING_IN_GPU_MEMORY;
    int status = hsa.amd_queue_create(agent, wish, 1);
    wish->placement = placement;
    if (status == HSA_STATUS_SUCCESS && wish->queue)
        trace_queue(wish->queue, agent);
    return status;
}

static int create_described_queues(hsa_handle agent, struct hsa_queue_descriptor *wishes, uint32_t count)
{
    /* Another version may have another size. */
    if (!wishes || !count || wishes->version != HSA_QUEUE_DESCRIPTOR_VERSION)
        return hsa.amd_queue_create(agent, wishes, count);
    int first_error = HSA_STATUS_SUCCESS;
    for (uint32_t i = 0; i < count; i++) {
        int status = create_described_queue(agent, &wishes[i]);
        if (first_error == HSA_STATUS_SUCCESS)
            first_error = status;
    }
    return first_error;
}

static int destroy_queue(struct hsa_queue *handle)
{
    pthread_mutex_lock(&all_lock);
    struct queue *queue = find_queue(handle), **link = &all;
    if (queue && --queue->references == 0) {
        while (*link != queue)
            link = &(*link)->next;
        *link = queue->next;
        remove_entry(handle);
        remove_entry(handle->doorbell);
        timers_close(&queue->source.timers);
        free_queue(queue);
    }
    pthread_mutex_unlock(&all_lock);
    return hsa.queue_destroy(handle);
}

static int keep_profiling(struct hsa_queue *handle, int enable)
{
    return hsa.amd_profiling_set_profiler_enabled(handle, enable || find_queue(handle));
}

void queues_forget_all(void)
{
    for (size_t i = 0; i < sizeof buckets / sizeof *buckets; i++)
        for (struct entry *entry = buckets[i]; entry; entry = entry->next)
            entry->key = NULL;
    all = NULL;
    pthread_mutex_init(&all_lock, NULL);
}

void queues_attach(struct hsa_functions *hooks)
{
    /* HIP would wait for ever for packets whose doorbell weft never hears. */
    const char *direct = getenv("DEBUG_CLR_DIRECT_DOORBELL");
    if (direct && *direct && strcmp(direct, "0") != 0) {
        recorder_notice("kernels were not traced: DEBUG_CLR_DIRECT_DOORBELL hides launches from every tool");
        return;
    }
    hooks->amd_queue_create = create_described_queues;
    hooks->queue_destroy = destroy_queue;
    hooks->amd_profiling_set_profiler_enabled = recorder_traces(SPOOL_KERNEL) ? keep_profiling : NULL;
#define HOOK(name) hooks->name = name;
    hooks->queue_create = create_queue;
    hooks->amd_queue_intercept_create = create_intercept_queue;
    LOADS(HOOK);
    STORES(HOOK);
    SWAPS(HOOK);
    ADDITIONS(HOOK);
}
