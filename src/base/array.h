/* Growing arrays are stb_ds's: arrput(), arrlenu(), arrfree() and so on. For lookups see map.h and string_pool.h. */
#pragma once

#include "base/memory.h"

#include <string.h>

#define STBDS_REALLOC(context, memory, size) xrealloc(memory, size)
#define STBDS_FREE(context, memory) free(memory)
#include <stb_ds.h>

/* The address of array[index], after growing the array with zeros to hold it. For tables indexed by an id. */
#define arrslot(array, index)         \
    ((size_t)(index) < arrlenu(array) \
         ? (array) + (index)          \
         : ((array) = array_extend(array, sizeof *(array), (size_t)(index) + 1)) + (index))

/* Empties the array and keeps its memory. */
#define arrclear(array) ((array) ? (void)(stbds_header(array)->length = 0) : (void)0)

/* qsort(), which must not be given an empty array's NULL. */
#define arrsort(array, compare) ((array) ? qsort(array, arrlenu(array), sizeof *(array), compare) : (void)0)

/* `item` points to each item in turn. The array must not grow meanwhile. */
#define for_each_in(item, array) \
    for (__typeof__(&*(array)) item = (array); (item) && (item) < (array) + arrlenu(array); (item)++)

void *array_extend(void *array, size_t item_size, size_t length) NEVER_NULL;

bool array_has_string(char *const *strings, const char *wanted);

/* Frees an array of allocated strings, and the strings. */
void array_free_strings(char **strings);
