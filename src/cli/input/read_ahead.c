#include "cli/input/read_ahead.h"

static void close_file(struct opened_file *file)
{
    if (file->opened)
        file->file->format->close_ahead(file->opened);
    file->opened = NULL;
}

static bool replace_file(void *context, const struct buffer *message, struct error *err)
{
    (void)message, (void)err;
    struct read_ahead *ahead = context;
    const struct input_file *next = ahead->next.file;
    close_file(&ahead->spent);
    if (next && next->format->open_ahead)
        ahead->next.opened = next->format->open_ahead(next->path);
    return true;
}

void *read_ahead_step(struct read_ahead *ahead, const struct input_file *next)
{
    struct error unused;
    if (!ahead->opener && !(next && next->format->open_ahead))
        return NULL;
    if (!ahead->opener)
        ahead->opener = conveyor_start(replace_file, ahead);
    conveyor_drain(ahead->opener, &unused);
    ahead->spent = ahead->current;
    ahead->current = ahead->next;
    ahead->next = (struct opened_file){next, NULL};
    conveyor_prepare(ahead->opener, &unused);
    conveyor_send(ahead->opener);
    return ahead->current.opened;
}

void read_ahead_close(struct read_ahead *ahead)
{
    if (ahead->opener)
        conveyor_stop(ahead->opener);
    close_file(&ahead->spent);
    close_file(&ahead->current);
    close_file(&ahead->next);
}
