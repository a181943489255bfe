#include "formats/csv/rows.h"

#include <inttypes.h>

enum { LDS_GRANULE = 512 };

void csv_rows_init(struct csv_rows *rows, const struct trace *trace, const struct write_options *options)
{
    *rows = (struct csv_rows){
        .trace = trace, .options = options, .strings = {.pool = &trace->strings, .escape = escape_csv}};
}

static void free_spellings(struct buffer **spellings)
{
    for (size_t i = 0; i < arrlenu(*spellings); i++)
        buffer_free(&(*spellings)[i]);
    arrfree(*spellings);
}

void csv_rows_free(struct csv_rows *rows)
{
    escape_cache_free(&rows->strings);
    free_spellings(&rows->categories);
    free_spellings(&rows->agents);
    buffer_free(&rows->guid);
    buffer_free(&rows->spelling);
}

void csv_rows_begin_process(struct csv_rows *rows, const struct process *process)
{
    rows->process = process;
    rows->guid.length = 0;
    escape_csv(&rows->guid, process->guid, strlen(process->guid));
    free_spellings(&rows->agents);
}

enum csv_field *csv_put_headings(struct buffer *out, const struct csv_column *columns, enum layout layout)
{
    enum csv_field *fields = NULL;
    for (const struct csv_column *column = columns; column->heading; column++) {
        if (column->presence == (layout == LAYOUT_DIRECT ? IN_CONVERTED : IN_DIRECT))
            continue;
        buffer_put_text(out, fields ? "," : "");
        (layout == LAYOUT_DIRECT ? escape_csv : escape_csv_title)(out, column->heading, strlen(column->heading));
        arrput(fields, column->field);
    }
    buffer_put_char(out, '\n');
    return fields;
}

/* A cell as it is to be written; without text, the number `value`. */
struct cell {
    const char *text;
    uint64_t value; /* with text, its length */
};

#define LITERAL(text) ((struct cell){"\"" text "\"", sizeof(text) + 1})

static inline struct cell number(uint64_t value)
{
    return (struct cell){NULL, value};
}

static inline struct cell spelled(const struct buffer *spelling)
{
    return (struct cell){spelling->data, spelling->length};
}

static inline struct cell string(struct csv_rows *rows, string_id id)
{
    struct text_span span = escape_cache_get(&rows->strings, id);
    return (struct cell){span.text, span.length};
}

static inline struct cell category(struct csv_rows *rows, category_id id)
{
    struct buffer *spelling = arrslot(rows->categories, id);
    if (!spelling->length) {
        const char *name = trace_category(rows->trace, id)->name;
        escape_csv(spelling, name, strlen(name));
    }
    return spelled(spelling);
}

static struct cell agent(struct csv_rows *rows, uint32_t index)
{
    if (index == NO_INDEX)
        return LITERAL("");
    struct buffer *spelling = arrslot(rows->agents, index);
    if (!spelling->length) {
        const struct agent *found = process_agent(rows->process, index);
        enum agent_index style = rows->options->agent_index;
        buffer_printf(spelling, "\"%s %u\"", agent_label(found, style), agent_number(found, style));
    }
    return spelled(spelling);
}

static struct cell queue(const struct csv_rows *rows, uint32_t index)
{
    return number(index == NO_INDEX ? 0 : process_queue(rows->process, index)->id);
}

static struct cell stream(const struct csv_rows *rows, uint32_t index)
{
    return number(index == NO_INDEX ? 0 : process_stream(rows->process, index)->id);
}

static bool is_direct(const struct csv_rows *rows)
{
    return rows->options->layout == LAYOUT_DIRECT;
}

static const struct kernel_symbol *symbol(const struct csv_rows *rows, const struct kernel *kernel)
{
    return process_symbol(rows->process, kernel->symbol);
}

static const struct kernel_traits *traits(const struct csv_rows *rows, const struct kernel *kernel)
{
    return process_symbol_traits(rows->process, symbol(rows, kernel));
}

static struct cell lds_bytes(const struct csv_rows *rows, const struct kernel *kernel)
{
    if (!is_direct(rows))
        return number(kernel->lds_bytes);
    uint64_t bytes = MAX(kernel->lds_bytes, traits(rows, kernel)->lds_bytes);
    return number(ROUND_UP(bytes, LDS_GRANULE));
}

static struct cell counter_value(struct csv_rows *rows)
{
    double value = rows->counter.value;
    rows->spelling.length = 0;
    if (is_direct(rows))
        buffer_printf(&rows->spelling, value >= 1 ? "%.6f" : "%.8e", value);
    else
        buffer_put_real(&rows->spelling, value);
    return spelled(&rows->spelling);
}

static struct cell address(struct csv_rows *rows, uint64_t value)
{
    rows->spelling.length = 0;
    buffer_printf(&rows->spelling, is_direct(rows) ? "\"0x%016" PRIx64 "\"" : "\"0x%016" PRIX64 "\"", value);
    return spelled(&rows->spelling);
}

/* rocpd names scratch memory one way among all allocations, and another in its own file. */
static struct cell operation(struct csv_rows *rows, const struct allocation *allocation, bool in_scratch_file)
{
    if (!is_direct(rows) && allocation->level == LEVEL_SCRATCH) {
        if (!in_scratch_file && allocation->type == ALLOCATION_ALLOC)
            return LITERAL("SCRATCH_MEMORY_ALLOCATE");
        if (allocation->type == ALLOCATION_RECLAIM)
            return LITERAL("SCRATCH_MEMORY_RECLAIM");
    }
    return string(rows, allocation->record.name);
}

static inline struct cell find_cell(struct csv_rows *rows, enum csv_field field, const struct record *record)
{
    const struct kernel *kernel = (const struct kernel *)record;
    const struct copy *copy = (const struct copy *)record;
    const struct allocation *allocation = (const struct allocation *)record;
    const struct graph_launch *launch = (const struct graph_launch *)record;
    /* clang-format off */
    switch (field) {
    case FIELD_GUID:                 return spelled(&rows->guid);
    case FIELD_CATEGORY:             return category(rows, record->category);
    case FIELD_NAME:                 return string(rows, record->name);
    case FIELD_PID:                  return number(rows->process->pid);
    case FIELD_TID:                  return number(process_thread(rows->process, record->thread)->tid);
    case FIELD_ID:                   return number(record->id);
    case FIELD_START:                return number(record->start_ns);
    case FIELD_END:                  return number(record->end_ns);
    case FIELD_DURATION:             return number(record->end_ns - record->start_ns);

    case FIELD_KERNEL_AGENT:         return agent(rows, kernel->agent);
    case FIELD_KERNEL_QUEUE:         return queue(rows, kernel->queue);
    case FIELD_KERNEL_STREAM:        return stream(rows, kernel->stream);
    case FIELD_KERNEL_GRAPH:         return number(kernel->graph_exec_id);
    case FIELD_KERNEL_GRAPH_NODE:    return number(kernel->graph_node_id);
    case FIELD_KERNEL_NAME:          return string(rows, record_shown_name(record, rows->options->kernel_rename));
    case FIELD_DISPATCH:             return number(kernel->dispatch_id);
    case FIELD_SYMBOL:               return number(symbol(rows, kernel)->id);
    case FIELD_LDS:                  return lds_bytes(rows, kernel);
    case FIELD_SCRATCH:              return number(kernel->scratch_bytes);
    case FIELD_VGPRS:                return number(traits(rows, kernel)->vgpr_count);
    case FIELD_ACCUM_VGPRS:          return number(traits(rows, kernel)->accum_vgpr_count);
    case FIELD_SGPRS:                return number(traits(rows, kernel)->sgpr_count);
    case FIELD_WORKGROUP:            return number((uint64_t)kernel->workgroup[0] * kernel->workgroup[1] *
                                                   kernel->workgroup[2]);
    case FIELD_WORKGROUP_X:          return number(kernel->workgroup[0]);
    case FIELD_WORKGROUP_Y:          return number(kernel->workgroup[1]);
    case FIELD_WORKGROUP_Z:          return number(kernel->workgroup[2]);
    case FIELD_GRID:                 return number(kernel->grid[0] * kernel->grid[1] * kernel->grid[2]);
    case FIELD_GRID_X:               return number(kernel->grid[0]);
    case FIELD_GRID_Y:               return number(kernel->grid[1]);
    case FIELD_GRID_Z:               return number(kernel->grid[2]);
    case FIELD_COUNTER_NAME:         return string(rows, process_counter(rows->process, rows->counter.counter)->name);
    case FIELD_COUNTER_VALUE:        return counter_value(rows);

    case FIELD_COPY_STREAM:          return stream(rows, copy->stream);
    case FIELD_COPY_GRAPH:           return number(copy->graph_exec_id);
    case FIELD_COPY_GRAPH_NODE:      return number(copy->graph_node_id);
    case FIELD_COPY_SOURCE:          return agent(rows, copy->source_agent);
    case FIELD_COPY_DESTINATION:     return agent(rows, copy->destination_agent);

    case FIELD_ALLOCATION_OPERATION: return operation(rows, allocation, false);
    case FIELD_ALLOCATION_AGENT:     return agent(rows, allocation->type == ALLOCATION_FREE ? NO_INDEX
                                                                                            : allocation->agent);
    case FIELD_ALLOCATION_BYTES:     return number(allocation->bytes);
    case FIELD_ALLOCATION_ADDRESS:   return address(rows, allocation->address);
    case FIELD_SCRATCH_OPERATION:    return operation(rows, allocation, true);
    case FIELD_SCRATCH_AGENT:        return agent(rows, allocation->agent);
    case FIELD_SCRATCH_QUEUE:        return queue(rows, allocation->queue);
    case FIELD_SCRATCH_FLAGS:        return number(allocation->scratch_flags);

    case FIELD_LAUNCH_KIND:          return LITERAL("Graph Launch");
    case FIELD_LAUNCH_AGENT:         return agent(rows, launch->agent);
    case FIELD_LAUNCH_QUEUE:         return queue(rows, launch->queue);
    case FIELD_LAUNCH_GRAPH:         return number(launch->graph_exec_id);
    case FIELD_LAUNCH_KERNELS:       return number(launch->kernel_count);
    }
    /* clang-format on */
    __builtin_unreachable();
}

void csv_put_row(struct csv_rows *rows, struct buffer *out, const enum csv_field *fields, const struct record *record)
{
    for (size_t i = 0, count = arrlenu(fields); i < count; i++) {
        struct cell cell = find_cell(rows, fields[i], record);
        char *end = cell.text ? (char *)memcpy(buffer_reserve(out, cell.value + 1), cell.text, cell.value) + cell.value
                              : format_u64(buffer_reserve(out, DECIMAL_ROOM), cell.value);
        *end = i + 1 < count ? ',' : '\n';
        buffer_commit(out, end + 1);
    }
}
