/*
 * Each distinct string once, under a small dense id. Every string is clean UTF-8 (see escape.h) and ends in a NUL.
 * One thread at a time adds; others may read meanwhile, on the terms of table.h.
 */
#pragma once

#include "base/table.h"

#include <stdbool.h>
#include <string.h>

/* 0 is the empty string, in every pool. */
typedef uint32_t string_id;

/* Without padding, as a trace may have millions. */
struct __attribute__((packed, aligned(4))) string {
    const char *text;
    uint32_t length;
};

struct string_pool {
    struct table strings;
    uint32_t *slots;
    size_t slot_count;
    char **blocks, *free_space;
    size_t free_size;
};

void string_pool_init(struct string_pool *pool);
void string_pool_free(struct string_pool *pool);

string_id string_pool_add(struct string_pool *pool, const char *text, size_t length);

/* Adds a string of another pool, which outlives this one, without a copy of its text. */
string_id string_pool_borrow(struct string_pool *pool, const struct string *string);

/* Makes adding that string faster, if it is done a few strings later. */
void string_pool_expect(const struct string_pool *pool, const struct string *string);

/* NULL counts as the empty string. */
static inline string_id string_pool_add_text(struct string_pool *pool, const char *text)
{
    return text ? string_pool_add(pool, text, strlen(text)) : 0;
}

static inline const struct string *string_pool_get(const struct string_pool *pool, string_id id)
{
    return table_at(&pool->strings, id, sizeof(struct string));
}
