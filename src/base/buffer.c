#include "base/buffer.h"

#include "base/files.h"
#include "base/memory.h"
#include "base/outflow.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

enum { FILE_BUFFER_SIZE = 256 << 10, LARGE_FILE_SIZE = 4 << 20 };

bool buffer_open(struct buffer *buffer, const char *path, struct error *err)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (fd < 0)
        return error_from_errno(err, "%s", path);
    buffer_attach(buffer, fd, path_base_name(path));
    buffer->is_output = true;
    return true;
}

void buffer_attach(struct buffer *buffer, int fd, const char *label)
{
    *buffer = (struct buffer){
        .data = xmalloc(FILE_BUFFER_SIZE), .capacity = FILE_BUFFER_SIZE, .label = xstrdup(label), .fd = fd};
}

static void drain(struct buffer *buffer)
{
    if (!buffer->label)
        return;
    if (!buffer->outflow && buffer->is_output && buffer->drained >= LARGE_FILE_SIZE)
        buffer->outflow = outflow_start(buffer->fd, buffer->drained);
    if (!buffer->write_errno && buffer->outflow)
        buffer->write_errno = outflow_send(buffer->outflow, buffer);
    else if (!buffer->write_errno && !file_write_all(buffer->fd, buffer->data, buffer->length))
        buffer->write_errno = errno;
    buffer->drained += buffer->length;
    buffer->length = 0;
}

void buffer_flush(struct buffer *buffer)
{
    drain(buffer);
    if (!buffer->write_errno && buffer->outflow)
        buffer->write_errno = outflow_wait(buffer->outflow);
}

void buffer_make_room(struct buffer *buffer, size_t size)
{
    drain(buffer);
    if (buffer->capacity - buffer->length > size)
        return;
    buffer->capacity = MAX(buffer->capacity * 2, buffer->length + size + 64);
    buffer->data = xrealloc(buffer->data, buffer->capacity);
}

/* Network file systems report a full disk as late as close(). */
static void close_file(struct buffer *buffer)
{
    outflow_stop(buffer->outflow);
    buffer->outflow = NULL;
    if (buffer->label && buffer->fd > STDERR_FILENO && close(buffer->fd) != 0 && !buffer->write_errno)
        buffer->write_errno = errno;
    buffer->fd = -1;
}

bool buffer_close(struct buffer *buffer, struct error *err)
{
    buffer_flush(buffer);
    close_file(buffer);
    errno = buffer->write_errno;
    bool ok = !buffer->write_errno || error_from_errno(err, "%s", buffer->label);
    buffer_free(buffer);
    return ok;
}

void buffer_free(struct buffer *buffer)
{
    close_file(buffer);
    free(buffer->data);
    free(buffer->label);
    *buffer = (struct buffer){0};
}

const char *buffer_text(struct buffer *buffer)
{
    *buffer_reserve(buffer, 1) = '\0';
    return buffer->data;
}

char *buffer_take(struct buffer *buffer)
{
    buffer_text(buffer);
    char *text = buffer->data;
    *buffer = (struct buffer){0};
    return text;
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
    for (size_t room = 128;;) {
        va_list arguments;
        va_start(arguments, format);
        int length = vsnprintf(buffer_reserve(buffer, room), room, format, arguments);
        va_end(arguments);
        if (length < 0)
            return;
        if ((size_t)length < room) {
            buffer->length += (size_t)length;
            return;
        }
        room = (size_t)length + 1;
    }
}
