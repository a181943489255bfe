/* Opens the next file on another thread while one is read: for a small database, that is most of the work. */
#pragma once

#include "base/conveyor.h"
#include "cli/input/input_files.h"

struct opened_file {
    const struct input_file *file;
    void *opened;
};

/* Zero it first. */
struct read_ahead {
    struct conveyor *opener;
    struct opened_file spent, current, next;
};

/* Starts on `next`, which may be NULL. Returns feed.opened for the `next` of the last call, valid until the next. */
void *read_ahead_step(struct read_ahead *ahead, const struct input_file *next);

void read_ahead_close(struct read_ahead *ahead);
