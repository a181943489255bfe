/*
 * Bytes on their way to memory or to a file. A zeroed buffer grows in memory; one with a file drains as it fills.
 * A failed write is remembered and reported by buffer_close(), so that emitters need no checks.
 */
#pragma once

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct buffer {
    char *data;
    size_t length, capacity;
    char *label; /* what errors call the file; NULL in memory */
    int fd, write_errno;
    uint64_t drained; /* bytes that went to the file */
    bool is_output;   /* nobody reads it while it is open, so an outflow may write it */
    struct outflow *outflow;
};

/* Creates or empties a file. If it grows large, it is written as outflow.h says. */
bool buffer_open(struct buffer *buffer, const char *path, struct error *err);

/* Takes over a descriptor; buffer_close() closes it unless it is a standard stream. */
void buffer_attach(struct buffer *buffer, int fd, const char *label);

void buffer_flush(struct buffer *buffer);

/* Flushes, closes and frees. Leaves the buffer zeroed, whatever the result. */
bool buffer_close(struct buffer *buffer, struct error *err);

/* Closes and frees without flushing. Leaves the buffer zeroed. */
void buffer_free(struct buffer *buffer);

/* Memory buffers: the content with a NUL after it, valid until the next change. */
const char *buffer_text(struct buffer *buffer);

/* Memory buffers: the content as a string that the caller frees. Leaves the buffer zeroed. */
char *buffer_take(struct buffer *buffer);

void buffer_make_room(struct buffer *buffer, size_t size);

/* Room for `size` bytes. Fill some, then pass their end to buffer_commit(). */
static inline char *buffer_reserve(struct buffer *buffer, size_t size)
{
    if (__builtin_expect(buffer->capacity - buffer->length <= size, 0))
        buffer_make_room(buffer, size);
    return buffer->data + buffer->length;
}

static inline void buffer_commit(struct buffer *buffer, const char *end)
{
    buffer->length = (size_t)(end - buffer->data);
}

static inline void buffer_put(struct buffer *buffer, const void *bytes, size_t size)
{
    memcpy(buffer_reserve(buffer, size), bytes, size);
    buffer->length += size;
}

static inline void buffer_put_char(struct buffer *buffer, char c)
{
    buffer_put(buffer, &c, 1);
}

static inline void buffer_put_text(struct buffer *buffer, const char *text)
{
    buffer_put(buffer, text, strlen(text));
}

enum { DECIMAL_ROOM = 24 };

/* Writes `value` in decimal and returns its end. May scribble on up to DECIMAL_ROOM bytes. */
char *format_u64(char *to, uint64_t value);

static inline void buffer_put_u64(struct buffer *buffer, uint64_t value)
{
    buffer_commit(buffer, format_u64(buffer_reserve(buffer, DECIMAL_ROOM), value));
}

static inline void buffer_put_i64(struct buffer *buffer, int64_t value)
{
    if (value < 0)
        buffer_put_char(buffer, '-');
    buffer_put_u64(buffer, value < 0 ? -(uint64_t)value : (uint64_t)value);
}

/* Lower-case digits without a prefix, padded with zeros to `min_digits` (1 to 16). */
void buffer_put_hex(struct buffer *buffer, uint64_t value, unsigned min_digits);

/* The shortest decimal that reads back as the same number. */
void buffer_put_double(struct buffer *buffer, double value);

/* The same, but a whole number ends in ".0", so that readers take it for a real one. */
void buffer_put_real(struct buffer *buffer, double value);

/* As printf()'s %.*f and %.*e, several times as fast. `decimals` is from 0 to 9. */
void buffer_put_fixed(struct buffer *buffer, double value, int decimals);
void buffer_put_scientific(struct buffer *buffer, double value, int decimals);

void buffer_printf(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2);
