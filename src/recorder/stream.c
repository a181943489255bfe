#include "recorder/stream.h"

#include "recorder/process.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Chunks start small, so that a thousand quiet threads cost little, and grow until changing them costs nothing. */
enum { FIRST_CHUNK_SIZE = 4 << 10, LARGEST_CHUNK_SIZE = 512 << 10, CHUNK_GROWTH = 4 };

enum { NAME_OFFSET_MASK = 2 * SPOOL_MAX_PAYLOAD - 1, LONGEST_NAME_SEARCH = 8 };

static uint64_t load_word(const char *bytes)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

static uint64_t mix(uint64_t hash, uint64_t word)
{
    return (hash ^ hash >> 32 ^ word) * 0x9e3779b97f4a7c15U;
}

static uint64_t hash_name(const char *name, size_t length)
{
    uint64_t hash = length;
    if (length < 8) {
        for (size_t i = 0; i < length; i++)
            hash = hash << 8 | (unsigned char)name[i];
        return mix(0, hash);
    }
    for (size_t i = 0; i + 8 < length; i += 8)
        hash = mix(hash, load_word(name + i));
    return mix(hash, load_word(name + length - 8));
}

static bool spells(const struct stream *stream, uint32_t offset, const char *name, size_t length)
{
    return stream_units(stream, offset)[1] == length + 1 && memcmp(stream_name_text(stream, offset), name, length) == 0;
}

static uint32_t write_name(struct stream *stream, const char *name, size_t length)
{
    size_t size = SPOOL_NAME_HEADER + spool_padded(length + 1);
    if (!stream_has_room(stream, size) || stream->name_count == SPOOL_MAX_NAMES)
        return 0;
    uint32_t *units = stream_units(stream, stream->used);
    stream->name_count += stream->name_count == SPOOL_NEWEST_NAME;
    units[0] = spool_long_unit(SPOOL_NAME, SPOOL_PROCESS, false, stream->name_count++);
    units[1] = (uint32_t)length + 1;
    *(char *)mempcpy(units + 2, name, length) = '\0';
    return stream_commit(stream, size, stream->last_ticks);
}

uint32_t stream_find_name(struct stream *stream, const char *name, size_t length)
{
    uint32_t *slots = stream->many_names ? stream->many_names : stream->few_names, *slot = NULL;
    uint32_t mask = (stream->many_names ? MANY_NAME_SLOTS : FEW_NAME_SLOTS) - 1;
    uint64_t hash = mix(hash_name(name, length), 0);
    uint32_t tag = (uint32_t)hash & ~(uint32_t)NAME_OFFSET_MASK;
    for (unsigned i = 0; i < LONGEST_NAME_SEARCH && *(slot = &slots[((hash >> 48) + i) & mask]); i++)
        if ((*slot ^ tag) <= NAME_OFFSET_MASK && spells(stream, *slot ^ tag, name, length))
            return *slot ^ tag;
    uint32_t offset = write_name(stream, name, length);
    if (offset)
        *slot = tag | offset;
    return offset;
}

uint32_t stream_append(struct stream *stream, uint32_t first_unit, uint64_t ticks, struct pieces payload)
{
    /* A thread that moves between processors can see the counter step back a little. */
    if (ticks < stream->last_ticks)
        ticks = stream->last_ticks;
    if (ticks - stream->last_ticks >= SPOOL_LONG_TICKS) {
        uint32_t *units = stream_units(stream, stream->used);
        units[0] = spool_long_unit(SPOOL_TIME, SPOOL_PROCESS, false, 0);
        units[1] = spool_ticks_unit(0, 1);
        memcpy(units + 2, &ticks, sizeof ticks);
        stream_commit(stream, 16, ticks);
    }

    size_t size = payload.first_size + payload.second_size;
    unsigned words = size % 8 == 0 && size / 8 < SPOOL_SIZE_FOLLOWS ? (unsigned)(size / 8) : SPOOL_SIZE_FOLLOWS;
    uint32_t *units = stream_units(stream, stream->used), *next = units;
    *next++ = first_unit;
    *next++ = spool_ticks_unit(ticks - stream->last_ticks, words);
    if (words == SPOOL_SIZE_FOLLOWS)
        *next++ = (uint32_t)size;
    if (payload.first_size)
        memcpy(next, payload.first, payload.first_size);
    if (payload.second_size)
        memcpy((char *)next + payload.first_size, payload.second, payload.second_size);
    return stream_commit(stream, (size_t)(next - units) * 4 + spool_padded(size), ticks);
}

/* Also before the first chunk: a fresh page that is read before it is written costs two faults. */
static void forget_chunk(struct stream *stream)
{
    memset(stream->name_by_address, 0, sizeof stream->name_by_address);
    memset(stream->name_by_predecessor, 0, sizeof stream->name_by_predecessor);
    memset(stream->few_names, 0, sizeof stream->few_names);
    memset(stream->patterns, 0, sizeof stream->patterns);
    if (!stream->many_names && stream->name_count > FEW_NAME_SLOTS / 2)
        stream->many_names = process_map_memory(MANY_NAME_SLOTS * sizeof *stream->many_names);
    if (stream->many_names && stream->name_count)
        memset(stream->many_names, 0, MANY_NAME_SLOTS * sizeof *stream->many_names);
    stream->name_count = 0;
}

bool stream_change_chunk(struct stream *stream, size_t room, uint64_t ticks)
{
    size_t size = stream->chunk ? (size_t)stream->size * CHUNK_GROWTH : FIRST_CHUNK_SIZE;
    if (size > LARGEST_CHUNK_SIZE)
        size = LARGEST_CHUNK_SIZE;
    room += sizeof(struct spool_chunk);
    struct spool_chunk *chunk = process_claim_chunk(room, &size, stream->flags & SPOOL_CHUNK_DEFINITIONS);
    if (!chunk) {
        /* If there is room again later, the reader must see a gap, or ends would pair wrongly. */
        stream->stopped = !process_may_get_room();
        stream->sequence += stream->size != 0;
        stream->size = 0;
        return false;
    }

    forget_chunk(stream);
    if (!stream->chunk)
        stream->number = process_next_stream();
    if (ticks > stream->last_ticks)
        stream->last_ticks = ticks;
    stream->chunk = (char *)chunk;
    stream->used = sizeof *chunk;
    stream->size = (uint32_t)size;
    *chunk = (struct spool_chunk){.size = stream->size,
                                  .committed = stream->used,
                                  .flags = stream->flags,
                                  .stream = stream->number,
                                  .sequence = stream->sequence++,
                                  .tid = (uint32_t)syscall(SYS_gettid),
                                  .first_ticks = stream->last_ticks};
    __atomic_store_n(&chunk->magic, SPOOL_CHUNK_MAGIC, __ATOMIC_RELEASE);
    return true;
}

void stream_close(struct stream *stream)
{
    process_release_chunk(stream->chunk);
    if (stream->many_names)
        munmap(stream->many_names, MANY_NAME_SLOTS * sizeof *stream->many_names);
}
