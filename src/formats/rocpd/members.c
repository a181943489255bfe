#include "formats/rocpd/members.h"

#include "base/array.h"
#include "base/escape.h"
#include "importer/json_scanner.h"

enum { CACHE_BYTES = 4 << 20, BYTES_PER_MEMBER = 128 };

static void open_object(struct json *json, const char *text, size_t length)
{
    json_open_text(json, text, length);
    if (json_peek(json) != '{')
        json_fail(json, "it is not an object");
}

static bool close_object(struct json *json)
{
    struct error ignored;
    json_expect_end(json);
    return json_close(json, &ignored);
}

bool object_put_compact(struct buffer *out, const char *text, size_t length)
{
    struct json json;
    open_object(&json, text, length);
    json_copy(&json, out);
    return close_object(&json);
}

static const struct string *keep(struct member_cache *cache, struct text_span span)
{
    return string_pool_get(&cache->texts, string_pool_add(&cache->texts, span.text, span.length));
}

static struct member read_member(struct member_cache *cache, struct json *json, struct text_span key)
{
    struct member member = {.key = keep(cache, key)->text};
    struct text_span text = span_of("");
    cache->spelling.length = 0;
    member.is_string = json_peek(json) == '"';
    if (member.is_string) {
        text = json_text(json);
        escape_json(&cache->spelling, text.text, text.length);
    } else {
        json_copy(json, &cache->spelling);
    }
    struct text_span spelling = {cache->spelling.data, cache->spelling.length};
    member.json = keep(cache, spelling);
    member.text = member.is_string || span_is(spelling, "null") ? keep(cache, text) : member.json;
    member.number = span_is(spelling, "true") ? 1 : (int64_t)strtoull(member.text->text, NULL, 10);
    return member;
}

static bool parse(struct member_cache *cache, const char *text, size_t length)
{
    struct json json;
    open_object(&json, text, length);
    for_each_key (key, &json) {
        struct member member = read_member(cache, &json, key);
        arrput(cache->members, member);
        cache->size += BYTES_PER_MEMBER;
    }
    arrput(cache->members, (struct member){0});
    return close_object(&json);
}

const struct member *members_of(struct member_cache *cache, const char *text, size_t length)
{
    if (cache->size > CACHE_BYTES)
        member_cache_free(cache);
    if (!cache->size) {
        string_pool_init(&cache->texts);
        cache->size = 1;
    }
    string_id id = string_pool_add(&cache->texts, text, length);
    uint32_t *first = arrslot(cache->first_members, id);
    if (!*first) {
        size_t start = arrlenu(cache->members);
        cache->size += BYTES_PER_MEMBER + 3 * length;
        if (!parse(cache, text, length))
            return NULL;
        *first = (uint32_t)start + 1;
    }
    return &cache->members[*first - 1];
}

void member_cache_free(struct member_cache *cache)
{
    string_pool_free(&cache->texts);
    arrfree(cache->first_members);
    arrfree(cache->members);
    buffer_free(&cache->spelling);
    *cache = (struct member_cache){0};
}
