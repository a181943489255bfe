#include "formats/rocpd/writer.h"
#include "model/describe.h"
#include "model/names.h"

#include <xxhash.h>

/* These fill cells of the table that the function calls `table`. */
#define TEXT(id) writer_text(writer, table, id)
#define TEXT_OR_NULL(id) ((id) ? TEXT(id) : CELL_NULL)
#define JSON(id) ((id) ? TEXT(id) : CELL_EMPTY_OBJECT)

static uint64_t own_id(const struct process *process, enum table_id table, uint32_t index)
{
    switch (table) {
    case TABLE_THREAD:
        return process_thread(process, index)->tid;
    case TABLE_AGENT:
        return process_agent(process, index)->absolute_index;
    case TABLE_QUEUE:
        return process_queue(process, index)->id;
    case TABLE_STREAM:
        return process_stream(process, index)->id;
    case TABLE_CODE_OBJECT:
        return process_code_object(process, index)->id;
    case TABLE_SYMBOL:
        return process_symbol(process, index)->id;
    default:
        return process_counter(process, index)->id;
    }
}

cell writer_assign_id(struct writer *writer, enum table_id table, uint32_t index)
{
    if (index == NO_INDEX)
        return CELL_NULL;
    struct row_ids *ids = &writer->ids[table];
    for (uint32_t next = (uint32_t)arrlenu(ids->by_index); next <= index; next++) {
        cell id = own_id(writer->process, table, next);
        for (cell spare = ((cell)1 << 32) + next; id == CELL_NULL || index_map_get(&ids->taken, id); spare++)
            id = spare;
        index_map_put(&ids->taken, id, 1);
        arrput(ids->by_index, id);
    }
    return ids->by_index[index];
}

static uint64_t node_hash(const struct writer *writer)
{
    const struct host *host = &writer->process->host;
    const struct string *name = trace_string(writer->trace, host->machine_id ? host->machine_id : host->hostname);
    return XXH3_64bits(name->text, name->length) >> 1;
}

uint64_t writer_node_id(const struct writer *writer)
{
    return node_hash(writer) % UINT32_MAX;
}

static void add_process(struct writer *writer)
{
    const struct process *process = writer->process;
    const struct host *host = &process->host;
    enum table_id table = TABLE_NODE;
    INSERT(&writer->inserter, table,
           "id hash machine_id system_name hostname release version hardware_name domain_name", writer_node_id(writer),
           node_hash(writer), TEXT(host->machine_id), TEXT(host->system_name), TEXT(host->hostname),
           TEXT(host->release), TEXT(host->version), TEXT(host->hardware_name), TEXT(host->domain_name));
    table = TABLE_PROCESS;
    INSERT(&writer->inserter, table, "id ppid init fini start end command environment extdata", process->pid,
           process->parent_pid, process->start_ns, process->end_ns, process->start_ns, process->end_ns,
           TEXT(process->command), JSON(process->environment), JSON(process->config));
    table = TABLE_THREAD;
    for (uint32_t i = 0; i < process->threads.count; i++) {
        const struct thread *thread = process_thread(process, i);
        INSERT(&writer->inserter, table, "id ppid tid name start? end?", writer_id(writer, table, i),
               process->parent_pid, thread->tid, TEXT_OR_NULL(thread->name),
               thread->start_ns ? thread->start_ns : CELL_NULL, thread->end_ns ? thread->end_ns : CELL_NULL);
    }
}

static cell take_description(struct writer *writer, enum table_id table)
{
    cell text = writer_literal(writer, table, buffer_text(&writer->description));
    writer->description.length = 0;
    return text;
}

static void add_agent(struct writer *writer, uint32_t index)
{
    const enum table_id table = TABLE_AGENT;
    const struct agent *agent = process_agent(writer->process, index);
    describe_agent(&writer->description, writer->trace, agent);
    cell extdata = take_description(writer, table);
    INSERT(&writer->inserter, table,
           "id type absolute_index logical_index type_index uuid name model_name vendor_name product_name user_name "
           "extdata",
           writer_id(writer, table, index),
           agent->type == AGENT_UNKNOWN ? CELL_NULL : writer_literal(writer, table, agent_type_name(agent->type)),
           agent->absolute_index, agent->logical_index, agent->type_index, agent->device_id, TEXT(agent->name),
           TEXT(agent->model_name), TEXT(agent->vendor_name), TEXT(agent->product_name),
           TEXT(agent->user_name ? agent->user_name : agent->product_name), extdata);
}

static void add_queue(struct writer *writer, enum table_id table, cell id, cell name, const struct queue *renamed)
{
    struct rows *rows = inserter_rows(&writer->inserter, table);
    size_t start = rows->text.length;
    buffer_put_text(&rows->text, renamed ? "{\"default_name\":" : "{");
    if (renamed)
        describe_string(&rows->text, writer->trace, renamed->name);
    buffer_put_char(&rows->text, '}');
    INSERT(&writer->inserter, table, "id name extdata", id, name, rows_end_text(rows, start));
}

static void add_queues(struct writer *writer, enum table_id table, const struct table *queues, const char *default_name)
{
    for (uint32_t i = 0; i < queues->count; i++) {
        const struct queue *queue = table_at(queues, i, sizeof *queue);
        add_queue(writer, table, writer_id(writer, table, i), TEXT(queue->user_name ? queue->user_name : queue->name),
                  queue->user_name ? queue : NULL);
    }
    if (!index_map_get(&writer->ids[table].taken, 0))
        add_queue(writer, table, 0, writer_literal(writer, table, default_name), NULL);
}

static void add_code_object(struct writer *writer, uint32_t index)
{
    const enum table_id table = TABLE_CODE_OBJECT;
    const struct code_object *object = process_code_object(writer->process, index);
    describe_code_object(&writer->description, writer->trace, writer->process, object);
    cell extdata = take_description(writer, table);
    INSERT(&writer->inserter, table, "id agent_id uri load_base load_size load_delta extdata",
           writer_id(writer, table, index), writer_id(writer, TABLE_AGENT, object->agent), TEXT(object->uri),
           object->load_base, object->load_size, (cell)object->load_delta, extdata);
}

static void add_symbol(struct writer *writer, uint32_t index)
{
    const enum table_id table = TABLE_SYMBOL;
    const struct kernel_symbol *symbol = process_symbol(writer->process, index);
    const struct kernel_traits *traits = process_symbol_traits(writer->process, symbol);
    describe_kernel_symbol(&writer->description, writer->trace, writer->process, symbol);
    cell extdata = take_description(writer, table);
    INSERT(&writer->inserter, table,
           "id code_object_id kernel_name display_name kernel_object kernarg_segment_size kernarg_segment_alignment "
           "group_segment_size private_segment_size sgpr_count arch_vgpr_count accum_vgpr_count extdata",
           writer_id(writer, table, index),
           symbol->code_object == NO_INDEX ? 0 : writer_id(writer, TABLE_CODE_OBJECT, symbol->code_object),
           TEXT(symbol->raw_name), TEXT(symbol->display_name), traits->kernel_object, traits->kernarg_bytes,
           traits->kernarg_alignment, traits->lds_bytes, traits->scratch_bytes, traits->sgpr_count, traits->vgpr_count,
           traits->accum_vgpr_count, extdata);
}

static void add_counter(struct writer *writer, uint32_t index)
{
    const enum table_id table = TABLE_COUNTER;
    const struct counter *counter = process_counter(writer->process, index);
    INSERT(&writer->inserter, table,
           "id agent_id target_arch name symbol description long_description component units value_type block "
           "expression is_constant is_derived extdata",
           writer_id(writer, table, index), writer_id(writer, TABLE_AGENT, counter->agent),
           TEXT_OR_NULL(counter->target_arch), TEXT(counter->name), TEXT(counter->symbol), TEXT(counter->description),
           TEXT(counter->long_description), TEXT(counter->component), TEXT(counter->units),
           TEXT_OR_NULL(counter->value_type), TEXT(counter->block), TEXT(counter->expression), counter->is_constant,
           counter->is_derived, JSON(counter->extra));
}

static void add_own_facts(struct writer *writer)
{
    const struct process *process = writer->process;
    enum table_id table = TABLE_WEFT_PROCESS;
    struct rows *rows = inserter_rows(&writer->inserter, table);
    size_t start = rows->text.length;
    buffer_put_char(&rows->text, '[');
    for (size_t i = 0; i < arrlenu(process->arguments); i++) {
        buffer_put_text(&rows->text, i ? "," : "");
        describe_string(&rows->text, writer->trace, process->arguments[i]);
    }
    buffer_put_char(&rows->text, ']');
    INSERT(&writer->inserter, table, "id rank? arguments clock?", process->pid,
           process->rank == NO_RANK ? CELL_NULL : (cell)process->rank, rows_end_text(rows, start),
           process->clock ? process->clock : CELL_NULL);

    table = TABLE_WEFT_LOSS;
    for (size_t i = 0; i < arrlenu(process->losses); i++)
        INSERT(&writer->inserter, table, "cause count", TEXT(process->losses[i].cause), process->losses[i].count);
    table = TABLE_WEFT_NOTICE;
    for (size_t i = 0; i < arrlenu(process->notices); i++)
        INSERT(&writer->inserter, table, "message", TEXT(process->notices[i]));
    table = TABLE_WEFT_CLOCK_SAMPLE;
    for (size_t i = 0; i < arrlenu(process->clock_samples); i++)
        INSERT(&writer->inserter, table, "timestamp wall_time", process->clock_samples[i].trace_ns,
               process->clock_samples[i].wall_ns);
}

void writer_add_definitions(struct writer *writer)
{
    const struct process *process = writer->process;
    add_process(writer);
    for (uint32_t i = 0; i < process->agents.count; i++)
        add_agent(writer, i);
    add_queues(writer, TABLE_QUEUE, &process->queues, "Default Queue");
    add_queues(writer, TABLE_STREAM, &process->streams, "Default Stream");
    for (uint32_t i = 0; i < process->code_objects.count; i++)
        add_code_object(writer, i);
    for (uint32_t i = 0; i < process->symbols.count; i++)
        add_symbol(writer, i);
    for (uint32_t i = 0; i < process->counters.count; i++)
        add_counter(writer, i);
    writer_add_communicators(writer);
    add_own_facts(writer);
}
