#include "launch/panel.h"

#include "base/array.h"
#include "base/files.h"
#include "launch/live_files.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

enum lock { LOCK_VISIT, LOCK_CAPTURE }; /* bytes of the control file */

enum { WAKE_PATIENCE_S = 10, WAKE_CALL_PERIOD_US = 5000 };

bool panel_open(struct panel *panel, const char *folder, struct error *err)
{
    *panel = (struct panel){.folder = folder, .fd = file_open_in(folder, SPOOL_CONTROL_FILE, O_RDWR)};
    if (panel->fd < 0)
        return error_from_errno(err, "cannot open the spool %s", folder);
    struct spool_control copy;
    if (file_read_at(panel->fd, &copy, sizeof copy, 0) != sizeof copy || copy.magic != SPOOL_CONTROL_MAGIC ||
        copy.version != SPOOL_VERSION)
        return error_set(err, "%s is not a spool of this version of weft", folder);
    void *memory = mmap(NULL, sizeof copy, PROT_READ | PROT_WRITE, MAP_SHARED, panel->fd, 0);
    if (memory == MAP_FAILED)
        return error_from_errno(err, "cannot map the spool %s", folder);
    panel->control = memory;
    return true;
}

void panel_close(struct panel *panel)
{
    if (panel->control)
        munmap(panel->control, sizeof *panel->control);
    if (panel->fd >= 0)
        close(panel->fd);
    *panel = (struct panel){.fd = -1};
}

static bool lock(const struct panel *panel, int command, enum lock which, short type)
{
    return fcntl(panel->fd, command, &(struct flock){.l_type = type, .l_start = which, .l_len = 1}) == 0;
}

/* Where the file system has no locks, everybody gets them. */
static bool try_lock(const struct panel *panel, enum lock which)
{
    return lock(panel, F_OFD_SETLK, which, F_WRLCK) || (errno != EAGAIN && errno != EACCES);
}

void panel_visit(const struct panel *panel)
{
    while (!lock(panel, F_OFD_SETLKW, LOCK_VISIT, F_RDLCK) && errno == EINTR)
        continue;
}

bool panel_has_visitors(const struct panel *panel)
{
    struct flock wanted = {.l_type = F_WRLCK, .l_start = LOCK_VISIT, .l_len = 1};
    return fcntl(panel->fd, F_OFD_GETLK, &wanted) == 0 && wanted.l_type == F_RDLCK;
}

bool panel_exclude(const struct panel *panel)
{
    return try_lock(panel, LOCK_VISIT);
}

void panel_admit(const struct panel *panel)
{
    lock(panel, F_OFD_SETLK, LOCK_VISIT, F_UNLCK);
}

bool panel_reserve_capture(const struct panel *panel)
{
    return try_lock(panel, LOCK_CAPTURE);
}

/* NULL if the file is gone. */
static struct spool_process *map_header(const struct panel *panel, const struct live_file *file, bool *is_alive)
{
    int fd = live_file_open(panel->folder, file);
    if (fd < 0)
        return NULL;
    void *header = mmap(NULL, sizeof(struct spool_process), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (is_alive)
        *is_alive = spool_file_is_written(fd);
    close(fd);
    return header == MAP_FAILED ? NULL : header;
}

static bool call_resting(const struct panel *panel, const struct live_file *file)
{
    bool is_alive = false;
    struct spool_process *header = map_header(panel, file, &is_alive);
    bool is_resting = header && is_alive && spool_call_resting(&header->rest);
    if (header)
        munmap(header, sizeof *header);
    return is_resting;
}

/* All are called each time, or the first to wake would rest again before the last. */
uint32_t panel_wake(const struct panel *panel, uint32_t root, bool with_descendants)
{
    struct live_file *files = live_files_list(panel->folder);
    live_files_choose(files, root, with_descendants);
    uint64_t deadline_ns = spool_clock_ns(CLOCK_MONOTONIC) + WAKE_PATIENCE_S * 1000000000ULL;
    uint32_t sleeper = 0;
    do {
        if (sleeper)
            usleep(WAKE_CALL_PERIOD_US);
        sleeper = 0;
        for (const struct live_file *file = files; file < files + arrlenu(files); file++)
            if (file->is_chosen && call_resting(panel, file))
                sleeper = file->header.pid;
    } while (sleeper && spool_clock_ns(CLOCK_MONOTONIC) < deadline_ns);
    live_files_free(files);
    return sleeper;
}

static void set_gate(const struct panel *panel, const struct live_file *file, uint64_t domains)
{
    struct spool_process *header = map_header(panel, file, NULL);
    if (header) {
        spool_open_gate(header, domains);
        munmap(header, sizeof *header);
    }
}

void panel_capture(const struct panel *panel, uint64_t domains, uint32_t root, bool with_descendants)
{
    /* A process that starts meanwhile cannot tell whose descendant it is. It records, and is left out later. */
    struct spool_live *live = &panel->control->live;
    if (domains) {
        __atomic_fetch_add(&live->captures, 1, __ATOMIC_SEQ_CST);
        __atomic_store_n(&live->capture_pid, with_descendants ? 0 : root, __ATOMIC_SEQ_CST);
    }
    __atomic_store_n(&live->capture_domains, domains, __ATOMIC_SEQ_CST);
    __atomic_thread_fence(__ATOMIC_SEQ_CST);

    struct live_file *files = live_files_list(panel->folder);
    live_files_choose(files, root, with_descendants);
    for (size_t i = 0; i < arrlenu(files); i++)
        set_gate(panel, &files[i], files[i].is_chosen ? domains : 0);
    live_files_free(files);
}

static void tidy_file(int fd, const struct spool_process *header, uint64_t now_ticks)
{
    struct found_chunk *chunks = live_file_find_chunks(fd, header);
    if (pwrite(fd, &now_ticks, sizeof now_ticks, offsetof(struct spool_process, from_ticks)) == sizeof now_ticks)
        for (const struct found_chunk *chunk = chunks; chunk < chunks + arrlenu(chunks); chunk++)
            if (chunk->header.sealed && !(chunk->header.flags & SPOOL_CHUNK_DEFINITIONS))
                fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)chunk->offset, chunk->header.size);
    arrfree(chunks);
}

void panel_tidy(const struct panel *panel, bool after_capture)
{
    static const uint64_t no_losses[SPOOL_LOSS_SLOTS];
    uint64_t now_ticks = spool_ticks(panel->control->clock);
    struct live_file *files = live_files_list(panel->folder);
    for (const struct live_file *file = files; file < files + arrlenu(files); file++) {
        int fd = file->header.claimed > file->header.header_size ? live_file_open(panel->folder, file) : -1;
        if (fd >= 0) {
            if (after_capture)
                file_write_at(fd, no_losses, sizeof no_losses, offsetof(struct spool_process, losses));
            tidy_file(fd, &file->header, now_ticks);
            close(fd);
        }
    }
    live_files_free(files);
}
