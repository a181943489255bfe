#include "base/array.h"
#include "base/log.h"
#include "formats/rocpd/conventions.h"
#include "formats/rocpd/record_tables.h"

#include <inttypes.h>

/* A row starts with its id and these cells of its event. Those of its table follow. */
enum { CATEGORY_AT = 1, LINE_INFO_AT, EXTDATA_AT, OWN_CELLS_AT };

static category_id find_category(struct reading *reading, cell name_row)
{
    struct reader *reader = reading->reader;
    uint64_t found = map_get(&reader->categories, name_row);
    if (found)
        return (category_id)(found - 1);
    string_id name = reader_string(reader, name_row);
    if (!name)
        return trace_find_category(reader->trace, reading->table->usual_category);
    category_id category = trace_find_category(reader->trace, trace_text(reader->trace, name));
    map_put(&reader->categories, name_row, category + 1U);
    return category;
}

static string_id intern(struct reading *reading, const char *text, size_t length)
{
    return string_pool_add(&reading->reader->trace->strings, text, length);
}

static string_id intern_cell(struct reading *reading, cell text)
{
    return intern(reading, rows_text(reading->rows, text), cell_length(text));
}

/* Before upstream named a range after its message, the name was the operation's. */
static void set_message(struct record *record, string_id message)
{
    if (record->kind == RECORD_RANGE && record->name != message && !record->operation)
        record->operation = record->name;
    record->name = message;
    record->flags |= RECORD_HAS_MESSAGE;
}

/* Most objects are {"message":"..."} with nothing to unescape, and each may have a message of its own. */
static bool take_plain_message(struct reading *reading, struct record *record, cell extdata)
{
    static const char opening[] = "{\"message\":\"", closing[] = "\"}";
    if (cell_length(extdata) < strlen(opening) + strlen(closing))
        return false;
    const char *json = rows_text(reading->rows, extdata), *message = json + strlen(opening);
    size_t length = cell_length(extdata) - strlen(opening) - strlen(closing);
    if (memcmp(json, opening, strlen(opening)) != 0 || memchr(message, '"', length + 1) != message + length ||
        memchr(message, '\\', length))
        return false;
    set_message(record, intern(reading, message, length));
    return true;
}

/* Whether the member is one that the model has a field for; if so, and given a record, fills that in. */
static bool take_member(struct reading *reading, const struct member *member, struct record *record)
{
    bool on_host = reading->table <= &record_tables[RECORD_INSTANT];
    if (on_host && member->is_string && strcmp(member->key, "message") == 0) {
        if (record)
            set_message(record, intern(reading, member->text->text, member->text->length));
    } else if (member->is_string && strcmp(member->key, "operation") == 0) {
        if (record)
            record->operation = intern(reading, member->text->text, member->text->length);
    } else if (strcmp(member->key, "unfinished") == 0) {
        if (record && member->number)
            record->flags |= RECORD_UNFINISHED;
    } else {
        return false;
    }
    return true;
}

/* An empty message is not stored: the range has no name then, and the mark its category's. */
static bool has_empty_message(const struct trace *trace, const struct record *record)
{
    if (record->category != CATEGORY_MARKER_CORE_RANGE_API)
        return false;
    return record->kind == RECORD_INSTANT
               ? strcmp(trace_text(trace, record->name), known_categories[record->category].name) == 0
               : !record->name;
}

/* Returns whether extdata has members that the record does not hold. */
static bool name_record(struct reading *reading, struct record *record, cell extdata)
{
    bool has_more = false;
    if (record->kind > RECORD_INSTANT || !take_plain_message(reading, record, extdata))
        for_each_member (member, reading_members(reading, extdata))
            has_more |= !take_member(reading, member, record);
    if (!(record->flags & RECORD_HAS_MESSAGE) && has_empty_message(reading->reader->trace, record))
        set_message(record, 0);
    if (!record->operation) {
        string_id usual = reading->usual_operations[!!(record->flags & RECORD_HAS_MESSAGE)];
        record->operation = usual && record->name != reading->thread_id_call ? usual : record->name;
    }
    return has_more;
}

/* Returns whether line_info has members that the site does not hold. */
static bool locate_record(struct reading *reading, struct record *record, cell line_info)
{
    struct site site = {0};
    bool has_more = false;
    for_each_member (member, reading_members(reading, line_info)) {
        if (strcmp(member->key, "function") == 0)
            site.function = intern(reading, member->text->text, member->text->length);
        else if (strcmp(member->key, "file") == 0)
            site.file = intern(reading, member->text->text, member->text->length);
        else if (strcmp(member->key, "line") == 0)
            site.line = (uint32_t)member->number;
        else
            has_more = true;
    }
    record->site = trace_find_site(reading->reader->trace, site);
    return has_more;
}

static void add_extra(struct reading *reading, const char *name, const char *json, size_t length)
{
    struct attribute extra = {.role = ATTRIBUTE_EXTRA, .name = trace_intern(reading->reader->trace, name)};
    feed_text_attribute(reading->reader->feed, extra, json, length);
}

static void add_whole_object(struct reading *reading, const char *name, cell object)
{
    if (!reading_members(reading, object))
        return;
    struct buffer json = {0};
    if (object_put_compact(&json, rows_text(reading->rows, object), cell_length(object)))
        add_extra(reading, name, json.data, json.length);
    buffer_free(&json);
}

static void add_call_facts(struct reading *reading, cell extdata)
{
    struct reader *reader = reading->reader;
    for_each_member (member, reading_members(reading, extdata)) {
        struct attribute fact = {.role = ATTRIBUTE_RESULT, .format = VALUE_SIGNED, .integer = (uint64_t)member->number};
        if (strcmp(member->key, "stream_id") == 0)
            fact = (struct attribute){.role = ATTRIBUTE_STREAM,
                                      .integer = reader_queue(reader, TABLE_STREAM, fact.integer)};
        else if (strcmp(member->key, "result") != 0)
            continue;
        feed_attribute(reader->feed, fact);
    }
}

/* Feeding an attribute may move the record, so these come after its fields. */
static void feed_row(struct reading *reading, struct record *record, const cell *row)
{
    record->category = find_category(reading, row[CATEGORY_AT]);
    if (reading->ids_at) {
        record->id = row[reading->ids_at];
        record->parent_id = row[reading->ids_at + 1];
        if (record->kind == RECORD_KERNEL)
            ((struct kernel *)record)->external_id = row[reading->ids_at + 2];
    }
    bool more_extdata = name_record(reading, record, row[EXTDATA_AT]);
    bool more_line_info = !is_empty_object(row[LINE_INFO_AT]) && locate_record(reading, record, row[LINE_INFO_AT]);

    if (more_extdata && (reading->call_stack_at || record->category == CATEGORY_MPI_API))
        for_each_member (member, reading_members(reading, row[EXTDATA_AT]))
            if (!take_member(reading, member, NULL))
                add_extra(reading, member->key, member->json->text, member->json->length);
    if (reading->call_stack_at) {
        if (more_line_info)
            add_whole_object(reading, "line_info", row[LINE_INFO_AT]);
        add_whole_object(reading, "call_stack", row[reading->call_stack_at]);
    }
    if (reading->call_at)
        add_call_facts(reading, row[reading->call_at]);
}

static void add_argument(struct reading *reading, const cell *row)
{
    struct attribute argument = {.role = ATTRIBUTE_ARGUMENT, .position = (uint16_t)row[0]};
    argument.type = intern_cell(reading, row[1]);
    argument.name = intern_cell(reading, row[2]);
    feed_text_attribute(reading->reader->feed, argument, rows_text(reading->rows, row[3]), cell_length(row[3]));
}

static uint16_t place_of(cell place)
{
    return place < UINT16_MAX ? (uint16_t)(place + 1) : 0;
}

static void add_counter_value(struct reading *reading, const cell *row)
{
    struct attribute value = {.role = ATTRIBUTE_COUNTER,
                              .format = VALUE_REAL,
                              .name = reader_index(reading->reader, TABLE_COUNTER, row[0]),
                              .real = cell_real(row[1]),
                              .position = place_of(row[4])};
    value.die = place_of(row[2]);
    value.shader_engine = place_of(row[3]);
    if (value.name == NO_INDEX || row[5] != CELL_NULL)
        return;
    feed_attribute(reading->reader->feed, value);
    reading->counter_values++;
}

static const struct {
    enum table_id table;
    enum sink_need need;
    const char *columns;
    void (*add)(struct reading *reading, const cell *row);
} detail_tables[DETAIL_KINDS] = {
    [DETAIL_ARGUMENTS] = {TABLE_ARGUMENT, NEED_ARGUMENTS, "position type name value", add_argument},
    [DETAIL_COUNTERS] = {TABLE_COUNTER_VALUE, NEED_COUNTERS, "pmc_id value xcc? shader_engine? instance? sample_id",
                         add_counter_value},
};

static bool feed_piece(void *context, const struct rows *rows)
{
    struct reading *reading = context;
    struct reader *reader = reading->reader;
    const struct details *details = reading->scan.details;
    reading->rows = rows;
    const cell *row = (const cell *)rows->cells.data;
    while (row && (const char *)row < rows->cells.data + rows->cells.length) {
        struct record *record = reading->table->start(reading, row + OWN_CELLS_AT);
        if (record)
            feed_row(reading, record, row);
        row += reading->scan.shape.width;
        for (size_t kind = 0; details && kind < DETAIL_KINDS; kind++)
            for (cell count = *row++; count; count--, row += details[kind].shape.width)
                if (record)
                    detail_tables[kind].add(reading, row);
    }
    /* With their guids, rows take about twice as much room in the file. */
    uint64_t bytes = MIN(2 * rows_size(rows), reader->unreported_bytes);
    reader->unreported_bytes -= bytes;
    progress_advance(bytes);
    return !reader->feed->failed;
}

/* Returns the place of the first. */
static unsigned select_columns(struct reading *reading, struct buffer *sql, enum table_id table, const char *columns)
{
    unsigned first = reading->scan.shape.width;
    row_shape_add(&reading->scan.shape, table, columns, table == TABLE_EVENT ? ",E." : ",T.", sql);
    return first;
}

static void put_pid_filter(struct buffer *sql, const struct reader *reader, enum table_id table)
{
    if (reader->stored->shares_guid && table != TABLE_SAMPLE)
        buffer_printf(sql, " AND T.pid = %" PRId64, reader->stored->id);
}

#define BY_EVENT "(SELECT rowid AS id, * FROM temp.by_event)"

static void put_scan(struct buffer *sql, struct reading *reading)
{
    const struct reader *reader = reading->reader;
    enum table_id table = reading->table->id;
    reading->scan.shape = (struct row_shape){1, {CELL_INTEGER}};
    reading->ids_at = reading->call_stack_at = reading->call_at = 0;
    buffer_put_text(sql, "SELECT take_row(T.id");
    select_columns(reading, sql, TABLE_EVENT, "category_id line_info extdata");
    select_columns(reading, sql, table, reading->table->columns);
    if (feed_needs(reader->feed, NEED_IDS))
        reading->ids_at = select_columns(reading, sql, TABLE_EVENT,
                                         table == TABLE_KERNEL ? "stack_id parent_stack_id correlation_id"
                                                               : "stack_id parent_stack_id");
    if (feed_needs(reader->feed, NEED_EXTRAS))
        reading->call_stack_at = select_columns(reading, sql, TABLE_EVENT, "call_stack");
    if (feed_needs(reader->feed, NEED_ARGUMENTS) && table == TABLE_REGION)
        reading->call_at = select_columns(reading, sql, table, "extdata");
    if (reading->scan.details)
        select_columns(reading, sql, table, "event_id");

    buffer_put_text(sql, ") FROM ");
    if (reading->scan.is_of_copy)
        buffer_put_text(sql, BY_EVENT);
    else
        schema_put_source(sql, reader->stored->set, table);
    buffer_put_text(sql, " T LEFT JOIN ");
    schema_put_source(sql, reader->stored->set, TABLE_EVENT);
    buffer_put_text(sql, " E ON E.id = T.event_id AND ");
    reader_put_filter(sql, reader->stored, "E");
    buffer_put_text(sql, " WHERE T.id BETWEEN ?1 AND ?2");
    if (reading->scan.is_of_copy)
        return;
    buffer_put_text(sql, " AND ");
    reader_put_filter(sql, reader->stored, "T");
    put_pid_filter(sql, reader, table);
}

/* Leaves `*result` as it is if the answer is null. */
static bool ask(sqlite3 *db, struct buffer *sql, int64_t *result, struct error *err)
{
    sqlite3_stmt *row = database_prepare_and_free(db, sql, err);
    if (!row)
        return false;
    int status = sqlite3_step(row);
    if (status == SQLITE_ROW && sqlite3_column_type(row, 0) != SQLITE_NULL)
        *result = sqlite3_column_int64(row, 0);
    return database_finalize(row, status, err);
}

static bool find_bound(const struct reader *reader, enum table_id table, const char *function, int64_t *id,
                       struct error *err)
{
    struct buffer sql = {0};
    buffer_printf(&sql, "SELECT %s(id)", function);
    reader_put_rows(&sql, reader->stored, table);
    return ask(reader->stored->set->db, &sql, id, err);
}

bool reader_find_ids(const struct reader *reader, enum table_id table, struct scan *scan, struct error *err)
{
    scan->first_id = INT64_MAX;
    scan->last_id = INT64_MIN;
    return find_bound(reader, table, "max", &scan->last_id, err) &&
           (scan->last_id == INT64_MIN || find_bound(reader, table, "min", &scan->first_id, err));
}

/* Rows that were sorted by something else, such as their names, would each cost a read of a page of events. */
static bool sort_if_scattered(struct reading *reading, struct error *err)
{
    enum { LEAST_ROWS = 1 << 13, SAMPLE_ROWS = 256, EVENTS_PER_PAGE = 128 };
    const struct reader *reader = reading->reader;
    struct scan *scan = &reading->scan;
    uint64_t id_span = (uint64_t)scan->last_id - (uint64_t)scan->first_id;
    scan->is_of_copy = false;
    if (id_span < LEAST_ROWS)
        return true;
    struct buffer sql = {0};
    buffer_printf(&sql,
                  "SELECT count(DISTINCT event_id / %d) FROM (SELECT event_id, lag(event_id) OVER () AS previous"
                  " FROM (SELECT event_id",
                  EVENTS_PER_PAGE);
    reader_put_rows(&sql, reader->stored, reading->table->id);
    buffer_printf(&sql, " AND id >= %" PRId64 " LIMIT %d)) WHERE event_id < previous",
                  scan->first_id + (int64_t)(id_span / 2), SAMPLE_ROWS);
    int64_t pages_behind = 0;
    if (!ask(reader->stored->set->db, &sql, &pages_behind, err))
        return false;
    if (pages_behind < SAMPLE_ROWS / 4)
        return true;

    database_put_temporary_table(&sql, "by_event");
    buffer_put_text(&sql, "SELECT event_id");
    row_shape_add(&(struct row_shape){0}, reading->table->id, reading->table->columns, ",", &sql);
    buffer_put_text(&sql, reading->table->id == TABLE_REGION ? ", extdata" : "");
    reader_put_rows(&sql, reader->stored, reading->table->id);
    put_pid_filter(&sql, reader, reading->table->id);
    buffer_put_text(&sql, " ORDER BY event_id");
    if (!database_run_and_free(reader->stored->set->db, &sql, err))
        return false;
    scan->is_of_copy = true;
    scan->first_id = scan->last_id = 1;
    buffer_put_text(&sql, "SELECT max(rowid) FROM temp.by_event");
    return ask(reader->stored->set->db, &sql, &scan->last_id, err);
}

static bool feed_table(struct reading *reading, enum record_kind kind, struct error *err)
{
    struct reader *reader = reading->reader;
    struct scan *scan = &reading->scan;
    reading->table = &record_tables[kind];
    if (!reader_find_ids(reader, reading->table->id, scan, err))
        return false;
    if (scan->last_id == INT64_MIN || reader->feed->failed)
        return true;
    if (!sort_if_scattered(reading, err))
        return false;
    for (int has_message = 0; has_message < 2; has_message++)
        reading->usual_operations[has_message] = trace_intern(reader->trace, usual_operation(kind, has_message));
    reading->thread_id_call = kind == RECORD_RANGE ? trace_intern(reader->trace, "roctxGetThreadId") : NO_INDEX;

    struct buffer sql = {0};
    put_scan(&sql, reading);
    scan->select = buffer_text(&sql);
    bool ok = scanner_run(reader->scanner, scan, err);
    buffer_free(&sql);
    return ok;
}

static bool survey_details(struct reading *reading, struct details *details, struct error *err)
{
    const struct reader *reader = reading->reader;
    struct buffer filter = {0};
    reader_put_filter(&filter, reader->stored, "T");
    bool ok = true;
    for (size_t i = 0; ok && i < DETAIL_KINDS; i++) {
        if (feed_needs(reader->feed, detail_tables[i].need))
            ok = details_survey(&details[i], reader->stored->set, detail_tables[i].table, detail_tables[i].columns,
                                buffer_text(&filter), err);
        if (details[i].row_count)
            reading->scan.details = details;
    }
    buffer_free(&filter);
    return ok;
}

static bool count_newer_tables(struct reader *reader, struct error *err)
{
    for (const char *const *table = schema_newer_tables; *table; table++) {
        if (!schema_has(reader->stored->set, *table, NULL))
            continue;
        int64_t count = 0;
        struct buffer sql = {0};
        buffer_put_text(&sql, "SELECT count(*) FROM ");
        schema_put_table(&sql, reader->stored->set, *table);
        buffer_put_text(&sql, " T WHERE ");
        reader_put_filter(&sql, reader->stored, "T");
        if (!ask(reader->stored->set->db, &sql, &count, err))
            return false;
        char *cause = xasprintf("weft converts nothing of the table %s", *table);
        reader_add_loss(reader, cause, (uint64_t)count);
        free(cause);
    }
    return true;
}

static void add_notice(struct reader *reader, uint64_t count, const char *what)
{
    if (!count)
        return;
    char *notice = xasprintf("%s (%" PRIu64 " in all)", what, count);
    process_add_notice(reader->process, trace_intern(reader->trace, notice));
    free(notice);
}

bool reader_feed_records(struct reader *reader, struct error *err)
{
    struct details details[DETAIL_KINDS] = {0};
    struct reading reading = {.reader = reader, .scan = {.consume = feed_piece, .context = &reading}};
    bool ok = survey_details(&reading, details, err);
    for (enum record_kind kind = 0; ok && kind < RECORD_MESSAGE; kind++)
        ok = feed_table(&reading, kind, err);

    uint64_t stored_values = reader->stored->shares_guid ? 0 : details[DETAIL_COUNTERS].row_count;
    reader_add_loss(reader, "weft converts no counter value that is streamed or belongs to no record",
                    stored_values - MIN(stored_values, reading.counter_values));
    reader_add_loss(reader, "the database lacks their agent, kernel symbol or track", reading.orphans);
    add_notice(reader, reading.reversed, "a record that ends before it starts is given a length of 0");
    add_notice(reader, reading.unreadable, "an event's details that are not a JSON object are left out");
    for (size_t i = 0; i < DETAIL_KINDS; i++)
        details_free(&details[i]);
    return ok && count_newer_tables(reader, err);
}
