#include "base/string_pool.h"

#include "base/array.h"
#include "base/escape.h"

#include <xxhash.h>

enum { BLOCK_SIZE = 64 << 10, FIRST_SLOT_COUNT = 256 };

void string_pool_init(struct string_pool *pool)
{
    *pool = (struct string_pool){.slots = xcalloc(FIRST_SLOT_COUNT, sizeof(string_id)), .slot_count = FIRST_SLOT_COUNT};
    table_add(&pool->strings, &(struct string){.text = ""}, sizeof(struct string));
}

void string_pool_free(struct string_pool *pool)
{
    table_free(&pool->strings);
    free(pool->slots);
    array_free_strings(pool->blocks);
}

static string_id *find_slot(const struct string_pool *pool, const struct string *wanted)
{
    for (size_t i = wanted->hash;; i++) {
        string_id *slot = &pool->slots[i & (pool->slot_count - 1)];
        const struct string *held = string_pool_get(pool, *slot);
        if (!*slot || (held->hash == wanted->hash && held->length == wanted->length &&
                       memcmp(held->text, wanted->text, wanted->length) == 0))
            return slot;
    }
}

static void grow_slots(struct string_pool *pool)
{
    free(pool->slots);
    pool->slot_count *= 2;
    pool->slots = xcalloc(pool->slot_count, sizeof(string_id));
    /* All differ, so none need be looked at on the way to a free slot. */
    for (string_id id = 1; id < pool->strings.count; id++) {
        size_t i = string_pool_get(pool, id)->hash;
        while (pool->slots[i & (pool->slot_count - 1)])
            i++;
        pool->slots[i & (pool->slot_count - 1)] = id;
    }
}

static const char *keep_text(struct string_pool *pool, const char *text, size_t length)
{
    if (pool->free_size <= length) {
        pool->free_size = MAX(length + 1, BLOCK_SIZE);
        pool->free_space = xmalloc(pool->free_size);
        arrput(pool->blocks, pool->free_space);
    }
    char *kept = memcpy(pool->free_space, text, length);
    kept[length] = '\0';
    pool->free_space += length + 1;
    pool->free_size -= length + 1;
    return kept;
}

static string_id fill_slot(struct string_pool *pool, string_id *slot, const struct string *string)
{
    string_id id = *slot = table_add(&pool->strings, string, sizeof *string);
    if (pool->strings.count > pool->slot_count / 2)
        grow_slots(pool);
    return id;
}

string_id string_pool_borrow(struct string_pool *pool, const struct string *string)
{
    if (!string->length)
        return 0;
    string_id *slot = find_slot(pool, string);
    return *slot ? *slot : fill_slot(pool, slot, string);
}

string_id string_pool_add(struct string_pool *pool, const char *text, size_t length)
{
    if (!length)
        return 0;
    struct string string = {text, (uint32_t)length, (uint32_t)XXH3_64bits(text, length)};
    string_id *slot = find_slot(pool, &string), id = *slot;
    if (id)
        return id;

    if (!text_is_clean(text, length)) {
        struct buffer clean = {0};
        escape_to_utf8(&clean, text, length);
        id = string_pool_add(pool, clean.data, clean.length);
        buffer_free(&clean);
        return id;
    }
    string.text = keep_text(pool, text, length);
    return fill_slot(pool, slot, &string);
}
