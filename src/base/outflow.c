#include "base/outflow.h"

#include "base/conveyor.h"
#include "base/files.h"
#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>

enum { CACHED_SIZE = 256 << 20, RELEASE_STEP = 8 << 20 };

struct outflow {
    int fd, write_errno;
    struct conveyor *writer, *releaser;
    uint64_t size, released; /* `released` changes only while the releaser rests */
    atomic_bool is_releasing;
};

/* The advice starts the write-back of new pages, and drops those that earlier calls have got to the disk. */
static bool release_pages(void *context, const struct buffer *message, struct error *err)
{
    (void)message, (void)err;
    struct outflow *outflow = context;
    posix_fadvise(outflow->fd, CACHED_SIZE, (off_t)(outflow->released - CACHED_SIZE), POSIX_FADV_DONTNEED);
    outflow->is_releasing = false;
    return true;
}

static bool write_message(void *context, const struct buffer *message, struct error *err)
{
    struct outflow *outflow = context;
    if (!file_write_all(outflow->fd, message->data, message->length)) {
        outflow->write_errno = errno;
        return false;
    }
    outflow->size += message->length;
    if (outflow->is_releasing || outflow->size < outflow->released + RELEASE_STEP)
        return true;
    if (!outflow->releaser)
        outflow->releaser = conveyor_start(release_pages, outflow);
    outflow->released = MIN(outflow->size, outflow->released + 4 * RELEASE_STEP);
    outflow->is_releasing = true;
    conveyor_prepare(outflow->releaser, err);
    conveyor_send(outflow->releaser);
    return true;
}

struct outflow *outflow_start(int fd, uint64_t size)
{
    struct outflow *outflow = xmalloc(sizeof *outflow);
    *outflow = (struct outflow){.fd = fd, .size = size, .released = CACHED_SIZE};
    outflow->writer = conveyor_start(write_message, outflow);
    return outflow;
}

int outflow_send(struct outflow *outflow, struct buffer *full)
{
    struct error unused;
    struct buffer *message = conveyor_prepare(outflow->writer, &unused);
    if (!message)
        return outflow->write_errno;
    struct buffer spare = *message;
    if (spare.capacity < full->capacity) {
        free(spare.data);
        spare = (struct buffer){.data = xmalloc(full->capacity), .capacity = full->capacity};
    }
    *message = (struct buffer){.data = full->data, .length = full->length, .capacity = full->capacity};
    full->data = spare.data;
    full->capacity = spare.capacity;
    conveyor_send(outflow->writer);
    return 0;
}

int outflow_wait(struct outflow *outflow)
{
    struct error unused;
    return conveyor_drain(outflow->writer, &unused) ? 0 : outflow->write_errno;
}

void outflow_stop(struct outflow *outflow)
{
    if (!outflow)
        return;
    conveyor_stop(outflow->writer);
    if (outflow->releaser)
        conveyor_stop(outflow->releaser);
    free(outflow);
}
