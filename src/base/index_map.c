#include "base/index_map.h"

/* Up to this, gaps between ids take less room than hashing would. */
enum { SLOTS_PER_ID = 8, FREE_SLOTS = 1024 };

void index_map_put(struct index_map *map, uint64_t id, uint32_t value)
{
    if (id < ++map->count * SLOTS_PER_ID + FREE_SLOTS)
        *arrslot(map->by_id, id) = value;
    else
        map_put(&map->others, id, value);
}

bool index_map_has_value(const struct index_map *map, uint32_t value)
{
    for_each_in (held, map->by_id)
        if (*held == value)
            return true;
    for (size_t i = 0; i < map->others.capacity; i++)
        if (map->others.entries[i].value == value)
            return true;
    return false;
}

void index_map_free(struct index_map *map)
{
    arrfree(map->by_id);
    map_free(&map->others);
    map->count = 0;
}
