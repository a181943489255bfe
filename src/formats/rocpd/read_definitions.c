#include "base/array.h"
#include "formats/rocpd/reader.h"
#include "model/names.h"
#include "model/vocabulary.h"

/* Takes a row's values from left to right. Each call must be a statement of its own, as their order matters. */
struct row {
    struct reader *reader;
    sqlite3_stmt *statement;
    int column;
};

static uint64_t next_u64(struct row *row)
{
    return (uint64_t)sqlite3_column_int64(row->statement, row->column++);
}

static uint32_t next_u32(struct row *row)
{
    return (uint32_t)next_u64(row);
}

static const char *next_text(struct row *row)
{
    return database_text(row->statement, row->column++);
}

static string_id next_string(struct row *row)
{
    const char *text = next_text(row);
    size_t length = (size_t)sqlite3_column_bytes(row->statement, row->column - 1);
    return string_pool_add(&row->reader->trace->strings, text, length);
}

/* Empty unless it is an object with members. */
static string_id next_object(struct row *row)
{
    const char *text = next_text(row);
    struct buffer json = {0};
    bool has_members = object_put_compact(&json, text, strlen(text)) && json.length > strlen("{}");
    string_id id = has_members ? string_pool_add(&row->reader->trace->strings, json.data, json.length) : 0;
    buffer_free(&json);
    return id;
}

static uint32_t next_index(struct row *row, enum table_id table)
{
    bool is_null = sqlite3_column_type(row->statement, row->column) == SQLITE_NULL;
    cell id = next_u64(row);
    return is_null ? NO_INDEX : reader_index(row->reader, table, id);
}

static cell row_id(const struct row *row)
{
    return (cell)sqlite3_column_int64(row->statement, 0);
}

/* Each of these returns the index of what it has added, or NO_INDEX. */

static uint32_t load_process(struct row *row)
{
    struct process *process = row->reader->process;
    if (row_id(row) != (cell)row->reader->stored->id)
        return NO_INDEX;
    index_map_put(&row->reader->rows[TABLE_NODE], next_u64(row), 1);
    process->pid = next_u64(row);
    process->parent_pid = next_u64(row);
    process->start_ns = next_u64(row);
    process->end_ns = next_u64(row);
    process->command = next_string(row);
    process->environment = next_object(row);
    process->config = next_object(row);
    return 0;
}

static uint32_t load_host(struct row *row)
{
    struct host *host = &row->reader->process->host;
    string_id *fields[] = {&host->machine_id, &host->hostname,      &host->system_name, &host->release,
                           &host->version,    &host->hardware_name, &host->domain_name};
    for (size_t i = 0; i < COUNT_OF(fields) && reader_index(row->reader, TABLE_NODE, row_id(row)) != NO_INDEX; i++)
        *fields[i] = next_string(row);
    return NO_INDEX;
}

static bool is_anothers(struct row *row)
{
    const struct stored_process *stored = row->reader->stored;
    return next_u64(row) != (uint64_t)stored->id && stored->shares_guid;
}

static uint32_t load_thread(struct row *row)
{
    struct reader *reader = row->reader;
    if (is_anothers(row))
        return NO_INDEX;
    struct thread thread = {.tid = next_u64(row)};
    thread.name = next_string(row);
    thread.start_ns = next_u64(row);
    thread.end_ns = next_u64(row);
    uint32_t index = process_add_thread(reader->process, &thread);
    if (thread.tid == reader->process->pid)
        reader->main_thread = index;
    return index;
}

uint32_t reader_main_thread(struct reader *reader)
{
    if (reader->main_thread == NO_INDEX)
        reader->main_thread = process_add_thread(reader->process, &(struct thread){.tid = reader->process->pid});
    return reader->main_thread;
}

static uint32_t load_agent(struct row *row)
{
    struct agent agent = {0};
    const char *type = next_text(row);
    for (enum agent_type known = AGENT_CPU; known <= AGENT_NIC; known++)
        agent.type = strcmp(type, agent_type_name(known)) == 0 ? known : agent.type;
    agent.absolute_index = next_u32(row);
    agent.logical_index = next_u32(row);
    agent.type_index = next_u32(row);
    agent.device_id = next_u64(row);
    agent.name = next_string(row);
    agent.model_name = next_string(row);
    agent.vendor_name = next_string(row);
    agent.product_name = next_string(row);
    agent.user_name = next_string(row);
    agent.handle = next_u64(row);
    /* Without a handle the object is not rocprofv3's. */
    if (agent.handle)
        agent.properties = next_object(row);
    else
        agent.handle = row->reader->process->agents.count + 1;
    return process_add_agent(row->reader->process, &agent);
}

static struct queue next_queue(struct row *row)
{
    string_id name = next_string(row);
    string_id default_name = next_string(row);
    return (struct queue){row_id(row), default_name ? default_name : name, default_name ? name : 0};
}

static uint32_t load_queue(struct row *row)
{
    struct queue queue = next_queue(row);
    return process_add_queue(row->reader->process, &queue);
}

static uint32_t load_stream(struct row *row)
{
    struct queue stream = next_queue(row);
    return process_add_stream(row->reader->process, &stream);
}

uint32_t reader_add_queue(struct reader *reader, enum table_id table, cell id)
{
    struct queue queue = queue_with_usual_name(reader->trace, table == TABLE_QUEUE ? "Queue" : "Stream", id);
    uint32_t index =
        table == TABLE_QUEUE ? process_add_queue(reader->process, &queue) : process_add_stream(reader->process, &queue);
    index_map_put(&reader->rows[table], id, index + 1);
    return index;
}

static uint32_t load_code_object(struct row *row)
{
    struct code_object object = {.id = row_id(row), .agent = next_index(row, TABLE_AGENT)};
    object.uri = next_string(row);
    object.load_base = next_u64(row);
    object.load_size = next_u64(row);
    object.load_delta = (int64_t)next_u64(row);
    uint64_t storage = next_u64(row);
    object.storage = storage <= STORAGE_MEMORY ? (enum code_storage)storage : STORAGE_UNKNOWN;
    object.memory_base = next_u64(row);
    object.memory_size = next_u64(row);
    return process_add_code_object(row->reader->process, &object);
}

static uint32_t load_symbol(struct row *row)
{
    struct kernel_symbol symbol = {.id = row_id(row), .code_object = next_index(row, TABLE_CODE_OBJECT)};
    string_id *names[] = {&symbol.raw_name, &symbol.display_name, &symbol.demangled_name, &symbol.truncated_name};
    string_id stored[COUNT_OF(names)];
    for (size_t i = 0; i < COUNT_OF(names); i++)
        stored[i] = next_string(row);
    if (!stored[0] || !stored[1] || !stored[2] || !stored[3])
        kernel_symbol_set_names(row->reader->trace, &symbol, trace_text(row->reader->trace, stored[stored[0] ? 0 : 1]),
                                KERNEL_NAMES_DEMANGLED);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        *names[i] = stored[i] ? stored[i] : *names[i];

    struct kernel_traits traits = {.kernel_object = next_u64(row)};
    traits.kernel_address = next_u64(row);
    traits.code_entry_offset = (int64_t)next_u64(row);
    uint32_t *sizes[] = {&traits.kernarg_bytes,   &traits.kernarg_alignment, &traits.lds_bytes,
                         &traits.scratch_bytes,   &traits.sgpr_count,        &traits.vgpr_count,
                         &traits.accum_vgpr_count};
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        *sizes[i] = next_u32(row);
    symbol.traits = process_intern_traits(row->reader->process, &traits);
    return process_add_symbol(row->reader->process, &symbol);
}

static uint32_t load_counter(struct row *row)
{
    struct process *process = row->reader->process;
    struct counter counter = {.id = row_id(row), .agent = next_index(row, TABLE_AGENT)};
    string_id *texts[] = {&counter.name,       &counter.symbol,     &counter.description, &counter.long_description,
                          &counter.component,  &counter.units,      &counter.value_type,  &counter.block,
                          &counter.expression, &counter.target_arch};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        *texts[i] = next_string(row);
    counter.is_constant = next_u64(row);
    counter.is_derived = next_u64(row);
    counter.extra = next_object(row);

    /* Schema 3.0.5 has a row for each hardware instance of a counter; they are selected one after another. */
    uint32_t last = process->counters.count - 1;
    if (last != NO_INDEX && schema_has(row->reader->stored->set, schema_tables[TABLE_COUNTER].name, "xcc") &&
        process_counter(process, last)->name == counter.name && process_counter(process, last)->agent == counter.agent)
        return last;
    return process_add_counter(process, &counter);
}

static uint32_t load_track(struct row *row)
{
    struct reader *reader = row->reader;
    bool is_foreign = is_anothers(row);
    struct track track = {.thread = next_index(row, TABLE_THREAD)};
    track.name = reader_string(reader, next_u64(row));
    if (is_foreign || track.thread == NO_INDEX)
        track.thread = is_foreign ? NO_INDEX : reader_main_thread(reader);
    arrput(reader->tracks, track);
    return (uint32_t)arrlenu(reader->tracks) - 1;
}

static uint32_t load_argument(struct row *row)
{
    string_id argument = next_string(row);
    arrput(row->reader->process->arguments, argument);
    return NO_INDEX;
}

static uint32_t load_communicator(struct row *row)
{
    struct communicator communicator = {.identity = next_u64(row) & INT64_MAX};
    communicator.parent_identity = next_u64(row);
    communicator.name = next_string(row);
    communicator.members = next_string(row);
    communicator.remote_members = next_string(row);
    communicator.size = next_u32(row);
    communicator.remote_size = next_u32(row);
    communicator.rank = next_u32(row);
    return process_add_communicator(row->reader->process, &communicator);
}

static uint32_t load_loss(struct row *row)
{
    string_id cause = next_string(row);
    process_add_loss(row->reader->process, cause, next_u64(row));
    return NO_INDEX;
}

static uint32_t load_notice(struct row *row)
{
    process_add_notice(row->reader->process, next_string(row));
    return NO_INDEX;
}

static uint32_t load_clock_sample(struct row *row)
{
    struct clock_sample sample = {.trace_ns = next_u64(row)};
    sample.wall_ns = next_u64(row);
    arrput(row->reader->process->clock_samples, sample);
    return NO_INDEX;
}

/* These are records, but as plain as definitions are. */
static uint32_t load_counter_value(struct row *row)
{
    struct reader *reader = row->reader;
    uint32_t thread = next_index(row, TABLE_THREAD), counter = next_index(row, TABLE_COUNTER);
    if (counter == NO_INDEX) {
        reader_add_loss(reader, "the database lacks their counter", 1);
        return NO_INDEX;
    }
    struct counter_sample *value = feed_record(reader->feed, RECORD_COUNTER_VALUE);
    value->record.thread = thread == NO_INDEX ? reader_main_thread(reader) : thread;
    value->record.start_ns = value->record.end_ns = next_u64(row);
    value->counter = counter;
    value->value = sqlite3_column_double(row->statement, row->column);
    return NO_INDEX;
}

/* SQL for a column's JSON object, or an empty one if it is malformed. */
#define VALID_JSON(column) "CASE WHEN json_valid(" column ") THEN " column " ELSE '{}' END"
#define MEMBER(path) "json_extract(" VALID_JSON("extdata") ", '$." path "')"

/* In an order in which each refers only to earlier ones. The id is selected before `columns`. */
static const struct loader {
    enum table_id table;
    uint32_t (*load)(struct row *row);
    const char *columns, *ending;
} loaders[] = {
    /* clang-format off */
    {TABLE_PROCESS, load_process,
     "nid, pid, ppid, coalesce(start, init), coalesce(\"end\", fini), command, environment, extdata", ""},
    {TABLE_NODE, load_host, "machine_id, hostname, system_name, release, version, hardware_name, domain_name", ""},
    {TABLE_STRING, next_string, "string", ""},
    {TABLE_THREAD, load_thread, "pid, tid, name, start, \"end\"", ""},
    {TABLE_AGENT, load_agent,
     "type, absolute_index, logical_index, type_index, uuid, name, model_name, vendor_name, product_name,"
     " nullif(user_name, product_name), " MEMBER("id.handle") ", extdata", ""},
    {TABLE_QUEUE, load_queue, "name, " MEMBER("default_name"), ""},
    {TABLE_STREAM, load_stream, "name, " MEMBER("default_name"), ""},
    {TABLE_CODE_OBJECT, load_code_object,
     "agent_id, uri, load_base, load_size, load_delta, CASE storage_type WHEN 'FILE' THEN 1 WHEN 'MEMORY' THEN 2 ELSE "
     MEMBER("storage_type") " END, " MEMBER("memory_base") ", " MEMBER("memory_size"), ""},
    {TABLE_SYMBOL, load_symbol,
     "code_object_id, kernel_name, display_name, " MEMBER("demangled_kernel_name") ", " MEMBER("truncated_kernel_name") ","
     " kernel_object, " MEMBER("kernel_address.handle") ", " MEMBER("kernel_code_entry_byte_offset") ","
     " kernarg_segment_size, kernarg_segment_alignment, group_segment_size, private_segment_size, sgpr_count,"
     " arch_vgpr_count, accum_vgpr_count", ""},
    {TABLE_COUNTER, load_counter,
     "agent_id, name, symbol, description, long_description, component, units, value_type, block, expression,"
     " target_arch, is_constant, is_derived, extdata", " ORDER BY agent_id, name, id"},
    {TABLE_TRACK, load_track, "pid, tid, name_id", ""},
    {TABLE_WEFT_PROCESS, load_argument, "value FROM json_each((SELECT " VALID_JSON("arguments"), "))"},
    {TABLE_WEFT_COMMUNICATOR, load_communicator,
     "identity, parent_identity, name, members, remote_members, size, remote_size, rank", " ORDER BY id"},
    {TABLE_WEFT_LOSS, load_loss, "cause, count", ""},
    {TABLE_WEFT_NOTICE, load_notice, "message", ""},
    {TABLE_WEFT_CLOCK_SAMPLE, load_clock_sample, "timestamp, wall_time", ""},
    /* clang-format on */
};

static bool load_table(struct reader *reader, const struct loader *loader, struct error *err)
{
    const struct stored_process *stored = reader->stored;
    if (!schema_has(stored->set, schema_tables[loader->table].name, NULL))
        return true;
    struct buffer sql = {0};
    buffer_printf(&sql, "SELECT id, %s", loader->columns);
    reader_put_rows(&sql, stored, loader->table);
    buffer_put_text(&sql, loader->ending);
    sqlite3_stmt *statement = database_prepare_and_free(stored->set->db, &sql, err);
    if (!statement)
        return false;
    int status;
    while ((status = sqlite3_step(statement)) == SQLITE_ROW) {
        struct row row = {reader, statement, 1};
        uint32_t index = loader->load(&row);
        if (index != NO_INDEX)
            index_map_put(&reader->rows[loader->table], row_id(&row), index + 1);
    }
    return database_finalize(statement, status, err);
}

static void split_command(struct trace *trace, struct process *process)
{
    for (const char *word = trace_text(trace, process->command); *(word += strspn(word, " "));) {
        size_t length = strcspn(word, " ");
        arrput(process->arguments, string_pool_add(&trace->strings, word, length));
        word += length;
    }
}

bool reader_load_definitions(struct reader *reader, struct error *err)
{
    for (size_t i = 0; i < COUNT_OF(loaders); i++)
        if (!load_table(reader, &loaders[i], err))
            return false;
    if (!reader->process->arguments)
        split_command(reader->trace, reader->process);
    return true;
}

bool reader_feed_counter_values(struct reader *reader, struct error *err)
{
    static const struct loader loader = {TABLE_WEFT_COUNTER_VALUE, load_counter_value, "tid, pmc_id, timestamp, value",
                                         ""};
    return !feed_needs(reader->feed, NEED_COUNTER_VALUES) || load_table(reader, &loader, err);
}
