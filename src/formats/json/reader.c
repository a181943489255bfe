#include "formats/json/reader.h"

#include "base/array.h"
#include "formats/json/reading.h"

#define TOP_KEY "rocprofiler-sdk-tool"

/* PREFIX_config.json has the same outer shape. */
bool json_recognise_config(const char *path, const char *head, size_t size)
{
    (void)path;
    return json_head_has_key(head, size, "\"" TOP_KEY "\"") && json_head_has_key(head, size, "\"build_spec\"") &&
           !json_head_has_key(head, size, "\"agents\"") && !json_head_has_key(head, size, "\"buffer_records\"");
}

bool json_recognise(const char *path, const char *head, size_t size)
{
    return json_head_has_key(head, size, "\"" TOP_KEY "\"") && !json_recognise_config(path, head, size);
}

static uint64_t read_integer(struct json *json)
{
    if (json_peek(json) != '{')
        return json_u64(json);
    uint64_t value = 0;
    for_each_key (key, json) {
        if (span_is(key, "handle") || span_is(key, "value") || span_is(key, "uint64_t_retval"))
            value = json_u64(json);
        else
            json_skip(json);
    }
    return value;
}

static void read_xyz(struct json *json, uint64_t values[3])
{
    for_each_key (key, json) {
        unsigned axis = key.length == 1 ? (unsigned)(*key.text - 'x') : 3;
        if (axis < 3)
            values[axis] = json_u64(json);
        else
            json_skip(json);
    }
}

/* Keys mostly come in the table's order, so the search starts after the last one found. */
static const struct json_field *find_field(const struct json_field *fields, const struct json_field *start,
                                           struct text_span key)
{
    const struct json_field *field = start;
    do {
        if (field->key_length == key.length && field->key && memcmp(field->key, key.text, key.length) == 0)
            return field;
        field = field->key ? field + 1 : fields;
    } while (field != start);
    return NULL;
}

void json_read_fields(struct json_reading *reading, const struct json_field *fields, json_other_field *other,
                      void *object)
{
    struct json *json = reading->json;
    const struct json_field *start = fields;
    for_each_key (key, json) {
        const struct json_field *field = find_field(fields, start, key);
        if (!field) {
            if (!other || !other(reading, key, object))
                json_skip(json);
            continue;
        }
        start = field + 1;
        void *member = (char *)object + field->offset;
        if (field->type == JSON_U64)
            *(uint64_t *)member = read_integer(json);
        else if (field->type == JSON_U32)
            *(uint32_t *)member = (uint32_t)read_integer(json);
        else if (field->type == JSON_BOOL)
            *(bool *)member = read_integer(json);
        else if (field->type == JSON_STRING)
            *(string_id *)member = importer_read_string(&reading->importer, json);
        else if (field->type == JSON_XYZ)
            read_xyz(json, member);
        else
            json_read_fields(reading, fields, other, object);
    }
}

/* Stops inside the array of processes. */
static bool enter_processes(struct json *json)
{
    for_each_key (key, json) {
        if (span_is(key, TOP_KEY))
            return json_enter(json, '[');
        json_skip(json);
    }
    json_fail(json, "the JSON has no " TOP_KEY);
    return false;
}

static void skip_members(struct json *json)
{
    for (struct text_span key; json_next_member(json, &key);)
        json_skip(json);
}

static void read_guid(struct json *json, char guid[GUID_LENGTH + 1])
{
    struct text_span text = json_text(json);
    memset(guid, 0, GUID_LENGTH + 1);
    memcpy(guid, text.text, MIN(text.length, GUID_LENGTH));
    if (!guid_is_sound(guid))
        json_fail(json, "a process has a malformed guid");
}

static void read_lifetime(struct json *json, struct process_key *process)
{
    for_each_key (key, json) {
        if (span_is(key, "pid"))
            process->pid = json_u64(json);
        else if (span_is(key, "init_time"))
            process->start_ns = json_u64(json);
        else if (span_is(key, "fini_time"))
            process->end_ns = json_u64(json);
        else
            json_skip(json);
    }
}

/* weft names each process in its first members. Any other file is known by its bytes, and read whole or not at all. */
static bool list_processes(const char *path, bool first_only, struct process_key **keys, bool *is_named,
                           struct error *err)
{
    struct json json;
    json_open(&json, path, false);
    uint64_t start_ns = 0, hash;
    *is_named = false;
    struct text_span key;
    for (bool more = enter_processes(&json); more && json_next_item(&json); more = !first_only) {
        if (!json_enter(&json, '{') || !json_next_member(&json, &key))
            continue;
        struct process_key process = {.rank = NO_RANK};
        if (!span_is(key, "guid")) {
            if (span_is(key, "metadata"))
                read_lifetime(&json, &process);
            start_ns = process.start_ns;
            break;
        }
        read_guid(&json, process.guid);
        for (*is_named = true; !first_only && json_next_member(&json, &key);) {
            if (span_is(key, "rank"))
                process.rank = importer_rank(json_u64(&json));
            else if (span_is(key, "metadata"))
                read_lifetime(&json, &process);
            else
                json_skip(&json);
        }
        arrput(*keys, process);
    }
    if (!json_close(&json, err) || (!*is_named && !importer_hash_file(path, &hash, err)))
        return false;
    if (!*is_named) {
        struct process_key *whole = arraddnptr(*keys, 1);
        *whole = (struct process_key){.rank = NO_RANK};
        guid_make_of_hash(whole->guid, start_ns / 1000000, hash);
    }
    return true;
}

bool json_list(const char *path, struct process_key **keys, struct error *err)
{
    bool is_named;
    return list_processes(path, false, keys, &is_named, err);
}

static void read_member(struct json_reading *reading, struct text_span key, bool *has_records)
{
    if (span_is(key, "buffer_records")) {
        *has_records = true;
        json_read_records(reading);
    } else if (span_is(key, "callback_records")) {
        json_read_callback_records(reading);
    } else if (!json_read_definitions(reading, key)) {
        json_skip(reading->json);
    }
}

static void reading_free(struct json_reading *reading)
{
    for (size_t i = 0; i < arrlenu(reading->kinds); i++)
        arrfree(reading->kinds[i].operations);
    arrfree(reading->kinds);
    arrfree(reading->sites);
    arrfree(reading->values);
    map_free(&reading->renames);
    map_free(&reading->code_objects);
    map_free(&reading->counters);
}

/* `key` is that of the next value, or NULL. */
static bool read_process(struct json *json, struct text_span *key, const char *path, const char *guid,
                         struct feed *feed, struct error *err)
{
    struct json_reading reading = {.json = json};
    struct importer *importer = &reading.importer;
    importer_begin(importer, feed, path, guid);
    importer->keeps_ids = true;
    importer->complete = json_complete_record;
    importer->context = &reading;
    json_messages_init(&reading.messages, feed->trace, importer->process);

    bool has_records = false;
    if (key)
        read_member(&reading, *key, &has_records);
    for (struct text_span next; !importer_failed(importer) && json_next_member(json, &next);)
        read_member(&reading, next, &has_records);
    if (!has_records && !importer_failed(importer))
        json_fail(json, "a process has no buffer_records");
    if (json->failed)
        *err = json->failure;
    bool ok = importer_finish(importer, !json->failed && json_messages_settle(&reading.messages, err), err);
    reading_free(&reading);
    return json_messages_close(&reading.messages, err) && ok;
}

static void close_place(void *json)
{
    json_close(json, &(struct error){0});
    free(json);
}

/* Stops early if it leaves `json` in the feed's bookmark. */
static bool read_processes(struct json *json, const char *path, const struct process_key *whole, struct feed *feed,
                           struct error *err)
{
    struct text_span key;
    for (uint64_t number = 0; json_next_item(json);) {
        if (!json_enter(json, '{') || !json_next_member(json, &key))
            continue;
        char guid[GUID_LENGTH + 1];
        if (whole)
            guid_derive(guid, whole->guid, number++);
        else if (span_is(key, "guid"))
            read_guid(json, guid);
        else
            json_fail(json, "some processes have a guid and others not");
        if (json->failed || (!whole && !feed_wants(feed, guid)))
            skip_members(json);
        else if (!read_process(json, whole ? &key : NULL, path, guid, feed, err))
            return false;
        else if (!whole && feed_compare_to_last_wanted(feed, guid) == 0 && feed_leave_place(feed, json, close_place))
            return true;
    }
    skip_members(json);
    json_expect_end(json);
    return true;
}

static bool finish_turn(struct json *json, bool ok, const struct feed *feed, struct error *err)
{
    if (feed->bookmark && feed->bookmark->place)
        return true;
    ok = json_close(json, err) && ok;
    free(json);
    return ok;
}

bool json_read(const char *path, struct feed *feed, struct error *err)
{
    struct json *json = feed_take_place(feed);
    if (json)
        return finish_turn(json, read_processes(json, path, NULL, feed, err), feed, err);
    struct process_key *first = NULL;
    bool is_named, ok = list_processes(path, true, &first, &is_named, err);
    if (ok && (is_named || feed_wants(feed, first->guid))) {
        json = xmalloc(sizeof *json);
        json_open(json, path, true);
        ok = !enter_processes(json) || read_processes(json, path, is_named ? NULL : first, feed, err);
        ok = finish_turn(json, ok, feed, err);
    }
    arrfree(first);
    return ok;
}
