#include "formats/json/records.h"

#include "formats/json/conventions.h"

#include <math.h>

/* Text that comes before a number: with a literal's length known, the copy is a few moves. */
static inline __attribute__((always_inline)) void put_number(struct buffer *out, const char *before, uint64_t value)
{
    buffer_commit(out, format_u64(stpcpy(buffer_reserve(out, strlen(before) + DECIMAL_ROOM), before), value));
}

/* The macros take a key without its quotes, and write a member that follows another. */
#define PUT_MEMBER(out, key, value) put_number(out, ",\"" key "\":", value)
#define PUT_HANDLE(out, key, value) (put_number(out, ",\"" key "\":{\"handle\":", value), buffer_put_char(out, '}'))
#define PUT_XYZ(out, key, values)                                                             \
    (put_number(out, ",\"" key "\":{\"x\":", (values)[0]), PUT_MEMBER(out, "y", (values)[1]), \
     PUT_MEMBER(out, "z", (values)[2]), buffer_put_char(out, '}'))

static void put_agent(const struct json_records *records, struct buffer *out, const char *key, uint32_t agent)
{
    buffer_put_text(out, key);
    put_number(out, "{\"handle\":", agent == NO_INDEX ? 0 : process_agent(records->process, agent)->handle);
    buffer_put_char(out, '}');
}

static void put_queue(const struct json_records *records, struct buffer *out, uint32_t agent, uint32_t queue)
{
    put_agent(records, out, ",\"agent_id\":", agent);
    PUT_HANDLE(out, "queue_id", queue == NO_INDEX ? 0 : process_queue(records->process, queue)->id);
}

static void put_stream(const struct json_records *records, struct buffer *out, uint32_t stream)
{
    PUT_HANDLE(out, "stream_id", stream == NO_INDEX ? 0 : process_stream(records->process, stream)->id);
}

static void put_graph_node(struct buffer *out, uint64_t exec_id, uint64_t node_id)
{
    PUT_MEMBER(out, "graph_exec_id", exec_id);
    PUT_MEMBER(out, "graph_node_id", node_id);
}

static uint64_t thread_id(const struct json_records *records, const struct record *record)
{
    return process_thread(records->process, record->thread)->tid;
}

static inline void put_times(struct buffer *out, const struct record *record)
{
    PUT_MEMBER(out, "start_timestamp", record->start_ns);
    PUT_MEMBER(out, "end_timestamp", record->end_ns);
}

static uint64_t external_id(const struct json_records *records, const struct kernel *kernel)
{
    return records->kernel_rename && kernel->range_name ? kernel->external_id : 0;
}

static inline void put_ids_and_times(const struct json_records *records, struct buffer *out,
                                     const struct record *record)
{
    put_number(out, ",\"correlation_id\":{\"internal\":", record->id);
    if (record->kind == RECORD_KERNEL)
        PUT_MEMBER(out, "external", external_id(records, (const struct kernel *)record));
    else if (record->kind == RECORD_COPY)
        PUT_MEMBER(out, "external", 0);
    else
        put_number(out, ",\"external\":0,\"ancestor\":", record->parent_id);
    buffer_put_char(out, '}');
    put_times(out, record);
}

/* Leaves the object open. `size` is that of rocprofiler-sdk's struct, which no reader of JSON has a use for. */
static inline struct buffer *begin_record(struct json_records *records, const struct record *record, enum domain domain)
{
    struct buffer *out = json_arrays_item(&records->arrays, domain);
    struct operation_numbers numbers = operations_find(&records->operations, record);
    put_number(out, "{\"size\":64,\"kind\":", numbers.kind);
    PUT_MEMBER(out, "operation", numbers.operation);
    if (domain != DOMAIN_KFD) {
        PUT_MEMBER(out, "thread_id", thread_id(records, record));
        put_ids_and_times(records, out, record);
        return out;
    }
    PUT_MEMBER(out, "pid", records->process->pid);
    if (record->start_ns == record->end_ns)
        PUT_MEMBER(out, "timestamp", record->start_ns);
    else
        put_times(out, record);
    return out;
}

static inline void add_map_entry(struct json_records *records, unsigned array, uint64_t key, string_id value)
{
    struct buffer *out = json_arrays_item(&records->arrays, array);
    put_number(out, "{\"key\":", key);
    buffer_put_text(out, ",\"value\":");
    escape_cache_put(records->strings, out, value);
    buffer_put_char(out, '}');
}

static void put_argument(struct json_records *records, struct buffer *out, const struct attribute *argument)
{
    buffer_put_text(out, "{\"type\":");
    escape_cache_put(records->strings, out, argument->type);
    buffer_put_text(out, ",\"name\":");
    escape_cache_put(records->strings, out, argument->name);
    buffer_put_text(out, ",\"value\":");
    if (argument->format == VALUE_TEXT) {
        escape_json(out, attribute_text(argument), argument->text_length);
    } else {
        buffer_put_char(out, '"');
        attribute_put_value(out, argument);
        buffer_put_char(out, '"');
    }
    buffer_put_char(out, '}');
}

/* HIP's records have these members even without a value; others only with one. */
static void put_call(struct json_records *records, struct buffer *out, const struct record *record, enum domain domain)
{
    bool is_complete = domain == DOMAIN_HIP || domain == DOMAIN_ROCDECODE, has_arguments = false;
    const struct attribute *result = NULL, *stream = NULL;
    for_each_attribute (attribute, record) {
        if (attribute->role == ATTRIBUTE_ARGUMENT) {
            buffer_put_text(out, has_arguments ? "," : ",\"args\":[");
            put_argument(records, out, attribute);
            has_arguments = true;
        } else if (attribute->role == ATTRIBUTE_RESULT && attribute->format != VALUE_TEXT) {
            result = attribute;
        } else if (attribute->role == ATTRIBUTE_STREAM) {
            stream = attribute;
        }
    }
    if (has_arguments || is_complete)
        buffer_put_text(out, has_arguments ? "]" : ",\"args\":[]");
    if (result || is_complete) {
        put_number(out, ",\"retval\":{\"uint64_t_retval\":", result ? result->integer : 0);
        buffer_put_char(out, '}');
    }
    if (stream || domain == DOMAIN_HIP)
        put_stream(records, out, stream ? (uint32_t)stream->integer : NO_INDEX);
}

static inline void put_host_record(struct json_records *records, struct buffer *out, const struct record *record,
                                   enum domain domain)
{
    bool has_message = record->flags & RECORD_HAS_MESSAGE;
    /* Messages are found by id, so a marker without one bears its own. */
    if (domain == DOMAIN_MARKER && record->id && (has_message || record->category == CATEGORY_MARKER_CORE_RANGE_API)) {
        struct record message = {.id = record->id, .size = sizeof message, .name = has_message ? record->name : 0};
        if (!json_arrays_defer(&records->arrays, ARRAY_MESSAGES, &message))
            add_map_entry(records, ARRAY_MESSAGES, message.id, message.name);
    } else if (record->name != record->operation) {
        buffer_put_text(out, ",\"name\":");
        escape_cache_put(records->strings, out, record->name);
    }
    bool is_instant = record->kind == RECORD_INSTANT;
    if (record->start_ns == record->end_ns && is_instant != json_is_usually_instant(records->trace, record))
        buffer_put_text(out, is_instant ? ",\"instant\":true" : ",\"instant\":false");
    if (record->size > sizeof *record || domain == DOMAIN_HIP || domain == DOMAIN_ROCDECODE)
        put_call(records, out, record, domain);
}

static void put_dispatch_info(const struct json_records *records, struct buffer *out, const struct kernel *kernel)
{
    buffer_put_text(out, ",\"dispatch_info\":{\"size\":72");
    put_queue(records, out, kernel->agent, kernel->queue);
    PUT_MEMBER(out, "kernel_id", process_symbol(records->process, kernel->symbol)->id);
    PUT_MEMBER(out, "dispatch_id", kernel->dispatch_id);
    PUT_MEMBER(out, "private_segment_size", kernel->scratch_bytes);
    PUT_MEMBER(out, "group_segment_size", kernel->lds_bytes);
    PUT_XYZ(out, "workgroup_size", kernel->workgroup);
    PUT_XYZ(out, "grid_size", kernel->grid);
    buffer_put_char(out, '}');
}

static void add_counter_values(struct json_records *records, const struct kernel *kernel)
{
    struct buffer *out = json_arrays_item(&records->arrays, ARRAY_COUNTERS);
    put_number(out, "{\"thread_id\":", thread_id(records, &kernel->record));
    buffer_put_text(out, ",\"dispatch_data\":{\"size\":120");
    put_ids_and_times(records, out, &kernel->record);
    put_dispatch_info(records, out, kernel);
    const char *separator = "},\"records\":[";
    for_each_attribute (attribute, &kernel->record) {
        if (attribute->role != ATTRIBUTE_COUNTER)
            continue;
        buffer_put_text(out, separator);
        put_number(out, "{\"counter_id\":{\"handle\":", process_counter(records->process, attribute->name)->id);
        buffer_put_text(out, "},\"value\":");
        if (isfinite(attribute->real))
            buffer_put_real(out, attribute->real);
        else
            buffer_put_text(out, "null");
        separator = "},";
    }
    buffer_put_text(out, "}]");
    put_stream(records, out, kernel->stream);
    buffer_put_char(out, '}');
}

static void put_kernel(struct json_records *records, struct buffer *out, const struct kernel *kernel)
{
    put_dispatch_info(records, out, kernel);
    put_stream(records, out, kernel->stream);
    put_graph_node(out, kernel->graph_exec_id, kernel->graph_node_id);

    uint64_t external = external_id(records, kernel);
    if (external && !map_get(&records->listed_renames, external)) {
        map_put(&records->listed_renames, external, true);
        add_map_entry(records, ARRAY_RENAMES, external, kernel->range_name);
    }
    if (record_find_attribute(&kernel->record, ATTRIBUTE_COUNTER))
        add_counter_values(records, kernel);
}

static void put_copy(const struct json_records *records, struct buffer *out, const struct copy *copy)
{
    put_agent(records, out, ",\"dst_agent_id\":", copy->destination_agent);
    put_agent(records, out, ",\"src_agent_id\":", copy->source_agent);
    PUT_MEMBER(out, "bytes", copy->bytes);
    put_stream(records, out, copy->stream);
    put_graph_node(out, copy->graph_exec_id, copy->graph_node_id);
}

static void put_allocation(const struct json_records *records, struct buffer *out, const struct allocation *allocation)
{
    if (allocation->level == LEVEL_SCRATCH) {
        put_queue(records, out, allocation->agent, allocation->queue);
        PUT_MEMBER(out, "flags", allocation->scratch_flags);
    } else {
        put_agent(records, out, ",\"agent_id\":", allocation->type == ALLOCATION_FREE ? NO_INDEX : allocation->agent);
        buffer_put_text(out, ",\"address\":\"0x");
        buffer_put_hex(out, allocation->address, 16);
        buffer_put_char(out, '"');
        put_stream(records, out, allocation->stream);
    }
    PUT_MEMBER(out, "allocation_size", allocation->bytes);
}

static void put_graph_launch(const struct json_records *records, struct buffer *out, const struct graph_launch *launch)
{
    put_queue(records, out, launch->agent, launch->queue);
    PUT_MEMBER(out, "graph_exec_id", launch->graph_exec_id);
    PUT_MEMBER(out, "kernel_dispatch_count", launch->kernel_count);
}

static void put_site(struct json_records *records, struct buffer *out, uint32_t site)
{
    uint64_t number = map_get(&records->site_numbers, site);
    if (!number) {
        arrput(records->sites, site);
        number = arrlenu(records->sites);
        map_put(&records->site_numbers, site, number);
    }
    PUT_MEMBER(out, "site", number - 1);
}

static void put_extras(struct json_records *records, struct buffer *out, const struct record *record)
{
    bool has_extras = false;
    for_each_attribute (attribute, record) {
        if (attribute->role != ATTRIBUTE_EXTRA)
            continue;
        buffer_put_text(out, has_extras ? "," : ",\"extdata\":{");
        escape_cache_put(records->strings, out, attribute->name);
        buffer_put_char(out, ':');
        attribute_put_value(out, attribute);
        has_extras = true;
    }
    if (has_extras)
        buffer_put_char(out, '}');
}

static void add_record(struct json_records *records, const struct record *record, enum domain domain)
{
    struct buffer *out = begin_record(records, record, domain);
    if (record->kind == RECORD_KERNEL)
        put_kernel(records, out, (const struct kernel *)record);
    else if (record->kind == RECORD_COPY)
        put_copy(records, out, (const struct copy *)record);
    else if (record->kind == RECORD_ALLOCATION)
        put_allocation(records, out, (const struct allocation *)record);
    else if (record->kind == RECORD_GRAPH_LAUNCH)
        put_graph_launch(records, out, (const struct graph_launch *)record);
    else
        put_host_record(records, out, record, domain);

    if (record->site)
        put_site(records, out, record->site);
    if (record->flags & RECORD_UNFINISHED)
        buffer_put_text(out, ",\"unfinished\":true");
    put_extras(records, out, record);
    buffer_put_char(out, '}');
}

void json_records_add(struct json_records *records, struct batch batch)
{
    for_each_event (record, batch) {
        enum domain domain = trace_domain(records->trace, record);
        /* Operations are numbered in the order of their records, as other formats do. */
        if (json_arrays_defer(&records->arrays, domain, record))
            operations_find(&records->operations, record);
        else
            add_record(records, record, domain);
    }
}

void json_records_spell(struct json_arrays *arrays, unsigned which, struct batch batch)
{
    struct json_records *records = (struct json_records *)arrays;
    for_each_record (record, batch) {
        if (which == ARRAY_MESSAGES)
            add_map_entry(records, which, record->id, record->name);
        else
            add_record(records, record, (enum domain)which);
    }
}

void json_records_free(struct json_records *records)
{
    json_arrays_free(&records->arrays);
    operations_free(&records->operations);
    arrfree(records->sites);
    map_free(&records->site_numbers);
    map_free(&records->listed_renames);
    *records = (struct json_records){0};
}
