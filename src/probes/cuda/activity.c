#include "probes/cuda/activity.h"

#include "probes/common/poller.h"
#include "probes/cuda/agents.h"
#include "probes/cuda/calls.h"
#include "probes/cuda/library.h"
#include "probes/cuda/reports.h"
#include "recorder/recorder.h"
#include "spool/cuda.h"

#include <stdatomic.h>

/*
 * CUPTI keeps a whole buffer until all the work in it has finished, so a kill loses up to one for each thread. This
 * size holds about 300 kernels. It is an odd one, to tell our buffers from those of a profiler that came before.
 */
enum { BUFFER_SIZE = (64 << 10) - 72, FLUSH_PERIOD_NS = 40000000 };

struct lent_buffer {
    struct lent_buffer *next;
    size_t used;
    _Alignas(8) uint8_t bytes[BUFFER_SIZE];
};

static struct lent_buffer *_Atomic returned; /* latest first */
static atomic_bool is_awake;

static bool collect(bool is_thorough);
static struct poller poller = {.pass = collect};

void activity_wake(void)
{
    if (!is_awake)
        is_awake = true;
}

static void lend(uint8_t **bytes, size_t *size, size_t *most_records)
{
    struct lent_buffer *buffer = malloc(sizeof *buffer);
    *bytes = buffer ? buffer->bytes : NULL;
    *size = buffer ? BUFFER_SIZE : 0;
    *most_records = 0;
    activity_wake();
}

/* This may run on any thread, the program's too, so the reading is left to ours. */
static void take_back(void *context, uint32_t stream, uint8_t *bytes, size_t size, size_t used)
{
    (void)context, (void)stream;
    if (!bytes || size != BUFFER_SIZE)
        return;
    struct lent_buffer *buffer = (struct lent_buffer *)(bytes - offsetof(struct lent_buffer, bytes));
    buffer->used = used;
    buffer->next = returned;
    while (!atomic_compare_exchange_weak(&returned, &buffer->next, buffer))
        continue;
}

static void read_returned(void)
{
    struct lent_buffer *oldest = NULL, *next;
    for (struct lent_buffer *buffer = atomic_exchange(&returned, NULL); buffer; buffer = next) {
        next = buffer->next;
        buffer->next = oldest;
        oldest = buffer;
    }
    if (oldest)
        reports_compare_clocks();
    for (; oldest; oldest = next) {
        const uint32_t *record = NULL;
        while (oldest->used && cupti.ActivityGetNextRecord(oldest->bytes, oldest->used, &record) == CU_OK)
            reports_write(record);
        next = oldest->next;
        free(oldest);
    }
}

static void flush(uint32_t flags)
{
    size_t dropped = 0;
    cupti.ActivityFlushAll(flags);
    read_returned();
    if (cupti.ActivityGetNumDroppedRecords(NULL, 0, &dropped) == CU_OK && dropped)
        recorder_follow_up(SPOOL_CUDA_WORK, CUDA_DROPPED, &dropped, 1);
}

static bool collect(bool is_thorough)
{
    static bool has_begun, has_ended;
    static uint64_t next_flush_ns;
    (void)is_thorough;
    if (has_ended || !is_awake) {
        has_ended |= poller_is_flushing(&poller);
        return false;
    }
    if (!has_begun) {
        has_begun = true;
        calls_hide_thread();
        cuda_agents_define();
    }
    uint64_t now_ns = spool_clock_ns(CLOCK_MONOTONIC);
    if (poller_is_flushing(&poller)) {
        /* The process is ending, and CUPTI's destructors come next. */
        has_ended = true;
        flush(CUPTI_FORCED);
        recorder_follow_up(SPOOL_CUDA_WORK, CUDA_DRAINED, &(uint64_t){0}, 1);
    } else if (now_ns >= next_flush_ns) {
        next_flush_ns = now_ns + FLUSH_PERIOD_NS;
        flush(0);
    } else {
        read_returned();
    }
    return false;
}

static void flush_at_exit(void)
{
    poller_flush(&poller);
}

void activity_start(void)
{
    static const struct {
        enum spool_domain domain;
        enum cupti_kind kind;
        const char *name;
    } kinds[] = {
        {SPOOL_KERNEL, CUPTI_KERNEL, "kernels"},         {SPOOL_COPY, CUPTI_COPY, "copies"},
        {SPOOL_COPY, CUPTI_PEER_COPY, "peer copies"},    {SPOOL_COPY, CUPTI_FILL, "memsets"},
        {SPOOL_ALLOCATION, CUPTI_MEMORY, "allocations"},
    };
    if (!poller_start(&poller))
        return;
    int registration = cupti.ActivityRegisterCallbacks(lend, take_back);
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) {
        int status = CU_OK;
        if (recorder_traces(kinds[i].domain))
            status = registration == CU_OK ? cupti.ActivityEnable(kinds[i].kind) : registration;
        if (status != CU_OK)
            recorder_notice("CUDA %s were not traced: CUPTI answered %s", kinds[i].name, library_status_name(status));
    }
    /* After CUPTI has registered its own handlers, so that this one runs before them. */
    atexit(flush_at_exit);
}
