#include "formats/rocpd/details.h"

#include "base/array.h"

enum { FIRST_MARK_SPACING = 8, MAX_MARKS = 1 << 19 };

static void drop_every_other_mark(struct details *details)
{
    size_t kept = arrlenu(details->marks) / 2;
    for (size_t i = 0; i < kept; i++)
        details->marks[i] = details->marks[2 * i];
    arrsetlen(details->marks, kept);
}

/* Each mark is on the first row of its event. `rows` is a FROM and a WHERE clause. */
static bool set_marks(struct details *details, sqlite3 *db, const char *rows, bool *in_order, struct error *err)
{
    struct buffer sql = {0};
    buffer_printf(&sql, "SELECT T.event_id, T.id %s ORDER BY T.id", rows);
    sqlite3_stmt *row = database_prepare_and_free(db, &sql, err);
    if (!row)
        return false;
    arrfree(details->marks);
    details->row_count = 0;
    *in_order = true;
    int status = SQLITE_DONE;
    int64_t last = INT64_MIN;
    for (uint64_t spacing = FIRST_MARK_SPACING, due = 0; *in_order && (status = sqlite3_step(row)) == SQLITE_ROW;) {
        int64_t event = sqlite3_column_int64(row, 0);
        if (event > last && details->row_count >= due) {
            if (arrlenu(details->marks) == MAX_MARKS) {
                drop_every_other_mark(details);
                spacing *= 2;
            }
            arrput(details->marks, ((struct detail_mark){event, sqlite3_column_int64(row, 1)}));
            due = details->row_count + spacing;
        }
        *in_order = event >= last;
        last = event;
        details->row_count++;
    }
    return database_finalize(row, status, err);
}

/* Replaces `rows` with the copy's clauses. */
static bool make_sorted_copy(sqlite3 *db, enum table_id table, const char *columns, struct buffer *rows,
                             struct error *err)
{
    struct buffer sql = {0};
    char *name = xasprintf("sorted%d", table);
    database_put_temporary_table(&sql, name);
    buffer_printf(&sql, "SELECT %s, T.event_id %s ORDER BY T.event_id, %s T.id", columns, buffer_text(rows),
                  table == TABLE_ARGUMENT ? "T.position," : "");
    rows->length = 0;
    buffer_printf(rows, "FROM (SELECT rowid AS id, * FROM temp.%s) T WHERE 1", name);
    free(name);
    return database_run_and_free(db, &sql, err);
}

bool details_survey(struct details *details, const struct table_set *set, enum table_id table, const char *columns,
                    const char *filter, struct error *err)
{
    struct buffer list = {0}, rows = {0};
    row_shape_add(&details->shape, table, columns, ",T.", &list);
    const char *names = buffer_text(&list) + 1;
    buffer_put_text(&rows, "FROM ");
    schema_put_source(&rows, set, table);
    buffer_printf(&rows, " T WHERE %s", filter);

    bool in_order, ok = set_marks(details, set->db, buffer_text(&rows), &in_order, err);
    if (ok && !in_order) {
        details->is_copy = true;
        ok = make_sorted_copy(set->db, table, names, &rows, err) &&
             set_marks(details, set->db, buffer_text(&rows), &in_order, err);
    }
    details->select = xasprintf("SELECT %s, T.event_id %s AND T.id >= ?1 ORDER BY T.id", names, buffer_text(&rows));
    buffer_free(&list);
    buffer_free(&rows);
    return ok;
}

void details_free(struct details *details)
{
    free(details->select);
    arrfree(details->marks);
    *details = (struct details){0};
}

static bool step(const struct details *details, struct detail_cursor *cursor, struct error *err)
{
    int status = sqlite3_step(cursor->row);
    cursor->passed = cursor->event;
    cursor->event = status == SQLITE_ROW ? sqlite3_column_int64(cursor->row, (int)details->shape.width) : INT64_MAX;
    return status == SQLITE_ROW || status == SQLITE_DONE || database_failure(sqlite3_db_handle(cursor->row), err);
}

/* The last mark at or before the event, which is not before the first. */
static const struct detail_mark *find_mark(const struct details *details, int64_t event)
{
    const struct detail_mark *mark = details->marks;
    for (size_t count = arrlenu(details->marks); count > 1; count -= count / 2)
        mark += mark[count / 2].event <= event ? count / 2 : 0;
    return mark;
}

/* Moves to the first row of that event or of a later one. */
static bool seek(const struct details *details, struct detail_cursor *cursor, int64_t event, struct error *err)
{
    enum { NEAR = 4 };
    bool ahead = event > cursor->passed;
    if (!ahead || (event > cursor->event && (uint64_t)event - (uint64_t)cursor->event > NEAR)) {
        const struct detail_mark *mark = find_mark(details, event);
        if (!ahead || mark->event > cursor->event) {
            sqlite3_reset(cursor->row);
            sqlite3_bind_int64(cursor->row, 1, mark->id);
            cursor->event = mark->event - 1;
        }
    }
    while (cursor->event < event)
        if (!step(details, cursor, err))
            return false;
    return true;
}

bool details_fetch(const struct details *details, struct detail_cursor *cursor, sqlite3 *db, cell event,
                   struct rows *rows, struct error *err)
{
    size_t count_at = rows->cells.length;
    cell count = 0;
    buffer_put(&rows->cells, &count, sizeof count);
    int64_t wanted = (int64_t)event;
    if (!details->marks || wanted < details->marks->event || wanted == INT64_MAX)
        return true;
    if (!cursor->row)
        *cursor = (struct detail_cursor){database_prepare(db, details->select, err), INT64_MAX, INT64_MAX};

    bool ok = cursor->row && seek(details, cursor, wanted, err);
    for (; ok && cursor->event == wanted; ok = step(details, cursor, err), count++) {
        /* A connection without a mutex has no use for the protection that these values lack. */
        sqlite3_value *values[MAX_CELLS];
        for (unsigned i = 0; i < details->shape.width; i++)
            values[i] = sqlite3_column_value(cursor->row, (int)i);
        rows_add(rows, &details->shape, values);
    }
    memcpy(rows->cells.data + count_at, &count, sizeof count);
    return ok;
}
