#include "probes/hsa/timers.h"

#include "probes/common/device_work.h"
#include "probes/hsa/collector.h"

#include <pthread.h>
#include <stdatomic.h>

enum { LEAST_SPARE_BLOCKS = 4, OVERTAKING_LIMIT = 4 };

#define NEVER_USED UINT64_MAX /* as a signal's start */

struct timer_block {
    struct timer_block *next;
    uint64_t first_id;
    hsa_handle agent;
    uint64_t pending;        /* a bit for each signal that has not been reported */
    _Atomic uint64_t unused; /* a bit for each that its queue gave back */
    struct hsa_signal *signals[TIMER_BLOCK_SIZE];
};

struct block_list {
    struct timer_block *first, *last;
    size_t count;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct block_list spare, newly_taken; /* under the lock */
static size_t taken_lately;                  /* likewise */
static struct block_list in_use;             /* the collector's, oldest first */

static void append(struct block_list *list, struct timer_block *block)
{
    block->next = NULL;
    *(list->count++ ? &list->last->next : &list->first) = block;
    list->last = block;
}

static struct timer_block *take_first(struct block_list *list)
{
    if (!list->count)
        return NULL;
    struct timer_block *block = list->first;
    list->first = block->next;
    list->count--;
    return block;
}

static void move_all(struct block_list *to, struct block_list *from)
{
    if (!from->count)
        return;
    *(to->count ? &to->last->next : &to->first) = from->first;
    to->last = from->last;
    to->count += from->count;
    from->count = 0;
}

static void destroy_block(struct timer_block *block)
{
    for (size_t i = 0; i < TIMER_BLOCK_SIZE && block->signals[i]; i++)
        hsa.signal_destroy(block->signals[i]);
    free(block);
}

static struct timer_block *create_block(void)
{
    struct timer_block *block = calloc(1, sizeof *block);
    for (size_t i = 0; block && i < TIMER_BLOCK_SIZE; i++) {
        if (hsa.amd_signal_create(1, 0, NULL, HSA_AMD_SIGNAL_AMD_GPU_ONLY, &block->signals[i]) != HSA_STATUS_SUCCESS) {
            destroy_block(block);
            return NULL;
        }
    }
    return block;
}

bool timers_refill(struct timers *timers, hsa_handle agent)
{
    *timers = (struct timers){0};
    pthread_mutex_lock(&lock);
    struct timer_block *block = take_first(&spare);
    pthread_mutex_unlock(&lock);
    if (!block && !(block = create_block()))
        return false;
    block->first_id = device_work_ids(TIMER_BLOCK_SIZE);
    block->agent = agent;
    block->pending = UINT64_MAX;
    atomic_store_explicit(&block->unused, 0, memory_order_relaxed);
    *timers = (struct timers){block, block->signals, block->signals + TIMER_BLOCK_SIZE, block->first_id};
    pthread_mutex_lock(&lock);
    append(&newly_taken, block);
    taken_lately++;
    pthread_mutex_unlock(&lock);
    return true;
}

void timers_give_back(struct hsa_signal *signal)
{
    signal->start_ticks = NEVER_USED;
    __atomic_store_n(&signal->value, 0, __ATOMIC_RELEASE);
}

void timers_close(struct timers *timers)
{
    if (timers->next != timers->end)
        timers->block->unused = UINT64_MAX << (timers->next - timers->block->signals);
    *timers = (struct timers){0};
}

static void collect_block(struct timer_block *block, unsigned patience)
{
    block->pending &= ~block->unused;
    for (uint64_t left = block->pending; left && patience; left &= left - 1) {
        unsigned index = (unsigned)__builtin_ctzll(left);
        struct hsa_signal *signal = block->signals[index];
        if (hsa_signal_value(signal) > 0) {
            patience--;
            continue;
        }
        if (signal->start_ticks != NEVER_USED)
            collector_report(block->first_id + index, block->agent, signal->start_ticks, signal->end_ticks);
        block->pending &= ~(1ULL << index);
        signal->start_ticks = signal->end_ticks = 0;
        signal->value = 1;
    }
}

/* Returns how many are spare now. */
static size_t add_spare(struct block_list *blocks)
{
    pthread_mutex_lock(&lock);
    move_all(&spare, blocks);
    size_t count = spare.count;
    pthread_mutex_unlock(&lock);
    return count;
}

void timers_collect(bool thorough)
{
    pthread_mutex_lock(&lock);
    move_all(&in_use, &newly_taken);
    pthread_mutex_unlock(&lock);

    struct block_list ready = {0};
    for (size_t left = in_use.count; left > 0; left--) {
        struct timer_block *block = take_first(&in_use);
        collect_block(block, thorough ? TIMER_BLOCK_SIZE : OVERTAKING_LIMIT);
        append(block->pending ? &in_use : &ready, block);
    }
    if (ready.count)
        add_spare(&ready);
}

bool timers_replenish(void)
{
    pthread_mutex_lock(&lock);
    size_t taken = taken_lately;
    taken_lately = 0;
    pthread_mutex_unlock(&lock);

    struct block_list ready = {0};
    size_t wanted = taken ? 2 * taken + LEAST_SPARE_BLOCKS : 0;
    for (struct timer_block *block; add_spare(&ready) < wanted && (block = create_block()); wanted--)
        append(&ready, block);
    return taken;
}

void timers_destroy_all(void)
{
    move_all(&in_use, &spare);
    move_all(&in_use, &newly_taken);
    for (struct timer_block *block; (block = take_first(&in_use));)
        destroy_block(block);
}
