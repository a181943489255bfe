#include "report/analysis_tables.h"

#include "base/amount.h"
#include "base/key_sort.h"
#include "model/names.h"

enum { LOOK_AHEAD = 6 };

struct builder {
    const struct analysis *analysis;
    struct result_table *table;
    size_t row_limit;
    struct buffer text;
    struct table_writer *writer; /* takes each row, which the table then forgets; may be NULL */
};

static void pass_row_on(struct builder *builder)
{
    struct result_table *table = builder->table;
    if (!builder->writer || !arrlenu(table->cells))
        return;
    table_writer_row(builder->writer, table->cells);
    arrclear(table->cells);
    while (arrlenu(table->texts))
        free(arrpop(table->texts));
}

/* Whether the table has room for the row, whose cells then follow. */
static bool begin_row(struct builder *builder)
{
    pass_row_on(builder);
    bool has_room = builder->table->row_count < builder->row_limit;
    ++*(has_room ? &builder->table->row_count : &builder->table->omitted_count);
    return has_room;
}

static void add(struct builder *builder, struct cell cell)
{
    arrput(builder->table->cells, cell);
}

static void add_number_if(struct builder *builder, bool is_known, uint64_t value)
{
    add(builder, is_known ? cell_integer((int64_t)MIN(value, INT64_MAX)) : (struct cell){.type = CELL_NULL});
}

static void add_number(struct builder *builder, uint64_t value)
{
    add_number_if(builder, true, value);
}

static void add_ratio(struct builder *builder, double part, uint64_t whole)
{
    add(builder, whole ? cell_real(part / (double)whole) : (struct cell){.type = CELL_NULL});
}

static void add_percent(struct builder *builder, uint64_t part, uint64_t whole)
{
    add_ratio(builder, 100 * (double)part, whole);
}

static void add_text(struct builder *builder, const char *text)
{
    add(builder, cell_of(text));
}

/* What has been put in builder->text. */
static void add_spelled(struct builder *builder)
{
    arrput(builder->table->texts, buffer_take(&builder->text));
    add_text(builder, arrlast(builder->table->texts));
}

static void add_name(struct builder *builder, string_id name, uint32_t site)
{
    if (!site) {
        add_text(builder, trace_text(builder->analysis->trace, name));
        return;
    }
    analysis_put_name(&builder->text, builder->analysis->trace, name, site);
    add_spelled(builder);
}

static void add_process(struct builder *builder, uint32_t process)
{
    analysis_put_process(&builder->text, trace_process(builder->analysis->trace, process));
    add_spelled(builder);
}

static void add_rank(struct builder *builder, uint32_t process)
{
    int64_t rank = trace_process(builder->analysis->trace, process)->rank;
    add_number_if(builder, rank != NO_RANK, (uint64_t)rank);
}

static uint64_t since_start_ns(const struct builder *builder, uint64_t time_ns)
{
    return time_ns - builder->analysis->first_ns;
}

/* An array's indices, as values: in their order if the table has room for all, else by a uint64_t member, largest
 * first. */
static struct heap_item *order_items(const struct builder *builder, const void *first_key, size_t count, size_t size)
{
    struct heap_item *order = NULL;
    for (size_t i = 0; i < count; i++)
        arrput(order, ((struct heap_item){~*(const uint64_t *)bytes_after(first_key, i * size), i}));
    if (count > builder->row_limit)
        sort_by_key(order);
    return order;
}

#define ORDER_BY(builder, array, member) \
    order_items(builder, (array) ? &(array)->member : NULL, arrlenu(array), sizeof *(array))

#define TEXT(key, heading)                 \
    {                                      \
        key, heading, QUANTITY_TEXT, false \
    }
#define NUMBER(key, heading, quantity)           \
    {                                            \
        key, heading, QUANTITY_##quantity, false \
    }
#define OPTIONAL(key, heading, quantity)        \
    {                                           \
        key, heading, QUANTITY_##quantity, true \
    }

static const struct result_column open_work_columns[] = {
    TEXT("process", "Process"),
    TEXT("place", "Where"),
    TEXT("inside", "Inside"),
    OPTIONAL("since_ns", "Since", MOMENT),
    NUMBER("duration_ns", "For", DURATION),
};

static void fill_open_work(struct builder *builder)
{
    for_each_in (work, builder->analysis->open_work) {
        if (!begin_row(builder))
            continue;
        add_process(builder, work->process);
        add_text(builder, work->place);
        add_text(builder, work->inside);
        add_number(builder, since_start_ns(builder, work->since_ns));
        add_number(builder, work->duration_ns);
    }
}

static const struct result_column device_columns[] = {
    TEXT("name", "Device"),
    NUMBER("rank", NULL, ID),
    NUMBER("busy_ns", "Busy", DURATION),
    NUMBER("idle_ns", "Idle", DURATION),
    NUMBER("busy_percent", "Use", PERCENT),
    NUMBER("compute_ns", "Compute", DURATION),
    NUMBER("kernels", "Kernels", COUNT),
    NUMBER("copies", "Copies", COUNT),
    NUMBER("peak_memory_bytes", "Peak memory", BYTES),
    NUMBER("peak_memory_at_ns", NULL, MOMENT),
};

static void fill_devices(struct builder *builder)
{
    struct heap_item *order = ORDER_BY(builder, builder->analysis->devices, idle_ns);
    for_each_in (item, order) {
        const struct device_usage *device = &builder->analysis->devices[item->value];
        if (!begin_row(builder))
            continue;
        add_text(builder, device->name);
        add_rank(builder, device->process);
        add_number(builder, device->busy_ns);
        add_number(builder, device->idle_ns);
        add_percent(builder, device->busy_ns, device->busy_ns + device->idle_ns);
        add_number(builder, device->compute_ns);
        add_number(builder, device->kernel_count);
        add_number(builder, device->copy_count);
        add_number_if(builder, device->peak_bytes, device->peak_bytes);
        add_number_if(builder, device->peak_bytes, since_start_ns(builder, device->peak_ns));
    }
    arrfree(order);
}

#define IDLE_COLUMN(identifier, key, heading) NUMBER(key, heading, DURATION),
static const struct result_column idle_columns[] = {TEXT("name", "Device"), IDLE_CAUSES(IDLE_COLUMN)};

static void fill_idle(struct builder *builder)
{
    struct heap_item *order = ORDER_BY(builder, builder->analysis->devices, idle_ns);
    for_each_in (item, order) {
        const struct device_usage *device = &builder->analysis->devices[item->value];
        if (!device->idle_ns || !begin_row(builder))
            continue;
        add_text(builder, device->name);
        for (size_t cause = 0; cause < IDLE_CAUSE_COUNT; cause++)
            add_number(builder, device->idle_by_cause[cause]);
    }
    arrfree(order);
}

static const struct result_column launch_columns[] = {
    TEXT("name", "Device"),
    NUMBER("median_delay_ns", "Median delay", DURATION),
    NUMBER("p99_delay_ns", "99%", DURATION),
    OPTIONAL("max_delay_ns", "Max", DURATION),
    NUMBER("tiny_runs", "Tiny runs", COUNT),
    NUMBER("tiny_kernels", "Kernels", COUNT),
    NUMBER("tiny_idle_ns", "Gaps", DURATION),
};

static void fill_launches(struct builder *builder)
{
    struct heap_item *order = ORDER_BY(builder, builder->analysis->devices, idle_ns);
    for_each_in (item, order) {
        const struct device_usage *device = &builder->analysis->devices[item->value];
        const struct distribution *delay = &device->launch_delay;
        if ((!delay->durations.count && !device->tiny_runs) || !begin_row(builder))
            continue;
        add_text(builder, device->name);
        add_number_if(builder, delay->durations.count, distribution_percentile(delay, 50));
        add_number_if(builder, delay->durations.count, distribution_percentile(delay, 99));
        add_number_if(builder, delay->durations.count, delay->durations.max);
        add_number(builder, device->tiny_runs);
        add_number(builder, device->tiny_kernels);
        add_number(builder, device->tiny_idle_ns);
    }
    arrfree(order);
}

static const struct result_column overlap_columns[] = {
    TEXT("name", "Device"),
    NUMBER("communication_ns", "Communication", DURATION),
    NUMBER("hidden_ns", "Hidden", DURATION),
    NUMBER("exposed_ns", "Exposed", DURATION),
    NUMBER("overlap_percent", "Overlap", PERCENT),
};

static void fill_overlap(struct builder *builder)
{
    struct heap_item *order = ORDER_BY(builder, builder->analysis->devices, communication_ns);
    for_each_in (item, order) {
        const struct device_usage *device = &builder->analysis->devices[item->value];
        if (!device->communication_ns || !begin_row(builder))
            continue;
        add_text(builder, device->name);
        add_number(builder, device->communication_ns);
        add_number(builder, device->hidden_ns);
        add_number(builder, device->communication_ns - device->hidden_ns);
        add_percent(builder, device->hidden_ns, device->communication_ns);
    }
    arrfree(order);
}

static const struct result_column copy_columns[] = {
    TEXT("direction", "Direction"),       TEXT("size", "Size"),
    NUMBER("count", "Copies", COUNT),     NUMBER("bytes", "Bytes", BYTES),
    NUMBER("total_ns", "Time", DURATION), NUMBER("bytes_per_second", "Bandwidth", RATE),
};

static void fill_copies(struct builder *builder)
{
    static const char prefix[] = "MEMORY_COPY_";
    struct heap_item *order = ORDER_BY(builder, builder->analysis->copies, total_ns);
    for_each_in (item, order) {
        const struct copy_class *class = &builder->analysis->copies[item->value];
        if (!begin_row(builder))
            continue;
        const char *name = trace_text(builder->analysis->trace, class->name);
        add_text(builder, name + (strncmp(name, prefix, strlen(prefix)) == 0 ? strlen(prefix) : 0));
        if (class->below_bytes && class->below_bytes != UINT64_MAX) {
            buffer_put_text(&builder->text, "under ");
            amount_put_bytes(&builder->text, (double)class->below_bytes);
        } else {
            buffer_put_text(&builder->text, class->below_bytes ? "10.0 MB and up" : "unknown");
        }
        add_spelled(builder);
        add_number(builder, class->count);
        add_number_if(builder, class->bytes, class->bytes);
        add_number(builder, class->total_ns);
        add_ratio(builder, 1e9 * (double)class->bytes, class->bytes ? class->total_ns : 0);
    }
    arrfree(order);
}

static const struct result_column range_columns[] = {
    TEXT("name", "Range"),
    NUMBER("count", "Calls", COUNT),
    NUMBER("host_ns", "Host time", DURATION),
    NUMBER("device_ns", "Device time", DURATION),
    NUMBER("launches", "Launches", COUNT),
};

static struct heap_item *choose_rows(struct builder *builder, row_scale *weigh)
{
    size_t eligible;
    struct heap_item *chosen =
        profile_rows_choose(builder->analysis->profile, weigh, NULL, builder->row_limit, &eligible);
    builder->table->omitted_count += eligible - arrlenu(chosen);
    return chosen;
}

/* Sorting has scattered the rows, and the way from each to its text has three steps. */
static const struct profile_row *chosen_row(const struct builder *builder, const struct heap_item *chosen, size_t index)
{
    const struct profile_row *rows = builder->analysis->profile;
    const struct trace *trace = builder->analysis->trace;
    if (index + 3 * LOOK_AHEAD < arrlenu(chosen)) {
        __builtin_prefetch(&rows[chosen[index + 3 * LOOK_AHEAD].value]);
        __builtin_prefetch(&rows[chosen[index + 3 * LOOK_AHEAD].value].name);
        __builtin_prefetch(trace_string(trace, rows[chosen[index + 2 * LOOK_AHEAD].value].name));
        __builtin_prefetch(trace_text(trace, rows[chosen[index + LOOK_AHEAD].value].name));
    }
    return &rows[chosen[index].value];
}

static bool weigh_by_device_time(const struct profile_row *row, const void *context, uint64_t *weight)
{
    (void)context;
    *weight = row->device_ns;
    return row->device_count;
}

static void fill_ranges(struct builder *builder)
{
    struct heap_item *chosen = choose_rows(builder, weigh_by_device_time);
    for (size_t i = 0; i < arrlenu(chosen) && begin_row(builder); i++) {
        const struct profile_row *row = chosen_row(builder, chosen, i);
        add_name(builder, row->name, row->site);
        add_number(builder, profile_row_distribution(row).durations.count);
        add_number(builder, profile_row_total_ns(row));
        add_number(builder, row->device_ns);
        add_number(builder, row->device_count);
    }
    arrfree(chosen);
}

static const struct result_column profile_columns[] = {
    TEXT("name", "Name"),
    TEXT("category", NULL),
    NUMBER("count", "Calls", COUNT),
    NUMBER("total_ns", "Total", DURATION),
    NUMBER("self_ns", "Self", DURATION),
    NUMBER("median_ns", "Median", DURATION),
    NUMBER("p99_ns", "99%", DURATION),
    OPTIONAL("max_ns", "Max", DURATION),
    NUMBER("min_ns", NULL, DURATION),
};

static void fill_profile(struct builder *builder, row_scale *weigh)
{
    struct heap_item *chosen = choose_rows(builder, weigh);
    for (size_t i = 0; i < arrlenu(chosen) && begin_row(builder); i++) {
        const struct profile_row *row = chosen_row(builder, chosen, i);
        struct distribution distribution = profile_row_distribution(row);
        add_name(builder, row->name, row->site);
        add_text(builder, trace_category(builder->analysis->trace, row->category)->name);
        add_number(builder, distribution.durations.count);
        add_number(builder, profile_row_total_ns(row));
        add_number_if(builder, !domain_is_of_device(row->domain), row->self_ns);
        add_number(builder, distribution_percentile(&distribution, 50));
        add_number(builder, distribution_percentile(&distribution, 99));
        add_number(builder, distribution.durations.max);
        add_number(builder, distribution.durations.min);
    }
    arrfree(chosen);
}

static bool weigh_kernel(const struct profile_row *row, const void *context, uint64_t *weight)
{
    (void)context;
    *weight = row->self_ns;
    return row->domain == DOMAIN_KERNEL;
}

static void fill_kernels(struct builder *builder)
{
    fill_profile(builder, weigh_kernel);
}

static bool weigh_host_row(const struct profile_row *row, const void *context, uint64_t *weight)
{
    (void)context;
    *weight = row->self_ns;
    return !domain_is_of_device(row->domain);
}

static void fill_host(struct builder *builder)
{
    fill_profile(builder, weigh_host_row);
}

static const struct result_column slowest_columns[] = {
    TEXT("name", "Name"),
    NUMBER("duration_ns", "Duration", DURATION),
    NUMBER("median_ns", "Median", DURATION),
    NUMBER("start_ns", "At", MOMENT),
    NUMBER("rank", "Rank", ID),
};

/* By how much its slowest instance exceeds its median, if that is by half or more. */
static bool weigh_by_excess(const struct profile_row *row, const void *context, uint64_t *weight)
{
    (void)context;
    if (!row->instances)
        return false;
    const struct distribution *distribution = &row->instances->distribution;
    uint64_t median_ns = distribution_percentile(distribution, 50);
    *weight = distribution->durations.max - median_ns;
    return distribution->durations.count > 2 && *weight >= MAX(median_ns / 2, 1);
}

static void fill_slowest(struct builder *builder)
{
    struct heap_item *chosen = choose_rows(builder, weigh_by_excess);
    for_each_in (item, chosen) {
        const struct profile_row *row = &builder->analysis->profile[item->value];
        const struct instance *slowest = row->instances->slowest;
        uint64_t median_ns = distribution_percentile(&row->instances->distribution, 50);
        for (const struct instance *instance = slowest; instance < slowest + SLOWEST_KEPT; instance++) {
            if (instance->duration_ns <= median_ns + (slowest->duration_ns - median_ns) / 2 || !begin_row(builder))
                continue;
            add_name(builder, row->name, row->site);
            add_number(builder, instance->duration_ns);
            add_number(builder, median_ns);
            add_number(builder, since_start_ns(builder, instance->start_ns));
            add_rank(builder, instance->process);
        }
    }
    arrfree(chosen);
}

static const struct result_column rank_columns[] = {
    TEXT("name", "Process"),
    NUMBER("rank", NULL, ID),
    NUMBER("span_ns", NULL, DURATION),
    NUMBER("exposed_ns", "Exposed", DURATION),
    NUMBER("hidden_ns", "Hidden", DURATION),
    NUMBER("late_sender_ns", "On senders", DURATION),
    NUMBER("late_receiver_ns", "On receivers", DURATION),
    NUMBER("collective_wait_ns", "At collectives", DURATION),
    NUMBER("caused_ns", "Caused", DURATION),
};

static void fill_ranks(struct builder *builder)
{
    struct heap_item *order = ORDER_BY(builder, builder->analysis->ranks, caused_ns);
    for_each_in (item, order) {
        const struct rank_usage *rank = &builder->analysis->ranks[item->value];
        if (!begin_row(builder))
            continue;
        add_process(builder, rank->process);
        add_rank(builder, rank->process);
        uint64_t times[] = {rank->span_ns,          rank->exposed_ns,         rank->hidden_ns, rank->late_sender_ns,
                            rank->late_receiver_ns, rank->collective_wait_ns, rank->caused_ns};
        for (size_t i = 0; i < COUNT_OF(times); i++)
            add_number(builder, times[i]);
    }
    arrfree(order);
}

static const struct result_column message_columns[] = {
    NUMBER("sender", "From rank", ID),
    NUMBER("receiver", "To rank", ID),
    NUMBER("count", "Messages", COUNT),
    NUMBER("bytes", "Bytes", BYTES),
};

static void fill_messages(struct builder *builder)
{
    struct heap_item *order = ORDER_BY(builder, builder->analysis->messages, bytes);
    for_each_in (item, order) {
        const struct message_total *cell = &builder->analysis->messages[item->value];
        if (!begin_row(builder))
            continue;
        add(builder, cell_integer(cell->sender));
        add(builder, cell_integer(cell->receiver));
        add_number(builder, cell->count);
        add_number(builder, cell->bytes);
    }
    arrfree(order);
}

static const struct result_column region_columns[] = {
    TEXT("name", "Region"),
    NUMBER("threads", "Threads", COUNT),
    NUMBER("time_ns", "Time", DURATION),
    NUMBER("barrier_ns", "Barriers", DURATION),
    NUMBER("imbalance_ns", "Imbalance", DURATION),
    OPTIONAL("most_work_ns", "Most work", DURATION),
    OPTIONAL("least_work_ns", "Least", DURATION),
};

static void fill_regions(struct builder *builder)
{
    for_each_in (region, builder->analysis->regions) {
        if (!begin_row(builder))
            continue;
        if (region->site)
            site_put_label(&builder->text, builder->analysis->trace, region->site);
        else
            buffer_put_text(&builder->text, trace_text(builder->analysis->trace, region->name));
        add_spelled(builder);
        uint64_t numbers[] = {region->thread_count, region->time_ns,      region->barrier_ns,
                              region->imbalance_ns, region->most_work_ns, region->least_work_ns};
        for (size_t i = 0; i < COUNT_OF(numbers); i++)
            add_number(builder, numbers[i]);
    }
}

#define TABLE(name, heading, list, filler)                                                             \
    {                                                                                                  \
        {.key = (name), .title = (heading), .columns = (list), .column_count = COUNT_OF(list)}, filler \
    }

static const struct {
    struct result_table empty;
    void (*fill)(struct builder *builder);
} recipes[] = {
    TABLE("open_work", "Still open at the end", open_work_columns, fill_open_work),
    TABLE("devices", "Devices", device_columns, fill_devices),
    TABLE("idle", "Idle time by cause", idle_columns, fill_idle),
    TABLE("launches", "Launch delay, and runs of tiny kernels", launch_columns, fill_launches),
    TABLE("copies", "Copies", copy_columns, fill_copies),
    TABLE("overlap", "Collective kernels beside compute", overlap_columns, fill_overlap),
    TABLE("ranks", "Communication and waiting", rank_columns, fill_ranks),
    TABLE("messages", "Messages", message_columns, fill_messages),
    TABLE("openmp_regions", "OpenMP regions, for the average thread", region_columns, fill_regions),
    TABLE("ranges", "Device time by the range that launched it", range_columns, fill_ranges),
    TABLE("kernels", "Kernels", profile_columns, fill_kernels),
    TABLE("host", "Host calls and ranges, by self time", profile_columns, fill_host),
    TABLE("slowest", "Slowest instances, against their medians", slowest_columns, fill_slowest),
};

struct result_table *analysis_tables(const struct analysis *analysis, size_t row_limit)
{
    struct result_table *tables = NULL;
    for (size_t i = 0; i < COUNT_OF(recipes); i++) {
        arrput(tables, recipes[i].empty);
        recipes[i].fill(&(struct builder){analysis, &arrlast(tables), row_limit, {0}, NULL});
    }
    return tables;
}

static void free_table(struct result_table *table)
{
    arrfree(table->cells);
    array_free_strings(table->texts);
}

void analysis_tables_free(struct result_table *tables)
{
    for_each_in (table, tables)
        free_table(table);
    arrfree(tables);
}

void analysis_tables_put_json(struct buffer *out, const struct analysis *analysis, size_t row_limit)
{
    for (size_t i = 0; i < COUNT_OF(recipes); i++) {
        struct result_table table = recipes[i].empty;
        struct column *columns = xcalloc(table.column_count, sizeof *columns);
        for (size_t k = 0; k < table.column_count; k++)
            columns[k].name = table.columns[k].key;
        buffer_printf(out, ",\"%s\":", table.key);
        struct builder builder = {
            analysis, &table, row_limit, {0}, table_writer_open(out, TABLE_JSON, columns, table.column_count)};
        recipes[i].fill(&builder);
        pass_row_on(&builder);
        table_writer_close(builder.writer);
        free(columns);
        free_table(&table);
    }
}
