#include "base/paged_table.h"

#include "base/files.h"
#include "base/memory.h"

#include <string.h>
#include <unistd.h>

enum { PAGE_ITEMS = 128, CACHED_PAGES = 2048 };

struct cached_page {
    uint64_t number;
    char *items; /* NULL until the place is used */
    bool is_changed;
};

static void store_page(struct paged_table *table, const struct cached_page *page)
{
    if (!table->stored.count) {
        table->fd = file_open_scratch(folder_for_scratch(), &table->failure);
        table->failed = table->fd < 0;
    }
    if (!map_get(&table->stored, page->number))
        map_put(&table->stored, page->number, table->stored.count + 1);
    size_t size = PAGE_ITEMS * table->item_size;
    uint64_t offset = (map_get(&table->stored, page->number) - 1) * size;
    if (!table->failed && !file_write_at(table->fd, page->items, size, offset))
        table->failed = !error_from_errno(&table->failure, "a scratch file in %s", folder_for_scratch());
}

static void load_page(struct paged_table *table, struct cached_page *page, uint64_t number)
{
    size_t size = PAGE_ITEMS * table->item_size;
    if (page->is_changed)
        store_page(table, page);
    *page = (struct cached_page){number, page->items ? page->items : xmalloc(size), false};
    memset(page->items, 0, size);
    uint64_t place = map_get(&table->stored, number);
    if (place && !table->failed && file_read_at(table->fd, page->items, size, (place - 1) * size) < 0)
        table->failed = !error_from_errno(&table->failure, "a scratch file in %s", folder_for_scratch());
}

static void *locate(struct paged_table *table, uint64_t id, bool will_change)
{
    uint64_t number = id / PAGE_ITEMS;
    struct cached_page *page = &table->cache[(number + number / CACHED_PAGES) % CACHED_PAGES];
    if (!page->items || page->number != number) {
        if (!will_change && !map_get(&table->stored, number))
            return NULL;
        load_page(table, page, number);
    }
    page->is_changed |= will_change;
    return page->items + id % PAGE_ITEMS * table->item_size;
}

void *paged_table_at(struct paged_table *table, uint64_t id)
{
    if (!table->cache)
        table->cache = xcalloc(CACHED_PAGES, sizeof *table->cache);
    return locate(table, id, true);
}

const void *paged_table_find(struct paged_table *table, uint64_t id)
{
    return table->cache ? locate(table, id, false) : NULL;
}

bool paged_table_close(struct paged_table *table, struct error *err)
{
    for (size_t i = 0; table->cache && i < CACHED_PAGES; i++)
        free(table->cache[i].items);
    free(table->cache);
    if (table->stored.count && table->fd >= 0)
        close(table->fd);
    map_free(&table->stored);
    if (table->failed)
        *err = table->failure;
    return !table->failed;
}
