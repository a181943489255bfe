/*
 * A call in a loop has mostly the arguments that it had before, and writing them again would double its cost.
 *
 * So a long record may be marked as a pattern. It takes one of its chunk's slots, chosen by its first unit and its last
 * word, which is a code site if it has one. Where a loop's calls have no site to tell them apart, it may be marked as
 * an original instead: a pattern whose slot is chosen by all its words.
 *
 * An echo stands for a pattern whole, and takes the form of a short end on a stack that does not exist:
 *
 *   ticks:18 0:2 slot:8 stack:2 form:2
 *
 * A repeat holds the bits in which it differs from one. Those of counters, tags and addresses are the lowest few.
 *
 *   ticks:18 changed:12 form:2        a bit for each word
 *   slot:8
 *   flipped:5 to 61 length:3          for each changed word, in length + 1 bytes; then padding to a unit
 */
#pragma once

#include "spool/record.h"

#include <string.h>

enum {
    SPOOL_PATTERN = 1 << 13, /* in the first unit */
    SPOOL_ORIGINAL = 1 << 14,
    SPOOL_ECHO_STACK = 3,
    SPOOL_PATTERN_WORDS = 12,
    SPOOL_PATTERN_SLOTS = 256,
    SPOOL_REPEAT_HEADER = 5,
    SPOOL_LONGEST_REPEAT = 8 + 8 * SPOOL_PATTERN_WORDS,
};

#define SPOOL_FLIPPED_LIMIT (1ULL << 61)

/* A pattern's record, or what a repeat stands for. */
struct spool_pattern {
    uint32_t units[2];
    uint64_t words[SPOOL_PATTERN_WORDS];
};

static inline unsigned spool_pattern_slot(uint32_t first_unit, uint64_t last_word)
{
    return (unsigned)((last_word ^ first_unit) * 0x9e3779b97f4a7c15U >> 56);
}

_Static_assert((int)SPOOL_STACK_COUNT <= (int)SPOOL_ECHO_STACK, "an echo must not look like an end");

static inline unsigned spool_original_slot(uint32_t first_unit, const uint64_t *payload, size_t words)
{
    uint64_t sum = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < words; i++)
        sum = (sum << 13 | sum >> 51) + payload[i];
    return spool_pattern_slot(first_unit, sum);
}

static inline bool spool_is_echo(uint32_t unit)
{
    return (unit & 15) == (SPOOL_ECHO_STACK << 2 | SPOOL_FORM_END);
}

static inline unsigned spool_echo_slot(uint32_t unit)
{
    return (unit >> 4) % SPOOL_PATTERN_SLOTS;
}

static inline bool spool_is_repeat(const uint32_t *units)
{
    return (units[0] & 3) == SPOOL_FORM_REPEAT;
}

static inline unsigned spool_repeat_slot(const uint32_t *units)
{
    return units[1] % SPOOL_PATTERN_SLOTS;
}

/* Writes 8 bytes, and returns the end of those that count. */
static inline char *spool_put_flipped(char *at, uint64_t flipped)
{
    unsigned length = (unsigned)(63 ^ __builtin_clzll(flipped << 3 | 1)) / 8;
    memcpy(at, &(uint64_t){flipped << 3 | length}, 8);
    return at + length + 1;
}

/* Turns a copy of the pattern into the long record that the repeat stands for, and returns the repeat's size. That is
 * more than `available` if it is cut short. Reads up to 8 bytes more. */
static inline size_t spool_repeat_apply(const uint32_t *units, size_t available, struct spool_pattern *pattern)
{
    size_t size = SPOOL_REPEAT_HEADER;
    for (unsigned changed = units[0] >> 2 & (SPOOL_SHORT_FIELDS - 1); changed && size <= available;
         changed &= changed - 1) {
        uint64_t bytes;
        memcpy(&bytes, (const char *)units + size, sizeof bytes);
        pattern->words[__builtin_ctz(changed)] ^= (bytes & UINT64_MAX >> (56 - 8 * (bytes & 7))) >> 3;
        size += (bytes & 7) + 1;
    }
    pattern->units[1] = spool_ticks_unit(units[0] >> 14, pattern->units[1] & 255);
    return spool_padded(size);
}
