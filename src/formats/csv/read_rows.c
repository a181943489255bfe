#include "base/array.h"
#include "formats/csv/reading.h"
#include "model/names.h"

#include <inttypes.h>

/* A file is of the first kind whose telling heading it has. */
static const struct file_layout {
    enum csv_kind kind;
    const char *telling_heading;
    const struct csv_column *columns;
} layouts[] = {
    {CSV_COUNTERS, "Counter_Name", csv_counter_columns},
    {CSV_LAUNCHES, "Kernel_Dispatch_Count", csv_launch_columns},
    {CSV_KERNELS, "Kernel_Name", csv_kernel_columns},
    {CSV_COPIES, "Direction", csv_copy_columns},
    {CSV_SCRATCH, "Alloc_Flags", csv_scratch_columns},
    {CSV_ALLOCATIONS, "Allocation_Size", csv_allocation_columns},
    {CSV_HOST, "Function", csv_host_columns},
};

/* As ROCm 6 named them. */
static const struct csv_column older_columns[] = {{"Private_Segment_Size", FIELD_SCRATCH, IN_DIRECT},
                                                  {"Group_Segment_Size", FIELD_LDS, IN_DIRECT}};

static bool is_text(enum csv_field field)
{
    static const bool texts[CSV_FIELD_COUNT] = {
        [FIELD_GUID] = true,          [FIELD_CATEGORY] = true,          [FIELD_NAME] = true,
        [FIELD_KERNEL_AGENT] = true,  [FIELD_KERNEL_NAME] = true,       [FIELD_COUNTER_NAME] = true,
        [FIELD_COUNTER_VALUE] = true, [FIELD_COPY_SOURCE] = true,       [FIELD_COPY_DESTINATION] = true,
        [FIELD_SCRATCH_AGENT] = true, [FIELD_SCRATCH_OPERATION] = true, [FIELD_ALLOCATION_OPERATION] = true,
        [FIELD_LAUNCH_KIND] = true,   [FIELD_ALLOCATION_AGENT] = true,  [FIELD_LAUNCH_AGENT] = true,
    };
    return texts[field];
}

/* ROCm 6.2 wrote counters without times. */
static bool is_required(enum csv_kind kind, enum csv_field field)
{
    if (kind == CSV_COUNTERS)
        return field == FIELD_DISPATCH || field == FIELD_COUNTER_VALUE || field == FIELD_KERNEL_NAME;
    return field == FIELD_START || field == FIELD_END || field == FIELD_KERNEL_AGENT ||
           field == FIELD_ALLOCATION_OPERATION || field == FIELD_SCRATCH_OPERATION;
}

static bool map_column(struct csv_file_reading *file, const struct csv_column *column)
{
    int found = csv_scanner_column(&file->scanner, column->heading);
    if (found < 0)
        return false;
    file->columns[column->field] = found;
    if (!is_text(column->field) && column->field != FIELD_DURATION)
        arrput(file->number_fields, column->field);
    return true;
}

bool csv_map_columns(struct csv_file_reading *file, struct error *err)
{
    const struct csv_scanner *scanner = &file->scanner;
    memset(file->columns, -1, sizeof file->columns);
    file->columns[FIELD_GUID] = csv_scanner_column(scanner, "Guid");
    file->kind = CSV_AGENTS;
    if (csv_scanner_column(scanner, "Agent_Type") >= 0 && csv_scanner_column(scanner, "Node_Id") >= 0)
        return true;
    const struct file_layout *layout = layouts;
    while (csv_scanner_column(scanner, layout->telling_heading) < 0)
        if (++layout == layouts + COUNT_OF(layouts))
            return error_set(err, "it has no column that names its events, such as Kernel_Name or Function");
    file->kind = layout->kind;
    for (const struct csv_column *column = layout->columns; column->heading; column++)
        if (!map_column(file, column) && is_required(file->kind, column->field))
            return error_set(err, "it has no column %s", column->heading);
    for (size_t i = 0; i < COUNT_OF(older_columns); i++)
        map_column(file, &older_columns[i]);
    return true;
}

struct row {
    struct csv_reading *reading;
    struct importer *importer;
    const struct csv_file_reading *file;
    uint64_t numbers[CSV_FIELD_COUNT];
};

static bool has(const struct row *row, enum csv_field field)
{
    return row->file->columns[field] >= 0;
}

static struct text_span cell(const struct row *row, enum csv_field field)
{
    return has(row, field) ? row->file->scanner.cells[row->file->columns[field]] : span_of("");
}

static string_id text(const struct row *row, enum csv_field field)
{
    return importer_intern(row->importer, csv_cell_text(cell(row, field)));
}

static uint32_t agent(const struct row *row, enum csv_field field, enum agent_type likely)
{
    return csv_find_agent(row->reading, cell(row, field), likely);
}

static void fill_header(const struct row *row, struct record *record)
{
    struct process *process = row->importer->process;
    record->id = row->numbers[FIELD_ID];
    if (has(row, FIELD_TID))
        record->thread = importer_thread(row->importer, row->numbers[FIELD_TID]);
    process->pid = process->pid ? process->pid : row->numbers[FIELD_PID];
}

static void *stage(const struct row *row, enum record_kind kind)
{
    struct record *record = importer_record(row->importer, kind, row->numbers[FIELD_START], row->numbers[FIELD_END]);
    fill_header(row, record);
    return record;
}

static category_id find_category(const struct row *row)
{
    string_id name = text(row, FIELD_CATEGORY);
    struct trace *trace = row->importer->trace;
    if (!map_get(&row->reading->categories, name))
        map_put(&row->reading->categories, name,
                (uint64_t)trace_find_category(trace, name ? trace_text(trace, name) : "OTHER") + 1);
    return (category_id)(map_get(&row->reading->categories, name) - 1);
}

static void stage_host_record(const struct row *row)
{
    category_id category = find_category(row);
    enum domain domain = trace_category(row->importer->trace, category)->domain;
    bool is_marker = category == CATEGORY_MARKER_CORE_RANGE_API || category == CATEGORY_MARKER_CORE_API;
    /* The converted layout lists no instants. */
    bool is_instant = row->numbers[FIELD_START] == row->numbers[FIELD_END] && !has(row, FIELD_GUID) &&
                      (is_marker || domain == DOMAIN_OMPT || domain == DOMAIN_KFD);
    struct record *record = stage(row, is_instant ? RECORD_INSTANT : RECORD_RANGE);
    string_id name = record->operation = text(row, FIELD_NAME);
    if (is_marker)
        importer_mark(row->importer, record, is_instant ? MARKER_MARK : MARKER_PUSHED, name);
    record->name = name;
    record->category = category;
    if (record->thread == NO_INDEX)
        record->thread = importer_thread(row->importer, row->numbers[FIELD_PID]);
}

/* With --kernel-rename one Kernel_Id has several names; each after the first gets an id of its own. */
static uint32_t find_symbol(const struct row *row, string_id name)
{
    struct importer *importer = row->importer;
    uint32_t index = importer_symbol(importer, row->numbers[FIELD_SYMBOL]);
    string_id known = process_symbol(importer->process, index)->display_name;
    if (known && known != name)
        index = importer_symbol(importer, map_key_pair(name, (uint32_t)row->numbers[FIELD_SYMBOL]));
    struct kernel_symbol *symbol = process_symbol(importer->process, index);
    if (symbol->display_name)
        return index;
    kernel_symbol_set_names(importer->trace, symbol, trace_text(importer->trace, name), KERNEL_NAMES_MANGLED);
    struct kernel_traits traits = {.vgpr_count = (uint32_t)row->numbers[FIELD_VGPRS],
                                   .accum_vgpr_count = (uint32_t)row->numbers[FIELD_ACCUM_VGPRS],
                                   .sgpr_count = (uint32_t)row->numbers[FIELD_SGPRS]};
    symbol->traits = process_intern_traits(importer->process, &traits);
    return index;
}

static void fill_kernel(const struct row *row, struct kernel *kernel)
{
    const uint64_t *numbers = row->numbers;
    kernel->symbol = find_symbol(row, text(row, FIELD_KERNEL_NAME));
    kernel->dispatch_id = numbers[FIELD_DISPATCH];
    kernel->graph_exec_id = numbers[FIELD_KERNEL_GRAPH];
    kernel->graph_node_id = numbers[FIELD_KERNEL_GRAPH_NODE];
    kernel->agent = agent(row, FIELD_KERNEL_AGENT, AGENT_GPU);
    if (kernel->agent == NO_INDEX)
        kernel->agent = csv_find_agent(row->reading, span_of("GPU 0"), AGENT_GPU);
    kernel->queue = importer_queue(row->importer, numbers[FIELD_KERNEL_QUEUE]);
    kernel->stream = importer_stream(row->importer, numbers[FIELD_KERNEL_STREAM]);
    kernel->scratch_bytes = (uint32_t)numbers[FIELD_SCRATCH];
    kernel->lds_bytes = (uint32_t)numbers[FIELD_LDS];
    for (size_t i = 0; i < 3; i++) {
        kernel->grid[i] = has(row, FIELD_GRID) ? (i ? 1 : numbers[FIELD_GRID]) : numbers[FIELD_GRID_X + i];
        kernel->workgroup[i] =
            (uint32_t)(has(row, FIELD_WORKGROUP) ? (i ? 1 : numbers[FIELD_WORKGROUP]) : numbers[FIELD_WORKGROUP_X + i]);
    }
}

static uint32_t find_counter(const struct row *row)
{
    string_id name = text(row, FIELD_COUNTER_NAME);
    struct process *process = row->importer->process;
    if (!map_get(&row->reading->counters, name)) {
        struct counter counter = {.id = (uint64_t)process->counters.count + 1,
                                  .agent = agent(row, FIELD_KERNEL_AGENT, AGENT_GPU),
                                  .name = name,
                                  .symbol = name};
        map_put(&row->reading->counters, name, (uint64_t)process_add_counter(process, &counter) + 1);
    }
    return (uint32_t)(map_get(&row->reading->counters, name) - 1);
}

static bool stage_counter_value(const struct row *row, struct error *err)
{
    double value;
    if (!csv_scanner_real(&row->file->scanner, row->file->columns[FIELD_COUNTER_VALUE], &value, err))
        return false;
    if (!importer_count(row->importer, row->numbers[FIELD_DISPATCH], find_counter(row), value))
        return true;
    struct kernel *kernel = importer_standby_kernel(row->importer, row->numbers[FIELD_START], row->numbers[FIELD_END]);
    fill_header(row, &kernel->record);
    fill_kernel(row, kernel);
    return true;
}

static void stage_copy(const struct row *row)
{
    struct copy *copy = stage(row, RECORD_COPY);
    struct text_span direction = cell(row, FIELD_NAME);
    copy->record.name = copy->record.operation = text(row, FIELD_NAME);
    copy->graph_exec_id = row->numbers[FIELD_COPY_GRAPH];
    copy->graph_node_id = row->numbers[FIELD_COPY_GRAPH_NODE];
    copy->stream = importer_stream(row->importer, row->numbers[FIELD_COPY_STREAM]);
    copy->source_agent = agent(row, FIELD_COPY_SOURCE, csv_mentions(direction, "HOST_TO") ? AGENT_CPU : AGENT_GPU);
    copy->destination_agent =
        agent(row, FIELD_COPY_DESTINATION, csv_mentions(direction, "TO_HOST") ? AGENT_CPU : AGENT_GPU);
}

static void stage_allocation(const struct row *row)
{
    const uint64_t *numbers = row->numbers;
    struct csv_reading *reading = row->reading;
    bool in_scratch_file = row->file->kind == CSV_SCRATCH;
    const char *operation = trace_text(
        row->importer->trace, text(row, in_scratch_file ? FIELD_SCRATCH_OPERATION : FIELD_ALLOCATION_OPERATION));
    if (!in_scratch_file && reading->has_scratch_file && strstr(operation, "SCRATCH")) {
        if (numbers[FIELD_ALLOCATION_BYTES])
            map_put(&reading->scratch_sizes, numbers[FIELD_START], numbers[FIELD_ALLOCATION_BYTES]);
        if (numbers[FIELD_ID])
            map_put(&reading->scratch_ids, numbers[FIELD_START], numbers[FIELD_ID]);
        return;
    }
    struct allocation *allocation = stage(row, RECORD_ALLOCATION);
    allocation_set_operation(row->importer->trace, allocation, operation);
    if (in_scratch_file)
        allocation->record.id = map_take(&reading->scratch_ids, numbers[FIELD_START]);
    allocation->address = numbers[FIELD_ALLOCATION_ADDRESS];
    allocation->bytes = has(row, FIELD_ALLOCATION_BYTES) ? numbers[FIELD_ALLOCATION_BYTES]
                                                         : map_take(&reading->scratch_sizes, numbers[FIELD_START]);
    allocation->agent = in_scratch_file ? agent(row, FIELD_SCRATCH_AGENT, AGENT_GPU)
                                        : agent(row, FIELD_ALLOCATION_AGENT, AGENT_UNKNOWN);
    allocation->queue = in_scratch_file ? importer_queue(row->importer, numbers[FIELD_SCRATCH_QUEUE]) : NO_INDEX;
    allocation->scratch_flags = (uint32_t)numbers[FIELD_SCRATCH_FLAGS];
}

static void stage_graph_launch(const struct row *row)
{
    struct graph_launch *launch = stage(row, RECORD_GRAPH_LAUNCH);
    launch->record.name = launch->record.operation = trace_intern(row->importer->trace, OPERATION_GRAPH_LAUNCH);
    launch->graph_exec_id = row->numbers[FIELD_LAUNCH_GRAPH];
    launch->kernel_count = row->numbers[FIELD_LAUNCH_KERNELS];
    launch->agent = agent(row, FIELD_LAUNCH_AGENT, AGENT_GPU);
    launch->queue = importer_queue(row->importer, row->numbers[FIELD_LAUNCH_QUEUE]);
}

static void note_time(struct csv_file_reading *file, uint64_t ns)
{
    static const uint64_t past_15_digits = 1000000000000000;
    if (file->has_exact_long_time || ns < past_15_digits || ns == file->last_long_time)
        return;
    file->last_long_time = ns;
    while (ns >= past_15_digits && ns % 10 == 0)
        ns /= 10;
    file->has_exact_long_time = ns >= past_15_digits;
    file->rounded_time_count++;
}

bool csv_check_times(const struct csv_file_reading *file, struct error *err)
{
    enum { BEYOND_CHANCE = 6 };
    return file->scanner.has_quoted_headings || file->has_exact_long_time || file->rounded_time_count < BEYOND_CHANCE ||
           error_set(err, "its timestamps were rounded to 15 digits, as by a spreadsheet; use the original file");
}

/* A row of totals is not: it lacks a kind, or has a word such as "Total" for one and no name. */
static bool is_event(const struct row *row)
{
    static const enum csv_field labels[] = {FIELD_NAME, FIELD_KERNEL_NAME, FIELD_ALLOCATION_OPERATION,
                                            FIELD_SCRATCH_OPERATION, FIELD_LAUNCH_AGENT};
    if (has(row, FIELD_CATEGORY) && !cell(row, FIELD_CATEGORY).length)
        return false;
    for (size_t i = 0; i < COUNT_OF(labels); i++)
        if (cell(row, labels[i]).length)
            return true;
    struct text_span kind = cell(row, has(row, FIELD_CATEGORY) ? FIELD_CATEGORY : FIELD_LAUNCH_KIND);
    return memchr(kind.text, '_', kind.length) || span_is(kind, "Graph Launch");
}

static bool read_numbers(struct row *row, struct csv_file_reading *file, struct error *err)
{
    const struct csv_scanner *scanner = &file->scanner;
    if (!is_event(row))
        return error_set(err, "row %" PRIu64 " names no event; if it holds totals, delete it", scanner->line);
    for (size_t i = 0; i < arrlenu(file->number_fields); i++) {
        enum csv_field field = file->number_fields[i];
        if (!csv_scanner_integer(scanner, file->columns[field], &row->numbers[field], err))
            return false;
    }
    if (has(row, FIELD_START) && (!cell(row, FIELD_START).length || !cell(row, FIELD_END).length))
        return error_set(err, "row %" PRIu64 ": a timestamp is missing", scanner->line);
    if (scanner->lacks_line_end && row->numbers[FIELD_END] < row->numbers[FIELD_START])
        return error_set(err, "row %" PRIu64 ": the file is cut short", scanner->line);
    note_time(file, row->numbers[FIELD_START]);
    note_time(file, row->numbers[FIELD_END]);
    return true;
}

bool csv_read_row(struct csv_reading *reading, struct csv_file_reading *file, struct error *err)
{
    if (file->kind == CSV_AGENTS)
        return csv_read_agent(reading, &file->scanner, err);
    struct row row = {reading, &reading->importer, file, {0}};
    if (!read_numbers(&row, file, err))
        return false;
    if (file->kind == CSV_COUNTERS)
        return stage_counter_value(&row, err);
    if (file->kind == CSV_HOST)
        stage_host_record(&row);
    else if (file->kind == CSV_KERNELS)
        fill_kernel(&row, stage(&row, RECORD_KERNEL));
    else if (file->kind == CSV_COPIES)
        stage_copy(&row);
    else if (file->kind == CSV_LAUNCHES)
        stage_graph_launch(&row);
    else
        stage_allocation(&row);
    return true;
}
