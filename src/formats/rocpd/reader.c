#include "formats/rocpd/reader.h"

#include "base/array.h"
#include "base/log.h"
#include "base/source.h"
#include "formats/rocpd/rocpd.h"
#include "spool/environment.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>

struct input {
    sqlite3 *db;
    struct table_set *sets;           /* array */
    struct stored_process *processes; /* array, in order of guid */
};

void reader_put_filter(struct buffer *sql, const struct stored_process *stored, const char *alias)
{
    database_put_sql(sql, stored->shares_tables ? "%s.guid = %Q" : "1", alias, stored->guid);
}

void reader_put_rows(struct buffer *sql, const struct stored_process *stored, enum table_id table)
{
    buffer_put_text(sql, " FROM ");
    schema_put_source(sql, stored->set, table);
    buffer_put_text(sql, " T WHERE ");
    reader_put_filter(sql, stored, "T");
}

void reader_add_loss(struct reader *reader, const char *cause, uint64_t count)
{
    if (count)
        process_add_loss(reader->process, trace_intern(reader->trace, cause), count);
}

static int64_t parse_rank(const char *text)
{
    char *end;
    long long rank = strtoll(text, &end, 10);
    return isdigit((unsigned char)*text) && !*end ? rank : NO_RANK;
}

/* Other writers' guids come in any shape, and one may stand for several processes. */
static void set_guid(struct stored_process *stored, bool is_repeat)
{
    if (!is_repeat && guid_is_hexadecimal(stored->guid)) {
        memcpy(stored->key.guid, stored->guid, strlen(stored->guid) + 1);
        return;
    }
    char *identity = xasprintf("%s %s %" PRId64, stored->set->suffix, stored->guid, stored->id);
    guid_make(stored->key.guid, 0, identity);
    free(identity);
}

static sqlite3_stmt *select_processes(const struct table_set *set, struct error *err)
{
    struct buffer sql = {0};
    buffer_put_text(&sql, "SELECT guid, id, coalesce((SELECT W.rank FROM ");
    schema_put_source(&sql, set, TABLE_WEFT_PROCESS);
    buffer_put_text(&sql,
                    " W WHERE W.guid = T.guid AND W.id = T.id), CASE WHEN json_valid(environment) THEN coalesce(");
    for (size_t i = 0; i < COUNT_OF(spool_rank_variables); i++)
        buffer_printf(&sql, "json_extract(environment, '$.%s'), ", spool_rank_variables[i][0]);
    buffer_put_text(&sql, "NULL) END), (SELECT W.clock FROM ");
    schema_put_source(&sql, set, TABLE_WEFT_PROCESS);
    buffer_put_text(&sql, " W WHERE W.guid = T.guid AND W.id = T.id), pid, start, \"end\" FROM ");
    schema_put_source(&sql, set, TABLE_PROCESS);
    buffer_put_text(&sql, " T ORDER BY guid, id");
    return database_prepare_and_free(set->db, &sql, err);
}

static bool list_set(struct input *input, const struct table_set *set, struct error *err)
{
    sqlite3_stmt *row = select_processes(set, err);
    if (!row)
        return false;
    size_t first = arrlenu(input->processes);
    int status;
    while ((status = sqlite3_step(row)) == SQLITE_ROW) {
        struct stored_process stored = {.key.rank = parse_rank(database_text(row, 2)),
                                        .key.clock = (uint64_t)sqlite3_column_int64(row, 3),
                                        .set = set,
                                        .guid = xstrdup(database_text(row, 0)),
                                        .id = sqlite3_column_int64(row, 1)};
        if (stored.key.clock) { /* weft recorded it */
            stored.key.pid = (uint64_t)sqlite3_column_int64(row, 4);
            stored.key.start_ns = (uint64_t)sqlite3_column_int64(row, 5);
            stored.key.end_ns = (uint64_t)sqlite3_column_int64(row, 6);
        }
        if (arrlenu(input->processes) > first && strcmp(arrlast(input->processes).guid, stored.guid) == 0)
            stored.shares_guid = arrlast(input->processes).shares_guid = true;
        set_guid(&stored, stored.shares_guid);
        arrput(input->processes, stored);
    }
    /* A table without rowids is keyed by guid, which a search must then name. */
    size_t count = arrlenu(input->processes) - first;
    bool shared = count > 1 || !schema_has(set, schema_tables[TABLE_PROCESS].name, "rowid");
    for (size_t i = 0; i < count; i++)
        input->processes[first + i].shares_tables = shared;
    return database_finalize(row, status, err);
}

static bool input_open(struct input *input, const char *path, struct error *err)
{
    *input = (struct input){.db = database_open_any(path, err)};
    input->sets = input->db ? schema_find_sets(input->db, "main", err) : NULL;
    bool ok = input->sets;
    for (size_t i = 0; ok && i < arrlenu(input->sets); i++)
        ok = list_set(input, &input->sets[i], err);
    arrsort(input->processes, process_key_compare);
    return ok;
}

static void input_close(struct input *input)
{
    for (size_t i = 0; i < arrlenu(input->processes); i++)
        free(input->processes[i].guid);
    arrfree(input->processes);
    schema_free_sets(input->sets);
    sqlite3_close(input->db);
}

/* A packed file would take room for a second copy. */
void *rocpd_open_ahead(const char *path)
{
    if (source_is_packed(path))
        return NULL;
    struct input *input = xmalloc(sizeof *input);
    if (input_open(input, path, &(struct error){0}))
        return input;
    rocpd_close_ahead(input);
    return NULL;
}

void rocpd_close_ahead(void *opened)
{
    input_close(opened);
    free(opened);
}

bool rocpd_list(const char *path, struct process_key **keys, struct error *err)
{
    struct input input;
    bool ok = input_open(&input, path, err);
    for (size_t i = 0; ok && i < arrlenu(input.processes); i++)
        arrput(*keys, input.processes[i].key);
    input_close(&input);
    return ok;
}

static bool wants_events(const struct reader *reader)
{
    if (!feed_needs(reader->feed, NEED_ONLY_TRAFFIC))
        return true;
    string_id rccl = trace_intern(reader->trace, known_categories[CATEGORY_RCCL_API].name);
    return index_map_has_value(&reader->rows[TABLE_STRING], rccl + 1);
}

static bool read_process(struct reader *reader, const struct stored_process *stored, const char *path,
                         struct error *err)
{
    struct process *process = trace_add_process(reader->trace);
    memcpy(process->guid, stored->key.guid, sizeof process->guid);
    process->rank = stored->key.rank;
    process->clock = stored->key.clock;
    process->source = trace_intern(reader->trace, path);
    reader->stored = stored;
    reader->process = process;
    reader->main_thread = NO_INDEX;

    bool ok = reader_load_definitions(reader, err) && feed_begin_process(reader->feed, process, err) &&
              (!wants_events(reader) || reader_feed_records(reader, err)) && reader_feed_counter_values(reader, err) &&
              reader_feed_communication(reader, err) && feed_end_process(reader->feed, err);
    for (enum table_id table = 0; table < TABLE_COUNT; table++)
        index_map_free(&reader->rows[table]);
    map_free(&reader->categories);
    arrfree(reader->tracks);
    return ok;
}

bool rocpd_read(const char *path, struct feed *feed, struct error *err)
{
    struct input input = feed->opened ? *(struct input *)feed->opened : (struct input){0};
    struct stat file;
    bool ok = feed->opened || input_open(&input, path, err);
    struct reader reader = {.feed = feed,
                            .trace = feed->trace,
                            .scanner = ok ? scanner_open(input.db, path) : NULL,
                            .unreported_bytes = stat(path, &file) == 0 ? (uint64_t)file.st_size : 0};
    for (size_t i = 0; ok && i < arrlenu(input.processes); i++) {
        const struct stored_process *stored = &input.processes[i];
        if (feed_wants(feed, stored->key.guid) && !(i && process_key_compare(stored - 1, stored) == 0))
            ok = read_process(&reader, stored, path, err);
    }
    progress_advance(reader.unreported_bytes);
    member_cache_free(&reader.objects);
    scanner_close(reader.scanner);
    if (!feed->opened)
        input_close(&input);
    return ok;
}
