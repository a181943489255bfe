#include "recorder/file.h"

#include "recorder/process.h"
#include "spool/environment.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

enum { HEADER_LIMIT = 2 << 20, STAT_FIELD_START_TIME = 22 };

enum {
    FIRST_ROOM = 128 << 10,
    LARGEST_STEP = 256 << 20,
    LEAST_ASKED_STEP = 16 << 20, /* asking the keeper may take a turn of the scheduler */
    ANSWER_POLL_NS = 50000,
    ANSWER_PATIENCE_S = 5,
};

enum { LASTING_SHARE = 16, LASTING_LIMIT = 1 << 20 }; /* of a ring's file */

struct spool_control *file_map_control(const char *folder)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/" SPOOL_CONTROL_FILE, folder);
    int fd = open(path, O_RDWR | O_CLOEXEC);
    if (fd < 0)
        return NULL;
    struct spool_control *control = MAP_FAILED;
    if (lseek(fd, 0, SEEK_END) >= (off_t)sizeof *control)
        control = mmap(NULL, sizeof *control, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    close(fd);
    if (control == MAP_FAILED)
        return NULL;
    if (control->magic == SPOOL_CONTROL_MAGIC && control->version == SPOOL_VERSION)
        return control;
    munmap(control, sizeof *control);
    return NULL;
}

/* Into zeroed memory. Returns the size of the text, with a final NUL. */
static uint32_t read_proc_file(const char *path, char *text, size_t room)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return 0;
    ssize_t size = read(fd, text, room - 1);
    close(fd);
    return size <= 0 ? 0 : (uint32_t)size + (text[size - 1] != '\0');
}

static uint64_t birth_ns(void)
{
    char text[512] = "";
    read_proc_file("/proc/self/stat", text, sizeof text);
    const char *field = strrchr(text, ')'); /* the end of the second, which may hold spaces */
    for (int number = 2; field && number < STAT_FIELD_START_TIME; number++)
        field = strchr(field + 1, ' ');
    return field ? strtoull(field, NULL, 10) * (1000000000 / (uint64_t)sysconf(_SC_CLK_TCK)) : 0;
}

static bool keeps_variable(const struct spool_control *control, const char *entry)
{
    for (const char *name = control->extra_variables; *name; name += strlen(name) + 1)
        if (spool_variable_matches(entry, name))
            return true;
    return control->store_environment || spool_variable_is_public(entry);
}

/* `header` is HEADER_LIMIT zeroed bytes. */
static void describe_process(struct spool_process *header, const struct spool_control *control)
{
    header->version = SPOOL_VERSION;
    header->page_size = (uint32_t)getpagesize();
    header->pid = (uint32_t)getpid();
    header->parent_pid = (uint32_t)getppid();
    header->group_id = (uint32_t)getpgrp();
    header->session_id = (uint32_t)getsid(0);
    header->pid_namespace = spool_own_namespace("pid");
    header->time_namespace = spool_own_namespace("time");
    header->birth_ns = birth_ns();
    header->attached = spool_sample_clock(control->clock);
    header->alive_ticks = header->attached.ticks;

    char *text = (char *)(header + 1), *limit = (char *)header + HEADER_LIMIT;
    text += header->folder_size = getcwd(text, PATH_MAX) ? (uint32_t)strlen(text) + 1 : 0;
    text += header->arguments_size = read_proc_file("/proc/self/cmdline", text, SPOOL_ARGUMENTS_LIMIT + 2);
    for (char **entry = environ; entry && *entry; entry++) {
        size_t size = strlen(*entry) + 1;
        if (size <= (size_t)(limit - text) && keeps_variable(control, *entry)) {
            text = mempcpy(text, *entry, size);
            header->environment_size += (uint32_t)size;
        }
    }
    size_t pages = ((size_t)(text - (char *)header) + header->page_size - 1) / header->page_size;
    header->claimed = header->header_size = pages * header->page_size;
    header->magic = SPOOL_PROCESS_MAGIC;
}

/* Going past it would raise SIGXFSZ. */
static uint64_t length_limit(void)
{
    struct rlimit limit = {.rlim_cur = RLIM_INFINITY};
    getrlimit(RLIMIT_FSIZE, &limit);
    return limit.rlim_cur;
}

static uint64_t at_most(uint64_t value, uint64_t limit)
{
    return value < limit ? value : limit;
}

/* Divides what follows the header's text between the lasting slots and the ring. */
static bool plan_ring(struct spool_process *header, uint64_t file_size)
{
    uint64_t page_mask = header->page_size - 1, room = (file_size - header->header_size) & ~page_mask;
    uint64_t share = room / LASTING_SHARE & ~page_mask;
    header->lasting_size = share < LASTING_LIMIT ? (uint32_t)share : LASTING_LIMIT;
    header->claimed = header->header_size += header->lasting_size;
    header->ring_size = room - header->lasting_size;
    header->from_ticks = header->attached.ticks;
    errno = EFBIG;
    return header->ring_size;
}

static bool map_file(struct process_file *file, int fd, struct spool_process *header, uint64_t keep_bytes)
{
    size_t text_end = header->header_size;
    flock(fd, LOCK_EX);
    file->limit = length_limit();
    file->size = at_most(keep_bytes ? keep_bytes : text_end + FIRST_ROOM, file->limit);
    errno = EFBIG;
    if (file->size < text_end || ftruncate(fd, (off_t)file->size) != 0 ||
        (keep_bytes && !plan_ring(header, file->size)))
        return false;
    errno = ENOSPC; /* what a short write means */
    if (pwrite(fd, header, text_end, 0) != (ssize_t)text_end)
        return false;
    size_t size = header->header_size + header->page_size;
    char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (memory == MAP_FAILED)
        return false;

    /* Every chunk inherits these. Without MADV_RANDOM the first fault would fill megabytes of cache with zeros. */
    madvise(memory, size, MADV_DONTFORK);
    madvise(memory, size, MADV_DONTDUMP);
    madvise(memory, size, MADV_RANDOM);
    file->header = (struct spool_process *)memory;
    file->frontier = memory + header->header_size;
    return true;
}

int file_create(struct process_file *file, const char *folder, const struct spool_control *control, uint64_t gate)
{
    struct spool_process *header = process_map_memory(HEADER_LIMIT);
    if (!header)
        return ENOMEM;
    describe_process(header, control);
    header->gate = gate;

    int fd;
    unsigned image = 0;
    do {
        snprintf(file->path, sizeof file->path, "%s/%u-%u" SPOOL_PROCESS_SUFFIX, folder, header->pid, image++);
        fd = open(file->path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    } while (fd < 0 && errno == EEXIST);

    int failure = fd >= 0 && map_file(file, fd, header, control->keep_bytes) ? 0 : errno;
    if (fd >= 0 && failure)
        unlink(file->path);
    if (fd >= 0)
        close(fd);
    munmap(header, HEADER_LIMIT);
    return failure;
}

static uint64_t ask_keeper(struct spool_process *header, struct spool_live *live, uint64_t length)
{
    __atomic_store_n(&header->wanted_length, length, __ATOMIC_RELEASE);
    spool_make_request(&live->length_requests);
    /* Counted in naps, so that the time for which the whole job is stopped does not count. */
    for (long nap_ns = ANSWER_POLL_NS, waited_ns = 0;
         __atomic_load_n(&header->wanted_length, __ATOMIC_ACQUIRE) && waited_ns < ANSWER_PATIENCE_S * 1000000000L;
         waited_ns += nap_ns, nap_ns += nap_ns / 8)
        nanosleep(&(struct timespec){.tv_nsec = nap_ns}, NULL);
    return __atomic_load_n(&header->granted_length, __ATOMIC_RELAXED);
}

bool file_lengthen(struct process_file *file, struct spool_live *live, uint64_t least)
{
    if (least <= file->size)
        return true;
    uint64_t length = at_most(least + at_most(least, LARGEST_STEP), file->limit);
    /* Once it has asked it always asks: a late answer must not cut the file short. */
    file->needs_keeper = file->needs_keeper || length > length_limit() || truncate(file->path, (off_t)length) != 0;
    if (file->needs_keeper)
        length = ask_keeper(file->header, live, length + at_most(LEAST_ASKED_STEP, file->limit - length));
    if (length > file->size)
        file->size = length;
    return least <= file->size;
}

char *file_map_more(struct process_file *file, size_t size)
{
    size_t page_size = file->header->page_size;
    char *memory = mremap(file->frontier, page_size, size + page_size, MREMAP_MAYMOVE);
    if (memory == MAP_FAILED)
        return NULL;
    file->frontier = memory + size;
    return memory;
}

char *file_advance(struct process_file *file, size_t size)
{
    char *memory = file_map_more(file, size);
    if (memory)
        __atomic_store_n(&file->header->claimed, file->header->claimed + size, __ATOMIC_RELEASE);
    return memory;
}

bool file_back(const struct process_file *file, char *memory, uint64_t offset, size_t size)
{
    if (size >= (256 << 10))
        madvise(memory, size, MADV_NORMAL);
    if (madvise(memory, size, MADV_POPULATE_WRITE) == 0)
        return true;
    if (errno != EINVAL)
        return false;

    /* Before Linux 5.14. */
    int fd = open(file->path, O_RDWR | O_CLOEXEC);
    if (fd < 0)
        return false;
    errno = posix_fallocate(fd, (off_t)offset, (off_t)size);
    bool ok = errno == 0;
    close(fd);
    return ok;
}
