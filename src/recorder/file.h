/* Creates a process's file in the spool. This is the recorder's inside, not for probes. */
#pragma once

#include "spool/process.h"

#include <limits.h>

struct process_file {
    struct spool_process *header;
    /* One mapped page, at header->claimed. Growing this mapping yields the next chunk and the page after it, so the
     * file needs neither a descriptor, which programs close, nor a large reservation of addresses. */
    char *frontier;
    uint64_t size, limit; /* its length, and the most that it may become */
    bool needs_keeper;    /* to lengthen it */
    char path[PATH_MAX];
};

/* The run's control page; NULL if there is none of this version. */
struct spool_control *file_map_control(const char *folder);

/* Creates, locks and maps the file, and closes it. Returns 0 or an errno value. */
int file_create(struct process_file *file, const char *folder, const struct spool_control *control, uint64_t gate);

/* Makes the file at least so long, which is within its limit. May wait for the keeper. One caller at a time. */
bool file_lengthen(struct process_file *file, struct spool_live *live, uint64_t least);

/* Maps `size` bytes from the frontier on, and moves that; NULL on failure. One caller at a time. */
char *file_map_more(struct process_file *file, size_t size);

/* Maps and claims the next `size` bytes; NULL on failure. One caller at a time. */
char *file_advance(struct process_file *file, size_t size);

/* Makes the disk hold room for mapped bytes, so that writing them cannot raise SIGBUS. */
bool file_back(const struct process_file *file, char *memory, uint64_t offset, size_t size);
