#include "launch/excerpt.h"

#include "base/array.h"
#include "base/files.h"
#include "base/map.h"
#include "launch/live_files.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* A small ring can turn a long way while the copier waits for a processor. */
enum { MOST_ATTEMPTS = 8, RUN_FILE_LIMIT = 1 << 30 };

/* One process file on its way. */
struct transfer {
    int source, moved, copy; /* `moved` is the kept file if the keeper moves sealed chunks there, else -1 */
    enum spool_clock clock;
    uint64_t from_ticks;

    struct spool_process header; /* the copy's */
    struct map copied;           /* by stream and sequence */
    char *bytes;                 /* array */
    bool was_overtaken;
};

static bool read_into_bytes(struct transfer *transfer, int fd, size_t size, uint64_t offset)
{
    arrsetlen(transfer->bytes, size);
    return file_read_at(fd, transfer->bytes, size, offset) == (ssize_t)size;
}

static uint64_t ring_start_ticks(const struct transfer *transfer)
{
    struct spool_process now;
    return live_file_read_header(transfer->source, &now) ? now.from_ticks : 0;
}

static bool read_whole_chunk(struct transfer *transfer, int fd, const struct found_chunk *found)
{
    struct spool_chunk after;
    bool ok = read_into_bytes(transfer, fd, MAX(found->header.committed, sizeof after), found->offset);
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
    return ok && file_read_at(fd, &after, sizeof after, found->offset) == sizeof after &&
           live_file_is_same_chunk(&found->header, &after);
}

static bool is_needed(const struct transfer *transfer, const struct spool_chunk *chunk)
{
    bool is_over = chunk->sealed && chunk->last_ticks <= transfer->header.from_ticks;
    return !map_get(&transfer->copied, map_key_pair(chunk->stream, chunk->sequence)) &&
           chunk->first_ticks <= transfer->header.until_ticks && (!is_over || chunk->flags & SPOOL_CHUNK_DEFINITIONS);
}

static bool copy_chunk(struct transfer *transfer, int fd, const struct found_chunk *found)
{
    struct spool_process *header = &transfer->header;
    struct spool_chunk chunk = found->header;
    if (!is_needed(transfer, &chunk))
        return true;
    if (!read_whole_chunk(transfer, fd, found)) {
        if (header->ring_size)
            header->from_ticks = MAX(header->from_ticks, chunk.sealed ? chunk.last_ticks : ring_start_ticks(transfer));
        return true;
    }
    map_put(&transfer->copied, map_key_pair(chunk.stream, chunk.sequence), 1);
    chunk.size = (uint32_t)ROUND_UP(arrlenu(transfer->bytes), header->page_size);
    memcpy(transfer->bytes, &chunk, sizeof chunk);
    header->claimed += chunk.size;
    return file_write_at(transfer->copy, transfer->bytes, arrlenu(transfer->bytes), header->claimed - chunk.size);
}

static int by_end(const void *left, const void *right)
{
    const struct spool_chunk *a = &((const struct found_chunk *)left)->header;
    const struct spool_chunk *b = &((const struct found_chunk *)right)->header;
    uint64_t a_end = a->sealed ? a->last_ticks : 0, b_end = b->sealed ? b->last_ticks : 0;
    return (a_end > b_end) - (a_end < b_end);
}

/* Open chunks go first, since nothing says when they end; then the oldest, to keep ahead of a ring's head. */
static bool copy_chunks(struct transfer *transfer, int fd)
{
    struct spool_process now;
    struct found_chunk *chunks = live_file_read_header(fd, &now) ? live_file_find_chunks(fd, &now) : NULL;
    transfer->header.from_ticks = MAX(transfer->header.from_ticks, ring_start_ticks(transfer));
    arrsort(chunks, by_end);
    bool ok = true;
    for (size_t i = 0; ok && i < arrlenu(chunks); i++)
        ok = copy_chunk(transfer, fd, &chunks[i]);
    arrfree(chunks);
    return ok;
}

/* Before the stretch's end is fixed. A slot that changes meanwhile then has its record inside the stretch. */
static bool copy_header_text(struct transfer *transfer)
{
    const struct spool_process *header = &transfer->header;
    if (header->lasting_size > header->header_size ||
        !read_into_bytes(transfer, transfer->source, header->header_size, 0))
        return false;
    uint64_t offset = header->header_size - header->lasting_size;
    struct spool_lasting *slots = (void *)(transfer->bytes + offset), *again = xcalloc(header->lasting_size + 1, 1);
    file_read_at(transfer->source, again, header->lasting_size, offset);
    for (size_t i = 0; i < header->lasting_size / sizeof *slots; i++)
        if (memcmp(&slots[i], &again[i], sizeof *slots) != 0)
            slots[i].key = 0;
    free(again);
    memset(transfer->bytes, 0, sizeof *header);
    return file_write_at(transfer->copy, transfer->bytes, header->header_size, 0);
}

static bool attempt(struct transfer *transfer)
{
    struct spool_process *header = &transfer->header;
    bool is_running = spool_file_is_written(transfer->source);
    if (ftruncate(transfer->copy, 0) != 0 || !live_file_read_header(transfer->source, header) ||
        !copy_header_text(transfer))
        return false;
    header->until_ticks = spool_ticks(transfer->clock);
    header->alive_ticks = is_running ? header->until_ticks : header->alive_ticks;
    header->from_ticks = MAX(MAX(header->from_ticks, transfer->from_ticks), header->attached.ticks);
    header->claimed = header->header_size;
    uint64_t middle_ticks = header->from_ticks / 2 + header->until_ticks / 2;
    map_free(&transfer->copied);
    bool ok =
        copy_chunks(transfer, transfer->source) && (transfer->moved < 0 || copy_chunks(transfer, transfer->moved));
    transfer->was_overtaken = header->ring_size && header->from_ticks > middle_ticks;
    return ok && ftruncate(transfer->copy, (off_t)header->claimed) == 0 &&
           file_write_at(transfer->copy, header, sizeof *header, 0);
}

static bool transfer_to(struct transfer *transfer, const char *path, struct error *err)
{
    transfer->copy = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    bool ok = transfer->copy >= 0 && attempt(transfer);
    for (int i = 1; ok && transfer->was_overtaken && i < MOST_ATTEMPTS; i++)
        ok = attempt(transfer);
    ok = file_close_after(transfer->copy, ok) || error_from_errno(err, "cannot write %s", path);
    map_free(&transfer->copied);
    arrfree(transfer->bytes);
    return ok;
}

bool excerpt_copy_ring(int source, enum spool_clock clock, const char *path, struct error *err)
{
    char *partial = xasprintf("%s.partial", path);
    bool ok = transfer_to(&(struct transfer){.source = source, .moved = -1, .clock = clock}, partial, err) &&
              (rename(partial, path) == 0 || error_from_errno(err, "cannot write %s", path));
    free(partial);
    return ok;
}

static bool copy_process(const struct excerpt *excerpt, const struct panel *panel, const char *moved_to,
                         const struct live_file *file, const char *folder, struct error *err)
{
    struct transfer transfer = {.source = live_file_open(panel->folder, file),
                                .moved = -1,
                                .clock = panel->control->clock,
                                .from_ticks = excerpt->from_ticks};
    if (transfer.source < 0)
        return true;
    if (moved_to)
        transfer.moved = live_file_open(moved_to, file);
    char *path = path_join(folder, file->name);
    bool ok = transfer_to(&transfer, path, err);
    free(path);
    close(transfer.source);
    if (transfer.moved >= 0)
        close(transfer.moved);
    return ok;
}

/* The table gets a sample after the last event, unless this process keeps another time. */
static bool copy_clock(const struct panel *panel, const char *folder, struct error *err)
{
    size_t size = 0;
    char *table = file_read_in(panel->folder, SPOOL_CLOCK_FILE, RUN_FILE_LIMIT, &size);
    bool ok = table || error_from_errno(err, "cannot read %s/" SPOOL_CLOCK_FILE, panel->folder);
    struct spool_clock_sample now = spool_sample_clock(panel->control->clock);
    size -= size % sizeof now;
    if (ok && spool_own_namespace("time") == panel->control->time_namespace) {
        table = xrealloc(table, size + sizeof now);
        size = (size_t)((char *)mempcpy(table + size, &now, sizeof now) - table);
    }
    ok = ok && store_write_file(folder, SPOOL_CLOCK_FILE, table, size, err);
    free(table);
    return ok;
}

static bool copy_host(const char *kept, const char *folder, struct error *err)
{
    size_t size;
    char *facts = file_read_in(kept, SPOOL_HOST_FILE, RUN_FILE_LIMIT, &size);
    bool ok = facts ? store_write_file(folder, SPOOL_HOST_FILE, facts, size, err)
                    : error_from_errno(err, "cannot read %s/" SPOOL_HOST_FILE, kept);
    free(facts);
    return ok;
}

bool excerpt_copy(const struct excerpt *excerpt, const struct panel *panel, const char *kept, const struct store *copy,
                  struct error *err)
{
    struct spool_control control = *panel->control;
    bool is_moved = !control.standby && !control.keep_bytes && strcmp(kept, panel->folder) != 0, ok = true;
    file_faults_forget();
    struct live_file *files = live_files_list(panel->folder);
    live_files_choose(files, excerpt->root, excerpt->with_descendants);
    for (size_t i = 0; ok && i < arrlenu(files); i++)
        ok = !files[i].is_chosen || copy_process(excerpt, panel, is_moved ? kept : NULL, &files[i], copy->kept, err);
    live_files_free(files);
    control.standby = false;
    control.is_excerpt = true;
    return file_faults_check(panel->folder, err) && ok && copy_clock(panel, copy->kept, err) &&
           copy_host(kept, copy->kept, err) &&
           store_write_file(copy->kept, SPOOL_CONTROL_FILE, &control, sizeof control, err);
}
