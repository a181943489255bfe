#include "importer/sql_rows.h"

#include "base/escape.h"
#include "model/vocabulary.h"
#include "sqlite/database.h"

static uint64_t number(sqlite3_stmt *row, int column)
{
    return (uint64_t)sqlite3_column_int64(row, column);
}

static bool is_null(sqlite3_stmt *row, int column)
{
    return sqlite3_column_type(row, column) == SQLITE_NULL;
}

static struct text_span text(sqlite3_stmt *row, int column)
{
    const char *start = database_text(row, column);
    return (struct text_span){start, (size_t)sqlite3_column_bytes(row, column)};
}

static string_id string(struct importer *importer, sqlite3_stmt *row, int column)
{
    return importer_intern(importer, text(row, column));
}

static void describe_process(struct importer *importer, sqlite3_stmt *row)
{
    struct process *process = importer->process;
    process->pid = is_null(row, 0) ? process->pid : number(row, 0);
    process->command = is_null(row, 1) ? process->command : string(importer, row, 1);
    process->host.hostname = is_null(row, 2) ? process->host.hostname : string(importer, row, 2);
}

static bool read_time(const struct sql_reading *reading, sqlite3_stmt *row, int column, uint64_t *ns, struct error *err)
{
    int64_t sum;
    if (sqlite3_column_type(row, column) != SQLITE_INTEGER ||
        __builtin_add_overflow(sqlite3_column_int64(row, column), reading->base_ns, &sum) || sum < 0)
        return error_set(err, "a time is not a whole number of nanoseconds from 0 to 2^63");
    *ns = (uint64_t)sum;
    return true;
}

/* Nsight Systems appends the version: cudaMalloc_v3020. */
static struct text_span without_version(struct text_span name)
{
    size_t length = name.length;
    while (length && is_digit(name.text[length - 1]))
        length--;
    bool has_version = name.length - length >= 4 && length > 2 && memcmp(name.text + length - 2, "_v", 2) == 0;
    return (struct text_span){name.text, has_version ? length - 2 : name.length};
}

static void note_details(struct importer *importer, struct text_span details)
{
    importer->extra.length = 0;
    escape_json(&importer->extra, details.text, details.length);
    feed_text_attribute(&importer->coming,
                        (struct attribute){.role = ATTRIBUTE_EXTRA, .name = trace_intern(importer->trace, "args")},
                        importer->extra.data, importer->extra.length);
}

static void stage_host_record(struct sql_reading *reading, sqlite3_stmt *row, uint64_t start_ns, uint64_t end_ns)
{
    struct importer *importer = &reading->importer;
    if (feed_needs(importer->feed, NEED_EXTRAS) && text(row, 6).length)
        note_details(importer, text(row, 6));
    struct text_span role = text(row, 5);
    bool is_mark = span_is(role, "mark"), is_pushed = span_is(role, "pushed");
    struct record *record = importer_record(importer, is_mark ? RECORD_INSTANT : RECORD_RANGE, start_ns, end_ns);
    record->thread = importer_thread(importer, number(row, 2));
    record->id = number(row, 3) ? IMPORTED_CALL | number(row, 3) : ++reading->host_count;
    record->flags = is_null(row, 1) ? RECORD_UNFINISHED : 0;
    if (is_mark || is_pushed || span_is(role, "started"))
        importer_mark(importer, record,
                      is_mark     ? MARKER_MARK
                      : is_pushed ? MARKER_PUSHED
                                  : MARKER_STARTED,
                      string(importer, row, 4));
    else
        importer_call(importer, record, importer_intern(importer, without_version(text(row, 4))),
                      trace_find_category(importer->trace, role.text));
}

static void fill_kernel(struct importer *importer, struct kernel *kernel, sqlite3_stmt *row)
{
    kernel->agent = importer_gpu(importer, (uint32_t)number(row, 2));
    importer_place(importer, number(row, 3), &kernel->queue, &kernel->stream);
    importer_name_kernel(importer, kernel, string(importer, row, 5));
    for (int i = 0; i < 3; i++) {
        kernel->grid[i] = number(row, 6 + i);
        kernel->workgroup[i] = (uint32_t)number(row, 9 + i);
    }
    kernel->lds_bytes = (uint32_t)number(row, 12);
    kernel->scratch_bytes = (uint32_t)number(row, 13);
    process_set_vgpr_count(importer->process, kernel->symbol, (uint32_t)number(row, 14));
}

static void fill_copy(struct importer *importer, struct copy *copy, sqlite3_stmt *row)
{
    importer_place(importer, number(row, 3), &copy->queue, &copy->stream);
    copy->bytes = number(row, 6);
    importer_direct_copy(importer, copy, (enum copy_direction)number(row, 5),
                         (uint32_t)number(row, is_null(row, 7) ? 2 : 7),
                         (uint32_t)number(row, is_null(row, 8) ? 2 : 8));
}

static void fill_allocation(struct importer *importer, struct allocation *allocation, sqlite3_stmt *row)
{
    allocation->agent =
        is_null(row, 2) ? importer_host_agent(importer) : importer_gpu(importer, (uint32_t)number(row, 2));
    allocation->address = number(row, 3);
    allocation_set_operation(importer->trace, allocation, number(row, 5) ? "FREE" : "ALLOCATE");
    allocation->bytes = number(row, 5) ? 0 : number(row, 6);
}

static bool stage_record(struct sql_reading *reading, enum row_shape shape, sqlite3_stmt *row, struct error *err)
{
    struct importer *importer = &reading->importer;
    uint64_t start_ns = 0, end_ns = 0;
    bool is_unfinished = shape == ROW_HOST && is_null(row, 1);
    if (!read_time(reading, row, 0, &start_ns, err) || !read_time(reading, row, is_unfinished ? 0 : 1, &end_ns, err))
        return false;
    if (shape == ROW_HOST) {
        stage_host_record(reading, row, start_ns, end_ns);
        return true;
    }
    if (shape == ROW_COPY)
        importer_note_host_memory(importer, number(row, 9), number(row, 10));
    enum record_kind kind = shape == ROW_KERNEL ? RECORD_KERNEL : shape == ROW_COPY ? RECORD_COPY : RECORD_ALLOCATION;
    void *record = importer_record(importer, kind, start_ns, end_ns);
    ((struct record *)record)->id = number(row, 4);
    if (kind == RECORD_KERNEL)
        fill_kernel(importer, record, row);
    else if (kind == RECORD_COPY)
        fill_copy(importer, record, row);
    else
        fill_allocation(importer, record, row);
    return true;
}

bool sql_take_row(struct sql_reading *reading, enum row_shape shape, sqlite3_stmt *row, struct error *err)
{
    struct importer *importer = &reading->importer;
    struct process *process = importer->process;
    if (shape == ROW_PROCESS) {
        describe_process(importer, row);
    } else if (shape == ROW_THREAD) {
        if (map_get(&importer->threads, number(row, 0)))
            process_thread(process, importer_thread(importer, number(row, 0)))->name = string(importer, row, 1);
    } else if (shape == ROW_GPU) {
        struct agent *agent = process_agent(process, importer_gpu(importer, (uint32_t)number(row, 0)));
        agent->name = agent->product_name = string(importer, row, 1);
    } else if (shape == ROW_STREAM) {
        process_stream(process, importer_stream(importer, number(row, 0)))->user_name = string(importer, row, 1);
    } else if (shape == ROW_LEFT_OUT) {
        if (number(row, 1))
            importer_leave_out(importer, string(importer, row, 0), number(row, 1));
    } else {
        return stage_record(reading, shape, row, err);
    }
    return true;
}

void sql_complete_record(void *context, struct record *record)
{
    if (record->flags & RECORD_UNFINISHED)
        record->end_ns = ((struct sql_reading *)context)->importer.process->end_ns;
}
