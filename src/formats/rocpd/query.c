#include "formats/rocpd/query.h"

#include "base/map.h"
#include "base/memory.h"
#include "base/text_span.h"
#include "formats/rocpd/schema.h"

#include <inttypes.h>

static const struct timed_table {
    enum table_id id;
    const char *start, *end;
} timed_tables[] = {
    {TABLE_REGION, "start", "end"},
    {TABLE_SAMPLE, "timestamp", "timestamp"},
    {TABLE_KERNEL, "start", "end"},
    {TABLE_COPY, "start", "end"},
    {TABLE_ALLOCATION, "start", "end"},
    {TABLE_GRAPH_LAUNCH, "start", "end"},
    {TABLE_WEFT_MESSAGE, "start", "end"},
    {TABLE_WEFT_COLLECTIVE, "start", "end"},
    {TABLE_WEFT_COUNTER_VALUE, "timestamp", "timestamp"},
};

static bool narrow(sqlite3 *db, const char *view, const char *start, const char *end, const struct window *window,
                   struct error *err)
{
    char *condition = xasprintf("\"%s\" >= %" PRIu64 " AND \"%s\" <= %" PRIu64, window->keeps_overlapping ? end : start,
                                window->start_ns, window->keeps_overlapping ? start : end, window->end_ns);
    bool ok = database_wrap_view(db, "temp", view, "*", condition, err);
    free(condition);
    return ok;
}

static bool view_has(sqlite3 *db, const char *view, const char *column)
{
    struct buffer sql = {0};
    buffer_printf(&sql, "SELECT V.\"%s\" FROM temp.%s V", column, view);
    sqlite3_stmt *probe = database_prepare_and_free(db, &sql, &(struct error){0});
    bool has = probe;
    sqlite3_finalize(probe);
    return has;
}

bool rocpd_query_set_window(sqlite3 *db, const struct window *window, struct error *err)
{
    bool ok = true;
    for (const struct timed_table *table = timed_tables; ok && table < timed_tables + COUNT_OF(timed_tables); table++)
        ok = narrow(db, schema_tables[table->id].name, table->start, table->end, window, err);
    for (const char *const *view = schema_newer_tables; ok && *view; view++) {
        const char *start = view_has(db, *view, "start") ? "start" : "timestamp";
        if (view_has(db, *view, start))
            ok = narrow(db, *view, start, view_has(db, *view, "end") ? "end" : start, window, err);
    }
    return ok;
}

bool rocpd_query_rename_kernels(sqlite3 *db, struct error *err)
{
    static const char own_name[] = SCHEMA_KERNEL_NAME;
    struct buffer sql = {0};
    for (const struct view *view = schema_views; view->name; view++) {
        const char *at = strstr(view->select, own_name);
        if (!at)
            continue;
        buffer_printf(&sql, "DROP VIEW temp.%1$s; CREATE TEMP VIEW %1$s AS ", view->name);
        buffer_printf(&sql,
                      "%.*scoalesce((SELECT nullif(string, '') FROM rocpd_string"
                      " WHERE id = R.region_name_id AND guid = R.guid), %s)%s;",
                      (int)(at - view->select), view->select, own_name, at + strlen(own_name));
    }
    return database_run_and_free(db, &sql, err);
}

/* A search by guid alone reads all the rows of a process. */
static bool reads_all_rows(const char *step)
{
    return span_starts_with(span_of(step), "SCAN") || strstr(step, "(guid=?)");
}

/* A loop is inside the earlier loops of its SELECT, and a correlated subquery inside its parent's. */
static bool plans_rescan(sqlite3 *db, const char *statement)
{
    struct buffer sql = {0};
    buffer_printf(&sql, "EXPLAIN QUERY PLAN %s", statement);
    sqlite3_stmt *row = database_prepare_and_free(db, &sql, &(struct error){0});
    struct map repeated = {0}; /* the steps whose further children run many times */
    bool rescans = false;
    while (row && !rescans && sqlite3_step(row) == SQLITE_ROW) {
        uint64_t self = (uint64_t)sqlite3_column_int64(row, 0), parent = (uint64_t)sqlite3_column_int64(row, 1);
        const char *step = database_text(row, 3);
        rescans = map_get(&repeated, parent) && reads_all_rows(step);
        if (span_starts_with(span_of(step), "CORRELATED"))
            map_put(&repeated, self, 1);
        else if (span_starts_with(span_of(step), "SCAN") || span_starts_with(span_of(step), "SEARCH"))
            map_put(&repeated, parent, 1);
    }
    map_free(&repeated);
    sqlite3_finalize(row);
    return rescans;
}

/* A view with a LIMIT is never merged into a join. It would slow other queries, which then get every column worked out.
 * A view that a script has replaced with a table stays as it is. */
void rocpd_query_avoid_rescans(sqlite3 *db, const char *statement)
{
    static const char *const views[] = {"regions",        "samples",     "kernels",           "memory_copies",
                                        "graph_launches", "collectives", "memory_allocations"};
    if (plans_rescan(db, statement))
        for (size_t i = 0; i < COUNT_OF(views); i++)
            database_wrap_view(db, "temp", views[i], "*", "1 LIMIT -1", &(struct error){0});
}

bool rocpd_query_has_records(sqlite3 *db, bool *result, struct error *err)
{
    struct buffer sql = {0};
    for (size_t i = 0; i < COUNT_OF(timed_tables); i++)
        buffer_printf(&sql, "%sSELECT 1 FROM %s", i ? " UNION ALL " : "", schema_tables[timed_tables[i].id].name);
    sqlite3_stmt *row = database_prepare_and_free(db, &sql, err);
    int status = row ? sqlite3_step(row) : SQLITE_ERROR;
    *result = status == SQLITE_ROW;
    return row && database_finalize(row, status, err);
}

bool rocpd_query_losses(sqlite3 *db, struct trace *trace, struct process *process, struct error *err)
{
    struct buffer sql = {0};
    buffer_printf(&sql, "SELECT cause, count FROM %s UNION ALL SELECT message, NULL FROM %s",
                  schema_tables[TABLE_WEFT_LOSS].name, schema_tables[TABLE_WEFT_NOTICE].name);
    sqlite3_stmt *row = database_prepare_and_free(db, &sql, err);
    if (!row)
        return false;
    int status;
    while ((status = sqlite3_step(row)) == SQLITE_ROW) {
        string_id text = trace_intern(trace, database_text(row, 0));
        if (sqlite3_column_type(row, 1) == SQLITE_NULL)
            process_add_notice(process, text);
        else
            process_add_loss(process, text, (uint64_t)sqlite3_column_int64(row, 1));
    }
    return database_finalize(row, status, err);
}
