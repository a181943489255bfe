#include "base/file_copy.h"

#include "base/files.h"
#include "base/memory.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { BLOCK_SIZE = 1 << 20 };

static bool copy_content(int from, int to)
{
    char *block = xmalloc(BLOCK_SIZE);
    ssize_t size;
    for (uint64_t offset = 0; (size = file_read_at(from, block, BLOCK_SIZE, offset)) > 0; offset += (uint64_t)size)
        if (!file_write_all(to, block, (size_t)size))
            break;
    free(block);
    return size == 0;
}

bool file_copy(const char *from, const char *to)
{
    struct stat status;
    int source = open(from, O_RDONLY | O_CLOEXEC);
    if (source < 0 || fstat(source, &status) != 0)
        return file_close_after(source, false);
    int target = open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, status.st_mode & 0777);
    bool ok = target >= 0 && copy_content(source, target);
    if (ok)
        futimens(target, (struct timespec[]){status.st_atim, status.st_mtim});
    return file_close_after(source, file_close_after(target, ok));
}

static bool same_content(int a, int b)
{
    char *blocks = xmalloc(2 * (size_t)BLOCK_SIZE);
    ssize_t size = 1;
    bool same = true;
    for (uint64_t offset = 0; same && size > 0; offset += (uint64_t)size) {
        size = file_read_at(a, blocks, BLOCK_SIZE, offset);
        same = size >= 0 && file_read_at(b, blocks + BLOCK_SIZE, BLOCK_SIZE, offset) == size &&
               memcmp(blocks, blocks + BLOCK_SIZE, (size_t)size) == 0;
    }
    free(blocks);
    return same;
}

bool file_is_copy(const char *copy, const char *original)
{
    struct stat status;
    if (lstat(copy, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    int a = open(copy, O_RDONLY | O_CLOEXEC), b = open(original, O_RDONLY | O_CLOEXEC);
    return file_close_after(a, file_close_after(b, a >= 0 && b >= 0 && same_content(a, b)));
}

bool file_sync(const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    return file_close_after(fd, fd >= 0 && fsync(fd) == 0);
}
