/* Finds a probe's facts by a runtime's handle, without a lock. Entries stay, so a reused handle gets its old one. */
#pragma once

#include "probes/common/hash.h"
#include "recorder/recorder.h"

enum { REGISTRY_BITS = 10 };

/* The first member of each item. */
struct registry_entry {
    uint64_t key;
    struct registry_entry *next;
    _Atomic uint32_t generation; /* in which it was defined; else 0 */
};

/* Of static storage. */
struct registry {
    struct registry_entry *_Atomic chains[1 << REGISTRY_BITS];
};

/* NULL if there is none. */
static inline void *registry_find(struct registry *registry, uint64_t key)
{
    struct registry_entry *entry = registry->chains[hash_slot(key, REGISTRY_BITS)];
    while (entry && entry->key != key)
        entry = entry->next;
    return entry;
}

/* The item with that key, which is added with `size` zeroed bytes if it is new. NULL for want of memory.
 * Keeps errno. */
void *registry_get(struct registry *registry, uint64_t key, size_t size);

/* Whether this process's file has the item's definition. A forked child's has none. */
static inline bool registry_is_defined(const struct registry_entry *entry)
{
    return entry->generation == recorder_generation();
}

static inline void registry_set_defined(struct registry_entry *entry, bool is_defined)
{
    entry->generation = is_defined ? recorder_generation() : 0;
}
