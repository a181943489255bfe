#include "base/scratch.h"

#include "base/files.h"
#include "base/memory.h"

#include <errno.h>

bool scratch_open(struct buffer *scratch, const char *folder, struct error *err)
{
    int fd = file_open_scratch(folder, err);
    if (fd >= 0)
        buffer_attach(scratch, fd, folder);
    return fd >= 0;
}

bool scratch_flush(struct buffer *scratch, struct error *err)
{
    buffer_flush(scratch);
    errno = scratch->write_errno;
    return !errno || error_from_errno(err, "cannot write a scratch file in %s", scratch->label);
}

bool scratch_read(const struct buffer *scratch, void *bytes, size_t size, uint64_t offset, struct error *err)
{
    errno = EIO;
    return file_read_at(scratch->fd, bytes, size, offset) == (ssize_t)size ||
           error_from_errno(err, "cannot read a scratch file in %s", scratch->label);
}

bool scratch_copy(const struct buffer *scratch, struct buffer *out, struct error *err)
{
    enum { STEP = 240 << 10 }; /* fits the buffer of a file */
    for (uint64_t done = 0; done < scratch->drained; done += STEP) {
        size_t size = MIN(STEP, scratch->drained - done);
        if (!scratch_read(scratch, buffer_reserve(out, size), size, done, err))
            return false;
        out->length += size;
    }
    if (scratch->length)
        buffer_put(out, scratch->data, scratch->length);
    return true;
}
