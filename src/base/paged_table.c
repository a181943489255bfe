#include "base/paged_table.h"

#include "base/files.h"
#include "base/memory.h"

#include <string.h>
#include <unistd.h>

enum { PAGE_ITEMS = 128, CACHE_SIZE = 6 << 20, TAIL_SIZE = 256 << 10 };

/* Ids may be far apart. So a page that is mostly empty is stored as this, and then the items that it has. */
struct packed_page {
    uint8_t count, places[PAGE_ITEMS / 2];
};

/* A value of `stored` is an offset in the file, shifted by two bits, and one of these. */
enum { IS_WHOLE = 1, IS_PACKED = 2 };

struct cached_page {
    uint64_t number;
    char *items; /* NULL until the place is used */
    uint64_t used[PAGE_ITEMS / 64];
    bool is_changed;
};

static size_t page_size(const struct paged_table *table)
{
    return PAGE_ITEMS * table->item_size;
}

static size_t cached_count(const struct paged_table *table)
{
    return (size_t)1 << table->cache_bits;
}

/* Returns its size, or 0 if it has too many items. */
static size_t pack(struct paged_table *table, const struct cached_page *page)
{
    struct packed_page *packed = table->packed;
    char *to = (char *)(packed + 1);
    *packed = (struct packed_page){0};
    for (unsigned i = 0; i < PAGE_ITEMS; i++) {
        if (!(page->used[i / 64] >> i % 64 & 1))
            continue;
        if (packed->count == COUNT_OF(packed->places))
            return 0;
        packed->places[packed->count++] = (uint8_t)i;
        to = mempcpy(to, page->items + i * table->item_size, table->item_size);
    }
    return (size_t)(to - (char *)packed);
}

static void unpack(const struct paged_table *table, struct cached_page *page)
{
    const struct packed_page *packed = table->packed;
    for (size_t i = 0; i < packed->count; i++)
        memcpy(page->items + packed->places[i] * table->item_size, (const char *)(packed + 1) + i * table->item_size,
               table->item_size);
}

static void note_failure(struct paged_table *table)
{
    table->failed = !error_from_errno(&table->failure, "a scratch file in %s", folder_for_scratch());
}

static uint64_t tail_offset(const struct paged_table *table)
{
    return table->file_size - table->tail.length;
}

static void write_at(struct paged_table *table, const void *bytes, size_t size, uint64_t offset)
{
    if (!table->failed && !file_write_at(table->fd, bytes, size, offset))
        note_failure(table);
}

static void append(struct paged_table *table, const void *bytes, size_t size)
{
    if (table->tail.length + size >= TAIL_SIZE) {
        write_at(table, table->tail.data, table->tail.length, tail_offset(table));
        table->tail.length = 0;
    }
    buffer_put(&table->tail, bytes, size);
    table->file_size += size;
}

/* May give fewer bytes, but never a part of a page. */
static bool read_at(struct paged_table *table, void *bytes, size_t size, uint64_t offset)
{
    if (offset >= tail_offset(table))
        memcpy(bytes, table->tail.data + (offset - tail_offset(table)), MIN(size, table->file_size - offset));
    else if (file_read_at(table->fd, bytes, size, offset) < 0)
        note_failure(table);
    return !table->failed;
}

/* A page that changes again is stored whole, and from then on in that place. */
static void store_page(struct paged_table *table, const struct cached_page *page)
{
    if (!table->stored.count) {
        table->fd = file_open_scratch(folder_for_scratch(), &table->failure);
        table->failed = table->fd < 0;
        table->packed = xmalloc(sizeof *table->packed + page_size(table));
    }
    uint64_t place = map_get(&table->stored, page->number);
    size_t packed_size = place ? 0 : pack(table, page), size = packed_size ? packed_size : page_size(table);
    if (!(place & IS_WHOLE)) {
        map_put(&table->stored, page->number, table->file_size << 2 | (packed_size ? IS_PACKED : IS_WHOLE));
        append(table, packed_size ? (char *)table->packed : page->items, size);
    } else if (place >> 2 >= tail_offset(table)) {
        memcpy(table->tail.data + ((place >> 2) - tail_offset(table)), page->items, size);
    } else {
        write_at(table, page->items, size, place >> 2);
    }
}

static __attribute__((noinline)) void load_page(struct paged_table *table, struct cached_page *page, uint64_t number)
{
    size_t size = page_size(table);
    if (page->is_changed)
        store_page(table, page);
    *page = (struct cached_page){.number = number, .items = table->cached_items + (size_t)(page - table->cache) * size};
    memset(page->items, 0, size);
    uint64_t place = map_get(&table->stored, number);
    if (!place || table->failed)
        return;
    if (place & IS_WHOLE)
        read_at(table, page->items, size, place >> 2);
    else if (read_at(table, table->packed, sizeof *table->packed + size / 2, place >> 2))
        unpack(table, page);
}

static inline void *locate(struct paged_table *table, uint64_t id, bool will_change)
{
    uint64_t number = id / PAGE_ITEMS;
    struct cached_page *page = &table->cache[(number + (number >> table->cache_bits)) & (cached_count(table) - 1)];
    if (!page->items || page->number != number) {
        if (!will_change && !map_get(&table->stored, number))
            return NULL;
        load_page(table, page, number);
    }
    page->is_changed |= will_change;
    page->used[id % PAGE_ITEMS / 64] |= (uint64_t)will_change << id % 64;
    return page->items + id % PAGE_ITEMS * table->item_size;
}

void *paged_table_at(struct paged_table *table, uint64_t id)
{
    if (!table->cache) {
        while (2 * cached_count(table) * page_size(table) <= CACHE_SIZE)
            table->cache_bits++;
        table->cache = xcalloc(cached_count(table), sizeof *table->cache);
        table->cached_items = xmalloc(cached_count(table) * page_size(table));
    }
    return locate(table, id, true);
}

const void *paged_table_find(struct paged_table *table, uint64_t id)
{
    return table->cache ? locate(table, id, false) : NULL;
}

bool paged_table_close(struct paged_table *table, struct error *err)
{
    buffer_free(&table->tail);
    free(table->cached_items);
    free(table->cache);
    free(table->packed);
    if (table->stored.count && table->fd >= 0)
        close(table->fd);
    map_free(&table->stored);
    if (table->failed)
        *err = table->failure;
    return !table->failed;
}
