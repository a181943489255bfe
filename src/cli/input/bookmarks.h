/* Where the processes of several files take turns, lets a few of the files stay open between their turns. Text can
 * only be read from its start, so otherwise the time would go with the square of the number of processes. */
#pragma once

#include "cli/input/input_files.h"

enum { MOST_BOOKMARKS = 8 };

/* A zeroed one is empty. */
struct bookmarks {
    const struct input_file *files[MOST_BOOKMARKS];
    struct bookmark marks[MOST_BOOKMARKS];
};

/* For a turn of the file. NULL if it needs none or can have none. */
struct bookmark *bookmarks_find(struct bookmarks *bookmarks, const struct input_file *file, bool will_return);

void bookmarks_close(struct bookmarks *bookmarks);
