/* From what the user named (files, folders, patterns, packages and their indexes) to a list of trace files. */
#pragma once

#include "cli/input/input_formats.h"
#include "cli/options/options.h"

struct input_file {
    char *path;
    const struct input_format *format;
    char **parts;  /* array: `path` and the other files of its run, if the format has parts */
    bool is_named; /* by the user, and not just found in a folder */
    uint64_t size;
    time_t modified;
    struct process_key *processes; /* array */
};

/* Fills the array `files` from the operands and `more` (an array), each file once, and checks that each can be opened.
 * Returns an exit status: a name that leads to no file is a usage error. Call input_files_free() in either case. */
int input_files_find(struct input_file **files, const struct invocation *call, const char *const *more,
                     struct error *err);

uint64_t input_files_size(const struct input_file *files);

void input_files_free(struct input_file *files);
