/* Whether a database is one that weft reads as rocpd, and which sets of tables it has. */
#include "base/array.h"
#include "formats/rocpd/rocpd.h"
#include "formats/rocpd/schema.h"

#include <ctype.h>

bool rocpd_recognise(const char *path, const char *head, size_t size)
{
    (void)path;
    return database_has_magic(head, size);
}

static bool check_version(const struct table_set *set, struct error *err)
{
    struct buffer sql = {0};
    buffer_put_text(&sql, "SELECT value FROM ");
    schema_put_source(&sql, set, TABLE_METADATA);
    buffer_put_text(&sql, " WHERE tag = 'schema_version'");
    sqlite3_stmt *row = database_prepare_and_free(set->db, &sql, err);
    if (!row)
        return false;
    int status = sqlite3_step(row);
    const char *version = status == SQLITE_ROW ? database_text(row, 0) : "";
    bool ok = false;
    if (schema_has(set, "rocpd_op", NULL))
        error_set(err, "an rpd database of rocmProfileData, not rocprofv3's rocpd; weft reads rocpd schema 3");
    else if (!*version)
        error_set(err, "not a rocpd database: its metadata has no schema_version");
    else if (version[0] != '3' || isdigit((unsigned char)version[1]))
        error_set(err, "rocpd schema version %.20s; weft reads version 3", version);
    else if (!schema_has(set, schema_tables[TABLE_PROCESS].name, NULL))
        error_set(err, "the database is incomplete: it has no table of processes");
    else
        ok = true;
    return database_finalize(row, status, err) && ok;
}

/* Any other column that a table lacks is taken to hold its default. */
static bool check_times(const struct table_set *set, struct error *err)
{
    for (enum table_id table = TABLE_REGION; table <= TABLE_GRAPH_LAUNCH; table++) {
        const char *name = schema_tables[table].name;
        for_each_column (column, table)
            if (strcmp(column->declared_type, "BIGINT") == 0 && !schema_has(set, name, column->name) &&
                schema_has(set, name, NULL))
                return error_set(err, "the table %s has no column '%s'", name, column->name);
    }
    return true;
}

struct table_set *schema_find_sets(sqlite3 *db, const char *schema, struct error *err)
{
    struct buffer sql = {0};
    buffer_printf(&sql,
                  "SELECT substr(name, length('rocpd_metadata') + 1) FROM %s.sqlite_master"
                  " WHERE type = 'table' AND name GLOB 'rocpd_metadata*'",
                  schema);
    sqlite3_stmt *row = database_prepare_and_free(db, &sql, err);
    if (!row)
        return NULL;
    struct table_set *sets = NULL;
    int status;
    while ((status = sqlite3_step(row)) == SQLITE_ROW)
        arrput(sets, ((struct table_set){db, schema, xstrdup(database_text(row, 0)), false}));

    bool ok = database_finalize(row, status, err) &&
              (sets || error_set(err, "a SQLite database, but not a rocpd one: it has no rocpd_metadata table"));
    for (size_t i = 0; ok && i < arrlenu(sets); i++)
        ok = check_version(&sets[i], err) && check_times(&sets[i], err);
    if (ok)
        return sets;
    schema_free_sets(sets);
    return NULL;
}

void schema_free_sets(struct table_set *sets)
{
    for (size_t i = 0; i < arrlenu(sets); i++)
        free(sets[i].suffix);
    arrfree(sets);
}

sqlite3 *rocpd_open_for_query(const char *path, struct error *err)
{
    sqlite3 *db = database_open_any(path, err);
    struct table_set *sets = db ? schema_find_sets(db, "main", err) : NULL;
    if (sets) {
        sqlite3_db_config(db, SQLITE_DBCONFIG_ENABLE_VIEW, 1, NULL);
        sqlite3_limit(db, SQLITE_LIMIT_LENGTH, INT32_MAX); /* a query may build longer text than an input holds */
    }
    bool ok = sets && schema_create_temporary_views(sets, arrlenu(sets), err);
    schema_free_sets(sets);
    if (ok)
        return db;
    sqlite3_close(db);
    return NULL;
}
