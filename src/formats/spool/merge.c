#include "formats/spool/merge.h"

#include "base/heap.h"

enum { ALL_WINDOWS_SIZE = 16 << 20, SMALLEST_WINDOW = 4 << 10, LARGEST_WINDOW = 128 << 10 };

/* At the same time a definition goes first, since the other may depend on it. */
static inline bool is_earlier(const struct cursor *a, const struct cursor *b)
{
    if (a->ticks != b->ticks)
        return a->ticks < b->ticks;
    bool a_defines = a->chunk->header.flags & SPOOL_CHUNK_DEFINITIONS;
    bool b_defines = b->chunk->header.flags & SPOOL_CHUNK_DEFINITIONS;
    return a_defines != b_defines ? a_defines : a < b;
}

void merge_open(struct merge *merge, struct spool_file *file, const struct spool_process *header)
{
    *merge = (struct merge){.file = file, .chunks = spool_file_find_chunks(file, header)};
    for (size_t first = 0, end = 0; first < arrlenu(merge->chunks); first = end) {
        while (end < arrlenu(merge->chunks) && merge->chunks[end].header.stream == merge->chunks[first].header.stream)
            end++;
        cursor_init(arraddnptr(merge->cursors, 1), merge->chunks + first, merge->chunks + end);
    }
    merge->count = arrlenu(merge->cursors);
    merge->heap = xcalloc(merge->count, sizeof(struct cursor *));
    for (size_t i = merge->count; i-- > 0;) {
        merge->heap[i] = &merge->cursors[i];
        HEAP_SIFT_DOWN(merge->heap, merge->count, i, is_earlier);
    }
    file->window_size = MAX(SMALLEST_WINDOW, MIN(LARGEST_WINDOW, ALL_WINDOWS_SIZE / (merge->count + 1) / 4 * 4));
}

void merge_close(struct merge *merge)
{
    for (size_t i = 0; i < arrlenu(merge->cursors); i++)
        cursor_free(&merge->cursors[i]);
    arrfree(merge->cursors);
    arrfree(merge->chunks);
    free(merge->heap);
}

struct cursor *merge_reorder(struct merge *merge, bool top_has_event)
{
    struct cursor **heap = merge->heap;
    for (;;) {
        if (!top_has_event) {
            cursor_free(heap[0]);
            heap[0] = heap[--merge->count];
        }
        if (!merge->count)
            return NULL;
        HEAP_SIFT_DOWN(heap, merge->count, 0, is_earlier);
        if (heap[0]->next_chunk != heap[0]->chunk)
            break;
        top_has_event = cursor_advance(heap[0], merge->file);
    }
    merge->rival_ticks = UINT64_MAX;
    for (size_t i = 1; i <= 2 && i < merge->count; i++)
        merge->rival_ticks = MIN(merge->rival_ticks, heap[i]->ticks);
    return heap[0];
}

struct cursor *merge_first(struct merge *merge)
{
    return merge_reorder(merge, true);
}
