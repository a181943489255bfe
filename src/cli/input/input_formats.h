/* The formats that weft reads. */
#pragma once

#include "model/format.h"

struct input_format {
    const char *name;
    const char *ending; /* of the names of the files that a folder stands for */
    reader_recognise *recognise;
    reader_list *list;
    reader_run *run;

    /* The rest is optional. */
    const char *loose_ending; /* of files that a folder stands for only if their content is recognised */
    bool may_be_packed;       /* with gzip or zstd; then .gz or .zst may follow an ending */
    reader_find_rank *find_rank;
    reader_open_ahead *open_ahead;
    reader_close_ahead *close_ahead;
    reader_name_run *name_run;
    reader_recognise *recognise_companion; /* a file without events that comes with a trace */
    reader_list_parts *list_parts;         /* these two instead of `list` and `run` */
    reader_run_parts *run_parts;
};

/* Those that keep more of a run come first. Ends with {0}. */
extern const struct input_format input_formats[];
