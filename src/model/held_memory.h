/* What is allocated at each address, as a map. A free names neither its agent nor its size, so they are kept here. */
#pragma once

#include "base/map.h"
#include "model/record.h"

enum { HELD_AGENT_BITS = 16 }; /* of a value in the map; the rest is the size */

struct held_memory {
    uint64_t bytes; /* 0 if there is none */
    uint32_t agent;
};

static inline bool allocation_takes_memory(const struct allocation *allocation)
{
    return allocation->type == ALLOCATION_ALLOC || allocation->type == ALLOCATION_REALLOC;
}

/* Call it for an allocation too: an address that is handed out again was freed unseen. */
static inline struct held_memory held_memory_release(struct map *held, uint64_t address)
{
    uint64_t value = map_take(held, address);
    return (struct held_memory){value >> HELD_AGENT_BITS, value % (1U << HELD_AGENT_BITS)};
}

/* False, and nothing is kept, if it has no size or no agent, or more bytes than any machine. */
static inline bool held_memory_add(struct map *held, uint64_t address, struct held_memory memory)
{
    bool fits = memory.bytes && !(memory.bytes >> (64 - HELD_AGENT_BITS)) && !(memory.agent >> HELD_AGENT_BITS);
    if (fits)
        map_put(held, address, memory.bytes << HELD_AGENT_BITS | memory.agent);
    return fits;
}
