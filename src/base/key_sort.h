/* Orders long lists by a number, in a time that follows their length: qsort() takes several times as long. */
#pragma once

#include "base/heap.h"

/* Sorts an array by key, smallest first. Equals keep their order, so sorting by one key after another leaves the last
 * as the weightiest. */
void sort_by_key(struct heap_item *items);
