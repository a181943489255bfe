/* Looks into process files (spool/process.h) while their processes may be writing them. */
#pragma once

#include "spool/process.h"

/* False if the file has no sound header, or none yet. */
bool live_file_read_header(int fd, struct spool_process *header);

/* The header of the chunk at `offset`, which must end by `end`; false if none is there. If it says `sealed`, it is
 * final. */
bool live_file_read_chunk(int fd, uint32_t page_size, uint64_t offset, uint64_t end, struct spool_chunk *chunk);

/* Whether two headers that were read at one offset are those of the same chunk. */
bool live_file_is_same_chunk(const struct spool_chunk *a, const struct spool_chunk *b);

struct found_chunk {
    uint64_t offset;
    struct spool_chunk header;
};

/* An array of at least those that were there all through the call. */
struct found_chunk *live_file_find_chunks(int fd, const struct spool_process *header);

struct live_file {
    char *name;
    struct spool_process header;
    bool is_chosen;
};

/* An array of the folder's files that have a header. */
struct live_file *live_files_list(const char *folder);
void live_files_free(struct live_file *files);

/* Marks the files of `root`, which is a pid or 0 for all, and perhaps those of its descendants. */
void live_files_choose(struct live_file *files, uint32_t root, bool with_descendants);

/* For reading and writing; -1 if it is gone. */
int live_file_open(const char *folder, const struct live_file *file);
