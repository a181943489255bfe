#include "launch/live_files.h"

#include "base/array.h"
#include "base/files.h"
#include "base/map.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

bool live_file_read_header(int fd, struct spool_process *header)
{
    struct stat status;
    return file_read_at(fd, header, sizeof *header, 0) == sizeof *header && header->magic == SPOOL_PROCESS_MAGIC &&
           header->page_size >= sizeof *header && fstat(fd, &status) == 0 &&
           MAX(header->claimed, header->header_size) <= (uint64_t)status.st_size;
}

bool live_file_is_same_chunk(const struct spool_chunk *a, const struct spool_chunk *b)
{
    return a->magic == b->magic && a->stream == b->stream && a->sequence == b->sequence;
}

bool live_file_read_chunk(int fd, uint32_t page_size, uint64_t offset, uint64_t end, struct spool_chunk *chunk)
{
    struct spool_chunk first;
    if (file_read_at(fd, &first, sizeof first, offset) != sizeof first || first.magic != SPOOL_CHUNK_MAGIC)
        return false;
    /* A read is not atomic. The second one is at least as new as the magic and the seal that the first one saw. */
    if (file_read_at(fd, chunk, sizeof *chunk, offset) != sizeof *chunk || chunk->magic != SPOOL_CHUNK_MAGIC)
        return false;
    chunk->sealed = first.sealed && live_file_is_same_chunk(&first, chunk);
    return chunk->size && chunk->size % page_size == 0 && chunk->size <= end - offset &&
           chunk->committed <= chunk->size;
}

struct found_chunk *live_file_find_chunks(int fd, const struct spool_process *header)
{
    struct found_chunk *chunks = NULL, found = {.offset = header->header_size};
    uint64_t end = header->ring_size ? header->header_size + header->ring_size : header->claimed;
    while (found.offset < header->claimed) {
        if (live_file_read_chunk(fd, header->page_size, found.offset, end, &found.header)) {
            arrput(chunks, found);
            found.offset += found.header.size;
            continue;
        }
        off_t next = lseek(fd, (off_t)(found.offset + header->page_size), SEEK_DATA);
        if (next < 0)
            break;
        found.offset = (uint64_t)next / header->page_size * header->page_size;
    }
    return chunks;
}

int live_file_open(const char *folder, const struct live_file *file)
{
    return file_open_in(folder, file->name, O_RDWR);
}

struct live_file *live_files_list(const char *folder)
{
    struct live_file *files = NULL;
    char **names = NULL;
    struct error ignored;
    folder_list(folder, &names, &ignored);
    for (size_t i = 0; i < arrlenu(names); i++) {
        struct live_file file = {.name = names[i]};
        int fd = path_ends_with(file.name, SPOOL_PROCESS_SUFFIX) ? live_file_open(folder, &file) : -1;
        if (fd >= 0 && live_file_read_header(fd, &file.header))
            arrput(files, file);
        else
            free(file.name);
        if (fd >= 0)
            close(fd);
    }
    arrfree(names);
    return files;
}

void live_files_free(struct live_file *files)
{
    for (size_t i = 0; i < arrlenu(files); i++)
        free(files[i].name);
    arrfree(files);
}

void live_files_choose(struct live_file *files, uint32_t root, bool with_descendants)
{
    struct map chosen = {0};
    map_put(&chosen, root, 1);
    for (size_t known = 0; known < chosen.count;) {
        known = chosen.count;
        for (struct live_file *file = files; file < files + arrlenu(files); file++) {
            if (root && with_descendants && map_get(&chosen, file->header.parent_pid))
                map_put(&chosen, file->header.pid, 1);
            file->is_chosen = !root || map_get(&chosen, file->header.pid);
        }
    }
    map_free(&chosen);
}
