#include "base/table.h"

#include "base/memory.h"

#include <string.h>

uint32_t table_add(struct table *table, const void *item, size_t item_size)
{
    uint64_t position = (uint64_t)table->count + (1U << TABLE_FIRST_SEGMENT_BITS);
    if ((position & (position - 1)) == 0)
        table->segments[__builtin_ctzll(position) - TABLE_FIRST_SEGMENT_BITS] = xcalloc_dense(position, item_size);
    memcpy(table_at(table, table->count, item_size), item, item_size);
    return table->count++;
}

void table_free(struct table *table)
{
    for (size_t i = 0; i < TABLE_SEGMENTS; i++)
        free(table->segments[i]);
    *table = (struct table){0};
}
