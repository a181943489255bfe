#include "base/array.h"
#include "formats/json/conventions.h"
#include "formats/json/reading.h"

#define ABSENT UINT64_MAX

/* A flag of staged records only: the file says whether it is an instant. */
enum { KIND_IS_STATED = 0x80 };

struct json_counter_value {
    uint64_t counter;
    double value;
};

/* The members of any record. */
struct item {
    uint64_t kind, operation, tid, id, external_id, parent_id, start_ns, end_ns, moment_ns, site;
    uint64_t agent, queue, stream, symbol, dispatch_id, scratch_bytes, lds_bytes, workgroup[3], grid[3];
    uint64_t source_agent, destination_agent, bytes, address, flags, graph_exec_id, graph_node_id, kernel_count;
    uint64_t result, is_instant;
    string_id name;
    bool is_unfinished;
};

#define FIELD(key, type, member) JSON_FIELD(key, type, struct item, member)

static const struct json_field item_fields[] = {
    FIELD("kind", U64, kind),
    FIELD("operation", U64, operation),
    FIELD("thread_id", U64, tid),
    FIELD("dispatch_data", INLINE, id),
    FIELD("correlation_id", INLINE, id),
    FIELD("start_timestamp", U64, start_ns),
    FIELD("end_timestamp", U64, end_ns),
    FIELD("internal", U64, id),
    FIELD("external", U64, external_id),
    FIELD("ancestor", U64, parent_id),
    FIELD("dispatch_info", INLINE, id),
    FIELD("agent_id", U64, agent),
    FIELD("queue_id", U64, queue),
    FIELD("kernel_id", U64, symbol),
    FIELD("dispatch_id", U64, dispatch_id),
    FIELD("private_segment_size", U64, scratch_bytes),
    FIELD("group_segment_size", U64, lds_bytes),
    FIELD("workgroup_size", XYZ, workgroup),
    FIELD("grid_size", XYZ, grid),
    FIELD("retval", U64, result),
    FIELD("stream_id", U64, stream),
    FIELD("graph_exec_id", U64, graph_exec_id),
    FIELD("graph_node_id", U64, graph_node_id),
    FIELD("dst_agent_id", U64, destination_agent),
    FIELD("src_agent_id", U64, source_agent),
    FIELD("bytes", U64, bytes),
    FIELD("address", U64, address),
    FIELD("allocation_size", U64, bytes),
    FIELD("flags", U64, flags),
    FIELD("kernel_dispatch_count", U64, kernel_count),
    FIELD("timestamp", U64, moment_ns),
    FIELD("name", STRING, name),
    FIELD("site", U64, site),
    FIELD("instant", U64, is_instant),
    FIELD("unfinished", BOOL, is_unfinished),
    {0},
};

static void read_argument(struct json_reading *reading, uint16_t position)
{
    struct importer *importer = &reading->importer;
    struct attribute argument = {.role = ATTRIBUTE_ARGUMENT, .position = position};
    importer->extra.length = 0;
    for_each_key (key, reading->json) {
        if (span_is(key, "type")) {
            argument.type = importer_read_string(importer, reading->json);
        } else if (span_is(key, "name")) {
            argument.name = importer_read_string(importer, reading->json);
        } else if (span_is(key, "value")) {
            struct text_span value = json_text(reading->json);
            buffer_put(&importer->extra, value.text, value.length);
        } else {
            json_skip(reading->json);
        }
    }
    feed_text_attribute(&importer->coming, argument, buffer_text(&importer->extra), importer->extra.length);
}

static bool read_counter_amount(struct json_reading *reading, struct text_span key, void *object)
{
    if (!span_is(key, "value"))
        return false;
    ((struct json_counter_value *)object)->value = json_real(reading->json);
    return true;
}

static void read_counter_value(struct json_reading *reading)
{
    static const struct json_field fields[] = {JSON_FIELD("counter_id", U64, struct json_counter_value, counter), {0}};
    struct json_counter_value value = {0};
    json_read_fields(reading, fields, read_counter_amount, &value);
    arrput(reading->values, value);
}

static bool read_other_member(struct json_reading *reading, struct text_span key, void *item)
{
    (void)item;
    struct importer *importer = &reading->importer;
    uint16_t position = 0;
    if (span_is(key, "args") && feed_needs(importer->feed, NEED_ARGUMENTS)) {
        for_each_item (reading->json)
            read_argument(reading, position++);
    } else if (span_is(key, "extdata") && feed_needs(importer->feed, NEED_EXTRAS)) {
        for_each_key (name, reading->json)
            importer_read_extra(importer, reading->json, name);
    } else if (span_is(key, "records")) {
        for_each_item (reading->json)
            read_counter_value(reading);
    } else {
        return false;
    }
    return true;
}

/* Returns whether it has times. */
static bool read_item(struct json_reading *reading, struct item *item)
{
    *item = (struct item){
        .tid = ABSENT, .parent_id = ABSENT, .start_ns = ABSENT, .end_ns = ABSENT, .site = ABSENT, .result = ABSENT};
    item->moment_ns = item->is_instant = item->stream = ABSENT;
    importer_forget_attributes(&reading->importer);
    arrclear(reading->values);
    json_read_fields(reading, item_fields, read_other_member, item);
    if (item->start_ns == ABSENT)
        item->start_ns = item->end_ns = item->moment_ns;
    return item->start_ns != ABSENT && item->end_ns != ABSENT;
}

/* Until json_complete_record(), the category, operation and site are the file's numbers. */
static void fill_header(struct json_reading *reading, struct record *record, const struct item *item)
{
    struct importer *importer = &reading->importer;
    importer->keeps_parents |= item->parent_id != ABSENT;
    record->id = item->id;
    record->parent_id = item->parent_id == ABSENT ? 0 : item->parent_id;
    record->thread = item->tid == ABSENT ? NO_INDEX : importer_thread(importer, item->tid);
    record->category = (category_id)MIN(item->kind, UINT16_MAX);
    record->operation = (uint32_t)item->operation;
    record->name = item->name;
    record->site = (uint32_t)(item->site + 1);
    record->flags = item->is_unfinished ? RECORD_UNFINISHED : 0;
}

static uint32_t find_agent(struct importer *importer, uint64_t handle)
{
    return handle == ABSENT ? NO_INDEX : importer_agent(importer, handle);
}

static uint32_t find_stream(struct importer *importer, const struct item *item)
{
    return importer_stream(importer, item->stream == ABSENT ? 0 : item->stream);
}

static void fill_kernel(struct json_reading *reading, struct kernel *kernel, const struct item *item)
{
    struct importer *importer = &reading->importer;
    fill_header(reading, &kernel->record, item);
    kernel->dispatch_id = item->dispatch_id;
    kernel->external_id = item->external_id;
    kernel->graph_exec_id = item->graph_exec_id;
    kernel->graph_node_id = item->graph_node_id;
    for (size_t i = 0; i < 3; i++) {
        kernel->grid[i] = item->grid[i];
        kernel->workgroup[i] = (uint32_t)item->workgroup[i];
    }
    kernel->agent = importer_agent(importer, item->agent ? item->agent : INT64_MAX);
    kernel->queue = importer_queue(importer, item->queue);
    kernel->stream = find_stream(importer, item);
    kernel->symbol = importer_symbol(importer, item->symbol);
    kernel->scratch_bytes = (uint32_t)item->scratch_bytes;
    kernel->lds_bytes = (uint32_t)item->lds_bytes;
}

static void fill_copy(struct importer *importer, struct copy *copy, const struct item *item)
{
    copy->bytes = item->bytes;
    copy->graph_exec_id = item->graph_exec_id;
    copy->graph_node_id = item->graph_node_id;
    copy->source_agent = find_agent(importer, item->source_agent);
    copy->destination_agent = find_agent(importer, item->destination_agent);
    copy->stream = find_stream(importer, item);
}

static void fill_allocation(struct importer *importer, struct allocation *allocation, const struct item *item)
{
    allocation->address = item->address;
    allocation->bytes = item->bytes;
    allocation->scratch_flags = (uint32_t)item->flags;
    allocation->agent = find_agent(importer, item->agent);
    allocation->queue = item->queue ? importer_queue(importer, item->queue) : NO_INDEX;
    allocation->stream = find_stream(importer, item);
}

static void fill_graph_launch(struct importer *importer, struct graph_launch *launch, const struct item *item)
{
    launch->graph_exec_id = item->graph_exec_id;
    launch->kernel_count = item->kernel_count;
    launch->agent = find_agent(importer, item->agent);
    launch->queue = importer_queue(importer, item->queue);
}

static void note_call_details(struct importer *importer, const struct item *item)
{
    if (item->result != ABSENT)
        feed_attribute(&importer->coming, (struct attribute){.role = ATTRIBUTE_RESULT, .integer = item->result});
    if (item->stream != ABSENT && item->stream)
        feed_attribute(&importer->coming,
                       (struct attribute){.role = ATTRIBUTE_STREAM, .integer = find_stream(importer, item)});
}

static void state_kind(struct record *record, bool is_instant)
{
    record->kind = is_instant && record->start_ns == record->end_ns ? RECORD_INSTANT : RECORD_RANGE;
    record->flags |= KIND_IS_STATED;
}

static void stage_item(struct json_reading *reading, enum record_kind kind, const struct item *item)
{
    struct importer *importer = &reading->importer;
    if (kind == RECORD_RANGE && feed_needs(importer->feed, NEED_ARGUMENTS))
        note_call_details(importer, item);
    void *record = importer_record(importer, kind, item->start_ns, item->end_ns);
    if (kind == RECORD_KERNEL) {
        fill_kernel(reading, record, item);
        return;
    }
    fill_header(reading, record, item);
    if (kind == RECORD_RANGE && item->is_instant != ABSENT)
        state_kind(record, item->is_instant);
    else if (kind == RECORD_COPY)
        fill_copy(importer, record, item);
    else if (kind == RECORD_ALLOCATION)
        fill_allocation(importer, record, item);
    else if (kind == RECORD_GRAPH_LAUNCH)
        fill_graph_launch(importer, record, item);
}

static void leave_out_items(struct json_reading *reading, string_id what)
{
    for_each_item (reading->json) {
        json_skip(reading->json);
        importer_leave_out(&reading->importer, what, 1);
    }
}

static enum record_kind kind_of_array(struct text_span key)
{
    return span_is(key, "kernel_dispatch")                                       ? RECORD_KERNEL
           : span_is(key, "memory_copy")                                         ? RECORD_COPY
           : span_is(key, "memory_allocation") || span_is(key, "scratch_memory") ? RECORD_ALLOCATION
           : span_is(key, "hip_graph")                                           ? RECORD_GRAPH_LAUNCH
                                                                                 : RECORD_RANGE;
}

void json_read_records(struct json_reading *reading)
{
    struct importer *importer = &reading->importer;
    struct item item;
    for_each_key (key, reading->json) {
        enum record_kind kind = kind_of_array(key);
        string_id array = importer_intern(importer, key);
        if (span_starts_with(key, "pc_sampl")) {
            leave_out_items(reading, array);
            continue;
        }
        for_each_item (reading->json) {
            if (read_item(reading, &item))
                stage_item(reading, kind, &item);
            else if (kind == RECORD_RANGE)
                importer_leave_out(importer, array, 1);
            else
                json_fail(reading->json, "a record of %s has no times", trace_text(importer->trace, array));
            if (importer_failed(importer))
                return;
        }
    }
}

static void read_dispatch_counters(struct json_reading *reading)
{
    struct item item;
    if (!read_item(reading, &item))
        item.start_ns = item.end_ns = 0;
    bool is_new = false;
    for (size_t i = 0; i < arrlenu(reading->values); i++)
        is_new |= importer_count(&reading->importer, item.dispatch_id,
                                 json_counter_index(reading, reading->values[i].counter), reading->values[i].value);
    if (is_new)
        fill_kernel(reading, importer_standby_kernel(&reading->importer, item.start_ns, item.end_ns), &item);
}

void json_read_callback_records(struct json_reading *reading)
{
    for_each_key (key, reading->json) {
        if (span_is(key, "counter_collection")) {
            for_each_item (reading->json)
                read_dispatch_counters(reading);
        } else {
            leave_out_items(reading, importer_intern(&reading->importer, key));
        }
    }
}

static void name_operation(struct json_reading *reading, struct record *record)
{
    struct trace *trace = reading->importer.trace;
    struct json_kind *kind = record->category < arrlenu(reading->kinds) ? &reading->kinds[record->category] : NULL;
    if (kind && kind->category == UINT16_MAX)
        kind->category = trace_find_category(trace, kind->name ? trace_text(trace, kind->name) : "OTHER");
    record->category = kind ? kind->category : trace_find_category(trace, "OTHER");
    record->operation = kind && record->operation < arrlenu(kind->operations) ? kind->operations[record->operation]
                                                                              : trace_intern(trace, "unknown");
}

static void complete_host_record(struct json_reading *reading, struct record *record)
{
    struct importer *importer = &reading->importer;
    enum domain domain = trace_domain(importer->trace, record);
    string_id message = domain == DOMAIN_MARKER ? json_messages_find(&reading->messages, record->id) : 0;
    bool bears_message = domain == DOMAIN_MARKER && !record->id && record->name != record->operation;
    if (bears_message || message) {
        record->name = bears_message ? record->name : message;
        record->flags |= RECORD_HAS_MESSAGE;
    }
    if (record->start_ns == record->end_ns && !(record->flags & KIND_IS_STATED) &&
        json_is_usually_instant(importer->trace, record))
        record->kind = RECORD_INSTANT;
    record->flags &= (uint8_t)~KIND_IS_STATED;
    if (record->thread == NO_INDEX)
        record->thread = importer_thread(importer, importer->process->pid);
}

void json_complete_record(void *context, struct record *record)
{
    struct json_reading *reading = context;
    record->site = record->site && record->site <= arrlenu(reading->sites) ? reading->sites[record->site - 1] : 0;
    if (record->kind == RECORD_KERNEL) {
        struct kernel *kernel = (struct kernel *)record;
        record->category = CATEGORY_KERNEL_DISPATCH;
        kernel->range_name = (string_id)map_get(&reading->renames, kernel->external_id);
        kernel->external_id = kernel->range_name ? kernel->external_id : 0;
        return;
    }
    name_operation(reading, record);
    record->name = record->name ? record->name : record->operation;
    if (record->kind == RECORD_ALLOCATION)
        allocation_set_operation(reading->importer.trace, (struct allocation *)record,
                                 trace_text(reading->importer.trace, record->operation));
    else if (record->kind == RECORD_RANGE || record->kind == RECORD_INSTANT)
        complete_host_record(reading, record);
}
