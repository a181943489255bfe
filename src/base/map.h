/*
 * A hash map from one 64-bit integer to another, for lookups made once per record. A zeroed map is empty.
 * (stb_ds's maps share a seed between threads, and cost several times as much per lookup.)
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A value of 0 means "absent": store an index plus one, or a pointer. */
struct map_entry {
    uint64_t key, value;
};

struct map {
    struct map_entry *entries; /* to visit all: the `capacity` entries whose value is not 0 */
    size_t capacity, count;
};

static inline size_t map_home(const struct map *map, uint64_t key)
{
    uint64_t mixed = (key ^ key >> 32) * 0x9e3779b97f4a7c15U;
    return (size_t)(mixed >> 32) & (map->capacity - 1);
}

static inline struct map_entry *map_probe(const struct map *map, uint64_t key)
{
    size_t i = map_home(map, key);
    while (map->entries[i].value && map->entries[i].key != key)
        i = (i + 1) & (map->capacity - 1);
    return &map->entries[i];
}

static inline uint64_t map_get(const struct map *map, uint64_t key)
{
    return map->count ? map_probe(map, key)->value : 0;
}

/* `value` must not be 0. */
void map_put(struct map *map, uint64_t key, uint64_t value);

/* For a map of sums. Returns the new one. */
static inline uint64_t map_add(struct map *map, uint64_t key, uint64_t amount)
{
    uint64_t sum = map_get(map, key) + amount;
    if (sum)
        map_put(map, key, sum);
    return sum;
}

/* Removes the key; returns the value that it had, or 0. */
uint64_t map_take(struct map *map, uint64_t key);

/* Leaves the map empty and usable. */
void map_free(struct map *map);

static inline uint64_t map_key_pair(uint32_t first, uint32_t second)
{
    return (uint64_t)first << 32 | second;
}

static inline void *map_as_pointer(uint64_t value)
{
    return (void *)(uintptr_t)value;
}
