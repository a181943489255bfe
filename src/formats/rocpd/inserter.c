#include "formats/rocpd/inserter.h"

#include "base/memory.h"

struct virtual_table {
    sqlite3_vtab base;
    const struct inserter *inserter;
};

struct cursor {
    sqlite3_vtab_cursor base;
    const struct pending_rows *pending;
    const cell *row, *end;
    uint64_t id;
};

static int table_connect(sqlite3 *db, void *inserter, int count, const char *const *arguments, sqlite3_vtab **result,
                         char **message)
{
    (void)count, (void)arguments, (void)message;
    struct buffer sql = {0};
    for (int i = 0; i < MAX_CELLS; i++)
        buffer_printf(&sql, "%sc%d", i ? "," : "CREATE TABLE x(", i);
    buffer_put_char(&sql, ')');
    int status = sqlite3_declare_vtab(db, buffer_text(&sql));
    buffer_free(&sql);
    if (status == SQLITE_OK) {
        struct virtual_table *table = xcalloc(1, sizeof *table);
        table->inserter = inserter;
        *result = &table->base;
    }
    return status;
}

static int table_plan(sqlite3_vtab *table, sqlite3_index_info *plan)
{
    (void)table, (void)plan;
    return SQLITE_OK;
}

static int table_disconnect(sqlite3_vtab *table)
{
    free(table);
    return SQLITE_OK;
}

static int cursor_open(sqlite3_vtab *table, sqlite3_vtab_cursor **result)
{
    struct cursor *cursor = xcalloc(1, sizeof *cursor);
    cursor->pending = ((struct virtual_table *)table)->inserter->inserting;
    *result = &cursor->base;
    return SQLITE_OK;
}

static int cursor_close(sqlite3_vtab_cursor *cursor)
{
    free(cursor);
    return SQLITE_OK;
}

static int cursor_rewind(sqlite3_vtab_cursor *base, int plan, const char *plan_name, int count, sqlite3_value **values)
{
    (void)plan, (void)plan_name, (void)count, (void)values;
    struct cursor *cursor = (struct cursor *)base;
    const struct pending_rows *pending = cursor->pending;
    size_t cell_count = pending->rows.cells.length / sizeof(cell);
    cursor->row = (const cell *)pending->rows.cells.data;
    cursor->end = cursor->row + cell_count;
    cursor->id = pending->count - cell_count / pending->shape.width + 1;
    return SQLITE_OK;
}

static int cursor_next(sqlite3_vtab_cursor *base)
{
    struct cursor *cursor = (struct cursor *)base;
    cursor->row += cursor->pending->shape.width;
    cursor->id++;
    return SQLITE_OK;
}

static int cursor_at_end(sqlite3_vtab_cursor *base)
{
    const struct cursor *cursor = (struct cursor *)base;
    return cursor->row >= cursor->end;
}

static int cursor_column(sqlite3_vtab_cursor *base, sqlite3_context *result, int column)
{
    const struct cursor *cursor = (struct cursor *)base;
    cell value = cursor->row[column];
    enum cell_type type = cursor->pending->shape.types[column];
    if (type == CELL_REAL) {
        sqlite3_result_double(result, cell_real(value));
    } else if (value == CELL_NULL && type != CELL_INTEGER) {
        sqlite3_result_null(result);
    } else if (type == CELL_TEXT) {
        sqlite3_result_text(result, rows_text(&cursor->pending->rows, value), (int)cell_length(value), SQLITE_STATIC);
    } else {
        sqlite3_result_int64(result, (sqlite3_int64)value);
    }
    return SQLITE_OK;
}

static int cursor_id(sqlite3_vtab_cursor *base, sqlite3_int64 *id)
{
    *id = (sqlite3_int64)((struct cursor *)base)->id;
    return SQLITE_OK;
}

bool inserter_connect(struct inserter *inserter, sqlite3 *db, struct error *err)
{
    static const sqlite3_module module = {
        .xConnect = table_connect,
        .xBestIndex = table_plan,
        .xDisconnect = table_disconnect,
        .xOpen = cursor_open,
        .xClose = cursor_close,
        .xFilter = cursor_rewind,
        .xNext = cursor_next,
        .xEof = cursor_at_end,
        .xColumn = cursor_column,
        .xRowid = cursor_id,
    };
    return sqlite3_create_module(db, "pending_rows", &module, inserter) == SQLITE_OK || database_failure(db, err);
}

static sqlite3_stmt *prepare_insert(struct inserter *inserter, enum table_id table)
{
    struct pending_rows *pending = &inserter->tables[table];
    struct buffer sql = {0}, values = {0};
    /* OR FAIL spares SQLite the means to undo half a statement. */
    buffer_printf(&sql, "INSERT OR FAIL INTO %s%s (guid", schema_tables[table].name, inserter->set.suffix);
    database_put_sql(&values, "%Q", inserter->guid);
    /* Left to number the rows, SQLite appends them without a search, and comes to the same ids. */
    if (inserter->set.is_shared && strncmp(pending->columns, "id ", 3) != 0) {
        buffer_put_text(&sql, ", id");
        buffer_put_text(&values, ", rowid");
    }
    if (schema_cell_type(table, "nid", 3) == CELL_REFERENCE) {
        buffer_put_text(&sql, ", nid, pid");
        database_put_sql(&values, ", %lld, %lld", (long long)inserter->node_id, (long long)inserter->process_id);
    }
    pending->shape.width = 0;
    row_shape_add(&pending->shape, table, pending->columns, ", ", &sql);
    for (unsigned i = 0; i < pending->shape.width; i++)
        buffer_printf(&values, pending->varying >> i & 1 ? ", c%u" : ", ?%u", i + !(pending->varying >> i & 1));
    buffer_printf(&sql, ") SELECT %s FROM pending_rows", buffer_text(&values));
    buffer_free(&values);
    return database_prepare_and_free(inserter->set.db, &sql, &inserter->failure);
}

static uint32_t find_varying(const struct pending_rows *pending)
{
    const cell *cells = (const cell *)pending->rows.cells.data;
    size_t count = pending->rows.cells.length / sizeof(cell), width = pending->shape.width;
    uint32_t varying = pending->varying;
    for (size_t column = 0; column < width; column++)
        for (size_t i = column; i < count && !(varying >> column & 1); i += width)
            varying |= (uint32_t)(cells[i] != cells[column]) << column;
    return varying;
}

static void bind_constants(const struct pending_rows *pending)
{
    for (int column = 0; column < (int)pending->shape.width; column++) {
        cell value = ((const cell *)pending->rows.cells.data)[column];
        enum cell_type type = pending->shape.types[column];
        if (pending->varying >> column & 1)
            continue;
        if (type == CELL_REAL)
            sqlite3_bind_double(pending->insert, column + 1, cell_real(value));
        else if (value == CELL_NULL && type != CELL_INTEGER)
            sqlite3_bind_null(pending->insert, column + 1);
        else if (type == CELL_TEXT)
            sqlite3_bind_text(pending->insert, column + 1, rows_text(&pending->rows, value), (int)cell_length(value),
                              SQLITE_TRANSIENT);
        else
            sqlite3_bind_int64(pending->insert, column + 1, (sqlite3_int64)value);
    }
}

static bool insert_pending(struct inserter *inserter, enum table_id table)
{
    struct pending_rows *pending = &inserter->tables[table];
    uint32_t varying = find_varying(pending);
    if (!pending->insert || varying != pending->varying) {
        pending->varying = varying;
        sqlite3_finalize(pending->insert);
        pending->insert = prepare_insert(inserter, table);
        if (!pending->insert)
            return false;
    }
    bind_constants(pending);
    inserter->inserting = pending;
    bool ok = sqlite3_step(pending->insert) == SQLITE_DONE || database_failure(inserter->set.db, &inserter->failure);
    sqlite3_reset(pending->insert);
    return ok;
}

void inserter_flush(struct inserter *inserter, enum table_id table)
{
    struct rows *rows = inserter_rows(inserter, table);
    inserter->failed = inserter->failed || (rows->cells.length && !insert_pending(inserter, table));
    rows_clear(rows);
}

bool inserter_end_process(struct inserter *inserter, struct error *err)
{
    for (enum table_id table = 0; table < TABLE_COUNT; table++) {
        struct pending_rows *pending = &inserter->tables[table];
        inserter_flush(inserter, table);
        sqlite3_finalize(pending->insert);
        *pending = (struct pending_rows){.rows = pending->rows};
    }
    if (inserter->failed)
        *err = inserter->failure;
    return !inserter->failed;
}

void inserter_free(struct inserter *inserter)
{
    for (enum table_id table = 0; table < TABLE_COUNT; table++) {
        sqlite3_finalize(inserter->tables[table].insert);
        rows_free(&inserter->tables[table].rows);
    }
    free(inserter->set.suffix);
}
