/* For fuzz_spool.c. Most changes of bytes only spoil the rest of a chunk; these keep its records well formed, and so
 * reach the decoders with payloads of the wrong size, kind, order or content. */
#include "base/array.h"
#include "harness.h"
#include "spool/process.h"
#include "spool/repeat.h"

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t capacity);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed);

enum { HEADER_SIZE = 8, MOST_WORDS = 24 };

struct long_record {
    uint32_t units[2];
    uint64_t words[MOST_WORDS];
};

static size_t below(size_t limit, unsigned *seed)
{
    return (size_t)rand_r(seed) % limit;
}

static size_t record_size(const char *start, size_t available)
{
    uint32_t units[(SPOOL_LONGEST_REPEAT + 16) / 4] = {0};
    memcpy(units, start, MIN(available, sizeof units));
    struct spool_record record = spool_record_at(units);
    if (record.type)
        return record.header_size + spool_padded(record.payload_size);
    return spool_is_repeat(units) ? spool_repeat_apply(units, available, &(struct spool_pattern){0}) : sizeof *units;
}

/* An array of those of all chunks. */
static struct text_span *find_records(const uint8_t *data, size_t size)
{
    struct part *parts = harness_split(data, size);
    struct text_span *records = NULL;
    for_each_in (part, parts) {
        size_t length = strcmp(part->name, "chunk") == 0 ? part->content.length : 0;
        for (size_t at = sizeof(struct spool_chunk), step; at < length; at += step)
            if ((step = record_size(part->content.text + at, length - at)) <= length - at)
                arrput(records, ((struct text_span){part->content.text + at, step}));
    }
    arrfree(parts);
    return records;
}

static struct long_record load(struct text_span bytes)
{
    struct long_record record = {0};
    memcpy(&record, bytes.text, MIN(bytes.length, sizeof record));
    return record;
}

/* Words of other records are the ids, handles and times that mean something. */
static uint64_t pick_word(uint64_t old, const struct long_record *other, unsigned *seed)
{
    uint64_t bit = 1ULL << below(64, seed), small = below(8, seed);
    uint64_t words[] = {0, small, small << 32, -small, bit, bit - 1, old ^ bit, other->words[below(4, seed)]};
    return words[below(COUNT_OF(words), seed)];
}

/* Returns the record's new size. */
static size_t edit(struct long_record *record, size_t size, const struct long_record *other, unsigned *seed)
{
    struct spool_record old = spool_record_at((const uint32_t[3]){record->units[0], record->units[1]});
    size_t words = MIN((MAX(size, HEADER_SIZE) - HEADER_SIZE) / 8, MOST_WORDS), way = below(10, seed);
    uint64_t *word = &record->words[below(MAX(words, 1), seed)];
    if (way == 0)
        old.type = SPOOL_BEGIN + below(SPOOL_CARRIED_HIDDEN, seed);
    else if (way == 1)
        old.domain = below(SPOOL_DOMAIN_COUNT, seed);
    else if (way == 2)
        old.operation = below(2, seed) ? below(24, seed) : old.operation ^ 1U << below(16, seed);
    else if (way == 3)
        words = below(below(2, seed) ? 4 : MOST_WORDS, seed);
    else if (way == 4)
        old.ticks = below(2, seed) ? 0 : SPOOL_LONG_TICKS - 1;
    else
        *word = pick_word(*word, other, seed);
    uint32_t flags =
        (record->units[0] & 3) == SPOOL_FORM_LONG ? record->units[0] & (SPOOL_PATTERN | SPOOL_ORIGINAL) : 0;
    record->units[0] = spool_long_unit(old.type, old.domain, old.named, old.operation) | flags;
    record->units[1] = spool_ticks_unit(old.ticks, (unsigned)words);
    return HEADER_SIZE + words * 8;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed)
{
    bool has_room = size + sizeof(struct long_record) <= capacity;
    struct text_span *records = has_room && below(4, &seed) ? find_records(data, size) : NULL;
    if (!records)
        return LLVMFuzzerMutate(data, size, capacity);
    struct text_span place = records[below(arrlenu(records), &seed)], source = records[below(arrlenu(records), &seed)];
    arrfree(records);

    struct long_record other = load(source), record = other;
    size_t way = below(8, &seed), new_size = 0;
    if (way == 0) { /* another record comes before this one */
        new_size = source.length <= sizeof record ? source.length : 0;
        place.length = 0;
    } else if (way == 1) {
        new_size = edit(&record, source.length, &other, &seed);
        place.length = 0;
    } else if (way > 2) { /* else it is dropped */
        record = load(place);
        new_size = edit(&record, place.length, &other, &seed);
    }
    size_t start = (size_t)(place.text - (const char *)data), end = start + place.length;
    memmove(data + start + new_size, data + end, size - end);
    memcpy(data + start, &record, new_size);
    return size - place.length + new_size;
}
