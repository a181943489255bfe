#include "cli/input/bookmarks.h"

#include "base/array.h"

#include <unistd.h>

static bool is_in_order(const struct input_file *file)
{
    for (size_t i = 1; i < arrlenu(file->processes); i++)
        if (process_key_compare(&file->processes[i - 1], &file->processes[i]) >= 0)
            return false;
    return true;
}

struct bookmark *bookmarks_find(struct bookmarks *bookmarks, const struct input_file *file, bool will_return)
{
    enum { DESCRIPTORS_EACH = 64 }; /* a run of CSV has several files, and most must be left to others */
    size_t count = MIN(MOST_BOOKMARKS, (size_t)sysconf(_SC_OPEN_MAX) / DESCRIPTORS_EACH), vacant = count;
    for (size_t i = 0; i < count; i++) {
        if (!bookmarks->marks[i].place) {
            vacant = i;
        } else if (bookmarks->files[i] == file) {
            bookmarks->marks[i].will_return = will_return;
            return &bookmarks->marks[i];
        }
    }
    if (!will_return || vacant == count || !is_in_order(file))
        return NULL;
    bookmarks->files[vacant] = file;
    bookmarks->marks[vacant].will_return = true;
    return &bookmarks->marks[vacant];
}

void bookmarks_close(struct bookmarks *bookmarks)
{
    for (size_t i = 0; i < MOST_BOOKMARKS; i++)
        if (bookmarks->marks[i].place)
            bookmarks->marks[i].close(bookmarks->marks[i].place);
}
