/* A file read once from its start. If it is compressed with gzip or zstd, another thread unpacks it meanwhile;
 * one that unpacks to far more than any trace does is refused. */
#pragma once

#include "base/buffer.h"

struct source;

/* No value of an input is larger, in any format. */
enum { LARGEST_VALUE = 64 << 20 };

/* Says that one is; returns false. */
bool source_refuse_value(struct error *err);

/* With `shows_progress`, the bytes taken from the file go to progress_advance(). NULL on failure. */
struct source *source_open(const char *path, bool shows_progress, struct error *err);

/* NULL is allowed. */
void source_close(struct source *source);

/* Appends the first `size` bytes of the unpacked content, or all there are. `packer`, unless it is NULL, gets
 * "gzip", "zstd" or NULL. */
bool source_read_head(const char *path, size_t size, struct buffer *head, const char **packer, struct error *err);

bool source_is_packed(const char *path);

/* The path without a final .gz or .zst; the caller frees it. */
char *source_plain_name(const char *path);

/* Writes the whole unpacked content to a descriptor, which errors call `label`. */
bool source_unpack_to(const char *path, int fd, const char *label, struct error *err);

/* The part of a source that a parser is looking at. Set `source` and zero the rest. */
struct source_window {
    struct source *source;
    char *data;
    char *next, *end; /* the unread bytes; SOURCE_PADDING zeros follow them */
    size_t capacity;
    uint64_t offset; /* of `data` in the content */
    bool is_at_end;  /* no bytes follow `end` */
};

enum { SOURCE_PADDING = 16 };

/* Moves the unread bytes to the front and adds more, unless is_at_end comes true. Holds at most LARGEST_VALUE. */
bool source_window_extend(struct source_window *window, struct error *err);

/* Closes the source too. */
void source_window_free(struct source_window *window);
