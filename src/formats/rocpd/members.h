/* The members of the JSON objects that records carry. Each distinct object is parsed once: few differ. */
#pragma once

#include "base/buffer.h"
#include "base/string_pool.h"

struct member {
    const char *key;                  /* NULL after the last */
    const struct string *text, *json; /* the value, as a string's content and as JSON */
    int64_t number;                   /* a string's digits count too; true is 1 */
    bool is_string;
};

/* A zeroed one is empty. */
struct member_cache {
    struct string_pool texts;
    uint32_t *first_members; /* array, by the id of an object's text: an index plus one */
    struct member *members;  /* array */
    struct buffer spelling;
    size_t size;
};

/* Valid until the next call. NULL unless the text is a JSON object. */
const struct member *members_of(struct member_cache *cache, const char *text, size_t length);

#define for_each_member(item, first) for (const struct member *item = first; (item) && (item)->key; (item)++)

/* Leaves it empty. */
void member_cache_free(struct member_cache *cache);

/* Appends the text as compact, valid JSON. False unless it is an object. */
bool object_put_compact(struct buffer *out, const char *text, size_t length);
