#include "formats/spool/cursor.h"

#include "base/files.h"
#include "base/log.h"

#include <unistd.h>

/* Decades of cycles: a time further than this from the one before it is damage. */
#define LONGEST_SILENCE (1ULL << 61)

static bool chunk_is_sound(const struct spool_chunk *chunk, const struct spool_process *header, uint64_t offset)
{
    return chunk->magic == SPOOL_CHUNK_MAGIC && chunk->size % header->page_size == 0 &&
           chunk->size <= header->claimed - offset && chunk->committed >= sizeof *chunk &&
           chunk->committed <= chunk->size && chunk->committed % 4 == 0 && chunk->first_ticks < LONGEST_SILENCE;
}

/* A ring may keep a chunk longer than the next of its stream, which had the ends of its ranges and threads. */
static bool is_overtaken(const struct spool_chunk *chunk, const struct spool_process *header)
{
    return header->from_ticks && chunk->sealed && chunk->last_ticks <= header->from_ticks &&
           !(chunk->flags & SPOOL_CHUNK_DEFINITIONS);
}

static int by_stream(const void *left, const void *right)
{
    const struct chunk_place *a = left, *b = right;
    if (a->header.stream != b->header.stream)
        return a->header.stream < b->header.stream ? -1 : 1;
    if (a->header.sequence != b->header.sequence)
        return a->header.sequence < b->header.sequence ? -1 : 1;
    return a->offset < b->offset ? -1 : a->offset > b->offset;
}

struct chunk_place *spool_file_find_chunks(struct spool_file *file, const struct spool_process *header)
{
    struct chunk_place *chunks = NULL, place = {.offset = header->header_size};
    file->has_gaps = header->from_ticks;
    while (place.offset < header->claimed) {
        if (file_read_at(file->fd, &place.header, sizeof place.header, place.offset) != sizeof place.header) {
            file->damaged = true;
            break;
        }
        if (chunk_is_sound(&place.header, header, place.offset)) {
            if (!is_overtaken(&place.header, header))
                arrput(chunks, place);
            place.offset += place.header.size;
            continue;
        }
        file->damaged |= place.header.magic != 0 && !header->ring_size;
        off_t next = lseek(file->fd, (off_t)(place.offset + header->page_size), SEEK_DATA);
        if (next < 0)
            break;
        place.offset = (uint64_t)next / header->page_size * header->page_size;
    }
    if (chunks)
        qsort(chunks, arrlenu(chunks), sizeof *chunks, by_stream);
    return chunks;
}

void cursor_init(struct cursor *cursor, const struct chunk_place *first, const struct chunk_place *end)
{
    *cursor =
        (struct cursor){.ticks = first->header.first_ticks, .chunk = first, .next_chunk = first, .end_chunk = end};
}

void cursor_free(struct cursor *cursor)
{
    free(cursor->window);
    arrfree(cursor->names);
    arrfree(cursor->patterns);
    cursor->window = NULL;
}

/* Brings `size` bytes into the window, or all that the chunk has left; true if there were enough. */
static bool fill(struct cursor *cursor, struct spool_file *file, size_t size)
{
    size_t held = cursor->filled - cursor->position;
    if (held >= size || cursor->file_position == cursor->file_end)
        return held >= size;
    if (held)
        memmove(cursor->window, cursor->window + cursor->position, held);
    size_t wanted = MIN(MAX(size, file->window_size) - held, cursor->file_end - cursor->file_position);
    if (held + wanted > cursor->capacity) {
        cursor->capacity = held + wanted;
        cursor->window = xrealloc(cursor->window, cursor->capacity + SPOOL_MAX_HEADER);
    }
    ssize_t count = file_read_at(file->fd, cursor->window + held, wanted, cursor->file_position);
    cursor->file_position += wanted;
    if (count != (ssize_t)wanted) {
        cursor->broken = file->damaged = true;
        cursor->file_position = cursor->file_end;
    }
    cursor->position = 0;
    cursor->filled = held + (size_t)MAX(count, 0);
    memset(cursor->window + cursor->filled, 0, SPOOL_MAX_HEADER);
    return cursor->filled >= size;
}

static void enter_next_chunk(struct cursor *cursor, struct spool_file *file)
{
    const struct chunk_place *chunk = cursor->chunk = cursor->next_chunk++;
    bool follows = !cursor->broken && chunk->header.sequence == cursor->sequence;
    file->damaged |= !follows && !file->has_gaps;
    cursor->in_gap = !follows && !chunk->header.flags;
    cursor->broken = false;
    cursor->sequence = chunk->header.sequence + 1;
    cursor->ticks = MAX(cursor->ticks, chunk->header.first_ticks);
    cursor->file_position = chunk->offset + sizeof chunk->header;
    cursor->file_end = chunk->offset + chunk->header.committed;
    cursor->position = cursor->filled = 0;
    if (cursor->names)
        arrdeln(cursor->names, 0, arrlenu(cursor->names));
    arrclear(cursor->patterns);
    progress_advance(chunk->header.size);
}

static bool is_sound(const struct cursor *cursor, const struct spool_record *record)
{
    return record->type >= SPOOL_BEGIN && record->type <= SPOOL_CARRIED_HIDDEN && record->domain < SPOOL_DOMAIN_COUNT &&
           record->payload_size <= SPOOL_MAX_PAYLOAD + 8 &&
           (!record->named || record->operation < arrlenu(cursor->names)) &&
           (record->type != SPOOL_NAME || (record->operation >= arrlenu(cursor->names) && record->payload_size)) &&
           (record->type < SPOOL_TIME || record->payload_size >= 8);
}

/* Takes in a name or a time; false if it is damaged. */
static bool absorb(struct cursor *cursor, struct spool_file *file)
{
    if (cursor->record.type == SPOOL_NAME) {
        /* A number is skipped when a signal handler jumps out of the writing of its name. */
        string_id name = string_pool_add(file->strings, cursor->payload, cursor->record.payload_size - 1);
        *arrslot(cursor->names, cursor->record.operation) = name;
        if (cursor->record.operation > SPOOL_NEWEST_NAME)
            cursor->names[SPOOL_NEWEST_NAME] = name;
    } else if (cursor->record.type == SPOOL_TIME) {
        uint64_t ticks;
        memcpy(&ticks, cursor->payload, sizeof ticks);
        if (ticks - cursor->ticks >= LONGEST_SILENCE)
            return false;
        cursor->ticks = ticks;
    }
    return true;
}

/* `units` is a whole, sound record. */
static void keep_if_pattern(struct cursor *cursor, const uint32_t *units)
{
    const struct spool_record *record = &cursor->record;
    size_t words = record->payload_size / 8;
    bool is_original = *units & SPOOL_ORIGINAL, is_pattern = *units & SPOOL_PATTERN && words;
    if ((*units & 3) != SPOOL_FORM_LONG || !(is_original || is_pattern) || record->type > SPOOL_FOLLOW_UP ||
        record->header_size != sizeof cursor->patterns->units || words > SPOOL_PATTERN_WORDS)
        return;
    uint64_t payload[SPOOL_PATTERN_WORDS];
    memcpy(payload, units + 2, words * 8);
    unsigned slot =
        is_original ? spool_original_slot(*units, payload, words) : spool_pattern_slot(*units, payload[words - 1]);
    (void)arrslot(cursor->patterns, SPOOL_PATTERN_SLOTS);
    memcpy(&cursor->patterns[slot], units, record->header_size + words * 8);
}

/* Makes it the current event; false if it is damaged. */
static bool take_repeat(struct cursor *cursor, struct spool_file *file)
{
    if (!arrlenu(cursor->patterns))
        return false;
    fill(cursor, file, SPOOL_LONGEST_REPEAT);
    const uint32_t *units = (const uint32_t *)(cursor->window + cursor->position);
    struct spool_pattern *spelled = &cursor->patterns[SPOOL_PATTERN_SLOTS];
    *spelled = cursor->patterns[spool_repeat_slot(units)];
    size_t available = cursor->filled - cursor->position, size = spool_repeat_apply(units, available, spelled);
    cursor->record = spool_record_at((const uint32_t[3]){spelled->units[0], spelled->units[1]});
    cursor->payload = (const char *)spelled->words;
    if (!cursor->record.type || size > available)
        return false;
    cursor->position += size;
    return true;
}

static bool take_echo(struct cursor *cursor, uint32_t unit)
{
    if (!arrlenu(cursor->patterns))
        return false;
    const struct spool_pattern *original = &cursor->patterns[spool_echo_slot(unit)];
    cursor->record = spool_record_at((const uint32_t[3]){original->units[0], original->units[1]});
    if (!cursor->record.type)
        return false;
    cursor->record.ticks = unit >> 14;
    cursor->payload = (const char *)original->words;
    cursor->position += sizeof unit;
    return true;
}

static bool take_end_with_word(struct cursor *cursor, uint32_t unit)
{
    cursor->short_word = spool_short_end_word(unit);
    cursor->record = spool_record_at((const uint32_t[3]){unit ^ (uint32_t)cursor->short_word << 4});
    if (!cursor->record.type)
        return false;
    cursor->record.payload_size = sizeof cursor->short_word;
    cursor->payload = (const char *)&cursor->short_word;
    cursor->position += sizeof unit;
    return true;
}

/* The records that spool_record_at() does not know, since their payload is not simply what follows them. */
static bool take_packed(struct cursor *cursor, struct spool_file *file)
{
    const uint32_t *units = (const uint32_t *)(cursor->window + cursor->position);
    if (spool_is_repeat(units)  ? !take_repeat(cursor, file)
        : spool_is_echo(*units) ? !take_echo(cursor, *units)
                                : !spool_short_end_word(*units) || !take_end_with_word(cursor, *units))
        return false;
    cursor->text = cursor->record.named ? cursor->names[cursor->record.operation] : 0;
    cursor->ticks += cursor->record.ticks;
    return true;
}

static bool yield_gap(struct cursor *cursor, unsigned type)
{
    cursor->record = (struct spool_record){.type = type};
    cursor->in_gap = type == CURSOR_GAP_BEGIN;
    return true;
}

bool cursor_advance_slowly(struct cursor *cursor, struct spool_file *file)
{
    for (;;) {
        fill(cursor, file, SPOOL_MAX_HEADER);
        if (cursor->position == cursor->filled) {
            if (cursor->in_gap)
                return yield_gap(cursor, CURSOR_GAP_END);
            if (cursor->next_chunk == cursor->end_chunk)
                return false;
            enter_next_chunk(cursor, file);
            if (cursor->in_gap)
                return yield_gap(cursor, CURSOR_GAP_BEGIN);
            continue;
        }

        struct spool_record record = spool_record_at((const uint32_t *)(cursor->window + cursor->position));
        size_t size = record.header_size + spool_padded(record.payload_size);
        bool carried = record.type == SPOOL_CARRIED || record.type == SPOOL_CARRIED_HIDDEN;
        if (cursor->in_gap && !carried && record.type != SPOOL_NAME)
            return yield_gap(cursor, CURSOR_GAP_END);
        if (!record.type && take_packed(cursor, file))
            return true;
        bool sound = is_sound(cursor, &record) && fill(cursor, file, size);
        cursor->record = record;
        cursor->payload = cursor->window + cursor->position + record.header_size;
        if (!sound || !absorb(cursor, file)) {
            cursor->broken = file->damaged = true;
            cursor->position = cursor->filled;
            cursor->file_position = cursor->file_end;
            continue;
        }
        keep_if_pattern(cursor, (const uint32_t *)(cursor->window + cursor->position));
        cursor->position += size;
        cursor->ticks += record.ticks;
        cursor->text = record.named ? cursor->names[record.operation] : 0;
        if (record.type != SPOOL_NAME && record.type != SPOOL_TIME && (!carried || cursor->in_gap))
            return true;
    }
}
