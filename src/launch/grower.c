#include "launch/grower.h"

#include "base/array.h"
#include "launch/live_files.h"
#include "launch/panel.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

struct grower {
    int folder_fd;
    char *folder; /* by way of the descriptor */
    struct panel panel;
    pthread_t thread;
    atomic_bool stopping;
};

static void lengthen(int fd)
{
    struct spool_process *header = mmap(NULL, sizeof *header, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (header == MAP_FAILED)
        return;
    uint64_t wanted = __atomic_load_n(&header->wanted_length, __ATOMIC_ACQUIRE);
    struct stat status;
    if (fstat(fd, &status) == 0 && (wanted <= (uint64_t)status.st_size || ftruncate(fd, (off_t)wanted) == 0))
        __atomic_store_n(&header->granted_length, wanted, __ATOMIC_RELAXED);
    __atomic_compare_exchange_n(&header->wanted_length, &wanted, 0, false, __ATOMIC_RELEASE, __ATOMIC_RELAXED);
    munmap(header, sizeof *header);
}

static void lengthen_all(const char *folder)
{
    struct live_file *files = live_files_list(folder);
    for (const struct live_file *file = files; file < files + arrlenu(files); file++) {
        int fd = file->header.wanted_length ? live_file_open(folder, file) : -1;
        if (fd >= 0) {
            lengthen(fd);
            close(fd);
        }
    }
    live_files_free(files);
}

static void *serve(void *argument)
{
    struct grower *grower = argument;
    uint32_t *requests = &grower->panel.control->live.length_requests;
    for (uint32_t seen = 0;; lengthen_all(grower->folder)) {
        spool_await_request(requests, seen, NULL);
        seen = __atomic_load_n(requests, __ATOMIC_ACQUIRE);
        if (grower->stopping)
            return NULL;
    }
}

static void release(struct grower *grower)
{
    panel_close(&grower->panel);
    if (grower->folder_fd >= 0)
        close(grower->folder_fd);
    free(grower->folder);
    free(grower);
}

struct grower *grower_start(const char *folder)
{
    struct grower *grower = xcalloc(1, sizeof *grower);
    grower->folder_fd = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    grower->folder = xasprintf("/proc/self/fd/%d", grower->folder_fd);
    if (panel_open(&grower->panel, grower->folder, &(struct error){0}) &&
        pthread_create(&grower->thread, NULL, serve, grower) == 0)
        return grower;
    release(grower);
    return NULL;
}

void grower_stop(struct grower *grower)
{
    if (!grower)
        return;
    grower->stopping = true;
    spool_make_request(&grower->panel.control->live.length_requests);
    pthread_join(grower->thread, NULL);
    release(grower);
}
