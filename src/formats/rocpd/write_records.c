#include "formats/rocpd/conventions.h"
#include "formats/rocpd/writer.h"
#include "model/describe.h"

cell writer_add_string(struct writer *writer, const char *text)
{
    cell id = inserter_next_id(&writer->inserter, TABLE_STRING);
    INSERT(&writer->inserter, TABLE_STRING, "string", writer_literal(writer, TABLE_STRING, text));
    return id;
}

/* A category's name may be a record's too, and the table holds each string once. */
static cell add_string(struct writer *writer, string_id id)
{
    const struct string *string = trace_string(writer->trace, id);
    cell row = 0;
    for (size_t i = 0; !row && i < arrlenu(writer->category_rows); i++)
        if (writer->category_rows[i] && strcmp(trace_category(writer->trace, (category_id)i)->name, string->text) == 0)
            row = writer->category_rows[i];
    row = row ? row : writer_add_string(writer, string->text);
    writer->string_rows[id] = (uint32_t)row;
    arrput(writer->added_strings, id);
    return row;
}

static inline cell string_row(struct writer *writer, string_id id)
{
    cell row = *arrslot(writer->string_rows, id);
    return row ? row : add_string(writer, id);
}

static cell add_category(struct writer *writer, const char *name)
{
    for_each_in (id, writer->added_strings)
        if (strcmp(trace_text(writer->trace, *id), name) == 0)
            return writer->string_rows[*id];
    return writer_add_string(writer, name);
}

static inline cell category_row(struct writer *writer, category_id category)
{
    uint32_t *row = arrslot(writer->category_rows, category);
    if (!*row)
        *row = (uint32_t)add_category(writer, trace_category(writer->trace, category)->name);
    return *row;
}

/* A JSON object in the text of a table's next row. */
struct object {
    struct rows *rows;
    size_t start;
};

static inline struct object object_begin(struct writer *writer, enum table_id table)
{
    struct rows *rows = inserter_rows(&writer->inserter, table);
    return (struct object){rows, rows->text.length};
}

/* `key` has its quotes and colon. Returns where to write the value. */
static inline struct buffer *object_member(struct object object, const char *key)
{
    struct buffer *out = &object.rows->text;
    buffer_put_char(out, out->length == object.start ? '{' : ',');
    buffer_put_text(out, key);
    return out;
}

static inline cell object_end(struct object object)
{
    if (object.rows->text.length == object.start)
        return CELL_EMPTY_OBJECT;
    buffer_put_char(&object.rows->text, '}');
    return rows_end_text(object.rows, object.start);
}

static cell site_cell(struct writer *writer, uint32_t index)
{
    string_id *text = arrslot(writer->site_texts, index);
    if (!*text) {
        const struct site *site = trace_site(writer->trace, index);
        struct buffer json = {0};
        buffer_put_text(&json, "{\"function\":");
        describe_string(&json, writer->trace, site->function);
        if (site->file) {
            buffer_put_text(&json, ",\"file\":");
            describe_string(&json, writer->trace, site->file);
            buffer_printf(&json, ",\"line\":%u", site->line);
        }
        buffer_put_char(&json, '}');
        *text = string_pool_add(&writer->texts, json.data, json.length);
        buffer_free(&json);
    }
    const struct string *string = string_pool_get(&writer->texts, *text);
    return rows_add_text(inserter_rows(&writer->inserter, TABLE_EVENT), string->text, string->length);
}

static bool has_usual_operation(const struct writer *writer, const struct record *record)
{
    const char *usual = usual_operation(record->kind, record->flags & RECORD_HAS_MESSAGE);
    return !record->operation || (usual ? strcmp(trace_text(writer->trace, record->operation), usual) == 0
                                        : record->operation == record->name);
}

static bool is_extra(const struct writer *writer, const struct attribute *attribute, const char *name)
{
    return attribute->role == ATTRIBUTE_EXTRA && strcmp(trace_text(writer->trace, attribute->name), name) == 0;
}

static cell event_extdata(struct writer *writer, const struct record *record)
{
    struct object object = object_begin(writer, TABLE_EVENT);
    if (record->flags & RECORD_HAS_MESSAGE && record->name)
        escape_cache_put(&writer->json_strings, object_member(object, "\"message\":"), record->name);
    if (!has_usual_operation(writer, record))
        escape_cache_put(&writer->json_strings, object_member(object, "\"operation\":"), record->operation);
    if (record->flags & RECORD_UNFINISHED)
        object_member(object, "\"unfinished\":true");
    for_each_attribute (attribute, record) {
        if (attribute->role != ATTRIBUTE_EXTRA || is_extra(writer, attribute, "call_stack") ||
            is_extra(writer, attribute, "line_info"))
            continue;
        struct buffer *out = object_member(object, "");
        describe_string(out, writer->trace, attribute->name);
        buffer_put_char(out, ':');
        attribute_put_value(out, attribute);
    }
    return object_end(object);
}

static cell value_cell(struct writer *writer, enum table_id table, const struct attribute *attribute)
{
    struct rows *rows = inserter_rows(&writer->inserter, table);
    size_t start = rows->text.length;
    attribute_put_value(&rows->text, attribute);
    return rows_end_text(rows, start);
}

static cell add_event(struct writer *writer, const struct record *record)
{
    cell id = inserter_next_id(&writer->inserter, TABLE_EVENT), category = category_row(writer, record->category);
    cell call_stack = CELL_EMPTY_OBJECT, line_info = record->site ? site_cell(writer, record->site) : CELL_EMPTY_OBJECT;
    for_each_attribute (attribute, record) {
        if (is_extra(writer, attribute, "call_stack"))
            call_stack = value_cell(writer, TABLE_EVENT, attribute);
        else if (is_extra(writer, attribute, "line_info"))
            line_info = value_cell(writer, TABLE_EVENT, attribute);
    }
    INSERT(&writer->inserter, TABLE_EVENT,
           "category_id stack_id parent_stack_id correlation_id call_stack line_info extdata", category, record->id,
           record->parent_id, record->kind == RECORD_KERNEL ? ((const struct kernel *)record)->external_id : 0,
           call_stack, line_info, event_extdata(writer, record));
    return id;
}

static void put_stream_member(struct writer *writer, struct object object, const struct record *record)
{
    const struct attribute *stream = record_find_attribute(record, ATTRIBUTE_STREAM);
    if (stream && (uint32_t)stream->integer != NO_INDEX)
        buffer_put_i64(object_member(object, "\"stream_id\":"),
                       (int64_t)writer_id(writer, TABLE_STREAM, (uint32_t)stream->integer));
}

static void add_argument(struct writer *writer, const struct record *record, const struct attribute *argument,
                         cell event)
{
    struct object extdata = object_begin(writer, TABLE_ARGUMENT);
    if (strcmp(trace_text(writer->trace, argument->name), "stream") == 0)
        put_stream_member(writer, extdata, record);
    cell extdata_cell = object_end(extdata);
    INSERT(&writer->inserter, TABLE_ARGUMENT, "event_id position type name value extdata", event, argument->position,
           writer_text(writer, TABLE_ARGUMENT, argument->type), writer_text(writer, TABLE_ARGUMENT, argument->name),
           value_cell(writer, TABLE_ARGUMENT, argument), extdata_cell);
}

static cell place_cell(uint16_t place)
{
    return place ? place - 1U : CELL_NULL;
}

static void add_counter_value(struct writer *writer, const struct attribute *value, cell event)
{
    INSERT(&writer->inserter, TABLE_COUNTER_VALUE, "event_id pmc_id value xcc? shader_engine? instance?", event,
           writer_id(writer, TABLE_COUNTER, value->name), value->integer, place_cell(value->die),
           place_cell(value->shader_engine), place_cell(value->position));
}

static cell call_extdata(struct writer *writer, const struct record *record)
{
    struct object object = object_begin(writer, TABLE_REGION);
    if (record->size > sizeof *record) {
        const struct attribute *result = record_find_attribute(record, ATTRIBUTE_RESULT);
        if (result && result->format != VALUE_TEXT && result->format != VALUE_REAL)
            buffer_put_i64(object_member(object, "\"result\":"), (int64_t)result->integer);
        put_stream_member(writer, object, record);
    }
    return object_end(object);
}

static void add_range(struct writer *writer, const struct record *record, cell thread, cell event)
{
    INSERT(&writer->inserter, TABLE_REGION, "tid start end name_id event_id extdata", thread, record->start_ns,
           record->end_ns, string_row(writer, record->name), event, call_extdata(writer, record));
}

/* A mark's track is named after its category: its message is in its event. */
static void add_instant(struct writer *writer, const struct record *record, cell thread, cell event)
{
    cell name =
        record->flags & RECORD_HAS_MESSAGE ? category_row(writer, record->category) : string_row(writer, record->name);
    uint64_t key = map_key_pair(record->thread, (uint32_t)name), track = map_get(&writer->track_rows, key);
    if (!track) {
        track = inserter_next_id(&writer->inserter, TABLE_TRACK);
        map_put(&writer->track_rows, key, track);
        INSERT(&writer->inserter, TABLE_TRACK, "tid name_id", thread, name);
    }
    INSERT(&writer->inserter, TABLE_SAMPLE, "track_id timestamp event_id", track, record->start_ns, event);
}

/* Row 0 of queues and streams is the default one. */
static cell id_or_default(struct writer *writer, enum table_id table, uint32_t index)
{
    return index == NO_INDEX ? 0 : writer_id(writer, table, index);
}

static void add_kernel(struct writer *writer, const struct kernel *kernel, cell thread, cell event)
{
    INSERT(&writer->inserter, TABLE_KERNEL,
           "tid agent_id kernel_id dispatch_id queue_id stream_id start end private_segment_size group_segment_size "
           "workgroup_size_x workgroup_size_y workgroup_size_z grid_size_x grid_size_y grid_size_z graph_exec_id "
           "graph_node_id region_name_id event_id",
           thread, writer_id(writer, TABLE_AGENT, kernel->agent), writer_id(writer, TABLE_SYMBOL, kernel->symbol),
           kernel->dispatch_id, id_or_default(writer, TABLE_QUEUE, kernel->queue),
           id_or_default(writer, TABLE_STREAM, kernel->stream), kernel->record.start_ns, kernel->record.end_ns,
           kernel->scratch_bytes, kernel->lds_bytes, kernel->workgroup[0], kernel->workgroup[1], kernel->workgroup[2],
           kernel->grid[0], kernel->grid[1], kernel->grid[2], kernel->graph_exec_id, kernel->graph_node_id,
           string_row(writer, kernel->range_name), event);
}

static void add_copy(struct writer *writer, const struct copy *copy, cell thread, cell event)
{
    INSERT(&writer->inserter, TABLE_COPY,
           "tid start end name_id dst_agent_id dst_address src_agent_id src_address size queue_id stream_id "
           "graph_exec_id graph_node_id region_name_id event_id",
           thread, copy->record.start_ns, copy->record.end_ns, string_row(writer, copy->record.name),
           writer_id(writer, TABLE_AGENT, copy->destination_agent), copy->destination_address,
           writer_id(writer, TABLE_AGENT, copy->source_agent), copy->source_address, copy->bytes,
           writer_id(writer, TABLE_QUEUE, copy->queue), id_or_default(writer, TABLE_STREAM, copy->stream),
           copy->graph_exec_id, copy->graph_node_id,
           copy->range_name ? string_row(writer, copy->range_name) : CELL_NULL, event);
}

static void add_allocation(struct writer *writer, const struct allocation *allocation, cell thread, cell event)
{
    struct object extdata = object_begin(writer, TABLE_ALLOCATION);
    if (allocation->level == LEVEL_SCRATCH)
        buffer_printf(object_member(extdata, "\"flags\":"), "\"%u\"", allocation->scratch_flags);
    cell extdata_cell = object_end(extdata);
    INSERT(&writer->inserter, TABLE_ALLOCATION,
           "tid agent_id type level start end address size queue_id stream_id event_id extdata", thread,
           writer_id(writer, TABLE_AGENT, allocation->agent),
           writer_literal(writer, TABLE_ALLOCATION, schema_allocation_types[allocation->type]),
           writer_literal(writer, TABLE_ALLOCATION, schema_allocation_levels[allocation->level]),
           allocation->record.start_ns, allocation->record.end_ns, allocation->address, allocation->bytes,
           id_or_default(writer, TABLE_QUEUE, allocation->queue),
           id_or_default(writer, TABLE_STREAM, allocation->stream), event, extdata_cell);
}

static void add_graph_launch(struct writer *writer, const struct graph_launch *launch, cell thread, cell event)
{
    INSERT(&writer->inserter, TABLE_GRAPH_LAUNCH,
           "tid agent_id queue_id start end graph_exec_id kernel_dispatch_count event_id", thread,
           writer_id(writer, TABLE_AGENT, launch->agent), writer_id(writer, TABLE_QUEUE, launch->queue),
           launch->record.start_ns, launch->record.end_ns, launch->graph_exec_id, launch->kernel_count, event);
}

void writer_add_record(struct writer *writer, const struct record *record)
{
    cell event = add_event(writer, record), thread = writer_id(writer, TABLE_THREAD, record->thread);
    for_each_attribute (attribute, record) {
        if (attribute->role == ATTRIBUTE_ARGUMENT)
            add_argument(writer, record, attribute, event);
        else if (attribute->role == ATTRIBUTE_COUNTER)
            add_counter_value(writer, attribute, event);
    }
    switch (record->kind) {
    case RECORD_RANGE:
        add_range(writer, record, thread, event);
        break;
    case RECORD_INSTANT:
        add_instant(writer, record, thread, event);
        break;
    case RECORD_KERNEL:
        add_kernel(writer, (const struct kernel *)record, thread, event);
        break;
    case RECORD_COPY:
        add_copy(writer, (const struct copy *)record, thread, event);
        break;
    case RECORD_ALLOCATION:
        add_allocation(writer, (const struct allocation *)record, thread, event);
        break;
    default:
        add_graph_launch(writer, (const struct graph_launch *)record, thread, event);
    }
}

void writer_add_counter_value(struct writer *writer, const struct counter_sample *value)
{
    cell bits;
    memcpy(&bits, &value->value, sizeof bits);
    INSERT(&writer->inserter, TABLE_WEFT_COUNTER_VALUE, "tid pmc_id timestamp value",
           writer_id(writer, TABLE_THREAD, value->record.thread), writer_id(writer, TABLE_COUNTER, value->counter),
           value->record.start_ns, bits);
}

cell writer_string_row(struct writer *writer, string_id id)
{
    return string_row(writer, id);
}
