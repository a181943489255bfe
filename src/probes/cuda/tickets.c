#include "probes/cuda/tickets.h"

#include "recorder/recorder.h"

#include <pthread.h>
#include <stdatomic.h>

enum { KEPT_PAUSES = 1024 };

/* It starts a lap in, so that widening never goes below 0. */
static _Atomic uint64_t latest_id = 1ULL << 32;
static _Atomic uint64_t id_before_gap;
static atomic_bool has_ids, is_paused = true;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct pause {
    uint64_t first_id, last_id;
} pauses[KEPT_PAUSES]; /* a ring. The first is what comes before any ticket */
static size_t last_pause;

uint64_t tickets_id(uint32_t correlation)
{
    uint64_t latest = latest_id;
    return has_ids ? latest + (uint64_t)(int64_t)(int32_t)(correlation - (uint32_t)latest) : 1ULL << 32 | correlation;
}

uint64_t tickets_new_id(uint32_t correlation)
{
    uint64_t latest = latest_id;
    return latest == id_before_gap ? latest + (uint32_t)(correlation - (uint32_t)latest) : tickets_id(correlation);
}

void tickets_expect_gap(void)
{
    id_before_gap = latest_id;
}

/* Returns what it was. */
static uint64_t raise_latest_id(uint64_t id)
{
    uint64_t before = latest_id;
    while (before < id && !atomic_compare_exchange_weak(&latest_id, &before, id))
        continue;
    if (!has_ids)
        has_ids = true;
    return before;
}

/* Threads get here out of the order of their ids, so a pause keeps clear of ids that may have tickets. */
static void skip(uint64_t id)
{
    pthread_mutex_lock(&lock);
    bool begins = !atomic_exchange(&is_paused, true);
    uint64_t before = raise_latest_id(id);
    struct pause *pause = &pauses[(last_pause += begins) % KEPT_PAUSES];
    if (begins)
        *pause = (struct pause){.first_id = before + 1};
    if (id > pause->last_id)
        pause->last_id = id;
    pthread_mutex_unlock(&lock);
}

static void end_pause(uint64_t id)
{
    pthread_mutex_lock(&lock);
    struct pause *pause = &pauses[last_pause % KEPT_PAUSES];
    if (pause->last_id >= id)
        pause->last_id = id - 1;
    is_paused = false;
    pthread_mutex_unlock(&lock);
}

bool tickets_issue(struct cuda_ticket ticket)
{
    bool has_subject = ticket.kind == CUDA_FOR_GRAPH || ticket.kind == CUDA_FOR_PART;
    if (!recorder_note(SPOOL_CUDA_WORK, CUDA_TICKET, &ticket, has_subject ? 2 : 1)) {
        skip(ticket.id);
        return false;
    }
    raise_latest_id(ticket.id);
    if (is_paused)
        end_pause(ticket.id);
    return true;
}

bool tickets_fell_into_pause(uint64_t id)
{
    pthread_mutex_lock(&lock);
    size_t i = last_pause;
    while (i > 0 && last_pause - i < KEPT_PAUSES - 1 && pauses[i % KEPT_PAUSES].first_id > id)
        i--;
    struct pause pause = pauses[i % KEPT_PAUSES];
    /* Work without a call cannot start or extend a pause, so after the latest ticket only the present can tell. */
    bool is_later = id > latest_id, is_open = is_paused && pause.last_id;
    pthread_mutex_unlock(&lock);
    return is_later ? is_open || !recorder_is_on(SPOOL_CUDA_WORK) : id >= pause.first_id && id <= pause.last_id;
}
