/*
 * A map from ids that mostly count up from 0, such as a file's row numbers, to 32-bit values. Such an id costs four
 * bytes and no hashing; any other is as in map.h. A zeroed one is empty, and a value of 0 means "absent".
 */
#pragma once

#include "base/array.h"
#include "base/map.h"

struct index_map {
    uint32_t *by_id; /* array */
    struct map others;
    size_t count;
};

static inline uint32_t index_map_get(const struct index_map *map, uint64_t id)
{
    return id < arrlenu(map->by_id) && map->by_id[id] ? map->by_id[id] : (uint32_t)map_get(&map->others, id);
}

/* `value` must not be 0. */
void index_map_put(struct index_map *map, uint64_t id, uint32_t value);

/* Looks at every entry. */
bool index_map_has_value(const struct index_map *map, uint32_t value);

/* Leaves the map empty and usable. */
void index_map_free(struct index_map *map);
