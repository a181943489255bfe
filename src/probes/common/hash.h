/* The hashes of the probes' small tables. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* A place in a table of 2^bits, for a handle or an address. */
static inline size_t hash_slot(uint64_t key, unsigned bits)
{
    return key * 0x9e3779b97f4a7c15U >> (64 - bits);
}

/* FNV-1a, begun at `seed`. */
static inline uint64_t hash_text(uint64_t seed, const char *text)
{
    uint64_t hash = (seed + 1) * 0x9e3779b97f4a7c15U;
    while (*text)
        hash = (hash ^ (unsigned char)*text++) * 0x100000001b3U;
    return hash;
}
