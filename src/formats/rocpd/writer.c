#include "formats/rocpd/writer.h"

#include "formats/rocpd/rocpd.h"

static bool write_failure(struct error *err)
{
    return error_wrap(err, "cannot write the database");
}

/* One process gets tables of its own, as rocprofv3 writes them. A second turns them into shared ones. */
static bool make_room_for(struct writer *writer, const struct process *process, struct error *err)
{
    uint32_t earlier = writer->guids.strings.count - 1;
    if (string_pool_add_text(&writer->guids, process->guid) <= earlier)
        return error_set(err, "two inputs hold the same process (guid %s)", process->guid);

    struct table_set *set = &writer->inserter.set, first = *set;
    if (earlier > 1)
        return true;
    bool ok = schema_create_set(writer->db, process->guid, earlier == 1, set, err) &&
              (!earlier || (schema_copy_set(&first, set, err) && schema_drop_set(&first, err)));
    free(first.suffix);
    return ok;
}

static bool begin_process(struct sink *sink, const struct process *process, struct error *err)
{
    struct writer *writer = (struct writer *)sink;
    if (!make_room_for(writer, process, err))
        return write_failure(err);
    writer->process = process;
    writer->inserter.guid = process->guid;
    writer->inserter.node_id = writer_node_id(writer);
    writer->inserter.process_id = process->pid;
    writer_string_row(writer, 0);
    return true;
}

static bool write_batch(struct sink *sink, const struct process *process, struct batch batch, struct error *err)
{
    (void)process;
    struct writer *writer = (struct writer *)sink;
    for_each_record (record, batch) {
        if (record->kind == RECORD_COUNTER_VALUE)
            writer_add_counter_value(writer, (const struct counter_sample *)record);
        else if (record_is_communication(record))
            writer_add_communication(writer, record);
        else
            writer_add_record(writer, record);
    }
    if (!writer->inserter.failed)
        return true;
    *err = writer->inserter.failure;
    return write_failure(err);
}

static void forget_process(struct writer *writer)
{
    for (enum table_id table = 0; table < TABLE_COUNT; table++) {
        arrfree(writer->ids[table].by_index);
        index_map_free(&writer->ids[table].taken);
    }
    for_each_in (id, writer->added_strings)
        writer->string_rows[*id] = 0;
    arrfree(writer->added_strings);
    map_free(&writer->track_rows);
    arrfree(writer->category_rows);
}

static bool end_process(struct sink *sink, const struct process *process, struct error *err)
{
    (void)process;
    struct writer *writer = (struct writer *)sink;
    writer_add_definitions(writer);
    forget_process(writer);
    return inserter_end_process(&writer->inserter, err) || write_failure(err);
}

static bool finish(struct sink *sink, struct error *err)
{
    struct writer *writer = (struct writer *)sink;
    struct table_set *set = &writer->inserter.set;
    return ((set->db || schema_create_set(writer->db, "", true, set, err)) && schema_complete(set, err) &&
            database_run(writer->db, "COMMIT", err)) ||
           write_failure(err);
}

static void close_writer(struct sink *sink)
{
    struct writer *writer = (struct writer *)sink;
    forget_process(writer);
    inserter_free(&writer->inserter);
    sqlite3_close(writer->db);
    string_pool_free(&writer->guids);
    string_pool_free(&writer->texts);
    arrfree(writer->site_texts);
    arrfree(writer->string_rows);
    buffer_free(&writer->description);
    escape_cache_free(&writer->json_strings);
    free(writer);
}

struct sink *rocpd_open_writer_at(const struct trace *trace, const char *path, struct error *err)
{
    static const struct sink_ops ops = {begin_process, write_batch, end_process, finish, close_writer};
    struct writer *writer = xcalloc(1, sizeof *writer);
    writer->sink = (struct sink){&ops, NEED_EVERYTHING};
    writer->trace = trace;
    writer->json_strings = (struct escape_cache){.pool = &trace->strings, .escape = escape_json};
    string_pool_init(&writer->guids);
    string_pool_init(&writer->texts);
    writer->db = database_create(path, err);
    if (writer->db && inserter_connect(&writer->inserter, writer->db, err))
        return &writer->sink;
    close_writer(&writer->sink);
    write_failure(err);
    return NULL;
}

struct sink *rocpd_open_writer(const struct trace *trace, const struct destination *destination,
                               const struct write_options *options, struct error *err)
{
    (void)options;
    char *path = destination_path(destination, ROCPD_FILE_NAME);
    struct sink *sink = rocpd_open_writer_at(trace, path, err);
    free(path);
    return sink;
}
