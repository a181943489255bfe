#include "base/array.h"
#include "formats/json/reading.h"

enum { MOST_KINDS = 4096 };

static string_id read_as_json(struct json_reading *reading)
{
    struct buffer copy = {0};
    json_copy(reading->json, &copy);
    string_id id = importer_intern(&reading->importer, (struct text_span){copy.data, copy.length});
    buffer_free(&copy);
    return id;
}

static void read_command(struct json_reading *reading, struct process *process)
{
    struct buffer line = {0};
    for_each_item (reading->json) {
        string_id word = importer_read_string(&reading->importer, reading->json);
        buffer_printf(&line, "%s%s", process->arguments ? " " : "", trace_text(reading->importer.trace, word));
        arrput(process->arguments, word);
    }
    process->command = trace_intern(reading->importer.trace, buffer_text(&line));
    buffer_free(&line);
}

static bool read_other_metadata(struct json_reading *reading, struct text_span key, void *object)
{
    struct process *process = object;
    if (span_is(key, "command"))
        read_command(reading, process);
    else if (span_is(key, "config") && json_peek_keeping(reading->json, &key) == '{')
        process->config = read_as_json(reading);
    else
        return false;
    return true;
}

static void read_metadata(struct json_reading *reading)
{
#define HOST_FIELD(name) JSON_FIELD(#name, STRING, struct process, host.name)
    static const struct json_field fields[] = {
        JSON_FIELD("node", INLINE, struct process, host),
        HOST_FIELD(machine_id),
        HOST_FIELD(system_name),
        HOST_FIELD(hostname),
        HOST_FIELD(release),
        HOST_FIELD(version),
        HOST_FIELD(hardware_name),
        HOST_FIELD(domain_name),
        JSON_FIELD("pid", U64, struct process, pid),
        JSON_FIELD("init_time", U64, struct process, start_ns),
        JSON_FIELD("fini_time", U64, struct process, end_ns),
        {0},
    };
    json_read_fields(reading, fields, read_other_metadata, reading->importer.process);
}

/* The object is kept whole, and its fields are read from that copy. */
static void read_agent(struct json_reading *reading)
{
    static const struct json_field fields[] = {
        JSON_FIELD("id", U64, struct agent, handle),
        JSON_FIELD("type", U32, struct agent, type),
        JSON_FIELD("device_id", U64, struct agent, device_id),
        JSON_FIELD("node_id", U32, struct agent, absolute_index),
        JSON_FIELD("logical_node_id", U32, struct agent, logical_index),
        JSON_FIELD("logical_node_type_id", U32, struct agent, type_index),
        JSON_FIELD("name", STRING, struct agent, name),
        JSON_FIELD("vendor_name", STRING, struct agent, vendor_name),
        JSON_FIELD("product_name", STRING, struct agent, product_name),
        JSON_FIELD("model_name", STRING, struct agent, model_name),
        {0},
    };
    struct importer *importer = &reading->importer;
    struct agent agent = {.properties = read_as_json(reading)};
    const struct string *properties = trace_string(importer->trace, agent.properties);
    struct json copy, *file = reading->json;
    json_open_text(&copy, properties->text, properties->length);
    reading->json = &copy;
    json_read_fields(reading, fields, NULL, &agent);
    reading->json = file;
    struct error err;
    if (!json_close(&copy, &err))
        json_fail(file, "an agent is malformed");
    agent.type = (unsigned)agent.type <= AGENT_NIC ? agent.type : AGENT_UNKNOWN;
    if (!agent.handle)
        return;
    struct agent *known = process_agent(importer->process, importer_agent(importer, agent.handle));
    agent.user_name = known->user_name;
    *known = agent;
}

uint32_t json_counter_index(struct json_reading *reading, uint64_t id)
{
    struct process *process = reading->importer.process;
    if (!map_get(&reading->counters, id))
        map_put(&reading->counters, id,
                (uint64_t)process_add_counter(process, &(struct counter){.id = id, .agent = NO_INDEX}) + 1);
    return (uint32_t)(map_get(&reading->counters, id) - 1);
}

static void read_counter(struct json_reading *reading)
{
    struct entry {
        struct counter counter;
        uint64_t agent;
    } entry = {0};
#define COUNTER_FIELD(name, type) JSON_FIELD(#name, type, struct entry, counter.name)
    static const struct json_field fields[] = {
        JSON_FIELD("agent_id", U64, struct entry, agent),
        COUNTER_FIELD(id, U64),
        COUNTER_FIELD(is_constant, BOOL),
        COUNTER_FIELD(is_derived, BOOL),
        COUNTER_FIELD(name, STRING),
        COUNTER_FIELD(description, STRING),
        COUNTER_FIELD(block, STRING),
        COUNTER_FIELD(expression, STRING),
        {0},
    };
    json_read_fields(reading, fields, NULL, &entry);
    entry.counter.symbol = entry.counter.name;
    entry.counter.agent = importer_agent(&reading->importer, entry.agent);
    *process_counter(reading->importer.process, json_counter_index(reading, entry.counter.id)) = entry.counter;
}

static uint32_t code_object_index(struct json_reading *reading, uint64_t id)
{
    struct code_object blank = {.id = id ? id : INT64_MAX, .agent = NO_INDEX};
    if (!map_get(&reading->code_objects, id))
        map_put(&reading->code_objects, id, (uint64_t)process_add_code_object(reading->importer.process, &blank) + 1);
    return (uint32_t)(map_get(&reading->code_objects, id) - 1);
}

static void read_code_object(struct json_reading *reading)
{
    struct entry {
        struct code_object object;
        uint64_t agent;
    } entry = {0};
#define OBJECT_FIELD(name, type) JSON_FIELD(#name, type, struct entry, object.name)
    static const struct json_field fields[] = {
        JSON_FIELD("code_object_id", U64, struct entry, object.id),
        JSON_FIELD("agent_id", U64, struct entry, agent),
        OBJECT_FIELD(uri, STRING),
        OBJECT_FIELD(load_base, U64),
        OBJECT_FIELD(load_size, U64),
        OBJECT_FIELD(load_delta, U64),
        JSON_FIELD("storage_type", U32, struct entry, object.storage),
        OBJECT_FIELD(memory_base, U64),
        OBJECT_FIELD(memory_size, U64),
        {0},
    };
    json_read_fields(reading, fields, NULL, &entry);
    if (!entry.object.id)
        return;
    entry.object.storage = (unsigned)entry.object.storage <= STORAGE_MEMORY ? entry.object.storage : STORAGE_UNKNOWN;
    entry.object.agent = importer_agent(&reading->importer, entry.agent);
    *process_code_object(reading->importer.process, code_object_index(reading, entry.object.id)) = entry.object;
}

static void read_symbol(struct json_reading *reading)
{
    struct entry {
        struct kernel_symbol symbol;
        struct kernel_traits traits;
        uint64_t code_object;
    } entry = {0};
#define SYMBOL_FIELD(key, type, member) JSON_FIELD(key, type, struct entry, symbol.member)
#define TRAIT_FIELD(key, type, member) JSON_FIELD(key, type, struct entry, traits.member)
    static const struct json_field fields[] = {
        SYMBOL_FIELD("kernel_id", U64, id),
        JSON_FIELD("code_object_id", U64, struct entry, code_object),
        SYMBOL_FIELD("kernel_name", STRING, raw_name),
        TRAIT_FIELD("kernel_object", U64, kernel_object),
        TRAIT_FIELD("kernarg_segment_size", U32, kernarg_bytes),
        TRAIT_FIELD("kernarg_segment_alignment", U32, kernarg_alignment),
        TRAIT_FIELD("group_segment_size", U32, lds_bytes),
        TRAIT_FIELD("private_segment_size", U32, scratch_bytes),
        TRAIT_FIELD("sgpr_count", U32, sgpr_count),
        TRAIT_FIELD("arch_vgpr_count", U32, vgpr_count),
        TRAIT_FIELD("accum_vgpr_count", U32, accum_vgpr_count),
        TRAIT_FIELD("kernel_code_entry_byte_offset", U64, code_entry_offset),
        TRAIT_FIELD("kernel_address", U64, kernel_address),
        SYMBOL_FIELD("formatted_kernel_name", STRING, display_name),
        SYMBOL_FIELD("demangled_kernel_name", STRING, demangled_name),
        SYMBOL_FIELD("truncated_kernel_name", STRING, truncated_name),
        {0},
    };
    json_read_fields(reading, fields, NULL, &entry);
    if (!entry.symbol.id)
        return;
    entry.symbol.code_object = code_object_index(reading, entry.code_object);
    entry.symbol.traits = process_intern_traits(reading->importer.process, &entry.traits);
    *process_symbol(reading->importer.process, importer_symbol(&reading->importer, entry.symbol.id)) = entry.symbol;
}

static bool read_operations(struct json_reading *reading, struct text_span key, void *object)
{
    struct json_kind *kind = object;
    if (!span_is(key, "operations"))
        return false;
    for_each_item (reading->json) {
        string_id name = importer_read_string(&reading->importer, reading->json);
        arrput(kind->operations, name);
    }
    return true;
}

static void read_kind(struct json_reading *reading)
{
    static const struct json_field fields[] = {JSON_FIELD("kind", STRING, struct json_kind, name), {0}};
    struct json_kind kind = {.category = UINT16_MAX};
    json_read_fields(reading, fields, read_operations, &kind);
    arrput(reading->kinds, kind);
    if (arrlenu(reading->kinds) > MOST_KINDS)
        json_fail(reading->json, "it has over %d kinds of records", MOST_KINDS);
}

/* An item of a map, a loss, or something that the program named. */
struct pair {
    uint64_t number;
    string_id text, user_name;
};

static struct pair read_pair(struct json_reading *reading)
{
    static const struct json_field fields[] = {
        JSON_FIELD("key", U64, struct pair, number),
        JSON_FIELD("value", STRING, struct pair, text),
        JSON_FIELD("count", U64, struct pair, number),
        JSON_FIELD("cause", STRING, struct pair, text),
        JSON_FIELD("user_name", STRING, struct pair, user_name),
        {0},
    };
    struct pair pair = {0};
    json_read_fields(reading, fields, NULL, &pair);
    return pair;
}

static void read_message(struct json_reading *reading)
{
    struct pair pair = read_pair(reading);
    json_messages_add(&reading->messages, pair.number, pair.text);
}

static void read_rename(struct json_reading *reading)
{
    struct pair pair = read_pair(reading);
    if (pair.text)
        map_put(&reading->renames, pair.number, pair.text);
}

static void read_loss(struct json_reading *reading)
{
    struct pair pair = read_pair(reading);
    process_add_loss(reading->importer.process, pair.text, pair.number);
}

static void read_notice(struct json_reading *reading)
{
    process_add_notice(reading->importer.process, importer_read_string(&reading->importer, reading->json));
}

static void read_thread_name(struct json_reading *reading)
{
    struct pair pair = read_pair(reading);
    process_thread(reading->importer.process, importer_thread(&reading->importer, pair.number))->name = pair.text;
}

static void read_agent_name(struct json_reading *reading)
{
    struct pair pair = read_pair(reading);
    if (pair.number)
        process_agent(reading->importer.process, importer_agent(&reading->importer, pair.number))->user_name =
            pair.text;
}

static void name_queue(struct queue *queue, struct pair pair)
{
    queue->name = pair.text;
    queue->user_name = pair.user_name;
}

static void read_queue_name(struct json_reading *reading)
{
    struct pair pair = read_pair(reading);
    name_queue(process_queue(reading->importer.process, importer_queue(&reading->importer, pair.number)), pair);
}

static void read_stream_name(struct json_reading *reading)
{
    struct pair pair = read_pair(reading);
    name_queue(process_stream(reading->importer.process, importer_stream(&reading->importer, pair.number)), pair);
}

static void read_site(struct json_reading *reading)
{
    static const struct json_field fields[] = {JSON_FIELD("line", U32, struct site, line),
                                               JSON_FIELD("function", STRING, struct site, function),
                                               JSON_FIELD("file", STRING, struct site, file),
                                               {0}};
    struct site site = {0};
    json_read_fields(reading, fields, NULL, &site);
    arrput(reading->sites, trace_find_site(reading->importer.trace, site));
}

/* Each is an array whose items `read` takes, or an object that holds `inner`. A list ends with {0}. */
struct section {
    const char *key;
    void (*read)(struct json_reading *reading);
    const struct section *inner;
};

static bool read_section(struct json_reading *reading, const struct section *section, struct text_span key)
{
    while (section->key && !span_is(key, section->key))
        section++;
    if (section->read) {
        for_each_item (reading->json)
            section->read(reading);
    } else if (section->inner) {
        for_each_key (inner_key, reading->json)
            if (!read_section(reading, section->inner, inner_key))
                json_skip(reading->json);
    }
    return section->key;
}

bool json_read_definitions(struct json_reading *reading, struct text_span key)
{
    static const struct section ids[] = {{"external", read_rename, NULL}, {0}};
    static const struct section strings[] = {
        {"buffer_records", read_kind, NULL}, {"marker_api", read_message, NULL}, {"correlation_id", NULL, ids}, {0}};
    static const struct section names[] = {{"threads", read_thread_name, NULL},
                                           {"agents", read_agent_name, NULL},
                                           {"queues", read_queue_name, NULL},
                                           {"streams", read_stream_name, NULL},
                                           {0}};
    static const struct section sections[] = {
        {"agents", read_agent, NULL},
        {"counters", read_counter, NULL},
        {"code_objects", read_code_object, NULL},
        {"kernel_symbols", read_symbol, NULL},
        {"strings", NULL, strings},
        {"losses", read_loss, NULL},
        {"notices", read_notice, NULL},
        {"sites", read_site, NULL},
        {"names", NULL, names},
        {0},
    };
    if (span_is(key, "metadata"))
        read_metadata(reading);
    else if (span_is(key, "rank"))
        reading->importer.process->rank = importer_rank(json_u64(reading->json));
    else
        return read_section(reading, sections, key);
    return true;
}
