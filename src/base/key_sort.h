/* Orders long lists by a number, in a time that follows their length: qsort() takes several times as long. */
#pragma once

#include "base/heap.h"

/* Sorts an array by key, smallest first. Equals keep their order, so sorting by one key after another leaves the last
 * as the weightiest. */
void sort_by_key(struct heap_item *items);

typedef uint64_t key_finder(const void *item, const void *context);

/* The same for an array of any items. */
#define arrsort_by_key(array, key_of, context) \
    sort_items_by_key(array, arrlenu(array), sizeof *(array), key_of, context)

void sort_items_by_key(void *items, size_t count, size_t size, key_finder *key_of, const void *context);
