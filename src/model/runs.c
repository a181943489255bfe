/*
 * A record is stored as the difference of each of its 64-bit words from the same word of the last record of its kind,
 * in as few bytes as that takes; then come its attributes as they are. That is about a quarter of its size, and
 * packing costs less than the page cache would for the rest.
 */
#include "model/runs.h"

#include "base/heap.h"
#include "base/scratch.h"

#include <endian.h>

enum {
    MERGE_MEMORY = 8 << 20, /* for the read buffers of all runs that are merged at once */
    SMALLEST_READ = 4 << 10,
    LARGEST_READ = 128 << 10,
    MAX_WORDS = 32,                      /* of a fixed part, whose size fits a byte */
    PACKED_ROOM = 1 + MAX_WORDS * 9 + 8, /* the kind, the words and their lengths, and a last 8-byte access */
    RANGE_WORDS = sizeof(struct record) / 8,
};

/* The words are also read as the record that they make up. */
typedef uint64_t __attribute__((may_alias)) record_word;

struct history {
    record_word words[RECORD_KIND_COUNT][MAX_WORDS];
};

struct extent {
    uint64_t start, end;
};

/* Reads one run. Its current record is `record`, whose attributes are the next bytes of the buffer. */
struct cursor {
    const struct record *record;
    struct extent unread;
    char *data;
    size_t position, length, capacity;
    struct history history;
};

/* A cursor in the heap. Most comparisons need no more than the start of its record. */
struct head {
    uint64_t start_ns;
    struct cursor *cursor;
};

struct runs {
    struct buffer file;
    struct history history;
    struct extent *runs;
    uint64_t run_start;
    size_t largest_record;

    struct cursor *cursors; /* array */
    struct head *heap;      /* array */
    size_t read_size;
};

struct runs *runs_open(const char *folder, struct error *err)
{
    struct runs *runs = xcalloc(1, sizeof *runs);
    if (scratch_open(&runs->file, folder, err))
        return runs;
    free(runs);
    return NULL;
}

static void free_cursors(struct runs *runs)
{
    for (size_t i = 0; i < arrlenu(runs->cursors); i++)
        free(runs->cursors[i].data);
    arrfree(runs->cursors);
    arrfree(runs->heap);
}

void runs_close(struct runs *runs)
{
    if (!runs)
        return;
    free_cursors(runs);
    buffer_free(&runs->file);
    arrfree(runs->runs);
    free(runs);
}

static inline unsigned pack_word(char **to, record_word *last, const void *word)
{
    uint64_t value;
    memcpy(&value, word, sizeof value);
    uint64_t difference = value - *last, folded = difference << 1 ^ -(difference >> 63), bytes = htole64(folded);
    unsigned length = (71 - (unsigned)__builtin_clzll(folded | 1)) / 8 - !folded;
    *last = value;
    memcpy(*to, &bytes, sizeof bytes);
    *to += length;
    return length;
}

static inline void unpack_word(const char **from, record_word *last, unsigned length)
{
    static const uint64_t masks[16] = {
        0, 0xff, 0xffff, 0xffffff, 0xffffffff, 0xffffffffff, 0xffffffffffff, 0xffffffffffffff, UINT64_MAX};
    uint64_t bytes;
    memcpy(&bytes, *from, sizeof bytes);
    uint64_t folded = le64toh(bytes) & masks[length];
    *last += folded >> 1 ^ -(folded & 1);
    *from += length;
}

static inline __attribute__((always_inline)) void pack_record(struct runs *runs, const struct record *record,
                                                              size_t count)
{
    size_t size = record->size, fixed_size = count * 8;
    record_word *last = runs->history.words[record->kind];
    char *start = buffer_reserve(&runs->file, PACKED_ROOM + size), *to = start + 1 + count;
    *start = (char)record->kind;
#pragma GCC unroll 7
    for (size_t i = 0; i < count; i++)
        start[1 + i] = (char)pack_word(&to, &last[i], bytes_after(record, i * 8));
    if (size > fixed_size)
        to = mempcpy(to, bytes_after(record, fixed_size), size - fixed_size);
    buffer_commit(&runs->file, to);
    runs->largest_record = MAX(runs->largest_record, size);
}

/* Most records are ranges, which get code without a loop. */
void runs_add(struct runs *runs, const struct record *record)
{
    if (record->kind == RECORD_RANGE)
        pack_record(runs, record, RANGE_WORDS);
    else
        pack_record(runs, record, record_fixed_size[record->kind] / 8);
}

bool runs_end_run(struct runs *runs, struct error *err)
{
    if (!scratch_flush(&runs->file, err))
        return false;
    if (runs->file.drained > runs->run_start)
        arrput(runs->runs, ((struct extent){runs->run_start, runs->file.drained}));
    runs->run_start = runs->file.drained;
    runs->history = (struct history){0};
    return true;
}

/* Makes the next `size` bytes of the run available, or all that is left of it. */
static bool refill(const struct runs *runs, struct cursor *cursor, size_t size, struct error *err)
{
    size_t kept = cursor->length - cursor->position;
    if (kept >= size || cursor->unread.start == cursor->unread.end)
        return true;
    if (cursor->capacity < size) {
        cursor->capacity = MAX(size, runs->read_size);
        cursor->data = xrealloc(cursor->data, cursor->capacity + sizeof(uint64_t));
    }
    memmove(cursor->data, cursor->data + cursor->position, kept);
    size_t wanted = MIN(cursor->capacity - kept, cursor->unread.end - cursor->unread.start);
    if (!scratch_read(&runs->file, cursor->data + kept, wanted, cursor->unread.start, err))
        return false;
    cursor->unread.start += wanted;
    cursor->position = 0;
    cursor->length = kept + wanted;
    return true;
}

/* Leaves `record` NULL at the end of the run. */
static inline bool advance(const struct runs *runs, struct cursor *cursor, struct error *err)
{
    if (cursor->length - cursor->position < PACKED_ROOM && !refill(runs, cursor, PACKED_ROOM, err))
        return false;
    cursor->record = NULL;
    if (cursor->position == cursor->length)
        return true;

    const uint8_t *start = (const uint8_t *)cursor->data + cursor->position;
    size_t count = record_fixed_size[*start] / 8;
    record_word *words = cursor->history.words[*start];
    const char *from = (const char *)start + 1 + count;
    for (size_t i = 0; i < count; i++)
        unpack_word(&from, &words[i], start[1 + i]);
    cursor->position = (size_t)(from - cursor->data);
    cursor->record = (const struct record *)words;
    return true;
}

static bool cursor_precedes(const struct cursor *a, const struct cursor *b)
{
    return a < b ? !record_precedes(b->record, a->record) : record_precedes(a->record, b->record);
}

static inline bool head_precedes(struct head a, struct head b)
{
    return __builtin_expect(a.start_ns != b.start_ns, 1) ? a.start_ns < b.start_ns
                                                         : cursor_precedes(a.cursor, b.cursor);
}

static bool open_cursors(struct runs *runs, const struct extent *extents, size_t count, struct error *err)
{
    free_cursors(runs);
    runs->read_size = MIN(MERGE_MEMORY / count, LARGEST_READ);
    (void)arrslot(runs->cursors, count - 1);
    for (size_t i = 0; i < count; i++) {
        runs->cursors[i].unread = extents[i];
        if (!advance(runs, &runs->cursors[i], err))
            return false;
        arrput(runs->heap, ((struct head){runs->cursors[i].record->start_ns, &runs->cursors[i]}));
    }
    for (size_t i = count / 2; i-- > 0;)
        HEAP_SIFT_DOWN(runs->heap, count, i, head_precedes);
    return true;
}

static inline bool is_between_bare_ranges(const struct cursor *cursor)
{
    return cursor->record->kind == RECORD_RANGE && cursor->record->size == sizeof(struct record) &&
           cursor->length - cursor->position >= PACKED_ROOM && cursor->data[cursor->position] == RECORD_RANGE;
}

/* Each word goes out as the next one replaces it. A wider copy would wait for the stores of the last call. */
static inline void take_bare_range(struct cursor *cursor, struct buffer *out)
{
    char *to = buffer_reserve(out, sizeof(struct record));
    record_word *words = cursor->history.words[RECORD_RANGE];
    const uint8_t *lengths = (const uint8_t *)cursor->data + cursor->position + 1;
    const char *from = (const char *)lengths + RANGE_WORDS;
#pragma GCC unroll 7
    for (size_t i = 0; i < RANGE_WORDS; i++) {
        record_word word = words[i];
        memcpy(to + i * 8, &word, sizeof word);
        unpack_word(&from, &word, lengths[i]);
        words[i] = word;
    }
    cursor->position = (size_t)(from - cursor->data);
    out->length += sizeof(struct record);
}

static inline bool take_record(const struct runs *runs, struct cursor *cursor, struct buffer *out, struct error *err)
{
    if (is_between_bare_ranges(cursor)) {
        take_bare_range(cursor, out);
        return true;
    }
    size_t fixed_size = record_fixed_size[cursor->record->kind], rest = cursor->record->size - fixed_size;
    buffer_put(out, cursor->record, fixed_size);
    if (rest) {
        if (!refill(runs, cursor, rest, err))
            return false;
        buffer_put(out, cursor->data + cursor->position, rest);
        cursor->position += rest;
    }
    return advance(runs, cursor, err);
}

bool runs_read(struct runs *runs, struct buffer *out, size_t size, struct error *err)
{
    struct head *heap = runs->heap;
    while (out->length < size && arrlenu(heap)) {
        struct cursor *cursor = heap->cursor;
        if (!take_record(runs, cursor, out, err))
            return false;
        if (cursor->record)
            heap->start_ns = cursor->record->start_ns;
        else
            arrdelswap(heap, 0);
        HEAP_SIFT_DOWN(heap, arrlenu(heap), 0, head_precedes);
    }
    return true;
}

/* Merges each `width` neighbouring runs into one at the end of the file. */
static bool merge_groups(struct runs *runs, size_t width, struct error *err)
{
    struct extent *old = runs->runs;
    struct buffer merged = {0};
    runs->runs = NULL;
    bool ok = true;
    for (size_t first = 0; ok && first < arrlenu(old); first += width) {
        ok = open_cursors(runs, old + first, MIN(width, arrlenu(old) - first), err);
        while (ok && arrlenu(runs->heap)) {
            ok = runs_read(runs, &merged, LARGEST_READ, err);
            struct batch batch = batch_take(&merged);
            if (ok)
                for_each_record (record, batch)
                    runs_add(runs, record);
        }
        ok = ok && runs_end_run(runs, err);
    }
    buffer_free(&merged);
    arrfree(old);
    return ok;
}

bool runs_start_merge(struct runs *runs, struct error *err)
{
    size_t width = MAX(MERGE_MEMORY / MAX(runs->largest_record, SMALLEST_READ), 2);
    while (arrlenu(runs->runs) > width)
        if (!merge_groups(runs, width, err))
            return false;
    return !arrlenu(runs->runs) || open_cursors(runs, runs->runs, arrlenu(runs->runs), err);
}
