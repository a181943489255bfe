/*
 * The records of a chunk, in 32-bit units. Bytes are what recording pays for in page faults, so the commonest two
 * records are one unit each. Each record holds its ticks since the one before, from the chunk's first_ticks on.
 *
 *   short   ticks:18 field:12 form:2                  a push (field: its name) or a bare end (field: its stack)
 *           ticks:18 word:10 stack:2 form:2           an end with one small word, such as an error code
 *   long    operation:16 0:1 original:1 pattern:1 named:1 domain:6 type:4 form:2
 *           ticks:24 words:8                          words = SPOOL_SIZE_FOLLOWS: the next unit is a size in bytes
 *           the payload, padded to a unit
 *   name    as a long record, but the second unit is the size in bytes
 *   repeat  see repeat.h, and likewise for an echo
 *
 * A chunk decodes alone. Its names are numbered from 0 as it spells them, and it begins with copies of the ranges
 * that its thread has open, which a reader needs only if it lacks the chunk before.
 */
#pragma once

#include "spool/domain.h"

#include <stdbool.h>

enum spool_form { SPOOL_FORM_LONG, SPOOL_FORM_PUSH, SPOOL_FORM_END, SPOOL_FORM_REPEAT };

enum spool_type {
    SPOOL_BEGIN = 1,
    SPOOL_END, /* closes the innermost range of its domain's stack */
    SPOOL_INSTANT,
    SPOOL_NOTE,
    SPOOL_FOLLOW_UP,      /* a note that says nothing of its thread */
    SPOOL_NAME,           /* the payload is its text and a NUL */
    SPOOL_TIME,           /* after a long silence: the payload is the ticks that the next record counts from */
    SPOOL_HIDDEN,         /* begins that were not recorded, though their ends will be: the payload is how many */
    SPOOL_CARRIED,        /* an open range: the payload is its ticks, then its own */
    SPOOL_CARRIED_HIDDEN, /* open ranges that were not copied: the payload is how many */
};

enum {
    SPOOL_SHORT_TICKS = 1 << 18,
    SPOOL_SHORT_FIELDS = 1 << 12,
    SPOOL_SHORT_WORDS = 1 << 10,
    SPOOL_LONG_TICKS = 1 << 24,
    SPOOL_SIZE_FOLLOWS = 255,
    SPOOL_MAX_NAMES = 1 << 16,
    SPOOL_MAX_PAYLOAD = 1 << 20, /* bytes; a longer name is cut, and counted as a loss */
    SPOOL_MAX_HEADER = 12,
    SPOOL_NAME_HEADER = 8,
    SPOOL_NEWEST_NAME = SPOOL_SHORT_FIELDS - 1, /* no name's own number: it stands for the last of those above it */
};

/* A record's header, in either form. With `named`, the operation is the number of a name. */
struct spool_record {
    enum spool_type type;
    enum spool_domain domain;
    unsigned operation;
    bool named;
    uint32_t ticks;
    uint32_t header_size, payload_size;
};

static inline uint32_t spool_short_unit(enum spool_form form, unsigned field, uint64_t ticks)
{
    return (uint32_t)(ticks << 14 | field << 2 | form);
}

/* The payload of an end in the short form that has one; else 0. */
static inline uint64_t spool_short_end_word(uint32_t unit)
{
    return (unit & 3) == SPOOL_FORM_END ? unit >> 4 & (SPOOL_SHORT_WORDS - 1) : 0;
}

static inline uint32_t spool_long_unit(enum spool_type type, enum spool_domain domain, bool named, unsigned operation)
{
    return operation << 16 | (unsigned)named << 12 | (unsigned)domain << 6 | (unsigned)type << 2 | SPOOL_FORM_LONG;
}

static inline uint32_t spool_ticks_unit(uint64_t ticks, unsigned words)
{
    return (uint32_t)(ticks << 8 | words);
}

/* Reads up to SPOOL_MAX_HEADER bytes. Checks nothing: a damaged header gives a wrong type, domain or size. */
static inline struct spool_record spool_record_at(const uint32_t *units)
{
    uint32_t first = units[0], form = first & 3, field = first >> 2 & (SPOOL_SHORT_FIELDS - 1);
    if (form == SPOOL_FORM_PUSH)
        return (struct spool_record){SPOOL_BEGIN, SPOOL_MARKER, field, true, first >> 14, 4, 0};
    if (form == SPOOL_FORM_END && field < SPOOL_STACK_COUNT)
        return (struct spool_record){SPOOL_END, spool_domain_on(field), 0, false, first >> 14, 4, 0};
    if (form != SPOOL_FORM_LONG)
        return (struct spool_record){0};
    if ((first & 0xffff) == spool_long_unit(SPOOL_NAME, SPOOL_PROCESS, false, 0))
        return (struct spool_record){SPOOL_NAME, SPOOL_PROCESS, first >> 16, false, 0, SPOOL_NAME_HEADER, units[1]};

    uint32_t words = units[1] & 255;
    bool size_follows = words == SPOOL_SIZE_FOLLOWS;
    return (struct spool_record){.type = first >> 2 & 15,
                                 .domain = first >> 6 & 63,
                                 .operation = first >> 16,
                                 .named = first >> 12 & 1,
                                 .ticks = units[1] >> 8,
                                 .header_size = size_follows ? 12 : 8,
                                 .payload_size = size_follows ? units[2] : words * 8};
}

static inline uint64_t spool_padded(uint64_t size)
{
    return (size + 3) & ~(uint64_t)3;
}
