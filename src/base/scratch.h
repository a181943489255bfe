/* A buffer that drains into a nameless file, to be read back. Its `drained` is the file's size. */
#pragma once

#include "base/buffer.h"

bool scratch_open(struct buffer *scratch, const char *folder, struct error *err);

/* Writes all that was put, and reports any failure so far. */
bool scratch_flush(struct buffer *scratch, struct error *err);

bool scratch_read(const struct buffer *scratch, void *bytes, size_t size, uint64_t offset, struct error *err);

/* Appends all that was put, flushed or not. */
bool scratch_copy(const struct buffer *scratch, struct buffer *out, struct error *err);
