#include "formats/kineto/reader.h"

#include "base/array.h"
#include "formats/kineto/events.h"

bool kineto_recognise(const char *path, const char *head, size_t size)
{
    (void)path;
    return json_head_has_key(head, size, "\"traceEvents\"") || json_head_has_key(head, size, "\"deviceProperties\"") ||
           json_head_has_key(head, size, "\"distributedInfo\"");
}

static int64_t read_rank(struct json *json)
{
    int64_t rank = NO_RANK;
    for_each_key (key, json) {
        if (span_is(key, "rank"))
            rank = importer_rank(json_u64(json));
        else
            json_skip(json);
    }
    return rank;
}

static bool scan_for_rank(const char *path, bool stops_at_events, int64_t *rank, struct error *err)
{
    struct json json;
    json_open(&json, path, false);
    *rank = NO_RANK;
    for_each_key (key, &json) {
        if (span_is(key, "distributedInfo"))
            *rank = read_rank(&json);
        else if (stops_at_events && span_is(key, "traceEvents"))
            break;
        else
            json_skip(&json);
        if (*rank != NO_RANK)
            break;
    }
    return json_close(&json, err);
}

/* PyTorch writes the rank before the events; other programs add it after them. */
bool kineto_find_rank(const char *path, int64_t *rank, struct error *err)
{
    return scan_for_rank(path, false, rank, err);
}

static bool make_key(const char *path, struct process_key *key, struct error *err)
{
    *key = (struct process_key){0};
    uint64_t hash;
    if (!scan_for_rank(path, true, &key->rank, err) || !importer_hash_file(path, &hash, err))
        return false;
    guid_make_of_hash(key->guid, (uint64_t)(key->rank + 1), hash);
    return true;
}

bool kineto_list(const char *path, struct process_key **keys, struct error *err)
{
    return make_key(path, arraddnptr(*keys, 1), err);
}

static void read_device(struct importer *importer, struct json *json, uint32_t ordinal)
{
    string_id name = 0;
    for_each_key (key, json) {
        if (span_is(key, "id"))
            ordinal = (uint32_t)json_u64(json);
        else if (span_is(key, "name"))
            name = importer_read_string(importer, json);
        else
            json_skip(json);
    }
    struct agent *agent = process_agent(importer->process, importer_gpu(importer, ordinal));
    agent->name = agent->product_name = name;
}

static void read_trace(struct kineto_events *events, struct json *json)
{
    struct importer *importer = events->importer;
    bool has_events = false;
    uint32_t device_count = 0;
    for_each_key (key, json) {
        if (span_is(key, "traceEvents")) {
            has_events = true;
            for_each_item (json) {
                kineto_events_read(events, json);
                if (importer_failed(importer))
                    return;
            }
        } else if (span_is(key, "deviceProperties")) {
            for_each_item (json)
                read_device(importer, json, device_count++);
        } else if (span_is(key, "distributedInfo")) {
            importer->process->rank = read_rank(json);
        } else if (span_is(key, "baseTimeNanoseconds")) {
            importer->base_ns = json_u64(json);
        } else if (span_is(key, "host_name")) {
            importer->process->host.hostname = importer_read_string(importer, json);
        } else {
            json_skip(json);
        }
    }
    json_expect_end(json);
    if (!has_events)
        json_fail(json, "the JSON has no traceEvents");
}

bool kineto_read(const char *path, struct feed *feed, struct error *err)
{
    struct process_key key;
    if (!make_key(path, &key, err))
        return false;
    if (!feed_wants(feed, key.guid))
        return true;
    struct importer importer;
    struct kineto_events events;
    struct json json;
    importer_begin(&importer, feed, path, key.guid);
    kineto_events_init(&events, &importer);
    json_open(&json, path, true);
    read_trace(&events, &json);
    kineto_events_name_threads(&events);
    bool ok = importer_finish(&importer, json_close(&json, err), err);
    return kineto_events_close(&events, err) && ok;
}
