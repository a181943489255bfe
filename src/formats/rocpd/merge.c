/* Merging is a copy from table to table within SQLite: ids, and all that the model has no place for, stay as they are.
 */
#include "base/array.h"
#include "base/log.h"
#include "base/source.h"
#include "formats/rocpd/rocpd.h"
#include "formats/rocpd/schema.h"

#include <sys/stat.h>
#include <unistd.h>

/* The set is named after its first process, so that different merged files can be opened together. */
static bool create_target(const struct table_set *first, struct table_set *target, struct error *err)
{
    struct buffer sql = {0};
    buffer_put_text(&sql, "SELECT substr(min(guid), 1, 64) FROM ");
    schema_put_source(&sql, first, TABLE_PROCESS);
    sqlite3_stmt *row = database_prepare_and_free(first->db, &sql, err);
    if (!row)
        return false;
    int status = sqlite3_step(row);
    char *guid = xstrdup(database_text(row, 0));
    bool ok = database_finalize(row, status, err) && schema_create_set(first->db, guid, true, target, err);
    free(guid);
    return ok;
}

/* The tables of schemas 3.0.4 and 3.0.5 come along as they are. */
static bool copy_newer_tables(const struct table_set *from, const struct table_set *to, struct error *err)
{
    struct buffer sql = {0};
    for (const char *const *name = schema_newer_tables; *name; name++) {
        if (!schema_has(from, *name, NULL))
            continue;
        if (schema_has(to, *name, NULL))
            buffer_printf(&sql, "INSERT INTO main.%s%s", *name, to->suffix);
        else
            buffer_printf(&sql, "CREATE VIEW main.%1$s AS SELECT * FROM %1$s%2$s; CREATE TABLE main.%1$s%2$s AS", *name,
                          to->suffix);
        buffer_put_text(&sql, " SELECT * FROM ");
        schema_put_table(&sql, from, *name);
        buffer_put_char(&sql, ';');
    }
    return database_run_and_free(to->db, &sql, err) && schema_adopt_newer_view(from, "main", err);
}

static bool copy_set(const struct table_set *from, const struct table_set *to, struct error *err)
{
    if (schema_copy_set(from, to, err))
        return copy_newer_tables(from, to, err);
    if (sqlite3_extended_errcode(to->db) == SQLITE_CONSTRAINT_PRIMARYKEY)
        error_set(err, "it holds a process that an earlier input holds too (the same guid)");
    return false;
}

/* A compressed input is unpacked beside the merged file, and loses that name once it is open. */
static bool attach_input(sqlite3 *db, const char *path, struct error *err)
{
    if (!source_is_packed(path))
        return database_attach(db, path, err);
    char *copy = xasprintf("%s.input", sqlite3_db_filename(db, "main"));
    bool ok = database_unpack(path, copy, err) && database_attach(db, copy, err);
    unlink(copy);
    free(copy);
    return ok;
}

static bool add_input(sqlite3 *db, const char *path, struct table_set *target, struct error *err)
{
    if (!database_run(db, "COMMIT", err) || !attach_input(db, path, err))
        return false;
    struct table_set *sets = schema_find_sets(db, "input", err);
    bool ok = sets && database_run(db, "BEGIN", err) && (target->db || create_target(sets, target, err));
    for (size_t i = 0; ok && i < arrlenu(sets); i++)
        ok = copy_set(&sets[i], target, err);
    schema_free_sets(sets);

    struct stat file;
    if (stat(path, &file) == 0)
        progress_advance((uint64_t)file.st_size);
    return ok && database_run(db, "COMMIT; DETACH input; BEGIN", err);
}

bool rocpd_merge(const char *const *inputs, size_t count, const char *path, struct error *err)
{
    struct table_set target = {0};
    sqlite3 *db = database_create(path, err);
    bool ok = db && (count || schema_create_set(db, "", true, &target, err));
    const char *culprit = NULL;
    for (size_t i = 0; ok && i < count; i++) {
        ok = add_input(db, inputs[i], &target, err);
        if (!ok && sqlite3_errcode(db) != SQLITE_FULL && sqlite3_extended_errcode(db) != SQLITE_IOERR_WRITE)
            culprit = inputs[i];
    }
    ok = ok && schema_complete(&target, err) && database_run(db, "COMMIT", err);
    free(target.suffix);
    sqlite3_close(db);
    return ok || (culprit ? error_wrap(err, "%s", culprit) : error_wrap(err, "cannot write the merged database"));
}
