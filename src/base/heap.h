/* A priority queue of 64-bit pairs, smallest key first. It is an array (array.h) whose item 0 is the smallest. */
#pragma once

#include "base/array.h"

#include <stdbool.h>

/* For a heap of any type: moves the item at `place` down to where it belongs. A macro, so that `precedes` is inlined.
 */
#define HEAP_SIFT_DOWN(heap, count, place, precedes)                                       \
    do {                                                                                   \
        __typeof__(heap) items_ = (heap);                                                  \
        size_t count_ = (count), at_ = (place);                                            \
        __typeof__(*items_) moved_ = items_[at_];                                          \
        for (size_t child_; (child_ = 2 * at_ + 1) < count_; at_ = child_) {               \
            child_ += child_ + 1 < count_ && precedes(items_[child_ + 1], items_[child_]); \
            if (!precedes(items_[child_], moved_))                                         \
                break;                                                                     \
            items_[at_] = items_[child_];                                                  \
        }                                                                                  \
        items_[at_] = moved_;                                                              \
    } while (0)

struct heap_item {
    uint64_t key, value;
};

static inline void heap_push(struct heap_item **heap, uint64_t key, uint64_t value)
{
    size_t place = arraddnindex(*heap, 1);
    struct heap_item *items = *heap;
    for (; place > 0 && key < items[(place - 1) / 2].key; place = (place - 1) / 2)
        items[place] = items[(place - 1) / 2];
    items[place] = (struct heap_item){key, value};
}

/* Whether there is an item whose key is at most `limit`. */
static inline bool heap_has_up_to(const struct heap_item *heap, uint64_t limit)
{
    return arrlenu(heap) && heap[0].key <= limit;
}

static inline bool heap_item_precedes(struct heap_item a, struct heap_item b)
{
    return a.key < b.key;
}

/* The heap must not be empty. */
static inline struct heap_item heap_pop(struct heap_item *heap)
{
    struct heap_item smallest = heap[0];
    heap[0] = arrpop(heap);
    HEAP_SIFT_DOWN(heap, stbds_header(heap)->length, 0, heap_item_precedes);
    return smallest;
}
