/* A reader's end of the stream: gathers records into batches and hands them to a sink. */
#pragma once

#include "model/sink.h"

enum { FEED_BATCH_SIZE = 128 << 10 };

/* Lets a reader go on where it stopped. Only a file that lists its processes in order of guid gets one. */
struct bookmark {
    bool will_return;           /* later processes of the file will be wanted */
    void *place;                /* the reader's state, or NULL; it may leave one only if `will_return` */
    void (*close)(void *place); /* for when that turn never comes */
};

struct feed {
    struct trace *trace;
    struct sink *sink;
    struct process *process; /* between feed_begin_process() and feed_end_process() */
    struct buffer batch;
    size_t last_record;    /* its offset in the batch */
    uint64_t record_count; /* of all processes so far */
    bool failed;           /* the sink did: the reader should stop, and feed_end_process() will say why */
    struct error failure;
    const char *const *wanted_guids; /* sorted; NULL for every process */
    size_t wanted_count;
    void *opened;              /* what reader_open_ahead gave for the file, or NULL */
    struct bookmark *bookmark; /* the file's, or NULL */
    /* May set the process's clock_offsets, which correct all times on their way to the sink. May be NULL. */
    void (*align)(const void *context, struct process *process);
    const void *align_context;
};

void feed_init(struct feed *feed, struct trace *trace, struct sink *sink);
void feed_free(struct feed *feed);

/* Any of these. */
static inline bool feed_needs(const struct feed *feed, unsigned needs)
{
    return feed->sink->needs & needs;
}

/* Whether to read this process at all. Ask before trace_add_process(). */
bool feed_wants(const struct feed *feed, const char *guid);

/* As strcmp(); negative if every process is wanted. */
int feed_compare_to_last_wanted(const struct feed *feed, const char *guid);

/* What the reader left in the bookmark, which is now its own again; or NULL. */
void *feed_take_place(struct feed *feed);

/* Leaves `place` in the bookmark and returns true, if the reader is to come back. */
bool feed_leave_place(struct feed *feed, void *place, void (*close)(void *place));

/* `process` comes from trace_add_process(), and has all its plain fields filled in. */
bool feed_begin_process(struct feed *feed, struct process *process, struct error *err);
bool feed_end_process(struct feed *feed, struct error *err);

void feed_flush(struct feed *feed);

/* A zeroed record of that kind, to be filled in before the next call on the feed. */
static inline void *feed_record(struct feed *feed, enum record_kind kind)
{
    if (feed->batch.length >= FEED_BATCH_SIZE)
        feed_flush(feed);
    size_t size = record_fixed_size[kind];
    struct record *record = (struct record *)buffer_reserve(&feed->batch, size);
    *record = (struct record){.size = (uint32_t)size, .kind = (uint8_t)kind};
    if (size > sizeof *record)
        memset(record + 1, 0, size - sizeof *record);
    feed->last_record = feed->batch.length;
    feed->batch.length += size;
    feed->record_count++;
    return record;
}

/* As feed_record(), but it starts as a copy of `original`, with its attributes. */
static inline void *feed_copy(struct feed *feed, const struct record *original)
{
    if (feed->batch.length >= FEED_BATCH_SIZE)
        feed_flush(feed);
    feed->last_record = feed->batch.length;
    buffer_put(&feed->batch, original, original->size);
    feed->record_count++;
    return feed->batch.data + feed->last_record;
}

/* Adds an attribute with a numeric value to the last record. Its size is filled in. If the record has no
 * room for it, this and the next function set the trace's `excess`. */
void feed_attribute(struct feed *feed, struct attribute attribute);

/* Adds an attribute whose value is any bytes to the last record. Its format and size are filled in. */
void feed_text_attribute(struct feed *feed, struct attribute attribute, const char *text, size_t length);
