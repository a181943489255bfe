#include "formats/rocpd/naming.h"

#include "base/memory.h"
#include "formats/rocpd/schema.h"

bool rocpd_label_agents(sqlite3 *db, const char *schema, enum agent_index index, struct error *err)
{
    static const char *const labels[] = {[AGENT_INDEX_RELATIVE] = "'Agent ' || #agent_log_index",
                                         [AGENT_INDEX_ABSOLUTE] = "'Agent ' || #agent_abs_index",
                                         [AGENT_INDEX_TYPE_RELATIVE] = "#agent_type || ' ' || #agent_type_index"};
    bool ok = true;
    for (const struct view *view = schema_views; ok && view->name; view++) {
        struct buffer columns = {0};
        buffer_put_char(&columns, '*');
        for (const char *const *side = (const char *const[]){"", "src_", "dst_", NULL}; *side; side++) {
            char *telltale = xasprintf(" AS %sagent_type_index", *side);
            if (strstr(view->select, telltale)) {
                buffer_put_text(&columns, ", ");
                for (const char *c = labels[index]; *c; c++)
                    buffer_put(&columns, *c == '#' ? *side : c, *c == '#' ? strlen(*side) : 1);
                buffer_printf(&columns, " AS %sagent", *side);
            }
            free(telltale);
        }
        ok = columns.length == 1 || database_wrap_view(db, schema, view->name, buffer_text(&columns), "1", err);
        buffer_free(&columns);
    }
    return ok;
}

static void put_renamed_symbols(struct buffer *sql, const char *suffix)
{
    buffer_printf(sql, "INSERT INTO rocpd_info_kernel_symbol%s SELECT N.new_id, S.guid", suffix);
    for_each_column (column, TABLE_SYMBOL) {
        if (strcmp(column->name, "display_name") == 0)
            buffer_put_text(sql, ", N.name");
        else if (strcmp(column->name, "extdata") == 0)
            buffer_put_text(sql, ", CASE WHEN json_valid(S.extdata) THEN json_replace(S.extdata, '$.kernel_id',"
                                 " N.new_id, '$.formatted_kernel_name', N.name) ELSE S.extdata END");
        else
            buffer_printf(sql, ", S.\"%s\"", column->name);
    }
    buffer_put_text(sql, " FROM new_names N CROSS JOIN rocpd_info_kernel_symbol S"
                         " ON S.guid = N.guid AND S.id = N.kernel_id;");
}

static bool rename_kernels(const struct table_set *set, struct error *err)
{
    struct buffer sql = {0};
    buffer_put_text(&sql,
                    "CREATE TEMP TABLE new_names (guid TEXT, kernel_id INTEGER, region_name_id INTEGER, name, new_id,"
                    " PRIMARY KEY (guid, kernel_id, region_name_id));"
                    "INSERT INTO new_names SELECT K.*, N.string,"
                    " (SELECT max(id) FROM rocpd_info_kernel_symbol) + row_number() OVER ()"
                    " FROM (SELECT DISTINCT guid, kernel_id, region_name_id FROM rocpd_kernel_dispatch) K"
                    " CROSS JOIN rocpd_string N ON N.guid = K.guid AND N.id = K.region_name_id"
                    " CROSS JOIN rocpd_info_kernel_symbol S ON S.guid = K.guid AND S.id = K.kernel_id"
                    " WHERE N.string != '' AND N.string IS NOT S.display_name;");
    put_renamed_symbols(&sql, set->suffix);
    buffer_printf(&sql,
                  "UPDATE rocpd_kernel_dispatch%s AS K SET kernel_id = coalesce((SELECT new_id FROM new_names N"
                  " WHERE (N.guid, N.kernel_id, N.region_name_id) = (K.guid, K.kernel_id, K.region_name_id)),"
                  " kernel_id)",
                  set->suffix);
    return database_run_and_free(set->db, &sql, err);
}

bool rocpd_apply_naming(const char *path, struct rocpd_naming naming, struct error *err)
{
    if (!naming.kernel_rename && !naming.labels_agents)
        return true;
    sqlite3 *db = database_create(path, err);
    struct table_set *set = db ? schema_find_sets(db, "main", err) : NULL;
    bool ok = set && (!naming.kernel_rename || rename_kernels(set, err)) &&
              (!naming.labels_agents || rocpd_label_agents(db, "main", naming.agent_index, err)) &&
              database_run(db, "COMMIT", err);
    schema_free_sets(set);
    sqlite3_close(db);
    return ok || error_wrap(err, "cannot write the database");
}
