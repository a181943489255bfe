#include "clocks/meetings.h"

#include "base/files.h"
#include "base/memory.h"
#include "base/scratch.h"

enum { RECENT_SIZE = 4 << 20, READ_SIZE = 128 << 10 };

static bool spill(struct meetings *meetings)
{
    if (!meetings->file.label && !scratch_open(&meetings->file, folder_for_scratch(), &meetings->failure))
        return false;
    buffer_put(&meetings->file, meetings->recent.data, meetings->recent.length);
    return scratch_flush(&meetings->file, &meetings->failure);
}

static int compare_clocks(const void *left, const void *right)
{
    const struct attendance *a = left, *b = right;
    return (a->clock > b->clock) - (a->clock < b->clock);
}

/* Of the ranks that share a clock, the last to enter and the first to leave prove the most. */
void meetings_add(struct meetings *meetings, struct attendance *members, size_t count)
{
    qsort(members, count, sizeof *members, compare_clocks);
    struct attendance *kept = members;
    for (const struct attendance *next = members + 1; next < members + count; next++) {
        if (next->clock != kept->clock)
            *++kept = *next;
        kept->entered_ns = MAX(kept->entered_ns, next->entered_ns);
        kept->left_ns = MIN(kept->left_ns, next->left_ns);
    }
    if (kept == members)
        return;
    kept->is_last = true;
    buffer_put(&meetings->recent, members, (size_t)(kept + 1 - members) * sizeof *members);
    if (meetings->recent.length >= RECENT_SIZE) {
        meetings->failed = meetings->failed || !spill(meetings);
        meetings->recent.length = 0;
    }
}

/* Returns the size of the whole meetings in it. */
static size_t visit_piece(const struct buffer *piece, meeting_visitor *visit, void *context)
{
    const struct attendance *all = (const struct attendance *)piece->data;
    size_t first = 0;
    for (size_t i = 0; i < piece->length / sizeof *all; i++) {
        if (all[i].is_last) {
            visit(context, all + first, i + 1 - first);
            first = i + 1;
        }
    }
    return first * sizeof *all;
}

bool meetings_visit(struct meetings *meetings, meeting_visitor *visit, void *context, struct error *err)
{
    struct buffer piece = {0};
    for (uint64_t done = 0, total = meetings->file.drained; !meetings->failed && done < total; done += READ_SIZE) {
        size_t size = MIN(READ_SIZE, total - done);
        meetings->failed = !scratch_read(&meetings->file, buffer_reserve(&piece, size), size, done, &meetings->failure);
        if (meetings->failed)
            break;
        piece.length += size;
        size_t used = visit_piece(&piece, visit, context);
        piece.length -= used;
        memmove(piece.data, piece.data + used, piece.length);
    }
    buffer_free(&piece);
    visit_piece(&meetings->recent, visit, context);
    if (meetings->failed)
        *err = meetings->failure;
    return !meetings->failed;
}

void meetings_free(struct meetings *meetings)
{
    buffer_free(&meetings->recent);
    buffer_free(&meetings->file);
}
