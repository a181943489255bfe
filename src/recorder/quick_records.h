/*
 * Writes the records that need no more than a few stores. This is the recorder's inside, not for probes.
 *
 * Each function gives offsets in the stream's chunk. The record's is 0 if it was not written: for want of room, say, or
 * because the last one was too long ago.
 */
#pragma once

#include "recorder/stream.h"

#include <string.h>

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define KEEP_ORDER() __atomic_signal_fence(__ATOMIC_SEQ_CST)

/* After so many repeats comes a new pattern, so that patterns follow the program. A prime, so that it falls on each
 * call of a loop in turn. */
enum { REPEATS_PER_PATTERN = 61 };

struct placement {
    uint32_t record; /* for an echo, that of its pattern */
    uint32_t source; /* the name that it bears, or a repeat's pattern; else 0 */
};

ALWAYS_INLINE bool stream_is_timely(const struct stream *stream, uint64_t ticks, uint64_t limit)
{
    return ticks - stream->last_ticks < limit && ticks < stream->until_ticks;
}

ALWAYS_INLINE uint32_t stream_try_short(struct stream *stream, enum spool_form form, unsigned field, uint64_t ticks)
{
    if (!LIKELY(stream_is_timely(stream, ticks, SPOOL_SHORT_TICKS) && field < SPOOL_SHORT_FIELDS &&
                stream_has_room(stream, 4)))
        return 0;
    *stream_units(stream, stream->used) = spool_short_unit(form, field, ticks - stream->last_ticks);
    return stream_commit(stream, 4, ticks);
}

ALWAYS_INLINE uint32_t stream_try_long(struct stream *stream, uint32_t first_unit, const void *payload, size_t words,
                                       uint64_t ticks)
{
    if (!LIKELY(stream_is_timely(stream, ticks, SPOOL_LONG_TICKS) && words < SPOOL_SIZE_FOLLOWS &&
                stream_has_room(stream, 8 + words * 8)))
        return 0;
    uint32_t *units = stream_units(stream, stream->used);
    units[0] = first_unit;
    units[1] = spool_ticks_unit(ticks - stream->last_ticks, (unsigned)words);
    for (size_t i = 0; i < words; i++)
        memcpy(units + 2 + 2 * i, (const char *)payload + 8 * i, 8);
    return stream_commit(stream, 8 + words * 8, ticks);
}

/* The slot is empty meanwhile: a signal handler that jumps away must not leave in it what the reader has replaced. */
ALWAYS_INLINE struct placement stream_try_pattern(struct stream *stream, unsigned slot, uint32_t first_unit,
                                                  const uint64_t *payload, size_t words, uint64_t ticks)
{
    stream->patterns[slot] = 0;
    KEEP_ORDER();
    stream->patterns[slot] = stream_try_long(stream, first_unit, payload, words, ticks);
    return (struct placement){.record = stream->patterns[slot]};
}

/* Where the slot's pattern begins; for an empty slot, the chunk's header, which is like no record. If the stream has
 * room for a record, as many bytes can be read there. */
ALWAYS_INLINE const uint32_t *stream_pattern(const struct stream *stream, unsigned slot)
{
    return stream_units(stream, stream->patterns[slot]);
}

_Static_assert((SPOOL_CHUNK_MAGIC & 3) != SPOOL_FORM_LONG, "a chunk's header must not look like a pattern");

/* These two give 0 if the pattern agrees. */
ALWAYS_INLINE uint64_t pattern_flipped_header(const uint32_t *pattern, uint32_t first_unit, size_t words)
{
    return (pattern[0] ^ first_unit) | ((pattern[1] & 255) ^ words);
}

ALWAYS_INLINE uint64_t pattern_flipped_word(const uint32_t *pattern, const uint64_t *payload, size_t index)
{
    uint64_t word;
    memcpy(&word, pattern + 2 + 2 * index, sizeof word);
    return word ^ payload[index];
}

ALWAYS_INLINE struct placement stream_try_echo(struct stream *stream, unsigned slot, uint64_t ticks)
{
    bool done = stream_try_short(stream, SPOOL_FORM_END, slot << 2 | SPOOL_ECHO_STACK, ticks);
    return (struct placement){.record = done ? stream->patterns[slot] : 0};
}

/* An echo or a repeat of the slot's pattern. */
ALWAYS_INLINE struct placement stream_try_repeat(struct stream *stream, unsigned slot, uint32_t first_unit,
                                                 const uint64_t *payload, size_t words, uint64_t ticks)
{
    if (!LIKELY(stream_has_room(stream, 8 + words * 8)))
        return (struct placement){0};
    const uint32_t *pattern = stream_pattern(stream, slot);
    if (!LIKELY(!pattern_flipped_header(pattern, first_unit, words)))
        return (struct placement){0};
    uint32_t changed = 0;
    char *start = stream->chunk + stream->used, *end = start + SPOOL_REPEAT_HEADER;
    uint64_t all_flipped = 0;
#pragma GCC unroll 12
    for (size_t i = 0; i < words; i++) {
        uint64_t flipped = pattern_flipped_word(pattern, payload, i);
        if (LIKELY(!flipped))
            continue;
        end = spool_put_flipped(end, flipped);
        all_flipped |= flipped;
        changed |= 1U << i;
    }
    if (!changed)
        return stream_try_echo(stream, slot, ticks);
    if (!LIKELY(all_flipped < SPOOL_FLIPPED_LIMIT && stream_is_timely(stream, ticks, SPOOL_SHORT_TICKS) &&
                ++stream->repeat_count % REPEATS_PER_PATTERN))
        return (struct placement){0};
    *(uint32_t *)start = spool_short_unit(SPOOL_FORM_REPEAT, changed, ticks - stream->last_ticks);
    start[4] = (char)slot;
    return (struct placement){stream_commit(stream, spool_padded((size_t)(end - start)), ticks),
                              stream->patterns[slot]};
}

/* For a record whose last word tells it from others of its kind, as a call's site does. */
ALWAYS_INLINE struct placement stream_try_sited(struct stream *stream, uint32_t first_unit, const uint64_t *payload,
                                                size_t words, uint64_t ticks)
{
    first_unit |= SPOOL_PATTERN;
    unsigned slot = spool_pattern_slot(first_unit, payload[words - 1]);
    struct placement placed = stream_try_repeat(stream, slot, first_unit, payload, words, ticks);
    return LIKELY(placed.record) ? placed : stream_try_pattern(stream, slot, first_unit, payload, words, ticks);
}

/* For a record that is new, but much like the last of its kind. */
ALWAYS_INLINE struct placement stream_try_similar(struct stream *stream, uint32_t first_unit, const uint64_t *payload,
                                                  size_t words, uint64_t ticks)
{
    first_unit |= SPOOL_ORIGINAL;
    uint8_t *latest = &stream->latest_original[spool_pattern_slot(first_unit, 0)];
    struct placement placed = stream_try_repeat(stream, *latest, first_unit, payload, words, ticks);
    if (LIKELY(placed.record))
        return placed;
    *latest = (uint8_t)spool_original_slot(first_unit, payload, words);
    return stream_try_pattern(stream, *latest, first_unit, payload, words, ticks);
}

/* For a record that the chunk probably holds already, word for word. */
ALWAYS_INLINE struct placement stream_try_recurring(struct stream *stream, uint32_t first_unit, const uint64_t *payload,
                                                    size_t words, uint64_t ticks)
{
    if (!LIKELY(stream_has_room(stream, 8 + words * 8)))
        return (struct placement){0};

    /* One test for all: a new record meets a slot at random, so a test of the header alone could not be predicted. */
    unsigned slot = spool_original_slot(first_unit | SPOOL_ORIGINAL, payload, words);
    const uint32_t *original = stream_pattern(stream, slot);
    uint64_t flipped = pattern_flipped_header(original, first_unit | SPOOL_ORIGINAL, words);
#pragma GCC unroll 4
    for (size_t i = 0; i < words; i++)
        flipped |= pattern_flipped_word(original, payload, i);
    struct placement placed = LIKELY(!flipped) ? stream_try_echo(stream, slot, ticks) : (struct placement){0};
    return LIKELY(placed.record) ? placed : stream_try_similar(stream, first_unit, payload, words, ticks);
}

/* The offset of the name's record. */
ALWAYS_INLINE uint32_t stream_try_name(struct stream *stream, const char *name)
{
    uint32_t *hint = stream_name_hint(stream, name);
    if (LIKELY(*hint && strcmp(stream_name_text(stream, *hint), name) == 0))
        return *hint;
    uint32_t *successor = stream_successor_hint(stream, *hint);
    if (*successor && strcmp(stream_name_text(stream, *successor), name) == 0)
        return *hint = *successor;

    /* A name becomes a hint when it comes again, so that names which never do are not compared in vain. */
    uint32_t used = stream->used, found = stream_find_name(stream, name, strlen(name));
    *hint = *successor = found < used ? found : 0;
    return found;
}
