#include "importer/sql_dialect.h"

#include "base/array.h"
#include "base/log.h"
#include "importer/sql_rows.h"
#include "importer/sql_runs.h"
#include "sqlite/database.h"

#include <sys/stat.h>
#include <xxhash.h>

struct stored_process {
    struct process_key key;
    int64_t id;
};

struct file {
    const struct sql_dialect *dialect;
    sqlite3 *db;
    struct stored_process *processes; /* array, in order of guid */
    struct map seen;                  /* by key: the place in `processes` plus one, until they are sorted */
    uint64_t identity;
    int64_t base_ns;
    struct stored_process *current;
    struct sql_reading *reading;
};

static bool has_column(sqlite3 *db, const char *table, const char *column)
{
    return sqlite3_table_column_metadata(db, "main", table, column, NULL, NULL, NULL, NULL, NULL) == SQLITE_OK;
}

bool sql_recognise(const struct sql_dialect *dialect, const char *path, const char *head, size_t size)
{
    /* Most rocpd databases show what they are without being opened. */
    if (!database_has_magic(head, size) || memmem(head, size, "rocpd_info_", strlen("rocpd_info_")))
        return false;
    if (memmem(head, size, dialect->telling_table, strlen(dialect->telling_table)))
        return true;
    sqlite3 *db = database_open(path, &(struct error){0});
    bool is_of_dialect = db && has_column(db, dialect->telling_table, NULL);
    sqlite3_close(db);
    return is_of_dialect;
}

static bool take_row(struct file *file, enum row_shape shape, sqlite3_stmt *row, struct error *err)
{
    if (shape == ROW_KEY) {
        int64_t id = sqlite3_column_int64(row, 0);
        if (sqlite3_column_type(row, 0) != SQLITE_NULL && !map_get(&file->seen, (uint64_t)id)) {
            arrput(file->processes, ((struct stored_process){.key.rank = NO_RANK, .id = id}));
            map_put(&file->seen, (uint64_t)id, arrlenu(file->processes));
        }
    } else if (shape == ROW_IDENTITY) {
        file->identity = XXH3_64bits_withSeed(database_text(row, 0), strlen(database_text(row, 0)), file->identity);
    } else if (shape == ROW_BASE) {
        file->base_ns = sqlite3_column_int64(row, 0);
    } else if (shape == ROW_RANK) {
        uint64_t place = map_get(&file->seen, (uint64_t)sqlite3_column_int64(row, 0));
        if (place)
            file->processes[place - 1].key.rank = importer_rank((uint64_t)sqlite3_column_int64(row, 1));
    } else {
        return sql_take_row(file->reading, shape, row, err);
    }
    return true;
}

static bool run_query(struct file *file, const struct sql_query *query, struct error *err)
{
    if (!has_column(file->db, query->table, NULL))
        return true;
    if (query->shape == ROW_OWNER && arrlenu(file->processes) == 1)
        return sql_runs_add_whole(file->db, query->table, file->processes->id, err);
    sqlite3_stmt *row = database_prepare(file->db, query->sql, err);
    if (!row && query->older_sql && !*query->older_sql)
        return true;
    if (!row && query->older_sql)
        row = database_prepare(file->db, query->older_sql, err);
    if (!row)
        return error_wrap(err, "%s", query->table);
    if (query->shape == ROW_OWNER)
        return sql_runs_add(file->db, query->table, row, err) || error_wrap(err, "%s", query->table);
    if (file->current)
        sqlite3_bind_int64(row, 1, file->current->id);
    int status;
    bool ok = true;
    while (ok && (status = sqlite3_step(row)) == SQLITE_ROW &&
           !(file->reading && importer_failed(&file->reading->importer)))
        ok = take_row(file, query->shape, row, err);
    return (database_finalize(row, status, err) && ok) || error_wrap(err, "%s", query->table);
}

static bool run_queries(struct file *file, enum row_shape first, enum row_shape last, struct error *err)
{
    for (const struct sql_query *query = file->dialect->queries; query->table; query++)
        if (query->shape >= first && query->shape <= last && !run_query(file, query, err))
            return false;
    return true;
}

/* Processes are in order of rank, and those without one after them by their keys. */
static bool open_file(struct file *file, const struct sql_dialect *dialect, const char *path, struct error *err)
{
    *file = (struct file){.dialect = dialect, .db = database_open_any(path, err)};
    if (!file->db || !database_run(file->db, "SELECT count(*) FROM sqlite_master", err))
        return false;
    if (!has_column(file->db, dialect->telling_table, NULL))
        return error_set(err, "the database has no table %s", dialect->telling_table);
    if (!run_queries(file, ROW_KEY, ROW_BASE, err) || !run_queries(file, ROW_RANK, ROW_RANK, err))
        return false;
    for_each_in (process, file->processes) {
        uint64_t order =
            process->key.rank == NO_RANK ? map_key_pair(1, (uint32_t)process->id) : (uint64_t)process->key.rank;
        guid_make_of_hash(process->key.guid, order, file->identity + (uint64_t)process->id);
    }
    arrsort(file->processes, process_key_compare);
    return true;
}

static void close_file(struct file *file)
{
    sqlite3_close(file->db);
    arrfree(file->processes);
    map_free(&file->seen);
}

bool sql_list(const struct sql_dialect *dialect, const char *path, struct process_key **keys, struct error *err)
{
    struct file file;
    bool ok = open_file(&file, dialect, path, err);
    for (size_t i = 0; ok && i < arrlenu(file.processes); i++)
        arrput(*keys, file.processes[i].key);
    close_file(&file);
    return ok;
}

static bool count_if_unknown(struct file *file, const char *table, struct error *err)
{
    for (const struct sql_query *query = file->dialect->queries; query->table; query++)
        if (strcmp(query->table, table) == 0)
            return true;
    if (!has_column(file->db, table, "start") && !has_column(file->db, table, "timestamp"))
        return true;
    struct buffer sql = {0};
    database_put_sql(&sql, "SELECT %Q, count(*) FROM \"%w\"", table, table);
    bool ok = run_query(file, &(struct sql_query){ROW_LEFT_OUT, table, buffer_text(&sql), NULL}, err);
    buffer_free(&sql);
    return ok;
}

static bool count_left_out(struct file *file, struct error *err)
{
    sqlite3_stmt *row = database_prepare(file->db, "SELECT name FROM sqlite_master WHERE type = 'table'", err);
    if (!row)
        return false;
    int status;
    bool ok = true;
    while (ok && (status = sqlite3_step(row)) == SQLITE_ROW)
        ok = count_if_unknown(file, database_text(row, 0), err);
    return database_finalize(row, status, err) && ok && run_queries(file, ROW_LEFT_OUT, ROW_LEFT_OUT, err);
}

static bool read_process(struct file *file, const char *path, bool is_first, struct feed *feed, struct error *err)
{
    struct sql_reading reading = {.base_ns = file->base_ns};
    struct importer *importer = &reading.importer;
    importer_begin(importer, feed, path, file->current->key.guid);
    importer->process->rank = file->current->key.rank;
    importer->complete = sql_complete_record;
    importer->context = file->reading = &reading;
    bool ok = run_queries(file, ROW_HOST, ROW_ALLOCATION, err) && run_queries(file, ROW_PROCESS, ROW_STREAM, err) &&
              (!is_first || count_left_out(file, err));
    file->reading = NULL;
    return importer_finish(importer, ok, err);
}

bool sql_read(const struct sql_dialect *dialect, const char *path, struct feed *feed, struct error *err)
{
    struct file file;
    struct stat status;
    bool is_first = true, ok = open_file(&file, dialect, path, err) && sql_runs_create(file.db, err) &&
                               run_queries(&file, ROW_SETUP, ROW_OWNER, err);
    for (size_t i = 0; ok && i < arrlenu(file.processes); i++) {
        file.current = &file.processes[i];
        if (feed_wants(feed, file.current->key.guid)) {
            ok = read_process(&file, path, is_first, feed, err);
            is_first = false;
        }
        if (stat(path, &status) == 0)
            progress_advance((uint64_t)status.st_size / arrlenu(file.processes));
    }
    close_file(&file);
    return ok;
}
