#include "base/string_pool.h"

#include "base/array.h"
#include "base/escape.h"

#include <xxhash.h>

enum { SMALLEST_BLOCK = 16 << 10, DOUBLINGS = 11, FIRST_SLOT_COUNT = 256 };

void string_pool_init(struct string_pool *pool)
{
    *pool = (struct string_pool){.slots = xcalloc(FIRST_SLOT_COUNT, sizeof(uint32_t)), .slot_count = FIRST_SLOT_COUNT};
    table_add(&pool->strings, &(struct string){.text = ""}, sizeof(struct string));
}

void string_pool_free(struct string_pool *pool)
{
    table_free(&pool->strings);
    free(pool->slots);
    array_free_strings(pool->blocks);
}

/* A slot holds an id in its low bits, and above them those of the hash: a search seldom looks at another string. */
static string_id slot_id(const struct string_pool *pool, uint32_t slot)
{
    return slot & (uint32_t)(pool->slot_count - 1);
}

static uint32_t make_slot(const struct string_pool *pool, string_id id, uint32_t hash)
{
    return (hash ^ slot_id(pool, hash)) | id;
}

static uint32_t hash_of(const struct string *string)
{
    return (uint32_t)XXH3_64bits(string->text, string->length);
}

static uint32_t *find_slot(const struct string_pool *pool, const struct string *wanted, uint32_t hash)
{
    for (size_t i = hash;; i++) {
        uint32_t *slot = &pool->slots[i & (pool->slot_count - 1)];
        if (!*slot)
            return slot;
        if ((*slot ^ hash) >= pool->slot_count)
            continue;
        const struct string *held = string_pool_get(pool, slot_id(pool, *slot));
        if (held->length == wanted->length && memcmp(held->text, wanted->text, wanted->length) == 0)
            return slot;
    }
}

static void grow_slots(struct string_pool *pool)
{
    enum { AT_ONCE = 64 };
    free(pool->slots);
    pool->slot_count *= 2;
    pool->slots = xcalloc_dense(pool->slot_count, sizeof *pool->slots);
    /* All differ, so none need be looked at on the way to a free slot. */
    for (string_id first = 1; first < pool->strings.count; first += AT_ONCE) {
        uint32_t hashes[AT_ONCE], count = MIN(AT_ONCE, pool->strings.count - first);
        for (uint32_t k = 0; k < count; k++) {
            hashes[k] = hash_of(string_pool_get(pool, first + k));
            __builtin_prefetch(&pool->slots[slot_id(pool, hashes[k])]);
        }
        for (uint32_t k = 0; k < count; k++) {
            uint32_t i = hashes[k];
            while (pool->slots[slot_id(pool, i)])
                i++;
            pool->slots[slot_id(pool, i)] = make_slot(pool, first + k, hashes[k]);
        }
    }
}

static const char *keep_text(struct string_pool *pool, const char *text, size_t length)
{
    if (pool->free_size <= length) {
        pool->free_size = MAX(length + 1, (size_t)SMALLEST_BLOCK << MIN(arrlenu(pool->blocks), DOUBLINGS));
        pool->free_space = xcalloc_dense(pool->free_size, 1);
        arrput(pool->blocks, pool->free_space);
    }
    char *kept = memcpy(pool->free_space, text, length);
    kept[length] = '\0';
    pool->free_space += length + 1;
    pool->free_size -= length + 1;
    return kept;
}

static string_id fill_slot(struct string_pool *pool, uint32_t *slot, const struct string *string, uint32_t hash)
{
    string_id id = table_add(&pool->strings, string, sizeof *string);
    *slot = make_slot(pool, id, hash);
    if (pool->strings.count > pool->slot_count / 4 * 3)
        grow_slots(pool);
    return id;
}

void string_pool_expect(const struct string_pool *pool, const struct string *string)
{
    __builtin_prefetch(&pool->slots[slot_id(pool, hash_of(string))]);
}

string_id string_pool_borrow(struct string_pool *pool, const struct string *string)
{
    if (!string->length)
        return 0;
    uint32_t hash = hash_of(string), *slot = find_slot(pool, string, hash);
    return *slot ? slot_id(pool, *slot) : fill_slot(pool, slot, string, hash);
}

string_id string_pool_add(struct string_pool *pool, const char *text, size_t length)
{
    if (!length)
        return 0;
    struct string string = {text, (uint32_t)length};
    uint32_t hash = hash_of(&string), *slot = find_slot(pool, &string, hash);
    string_id id = slot_id(pool, *slot);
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
    return fill_slot(pool, slot, &string, hash);
}
