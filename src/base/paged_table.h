/*
 * A table of small items by 64-bit id, for ids that mostly count up. A few megabytes of it are in memory, the rest in
 * a scratch file. Set `item_size` and zero the rest. A failure of the file is kept for paged_table_close().
 */
#pragma once

#include "base/buffer.h"
#include "base/map.h"

struct paged_table {
    size_t item_size;
    struct cached_page *cache;
    char *cached_items;
    unsigned cache_bits;
    struct map stored; /* a page's number to its place in the file */
    struct packed_page *packed;
    uint64_t file_size;
    struct buffer tail; /* the last bytes of that size, which are yet to be written */
    int fd;
    bool failed;
    struct error failure;
};

/* The item, which is zeros at first, to read or change until the next call. */
void *paged_table_at(struct paged_table *table, uint64_t id);

/* The item to read until the next call; zeros or NULL if it was never set. */
const void *paged_table_find(struct paged_table *table, uint64_t id);

bool paged_table_close(struct paged_table *table, struct error *err);
