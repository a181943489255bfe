#include "probes/cuda/buffers.h"

#include "probes/cuda/library.h"
#include "probes/cuda/reports.h"

#include <stdatomic.h>
#include <stdlib.h>

/* About 300 kernels. The size is an odd one, to tell our buffers from those of a profiler that came before. */
enum { BUFFER_SIZE = (64 << 10) - 72 };

struct lent_buffer {
    struct lent_buffer *next;
    size_t used;
    atomic_bool is_back;
    unsigned reported, finished; /* how many of its first records */
    _Alignas(8) uint8_t bytes[BUFFER_SIZE];
};

static struct lent_buffer *_Atomic newly_lent; /* latest first */
static struct lent_buffer *known;              /* the reading thread's, oldest first */

void buffers_lend(uint8_t **bytes, size_t *size, size_t *most_records)
{
    struct lent_buffer *buffer = calloc(1, sizeof *buffer);
    *bytes = buffer ? buffer->bytes : NULL;
    *size = buffer ? BUFFER_SIZE : 0;
    *most_records = 0;
    if (!buffer)
        return;
    buffer->next = newly_lent;
    while (!atomic_compare_exchange_weak(&newly_lent, &buffer->next, buffer))
        continue;
}

/* This may run on the program's thread, so the reading is left to ours. */
void buffers_take_back(void *context, uint32_t stream, uint8_t *bytes, size_t size, size_t used)
{
    (void)context, (void)stream;
    if (!bytes || size != BUFFER_SIZE)
        return;
    struct lent_buffer *buffer = (struct lent_buffer *)(bytes - offsetof(struct lent_buffer, bytes));
    buffer->used = used;
    buffer->is_back = true;
}

static void adopt_newly_lent(void)
{
    struct lent_buffer **end = &known, *next;
    while (*end)
        end = &(*end)->next;
    for (struct lent_buffer *buffer = atomic_exchange(&newly_lent, NULL); buffer; buffer = next) {
        next = buffer->next;
        buffer->next = *end;
        *end = buffer;
    }
}

static bool next_record(struct lent_buffer *buffer, size_t size, const uint32_t **record)
{
    return size && cupti.ActivityGetNextRecord(buffer->bytes, size, record) == CU_OK;
}

static void report(struct lent_buffer *buffer, size_t size, unsigned most_records)
{
    const uint32_t *record = NULL;
    reports_compare_clocks();
    for (unsigned i = 0; i < most_records && next_record(buffer, size, &record); i++)
        if (i >= buffer->reported)
            reports_write(record);
    buffer->reported = most_records;
}

void buffers_read_returned(void)
{
    adopt_newly_lent();
    for (struct lent_buffer **link = &known, *buffer; (buffer = *link);) {
        if (!buffer->is_back) {
            link = &buffer->next;
            continue;
        }
        report(buffer, buffer->used, UINT32_MAX);
        *link = buffer->next;
        free(buffer);
    }
}

/*
 * CUPTI keeps a buffer until all the work in it has finished, and forcing it out costs the running kernels their times.
 * So a job that hangs and is killed would lose the kernels that led up to the hang. But each flush fills in the
 * records of finished work, and those that a second flush has found as they were can be read where they lie.
 */
void buffers_read_stalled(void)
{
    for (struct lent_buffer *buffer = known; buffer; buffer = buffer->next) {
        const uint32_t *record = NULL;
        unsigned finished = 0;
        while (next_record(buffer, BUFFER_SIZE, &record) && reports_is_finished(record))
            finished++;
        if (finished == buffer->finished && finished > buffer->reported)
            report(buffer, BUFFER_SIZE, finished);
        buffer->finished = finished;
    }
}
