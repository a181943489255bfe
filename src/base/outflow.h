/*
 * The rest of a large output file, written on a thread of its own while the next bytes are being made. Once the file is
 * huge, what has reached the disk leaves the page cache: it would crowd out the job's data, and fresh memory costs
 * several times as much to fill as memory that was just in use. A slow disk is never waited for.
 */
#pragma once

#include "base/buffer.h"

struct outflow;

/* `size` bytes of the file are written. The descriptor stays the caller's. */
struct outflow *outflow_start(int fd, uint64_t size);

/* Takes the content of `full`, and leaves it other memory. These two return the errno of a failed write, or 0. */
int outflow_send(struct outflow *outflow, struct buffer *full);
int outflow_wait(struct outflow *outflow);

/* Drops what is not yet written. NULL is allowed. */
void outflow_stop(struct outflow *outflow);
