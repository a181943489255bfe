#include "base/source.h"

#include "base/conveyor.h"
#include "base/files.h"
#include "base/log.h"
#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

enum { PACKED_SIZE = 64 << 10, BLOCK_SIZE = 1 << 20 };

/* Traces shrink to a tenth or a fiftieth. zstd can turn a megabyte into 30 GB, which would fill $TMPDIR or memory. */
enum { LARGEST_RATIO = 1000, ALWAYS_UNPACKED = 256 << 20 };

#ifndef WINDOW_STEP /* the fuzzers' is smaller than their inputs */
#define WINDOW_STEP ((size_t)128 << 10)
#endif

enum packing { PACKING_NONE, PACKING_GZIP, PACKING_ZSTD };

struct block {
    char *data;
    size_t length;
};

struct source {
    int fd;
    uint64_t offset;
    bool shows_progress;
    enum packing packing;

    /* The unpacking thread's, with `spare`, while it works. */
    z_stream gzip;
    ZSTD_DCtx *zstd;
    ZSTD_inBuffer packed;
    char packed_bytes[PACKED_SIZE];
    bool is_within_frame;
    uint64_t unpacked_size, unpacked_limit;

    struct conveyor *unpacker; /* from the first source_read() on */
    struct block current, spare;
    size_t position; /* in `current` */
};

static ssize_t read_file(struct source *source, char *bytes, size_t size, struct error *err)
{
    ssize_t count = file_read_at(source->fd, bytes, size, source->offset);
    if (count < 0) {
        error_set(err, "%s", strerror(errno));
        return -1;
    }
    source->offset += (uint64_t)count;
    if (source->shows_progress)
        progress_advance((uint64_t)count);
    return count;
}

/* A file may hold several members, and zeros after the last. */
static bool unpack_gzip(struct source *source, ZSTD_outBuffer *out, struct error *err)
{
    ZSTD_inBuffer *in = &source->packed;
    if (!source->is_within_frame && !source->packed_bytes[in->pos]) {
        in->pos++;
        return true;
    }
    z_stream *gzip = &source->gzip;
    gzip->next_in = (Bytef *)source->packed_bytes + in->pos;
    gzip->avail_in = (uInt)(in->size - in->pos);
    gzip->next_out = (Bytef *)out->dst + out->pos;
    gzip->avail_out = (uInt)(out->size - out->pos);
    int status = inflate(gzip, Z_NO_FLUSH);
    in->pos = in->size - gzip->avail_in;
    out->pos = out->size - gzip->avail_out;
    source->is_within_frame = status != Z_STREAM_END;
    if (status == Z_STREAM_END)
        status = inflateReset(gzip);
    return status == Z_OK || status == Z_BUF_ERROR ||
           error_set(err, "its gzip data is damaged: %s", gzip->msg ? gzip->msg : zError(status));
}

static bool unpack_zstd(struct source *source, ZSTD_outBuffer *out, struct error *err)
{
    size_t status = ZSTD_decompressStream(source->zstd, out, &source->packed);
    source->is_within_frame = status != 0;
    if (ZSTD_getErrorCode(status) == ZSTD_error_frameParameter_windowTooLarge)
        return error_set(err, "it was compressed with a window of over 128 MiB; unpack it with zstd --long first");
    return !ZSTD_isError(status) || error_set(err, "its zstd data is damaged: %s", ZSTD_getErrorName(status));
}

/* Fills the room, unless the content ends first. */
static bool unpack(struct source *source, struct block *block, size_t room, struct error *err)
{
    ZSTD_outBuffer out = {block->data, room, 0};
    while (out.pos < room) {
        if (source->packed.pos == source->packed.size) {
            ssize_t count = read_file(source, source->packed_bytes, PACKED_SIZE, err);
            if (count < 0)
                return false;
            source->packed = (ZSTD_inBuffer){source->packed_bytes, (size_t)count, 0};
            if (!count && !source->is_within_frame)
                break;
        }
        size_t before = out.pos;
        if (!(source->packing == PACKING_GZIP ? unpack_gzip : unpack_zstd)(source, &out, err))
            return false;
        if (!source->packed.size && out.pos == before && source->is_within_frame)
            return error_set(err, "the compressed file is cut short");
    }
    block->length = out.pos;
    source->unpacked_size += out.pos;
    return source->unpacked_size <= source->unpacked_limit ||
           error_set(err, "it unpacks to over %d times its size and over %d MiB; if that is right, unpack it first",
                     LARGEST_RATIO, ALWAYS_UNPACKED >> 20);
}

static bool fill_spare(void *context, const struct buffer *request, struct error *err)
{
    (void)request;
    struct source *source = context;
    return unpack(source, &source->spare, BLOCK_SIZE, err);
}

static bool request_block(struct source *source, struct error *err)
{
    if (!conveyor_prepare(source->unpacker, err))
        return false;
    conveyor_send(source->unpacker);
    return true;
}

static bool take_block(struct source *source, struct error *err)
{
    if (!source->unpacker) {
        source->current.data = xmalloc(BLOCK_SIZE);
        source->spare.data = xmalloc(BLOCK_SIZE);
        source->unpacker = conveyor_start(fill_spare, source);
        request_block(source, err);
    }
    if (!conveyor_drain(source->unpacker, err))
        return false;
    struct block filled = source->spare;
    source->spare = source->current;
    source->current = filled;
    source->position = 0;
    return request_block(source, err);
}

/* Some of the next bytes: how many, 0 at the end, or -1. */
static ssize_t source_read(struct source *source, char *bytes, size_t size, struct error *err)
{
    if (source->packing == PACKING_NONE)
        return read_file(source, bytes, size, err);
    if (source->position == source->current.length && !take_block(source, err))
        return -1;
    size = MIN(size, source->current.length - source->position);
    memcpy(bytes, source->current.data + source->position, size);
    source->position += size;
    return (ssize_t)size;
}

static enum packing find_packing(int fd)
{
    char magic[4] = {0};
    file_read_at(fd, magic, sizeof magic, 0);
    bool is_skippable_frame = (magic[0] & 0xf0) == 0x50 && memcmp(magic + 1, "\x2a\x4d\x18", 3) == 0;
    if (is_skippable_frame || memcmp(magic, "\x28\xb5\x2f\xfd", 4) == 0)
        return PACKING_ZSTD;
    return memcmp(magic, "\x1f\x8b", 2) == 0 ? PACKING_GZIP : PACKING_NONE;
}

struct source *source_open(const char *path, bool shows_progress, struct error *err)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) {
        error_set(err, "%s", strerror(errno));
        return NULL;
    }
    struct source *source = xcalloc(1, sizeof *source);
    source->fd = fd;
    source->shows_progress = shows_progress;
    source->packing = find_packing(fd);
    struct stat status = {0};
    fstat(fd, &status);
    source->unpacked_limit = MAX((uint64_t)status.st_size * LARGEST_RATIO, (uint64_t)ALWAYS_UNPACKED);
    enum { GZIP_WINDOW = MAX_WBITS + 16 };
    if ((source->packing == PACKING_GZIP && inflateInit2(&source->gzip, GZIP_WINDOW) != Z_OK) ||
        (source->packing == PACKING_ZSTD && !(source->zstd = ZSTD_createDCtx()))) {
        error_set(err, "out of memory");
        source_close(source);
        return NULL;
    }
    return source;
}

void source_close(struct source *source)
{
    if (!source)
        return;
    if (source->unpacker)
        conveyor_stop(source->unpacker);
    inflateEnd(&source->gzip);
    ZSTD_freeDCtx(source->zstd);
    free(source->current.data);
    free(source->spare.data);
    close(source->fd);
    free(source);
}

bool source_read_head(const char *path, size_t size, struct buffer *head, const char **packer, struct error *err)
{
    struct source *source = source_open(path, false, err);
    if (!source)
        return false;
    struct block block = {buffer_reserve(head, size), 0};
    bool ok;
    if (source->packing == PACKING_NONE) {
        ssize_t count = read_file(source, block.data, size, err);
        ok = count >= 0;
        block.length = ok ? (size_t)count : 0;
    } else {
        ok = unpack(source, &block, size, err);
    }
    head->length += block.length;
    if (packer)
        *packer = (const char *const[]){NULL, "gzip", "zstd"}[source->packing];
    source_close(source);
    return ok;
}

bool source_is_packed(const char *path)
{
    struct source *source = source_open(path, false, &(struct error){0});
    bool is_packed = source && source->packing != PACKING_NONE;
    source_close(source);
    return is_packed;
}

char *source_plain_name(const char *path)
{
    return xstrndup(path, strlen(path) - (path_ends_with(path, ".gz") ? 3 : path_ends_with(path, ".zst") ? 4 : 0));
}

bool source_unpack_to(const char *path, int fd, const char *label, struct error *err)
{
    struct source *source = source_open(path, false, err);
    char *block = xmalloc(WINDOW_STEP);
    ssize_t count = -1;
    while (source && (count = source_read(source, block, WINDOW_STEP, err)) > 0)
        if (!file_write_all(fd, block, (size_t)count))
            break;
    if (count > 0)
        error_from_errno(err, "%s", label);
    free(block);
    source_close(source);
    return count == 0;
}

bool source_refuse_value(struct error *err)
{
    return error_set(err, "it holds a value of over %d MiB", LARGEST_VALUE >> 20);
}

bool source_window_extend(struct source_window *window, struct error *err)
{
    size_t kept = window->data ? (size_t)(window->end - window->next) : 0;
    if (kept >= LARGEST_VALUE)
        return source_refuse_value(err);
    size_t room = MIN(MAX(kept, WINDOW_STEP), LARGEST_VALUE - kept);
    if (window->data) {
        window->offset += (uint64_t)(window->next - window->data);
        memmove(window->data, window->next, kept);
    }
    if (window->capacity < kept + room + SOURCE_PADDING) {
        window->capacity = kept + room + WINDOW_STEP;
        window->data = xrealloc(window->data, window->capacity);
    }
    window->next = window->data;
    window->end = window->data + kept;
    ssize_t count = 1;
    for (; room && count > 0; room -= (size_t)MAX(count, 0)) {
        count = source_read(window->source, window->end, room, err);
        window->end += MAX(count, 0);
    }
    memset(window->end, 0, SOURCE_PADDING);
    window->is_at_end = count == 0;
    return count >= 0;
}

void source_window_free(struct source_window *window)
{
    source_close(window->source);
    free(window->data);
    *window = (struct source_window){0};
}
