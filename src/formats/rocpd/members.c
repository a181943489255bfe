#include "formats/rocpd/members.h"

#include "base/array.h"
#include "base/escape.h"
#include "formats/rocpd/schema.h"

enum { CACHE_BYTES = 4 << 20, BYTES_PER_MEMBER = 128 };

string_id json_intern(struct string_pool *pool, const char *json, size_t length)
{
    if (text_is_clean(json, length))
        return string_pool_add(pool, json, length);
    char *plain = xmalloc(length);
    for (size_t i = 0; i < length; i++)
        plain[i] = (char)((signed char)json[i] > 0 ? json[i] : '?');
    string_id id = string_pool_add(pool, plain, length);
    free(plain);
    return id;
}

static void forget_all(struct member_cache *cache)
{
    if (cache->size)
        string_pool_free(&cache->texts);
    arrfree(cache->first_members);
    arrfree(cache->members);
    cache->size = 0;
}

static const struct string *keep(struct member_cache *cache, int column,
                                 string_id (*add)(struct string_pool *, const char *, size_t))
{
    const char *text = database_text(cache->each, column);
    return string_pool_get(&cache->texts, add(&cache->texts, text, strlen(text)));
}

static bool parse(struct member_cache *cache, const char *json, size_t length)
{
    if (!cache->each)
        cache->each = database_prepare(cache->db,
                                       "SELECT key, value, CASE WHEN type IN ('true', 'false') THEN type ELSE"
                                       " json_quote(value) END, type = 'text' FROM json_each(?1)",
                                       &(struct error){0});
    if (!cache->each || !length || *json != '{')
        return false;
    sqlite3_bind_text(cache->each, 1, json, (int)length, SQLITE_TRANSIENT);
    int status;
    while ((status = sqlite3_step(cache->each)) == SQLITE_ROW) {
        struct member member = {.number = sqlite3_column_int64(cache->each, 1),
                                .key = keep(cache, 0, string_pool_add)->text,
                                .json = keep(cache, 2, json_intern),
                                .is_string = sqlite3_column_int(cache->each, 3)};
        member.text = keep(cache, 1, string_pool_add);
        arrput(cache->members, member);
        cache->size += BYTES_PER_MEMBER;
    }
    sqlite3_reset(cache->each);
    arrput(cache->members, (struct member){0});
    return status == SQLITE_DONE;
}

const struct member *members_of(struct member_cache *cache, const char *json, size_t length)
{
    if (cache->size > CACHE_BYTES)
        forget_all(cache);
    if (!cache->size) {
        string_pool_init(&cache->texts);
        cache->size = 1;
    }
    string_id id = string_pool_add(&cache->texts, json, length);
    uint32_t *first = arrslot(cache->first_members, id);
    if (!*first) {
        size_t start = arrlenu(cache->members);
        cache->size += BYTES_PER_MEMBER + 3 * length;
        if (!parse(cache, json, length))
            return NULL;
        *first = (uint32_t)start + 1;
    }
    return &cache->members[*first - 1];
}

void member_cache_free(struct member_cache *cache)
{
    forget_all(cache);
    sqlite3_finalize(cache->each);
}
