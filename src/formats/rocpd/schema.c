#include "formats/rocpd/schema.h"

#include "base/memory.h"

#include <ctype.h>

enum cell_type schema_cell_type(enum table_id table, const char *column, size_t length)
{
    for_each_column (known, table)
        if (strncmp(known->name, column, length) == 0 && !known->name[length])
            return known->type;
    return CELL_INTEGER;
}

bool schema_has(const struct table_set *set, const char *table, const char *column)
{
    char *name = xasprintf("%s%s", table, set->suffix);
    int status = sqlite3_table_column_metadata(set->db, set->schema, name, column, NULL, NULL, NULL, NULL, NULL);
    free(name);
    return status == SQLITE_OK;
}

void schema_put_table(struct buffer *sql, const struct table_set *set, const char *table)
{
    database_put_sql(sql, "%s.\"%w%w\"", set->schema, table, set->suffix);
}

static void put_missing_column(struct buffer *sql, const struct table_set *set, enum table_id table,
                               const struct column *column)
{
    /* Schema 3.0.5 keeps a value's place in the hardware with its counter. */
    const char *counters = schema_tables[TABLE_COUNTER].name;
    if (table == TABLE_COUNTER_VALUE && column->type == CELL_INTEGER && schema_has(set, counters, column->name)) {
        buffer_printf(sql, "(SELECT C.%s FROM ", column->name);
        schema_put_table(sql, set, counters);
        buffer_put_text(sql, " C WHERE C.id = T.pmc_id AND C.guid = T.guid)");
    } else {
        buffer_put_text(sql, column->fallback ? column->fallback : "NULL");
    }
}

static void put_select(struct buffer *sql, const struct table_set *set, enum table_id table)
{
    const char *name = schema_tables[table].name;
    bool exists = schema_has(set, name, NULL);
    buffer_put_text(sql, !exists                   ? "SELECT NULL AS id, NULL AS guid"
                         : table == TABLE_METADATA ? "SELECT T.id"
                                                   : "SELECT T.id, T.guid");
    for_each_column (column, table) {
        buffer_put_text(sql, ", ");
        if (exists && schema_has(set, name, column->name))
            buffer_printf(sql, "T.\"%s\"", column->name);
        else
            put_missing_column(sql, set, table, column);
        buffer_printf(sql, " AS \"%s\"", column->name);
    }
    if (exists) {
        buffer_put_text(sql, " FROM ");
        schema_put_table(sql, set, name);
    }
    buffer_put_text(sql, exists ? " T" : " WHERE 0");
}

void schema_put_source(struct buffer *sql, const struct table_set *set, enum table_id table)
{
    bool complete = true;
    for_each_column (column, table)
        complete = complete && schema_has(set, schema_tables[table].name, column->name);
    if (complete) {
        schema_put_table(sql, set, schema_tables[table].name);
        return;
    }
    buffer_put_char(sql, '(');
    put_select(sql, set, table);
    buffer_put_char(sql, ')');
}

static void put_column(struct buffer *sql, const struct column *column, bool shared)
{
    buffer_printf(sql, ",\n    \"%s\" %s%s%s", column->name, column->declared_type, column->required ? " NOT NULL" : "",
                  column->unique && !shared ? " UNIQUE" : "");
    if (column->fallback)
        buffer_printf(sql, " DEFAULT %s", column->fallback);
    if (column->choices)
        buffer_printf(sql, " CHECK (\"%s\" IN (%s))", column->name, column->choices);
}

/* Ids repeat between processes, so a shared table is ordered by guid and id: each process's rows stay together. */
static void put_create_table(struct buffer *sql, const struct table_set *set, enum table_id table, const char *guid,
                             bool shared)
{
    buffer_put_text(sql, "CREATE TABLE ");
    schema_put_table(sql, set, schema_tables[table].name);
    buffer_printf(sql, " (\n    \"id\" INTEGER NOT NULL%s", shared ? "" : " PRIMARY KEY AUTOINCREMENT");
    if (table != TABLE_METADATA)
        database_put_sql(sql, shared ? ",\n    \"guid\" TEXT NOT NULL" : ",\n    \"guid\" TEXT NOT NULL DEFAULT %Q",
                         guid);
    for_each_column (column, table)
        put_column(sql, column, shared);

    const char *owner = shared ? "guid, " : "";
    for_each_column (column, table)
        if (column->type == CELL_REFERENCE)
            buffer_printf(sql, ",\n    FOREIGN KEY (%s%s) REFERENCES %s%s (%sid) ON UPDATE CASCADE", owner,
                          column->name, schema_tables[column->references].name, set->suffix, owner);
    buffer_put_text(sql, shared ? ",\n    PRIMARY KEY (guid, id)\n) WITHOUT ROWID;" : "\n);");
}

bool schema_create_set(sqlite3 *db, const char *guid, bool shared, struct table_set *set, struct error *err)
{
    *set = (struct table_set){db, "main", xasprintf("%s_%s", shared ? "_merged" : "", guid), shared};
    for (char *c = set->suffix; *c; c++)
        *c = isalnum((unsigned char)*c) ? *c : '_';

    struct buffer sql = {0};
    for (enum table_id table = 0; table < TABLE_COUNT; table++)
        put_create_table(&sql, set, table, guid, shared && table != TABLE_METADATA);
    return database_run_and_free(db, &sql, err);
}

bool schema_drop_set(const struct table_set *set, struct error *err)
{
    struct buffer sql = {0};
    for (enum table_id table = 0; table < TABLE_COUNT; table++)
        buffer_printf(&sql, "DROP TABLE %s%s;", schema_tables[table].name, set->suffix);
    return database_run_and_free(set->db, &sql, err);
}

bool schema_copy_set(const struct table_set *from, const struct table_set *to, struct error *err)
{
    struct buffer sql = {0};
    for (enum table_id table = TABLE_METADATA + 1; table < TABLE_COUNT; table++) {
        if (!schema_has(from, schema_tables[table].name, NULL))
            continue;
        buffer_printf(&sql, "INSERT OR FAIL INTO main.%s%s ", schema_tables[table].name, to->suffix);
        put_select(&sql, from, table);
        buffer_put_char(&sql, ';');
    }
    return database_run_and_free(to->db, &sql, err);
}

static void put_data_views(struct buffer *sql, const char *kind)
{
    for (const struct view *view = schema_views; view->name; view++)
        buffer_printf(sql, "CREATE %s %s AS\n%s;", kind, view->name, view->select);
}

bool schema_complete(const struct table_set *set, struct error *err)
{
    struct buffer sql = {0};
    buffer_printf(
        &sql,
        "INSERT INTO rocpd_metadata%1$s (tag, value) VALUES ('schema_version', '3.0.3'),"
        " ('schema_version_major', '3'), ('schema_version_minor', '0'), ('schema_version_patch', '3'),"
        " ('schema_creation_time', datetime('now')), ('uuid', '%1$s');"
        "INSERT INTO rocpd_metadata%1$s (tag, value) SELECT DISTINCT 'guid', guid FROM rocpd_info_process%1$s;"
        "INSERT INTO rocpd_metadata%1$s (tag, value) VALUES ('weft_schema_version', '1');",
        set->suffix);
    /* Sorting the strings once costs a fraction of keeping an index up to date while they arrive. */
    if (!set->is_shared)
        buffer_printf(&sql, "CREATE UNIQUE INDEX distinct_strings%1$s ON rocpd_string%1$s (string);", set->suffix);
    for (enum table_id table = 0; table < TABLE_COUNT; table++)
        buffer_printf(&sql, "CREATE VIEW %1$s AS SELECT * FROM %1$s%2$s;", schema_tables[table].name, set->suffix);
    put_data_views(&sql, "VIEW");
    return database_run_and_free(set->db, &sql, err);
}

bool schema_adopt_newer_view(const struct table_set *set, const char *schema, struct error *err)
{
    static const char name[] = "hip_events";
    if (!schema_has(set, "rocpd_hip_event", NULL))
        return true;
    struct buffer sql = {0};
    buffer_printf(&sql, "CREATE VIEW IF NOT EXISTS %s.%s AS ", schema, name);
    size_t bare_length = sql.length;
    bool ok = database_put_definition(&sql, set->db, set->schema, name, err) &&
              (sql.length == bare_length || database_run_first(set->db, buffer_text(&sql), err));
    buffer_free(&sql);
    return ok;
}

static void put_newer_views(struct buffer *sql, const struct table_set *sets, size_t count)
{
    for (const char *const *name = schema_newer_tables; *name; name++) {
        bool is_begun = false;
        for (size_t i = 0; i < count; i++) {
            if (!schema_has(&sets[i], *name, NULL))
                continue;
            buffer_printf(sql, is_begun ? " UNION ALL" : "CREATE TEMP VIEW %s AS", *name);
            buffer_put_text(sql, " SELECT * FROM ");
            schema_put_table(sql, &sets[i], *name);
            is_begun = true;
        }
        buffer_put_char(sql, ';');
    }
}

bool schema_create_temporary_views(const struct table_set *sets, size_t count, struct error *err)
{
    struct buffer sql = {0};
    for (enum table_id table = 0; table < TABLE_COUNT; table++) {
        buffer_printf(&sql, "CREATE TEMP VIEW %s AS ", schema_tables[table].name);
        for (size_t i = 0; i < count; i++) {
            put_select(&sql, &sets[i], table);
            buffer_put_text(&sql, i + 1 < count ? " UNION ALL " : ";");
        }
    }
    put_newer_views(&sql, sets, count);
    put_data_views(&sql, "TEMP VIEW");
    bool ok = database_run_and_free(sets->db, &sql, err);
    for (size_t i = 0; ok && i < count; i++)
        ok = schema_adopt_newer_view(&sets[i], "temp", err);
    return ok;
}
