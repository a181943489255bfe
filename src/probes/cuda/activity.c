#include "probes/cuda/activity.h"

#include "probes/cuda/agents.h"
#include "probes/cuda/buffers.h"
#include "probes/cuda/library.h"
#include "recorder/recorder.h"
#include "spool/cuda.h"

#include <stdatomic.h>

enum { FLUSH_PERIOD_NS = 40000000, NOT_REGISTERED = -1 };

static struct kind {
    enum spool_domain domain;
    enum cupti_kind kind;
    const char *name;
    bool has_failed;
} kinds[] = {
    {SPOOL_KERNEL, CUPTI_KERNEL, "kernels", false},         {SPOOL_COPY, CUPTI_COPY, "copies", false},
    {SPOOL_COPY, CUPTI_PEER_COPY, "peer copies", false},    {SPOOL_COPY, CUPTI_FILL, "memsets", false},
    {SPOOL_ALLOCATION, CUPTI_MEMORY, "allocations", false},
};

static atomic_bool is_awake;
static int registration = NOT_REGISTERED; /* or its status */

void activity_wake(void)
{
    if (!is_awake)
        is_awake = true;
}

static void lend(uint8_t **bytes, size_t *size, size_t *most_records)
{
    buffers_lend(bytes, size, most_records);
    activity_wake();
}

static int enable(enum cupti_kind kind)
{
    return registration == CU_OK ? cupti.ActivityEnable(kind) : registration;
}

void activity_switch(bool is_on)
{
    if (registration == NOT_REGISTERED && recorder_traces(SPOOL_CUDA_WORK))
        registration = cupti.ActivityRegisterCallbacks(lend, buffers_take_back);
    for (struct kind *kind = kinds; kind < kinds + sizeof kinds / sizeof *kinds; kind++) {
        if (kind->has_failed || !recorder_traces(kind->domain))
            continue;
        int status = is_on ? enable(kind->kind) : cupti.ActivityDisable(kind->kind);
        kind->has_failed = is_on && status != CU_OK;
        if (kind->has_failed)
            recorder_notice("CUDA %s were not traced: CUPTI answered %s", kind->name, library_status_name(status));
    }
}

static void flush(uint32_t flags)
{
    size_t dropped = 0;
    cupti.ActivityFlushAll(flags);
    buffers_read_returned();
    if (cupti.ActivityGetNumDroppedRecords(NULL, 0, &dropped) == CU_OK && dropped)
        recorder_follow_up(SPOOL_CUDA_WORK, CUDA_DROPPED, &dropped, 1);
}

void activity_collect(bool is_last)
{
    static bool has_agents;
    static uint64_t next_flush_ns;
    if (!is_awake || registration != CU_OK)
        return;
    if (!has_agents)
        cuda_agents_define();
    has_agents = true;
    uint64_t now_ns = spool_clock_ns(CLOCK_MONOTONIC);
    if (is_last) {
        flush(CUPTI_FORCED);
        recorder_follow_up(SPOOL_CUDA_WORK, CUDA_DRAINED, &(uint64_t){0}, 1);
    } else if (now_ns >= next_flush_ns) {
        next_flush_ns = now_ns + FLUSH_PERIOD_NS;
        flush(0);
        buffers_read_stalled();
    } else {
        buffers_read_returned();
    }
}
