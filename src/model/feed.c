#include "model/feed.h"

#include "base/array.h"
#include "base/escape.h"
#include "base/memory.h"
#include "model/clock_offsets.h"
#include "model/operations.h"

void feed_init(struct feed *feed, struct trace *trace, struct sink *sink)
{
    *feed = (struct feed){.trace = trace, .sink = sink};
}

void feed_free(struct feed *feed)
{
    buffer_free(&feed->batch);
}

static int compare_guid(const void *guid, const void *item)
{
    return strcmp(guid, *(const char *const *)item);
}

bool feed_wants(const struct feed *feed, const char *guid)
{
    return !feed->wanted_guids || bsearch(guid, (const void *)feed->wanted_guids, feed->wanted_count,
                                          sizeof *feed->wanted_guids, compare_guid);
}

int feed_compare_to_last_wanted(const struct feed *feed, const char *guid)
{
    return feed->wanted_guids ? strcmp(guid, feed->wanted_guids[feed->wanted_count - 1]) : -1;
}

void *feed_take_place(struct feed *feed)
{
    void *place = feed->bookmark ? feed->bookmark->place : NULL;
    if (place)
        feed->bookmark->place = NULL;
    return place;
}

bool feed_leave_place(struct feed *feed, void *place, void (*close)(void *place))
{
    if (!feed->bookmark || !feed->bookmark->will_return)
        return false;
    *feed->bookmark = (struct bookmark){true, place, close};
    return true;
}

/* 0 stands for an unknown time. */
static void correct(const struct process *process, uint64_t *time_ns)
{
    if (*time_ns && process->clock_offsets)
        *time_ns = clock_offsets_apply(process->clock_offsets, *time_ns);
}

static void correct_records(const struct process *process, struct batch batch)
{
    for_each_record (record, batch) {
        correct(process, &((struct record *)record)->start_ns);
        correct(process, &((struct record *)record)->end_ns);
    }
}

static void correct_late_times(struct process *process)
{
    correct(process, &process->end_ns);
    for (uint32_t i = 0; i < process->threads.count; i++) {
        correct(process, &process_thread(process, i)->start_ns);
        correct(process, &process_thread(process, i)->end_ns);
    }
    for (size_t i = 0; i < arrlenu(process->clock_samples); i++)
        correct(process, &process->clock_samples[i].trace_ns);
}

bool feed_begin_process(struct feed *feed, struct process *process, struct error *err)
{
    feed->process = process;
    if (feed->align)
        feed->align(feed->align_context, process);
    correct(process, &process->start_ns);
    if (feed_needs(feed, NEED_OPERATION_NUMBERS) && !process->operations) {
        process->operations = xmalloc(sizeof *process->operations);
        operations_init(process->operations, feed->trace);
    }
    return sink_begin_process(feed->sink, process, err);
}

void feed_flush(struct feed *feed)
{
    struct batch batch = batch_take(&feed->batch);
    if (batch.size && feed->process->clock_offsets)
        correct_records(feed->process, batch);
    if (batch.size && feed->process->operations)
        for_each_event (record, batch)
            operations_find(feed->process->operations, record);
    feed->failed = feed->failed || !sink_write(feed->sink, feed->process, batch, &feed->failure);
}

bool feed_end_process(struct feed *feed, struct error *err)
{
    feed_flush(feed);
    if (feed->process->clock_offsets)
        correct_late_times(feed->process);
    feed->failed = feed->failed || !sink_end_process(feed->sink, feed->process, &feed->failure);
    if (feed->failed)
        *err = feed->failure;
    feed->process = NULL;
    return !feed->failed;
}

/* Makes the attribute at `start` part of the last record. */
static void extend_last_record(struct feed *feed, size_t start)
{
    enum { LARGEST_RECORD = 16 << 20 };
    if (feed->batch.length - feed->last_record > LARGEST_RECORD) {
        feed->batch.length = start;
        if (!*feed->trace->excess.text)
            error_set(&feed->trace->excess, "an event has over %d MiB of arguments and values", LARGEST_RECORD >> 20);
    }
    ((struct record *)(feed->batch.data + feed->last_record))->size =
        (uint32_t)(feed->batch.length - feed->last_record);
}

void feed_attribute(struct feed *feed, struct attribute attribute)
{
    attribute.size = sizeof attribute;
    buffer_put(&feed->batch, &attribute, sizeof attribute);
    extend_last_record(feed, feed->batch.length - sizeof attribute);
}

void feed_text_attribute(struct feed *feed, struct attribute attribute, const char *text, size_t length)
{
    struct buffer *batch = &feed->batch;
    size_t start = batch->length;
    buffer_put(batch, &attribute, sizeof attribute);
    if (text_is_clean(text, length))
        buffer_put(batch, text, length);
    else
        escape_to_utf8(batch, text, length);

    attribute.format = VALUE_TEXT;
    attribute.text_length = batch->length - start - sizeof attribute;
    attribute.size = (uint32_t)ROUND_UP(batch->length - start + 1, 8);
    memset(buffer_reserve(batch, 8), 0, 8);
    memcpy(batch->data + start, &attribute, sizeof attribute);
    batch->length = start + attribute.size;
    extend_last_record(feed, start);
}
