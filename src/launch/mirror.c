#include "launch/mirror.h"

#include "base/array.h"
#include "base/files.h"
#include "launch/live_files.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

struct stretch {
    uint64_t start, end;
    uint32_t copied; /* of an open chunk, the bytes that the copy has; 0 for pages where none has begun */
};

/* One pass over one file. */
struct pass {
    int source, copy;
    uint32_t page_size;
    struct stretch *pending, *moved; /* arrays */
};

/* Not sendfile(): it would lend the network the very pages that are about to change or be punched out. */
static bool copy_bytes(int source, int copy, uint64_t start, uint64_t end)
{
    enum { STEP = 1 << 20 };
    char *bytes = xmalloc(MIN(end > start ? end - start : 1, STEP));
    bool ok = true;
    for (uint64_t at = start; ok && at < end; at += STEP) {
        ssize_t count = file_read_at(source, bytes, MIN(end - at, STEP), at);
        ok = count >= 0 && file_write_at(copy, bytes, (size_t)count, at);
    }
    free(bytes);
    return ok;
}

static bool copy_chunk(struct pass *pass, const struct spool_chunk *chunk, uint64_t at, uint32_t copied)
{
    struct stretch stretch = {at, at + chunk->size, MAX(chunk->committed, sizeof *chunk)};
    if (chunk->sealed)
        arrput(pass->moved, stretch);
    else
        arrput(pass->pending, stretch);
    if (stretch.copied == copied && !chunk->sealed)
        return true;
    uint64_t settled = MAX(copied, sizeof *chunk + SPOOL_AMENDABLE_SIZE) - SPOOL_AMENDABLE_SIZE;
    return copy_bytes(pass->source, pass->copy, at + settled, at + chunk->committed) &&
           file_write_at(pass->copy, chunk, sizeof *chunk, at);
}

static void note_blank_page(struct pass *pass, uint64_t at)
{
    if (arrlenu(pass->pending) && !arrlast(pass->pending).copied && arrlast(pass->pending).end == at)
        arrlast(pass->pending).end += pass->page_size;
    else
        arrput(pass->pending, ((struct stretch){at, at + pass->page_size, 0}));
}

static bool copy_stretch(struct pass *pass, struct stretch stretch)
{
    for (uint64_t at = stretch.start; at < stretch.end;) {
        struct spool_chunk chunk;
        if (live_file_read_chunk(pass->source, pass->page_size, at, stretch.end, &chunk)) {
            if (!copy_chunk(pass, &chunk, at, stretch.copied))
                return false;
            at += chunk.size;
        } else {
            note_blank_page(pass, at);
            at += pass->page_size;
        }
    }
    return true;
}

static bool copy_news(struct pass *pass, const struct mirror *mirror, const struct spool_process *header)
{
    uint64_t end = MAX(header->claimed, header->header_size);
    if (!mirror->known_end && !copy_bytes(pass->source, pass->copy, sizeof *header, header->header_size))
        return false;
    for (size_t i = 0; i < arrlenu(mirror->pending); i++)
        if (!copy_stretch(pass, mirror->pending[i]))
            return false;
    return copy_stretch(pass, (struct stretch){MAX(mirror->known_end, header->header_size), end, 0}) &&
           (end == mirror->known_end || ftruncate(pass->copy, (off_t)end) == 0) &&
           file_write_at(pass->copy, header, sizeof *header, 0);
}

static bool close_copy(int copy, bool ok, const char *path, struct error *err)
{
    return file_close_after(copy, ok) || error_from_errno(err, "cannot write %s", path);
}

bool mirror_process(struct mirror *mirror, int source, const struct spool_process *header, const char *copy_path,
                    struct error *err)
{
    struct pass pass = {source, open(copy_path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600), header->page_size, NULL, NULL};
    bool ok = pass.copy >= 0 && copy_news(&pass, mirror, header);
    /* Lustre and GPFS do not send the bytes even on closing, and the node may be gone a moment later. */
    ok = ok && (!arrlenu(pass.moved) || fdatasync(pass.copy) == 0 || errno == EINVAL);
    ok = close_copy(pass.copy, ok, copy_path, err);
    if (ok) {
        for (size_t i = 0; i < arrlenu(pass.moved); i++)
            fallocate(source, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)pass.moved[i].start,
                      (off_t)(pass.moved[i].end - pass.moved[i].start));
        mirror_free(mirror);
        *mirror = (struct mirror){MAX(header->claimed, header->header_size), pass.pending};
    } else {
        arrfree(pass.pending);
    }
    arrfree(pass.moved);
    return ok;
}

void mirror_free(struct mirror *mirror)
{
    arrfree(mirror->pending);
}

/* Copies what the copy lacks, and all from `changing_from` on. */
static bool update_file(const char *live, const char *kept, const char *name, uint64_t changing_from, struct error *err)
{
    char *source_path = path_join(live, name), *copy_path = path_join(kept, name);
    int source = open(source_path, O_RDONLY | O_CLOEXEC);
    struct stat original, copied;
    bool ok = (source >= 0 && fstat(source, &original) == 0) || error_from_errno(err, "%s", source_path);
    if (ok) {
        int copy = open(copy_path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
        ok = copy >= 0 && fstat(copy, &copied) == 0;
        bool has_shrunk = ok && original.st_size < copied.st_size;
        ok = ok &&
             copy_bytes(source, copy, has_shrunk ? 0 : MIN((uint64_t)copied.st_size, changing_from),
                        (uint64_t)original.st_size) &&
             (!has_shrunk || ftruncate(copy, original.st_size) == 0);
        ok = close_copy(copy, ok, copy_path, err);
    }
    if (source >= 0)
        close(source);
    free(source_path);
    free(copy_path);
    return ok;
}

bool mirror_run_files(const char *live, const char *kept, struct error *err)
{
    return update_file(live, kept, SPOOL_CONTROL_FILE, offsetof(struct spool_control, untraced_processes), err) &&
           update_file(live, kept, SPOOL_CLOCK_FILE, UINT64_MAX, err);
}
