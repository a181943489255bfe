/* A stream is a sequence of chunks with one writer at a time. This is the recorder's inside, not for probes. */
#pragma once

#include "spool/process.h"
#include "spool/repeat.h"

#include <stddef.h>

enum { NAME_HINT_BITS = 9, FEW_NAME_SLOTS = 1 << 9, MANY_NAME_SLOTS = 1 << 15 };

/* A zeroed stream has no chunk yet, and no room. */
struct stream {
    char *chunk;
    uint32_t used, size;
    uint64_t last_ticks;
    uint64_t until_ticks; /* from then on it takes no quick records: see periods.h */
    uint32_t number, sequence, flags, name_count, repeat_count;
    bool stopped; /* no chunk can ever be had; nothing more is written, so that ends never pair wrongly */

    /* Offsets of this chunk's name records, or 0. A name is always checked by its content; its address is a hint. */
    uint32_t name_by_address[1 << NAME_HINT_BITS];
    uint32_t name_by_predecessor[1 << NAME_HINT_BITS];

    /* By content: offsets, with bits of the name's hash above them. The second replaces the first once that fills. */
    uint32_t few_names[FEW_NAME_SLOTS], *many_names;

    uint32_t patterns[SPOOL_PATTERN_SLOTS];       /* their offsets in this chunk, or 0 */
    uint8_t latest_original[SPOOL_PATTERN_SLOTS]; /* a hint, by first unit: its slot */
};

static inline bool stream_has_room(const struct stream *stream, size_t size)
{
    return stream->used + size <= stream->size;
}

static inline uint32_t *stream_units(const struct stream *stream, uint32_t offset)
{
    return (uint32_t *)(stream->chunk + offset);
}

/* Publishes the record that was written at `used`, and returns its offset. */
static inline uint32_t stream_commit(struct stream *stream, size_t size, uint64_t ticks)
{
    uint32_t offset = stream->used, end = offset + (uint32_t)size;
    stream->last_ticks = ticks;
    stream->used = end;
    __atomic_store_n(&((struct spool_chunk *)stream->chunk)->committed, end, __ATOMIC_RELEASE);
    return offset;
}

static inline size_t stream_hint_slot(uint64_t key)
{
    return key * 0x9e3779b97f4a7c15U >> (64 - NAME_HINT_BITS);
}

static inline uint32_t *stream_name_hint(struct stream *stream, const char *name)
{
    return &stream->name_by_address[stream_hint_slot((uintptr_t)name)];
}

/* A buffer that is reused tends to hold its names in the same order each time round. */
static inline uint32_t *stream_successor_hint(struct stream *stream, uint32_t previous)
{
    return &stream->name_by_predecessor[stream_hint_slot(previous)];
}

static inline const char *stream_name_text(const struct stream *stream, uint32_t offset)
{
    return stream->chunk + offset + SPOOL_NAME_HEADER;
}

static inline unsigned stream_name_number(const struct stream *stream, uint32_t offset)
{
    return *stream_units(stream, offset) >> 16;
}

/* What a record that is written now may call the name by. Where names never repeat, that keeps pushes short. */
static inline unsigned stream_name_reference(const struct stream *stream, uint32_t offset)
{
    unsigned number = stream_name_number(stream, offset);
    bool is_newest = __builtin_expect(number > SPOOL_NEWEST_NAME, false) && number + 1 == stream->name_count;
    return is_newest ? SPOOL_NEWEST_NAME : number;
}

/* The offset of the name's record, which is written if the chunk lacks it; 0 if there is no room for it. */
uint32_t stream_find_name(struct stream *stream, const char *name, size_t length);

/* A payload in two pieces, the second of which may be empty. */
struct pieces {
    const void *first, *second;
    size_t first_size, second_size;
};

/* The most room that stream_append() takes beside the payload. */
enum { STREAM_APPEND_OVERHEAD = 16 + SPOOL_MAX_HEADER + 4 };

/* Writes a long record, for which there must be room, and returns its offset. */
uint32_t stream_append(struct stream *stream, uint32_t first_unit, uint64_t ticks, struct pieces payload);

/* Goes on in a new chunk with at least `room` bytes. Returns false and leaves no room if there is none to be had.
 * The caller is in a section (process.h), and releases the old chunk, if any, with process_release_chunk(). */
bool stream_change_chunk(struct stream *stream, size_t room, uint64_t ticks);

/* In a section. Releases its chunk and its memory, after which it must not be used. */
void stream_close(struct stream *stream);
