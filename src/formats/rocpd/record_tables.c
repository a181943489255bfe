/* What each table of records holds, and how its cells fill a record. */
#include "formats/rocpd/record_tables.h"
#include "base/memory.h"
#include "formats/rocpd/conventions.h"
#include "model/vocabulary.h"

static inline void *start_record(struct reading *reading, enum record_kind kind, const cell *thread_and_span)
{
    struct reader *reader = reading->reader;
    uint32_t thread = reader_index(reader, TABLE_THREAD, thread_and_span[0]);
    struct record *record = feed_record(reader->feed, kind);
    record->thread = thread == NO_INDEX ? reader_main_thread(reader) : thread;
    record->start_ns = thread_and_span[1];
    record->end_ns = MAX(thread_and_span[1], thread_and_span[2]);
    reading->reversed += thread_and_span[2] < thread_and_span[1];
    return record;
}

static struct record *start_range(struct reading *reading, const cell *row)
{
    struct record *record = start_record(reading, RECORD_RANGE, row);
    record->name = reader_string(reading->reader, row[3]);
    return record;
}

static struct record *start_instant(struct reading *reading, const cell *row)
{
    struct reader *reader = reading->reader;
    uint32_t track = reader_index(reader, TABLE_TRACK, row[0]);
    reading->orphans += track == NO_INDEX;
    if (track == NO_INDEX || reader->tracks[track].thread == NO_INDEX)
        return NULL;
    struct record *record = feed_record(reader->feed, RECORD_INSTANT);
    record->thread = reader->tracks[track].thread;
    record->name = reader->tracks[track].name;
    record->start_ns = record->end_ns = row[1];
    return record;
}

static struct record *start_kernel(struct reading *reading, const cell *row)
{
    struct reader *reader = reading->reader;
    uint32_t agent = reader_index(reader, TABLE_AGENT, row[3]), symbol = reader_index(reader, TABLE_SYMBOL, row[4]);
    if (agent == NO_INDEX || symbol == NO_INDEX) {
        reading->orphans++;
        return NULL;
    }
    struct kernel *kernel = start_record(reading, RECORD_KERNEL, row);
    kernel->record.name = process_symbol(reader->process, symbol)->display_name;
    kernel->agent = agent;
    kernel->symbol = symbol;
    kernel->queue = reader_queue(reader, TABLE_QUEUE, row[5] == CELL_NULL ? 0 : row[5]);
    kernel->stream = reader_queue(reader, TABLE_STREAM, row[6] == CELL_NULL ? 0 : row[6]);
    kernel->dispatch_id = row[7];
    kernel->scratch_bytes = (uint32_t)row[8];
    kernel->lds_bytes = (uint32_t)row[9];
    for (size_t axis = 0; axis < 3; axis++) {
        kernel->workgroup[axis] = (uint32_t)row[10 + axis];
        kernel->grid[axis] = row[13 + axis];
    }
    kernel->graph_exec_id = row[16];
    kernel->graph_node_id = row[17];
    kernel->range_name = reader_string(reader, row[18]);
    return &kernel->record;
}

static struct record *start_copy(struct reading *reading, const cell *row)
{
    struct reader *reader = reading->reader;
    struct copy *copy = start_record(reading, RECORD_COPY, row);
    copy->record.name = reader_string(reader, row[3]);
    copy->source_agent = reader_index(reader, TABLE_AGENT, row[4]);
    copy->destination_agent = reader_index(reader, TABLE_AGENT, row[5]);
    copy->queue = reader_queue(reader, TABLE_QUEUE, row[6]);
    copy->stream = reader_queue(reader, TABLE_STREAM, row[7]);
    copy->source_address = row[8];
    copy->destination_address = row[9];
    copy->bytes = row[10];
    copy->graph_exec_id = row[11];
    copy->graph_node_id = row[12];
    copy->range_name = reader_string(reader, row[13]);
    return &copy->record;
}

/* The first choice, if the text is none of them. */
static uint8_t find_choice(const struct rows *rows, cell text, const char *const *choices)
{
    for (uint8_t i = 0; choices[i]; i++)
        if (rows_text_is(rows, text, choices[i]))
            return i;
    return 0;
}

static struct record *start_allocation(struct reading *reading, const cell *row)
{
    struct reader *reader = reading->reader;
    struct allocation *allocation = start_record(reading, RECORD_ALLOCATION, row);
    allocation->agent = reader_index(reader, TABLE_AGENT, row[3]);
    allocation->queue = reader_queue(reader, TABLE_QUEUE, row[4]);
    allocation->stream = reader_queue(reader, TABLE_STREAM, row[5]);
    allocation->type = find_choice(reading->rows, row[6], schema_allocation_types);
    allocation->level = find_choice(reading->rows, row[7], schema_allocation_levels);
    allocation->address = row[8];
    allocation->bytes = row[9];
    allocation->record.name = trace_intern(reader->trace, allocation_operation(allocation->type, allocation->level));
    for_each_member (member, reading_members(reading, row[10]))
        if (strcmp(member->key, "flags") == 0)
            allocation->scratch_flags = (uint32_t)member->number;
    return &allocation->record;
}

static struct record *start_graph_launch(struct reading *reading, const cell *row)
{
    struct reader *reader = reading->reader;
    struct graph_launch *launch = start_record(reading, RECORD_GRAPH_LAUNCH, row);
    launch->record.name = trace_intern(reader->trace, OPERATION_GRAPH_LAUNCH);
    launch->agent = reader_index(reader, TABLE_AGENT, row[3]);
    launch->queue = reader_queue(reader, TABLE_QUEUE, row[4]);
    launch->graph_exec_id = row[5];
    launch->kernel_count = row[6];
    return &launch->record;
}

const struct record_table record_tables[RECORD_MESSAGE] = {
    {TABLE_REGION, "UNKNOWN", "tid start end name_id", start_range},
    {TABLE_SAMPLE, "UNKNOWN", "track_id timestamp", start_instant},
    {TABLE_KERNEL, "KERNEL_DISPATCH",
     "tid start end agent_id kernel_id queue_id stream_id dispatch_id private_segment_size group_segment_size "
     "workgroup_size_x workgroup_size_y workgroup_size_z grid_size_x grid_size_y grid_size_z graph_exec_id "
     "graph_node_id region_name_id",
     start_kernel},
    {TABLE_COPY, "MEMORY_COPY",
     "tid start end name_id src_agent_id dst_agent_id queue_id stream_id src_address dst_address size graph_exec_id "
     "graph_node_id region_name_id",
     start_copy},
    {TABLE_ALLOCATION, "MEMORY_ALLOCATION", "tid start end agent_id queue_id stream_id type level address size extdata",
     start_allocation},
    {TABLE_GRAPH_LAUNCH, "HIP_GRAPH", "tid start end agent_id queue_id graph_exec_id kernel_dispatch_count",
     start_graph_launch},
};
