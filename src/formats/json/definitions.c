#include "formats/json/definitions.h"

#include "base/array.h"
#include "base/escape.h"
#include "model/describe.h"

#include <inttypes.h>

static void put_separator(struct buffer *out, size_t index)
{
    buffer_put_text(out, index ? "," : "");
}

static void put_strings(struct buffer *out, const struct trace *trace, const char *key, const string_id *strings)
{
    buffer_printf(out, ",\"%s\":[", key);
    for (size_t i = 0; i < arrlenu(strings); i++) {
        put_separator(out, i);
        describe_string(out, trace, strings[i]);
    }
    buffer_put_char(out, ']');
}

static void put_metadata(struct buffer *out, const struct trace *trace, const struct process *process)
{
    const struct host *host = &process->host;
    buffer_put_text(out, ",\"metadata\":{\"node\":{\"id\":0,\"hash\":0");
    describe_text_member(out, trace, "machine_id", host->machine_id);
    describe_text_member(out, trace, "system_name", host->system_name);
    describe_text_member(out, trace, "hostname", host->hostname);
    describe_text_member(out, trace, "release", host->release);
    describe_text_member(out, trace, "version", host->version);
    describe_text_member(out, trace, "hardware_name", host->hardware_name);
    describe_text_member(out, trace, "domain_name", host->domain_name);
    buffer_printf(out, "},\"pid\":%" PRIu64 ",\"init_time\":%" PRIu64 ",\"fini_time\":%" PRIu64, process->pid,
                  process->start_ns, process->end_ns);
    put_strings(out, trace, "command", process->arguments);
    buffer_put_text(out, ",\"config\":");
    buffer_put_text(out, process->config ? trace_text(trace, process->config) : "{}");
    buffer_put_char(out, '}');
}

static void put_counter(struct buffer *out, const struct trace *trace, const struct process *process,
                        const struct counter *counter)
{
    buffer_printf(out,
                  "{\"agent_id\":{\"handle\":%" PRIu64 "},\"id\":{\"handle\":%" PRIu64 "},\"is_constant\":%d,"
                  "\"is_derived\":%d",
                  counter->agent == NO_INDEX ? 0 : process_agent(process, counter->agent)->handle, counter->id,
                  counter->is_constant, counter->is_derived);
    describe_text_member(out, trace, "name", counter->name);
    describe_text_member(out, trace, "description", counter->description);
    describe_text_member(out, trace, "block", counter->block);
    describe_text_member(out, trace, "expression", counter->expression);
    buffer_put_text(out, ",\"dimensions\":[],\"instances\":[]}");
}

/* Ids count up from 1, unless another tool made them from addresses: no file could hold blanks up to those. */
enum { LARGEST_INDEXED_ID = 1 << 20 };

/* Puts an index in the place of its id, or last. Gaps hold 0, so places hold an index plus one. */
static void place_by_id(uint32_t **places, uint32_t **unplaced, uint64_t id, uint32_t index)
{
    if (id <= MAX((uint64_t)LARGEST_INDEXED_ID, 2 * (uint64_t)index) && !*arrslot(*places, id))
        (*places)[id] = index + 1;
    else
        arrput(*unplaced, index + 1);
}

static void put_indexed(struct buffer *out, const struct trace *trace, const struct process *process, bool of_symbols)
{
    uint32_t *places = NULL, *unplaced = NULL;
    arrput(places, 0);
    for (uint32_t i = 0; i < (of_symbols ? process->symbols.count : process->code_objects.count); i++)
        place_by_id(&places, &unplaced,
                    of_symbols ? process_symbol(process, i)->id : process_code_object(process, i)->id, i);
    for (size_t i = 0; i < arrlenu(unplaced); i++)
        arrput(places, unplaced[i]);

    buffer_put_text(out, of_symbols ? ",\"kernel_symbols\":[" : ",\"code_objects\":[");
    for (size_t i = 0; i < arrlenu(places); i++) {
        put_separator(out, i);
        if (of_symbols)
            describe_kernel_symbol(out, trace, process, places[i] ? process_symbol(process, places[i] - 1) : NULL);
        else
            describe_code_object(out, trace, process, places[i] ? process_code_object(process, places[i] - 1) : NULL);
    }
    buffer_put_char(out, ']');
    arrfree(places);
    arrfree(unplaced);
}

/* Leaves the item open. */
static void put_name(struct buffer *out, const struct trace *trace, uint64_t key, string_id name)
{
    buffer_printf(out, "%s{\"key\":%" PRIu64, out->data[out->length - 1] == '[' ? "" : ",", key);
    describe_text_member(out, trace, "value", name);
}

static void put_queue_names(struct buffer *out, const struct trace *trace, const struct table *queues)
{
    for (uint32_t i = 0; i < queues->count; i++) {
        const struct queue *queue = table_at(queues, i, sizeof *queue);
        put_name(out, trace, queue->id, queue->name);
        describe_text_member(out, trace, "user_name", queue->user_name);
        buffer_put_char(out, '}');
    }
}

static void put_names(struct buffer *file, const struct trace *trace, const struct process *process)
{
    struct buffer names = {0}, *out = &names;
    buffer_put_text(out, ",\"names\":{\"threads\":[");
    for (uint32_t i = 0; i < process->threads.count; i++) {
        put_name(out, trace, process_thread(process, i)->tid, process_thread(process, i)->name);
        buffer_put_char(out, '}');
    }
    buffer_put_text(out, "],\"agents\":[");
    for (uint32_t i = 0; i < process->agents.count; i++) {
        put_name(out, trace, process_agent(process, i)->handle, process_agent(process, i)->user_name);
        buffer_put_char(out, '}');
    }
    buffer_put_text(out, "],\"queues\":[");
    put_queue_names(out, trace, &process->queues);
    buffer_put_text(out, "],\"streams\":[");
    put_queue_names(out, trace, &process->streams);
    buffer_put_text(out, "]}");
    buffer_put(file, names.data, names.length);
    buffer_free(&names);
}

void json_put_definitions(struct buffer *out, const struct trace *trace, const struct process *process)
{
    put_metadata(out, trace, process);
    buffer_put_text(out, ",\"agents\":[");
    for (uint32_t i = 0; i < process->agents.count; i++) {
        put_separator(out, i);
        describe_agent(out, trace, process_agent(process, i));
    }
    buffer_put_text(out, "],\"counters\":[");
    for (uint32_t i = 0; i < process->counters.count; i++) {
        put_separator(out, i);
        put_counter(out, trace, process, process_counter(process, i));
    }
    buffer_put_char(out, ']');
    put_indexed(out, trace, process, false);
    put_indexed(out, trace, process, true);

    buffer_put_text(out, ",\"host_functions\":[],\"losses\":[");
    for (size_t i = 0; i < arrlenu(process->losses); i++) {
        put_separator(out, i);
        buffer_printf(out, "{\"count\":%" PRIu64, process->losses[i].count);
        describe_text_member(out, trace, "cause", process->losses[i].cause);
        buffer_put_char(out, '}');
    }
    buffer_put_char(out, ']');
    put_strings(out, trace, "notices", process->notices);
    put_names(out, trace, process);
}

void json_put_sites(struct buffer *out, const struct trace *trace, const uint32_t *sites)
{
    buffer_put_text(out, ",\"sites\":[");
    for (size_t i = 0; i < arrlenu(sites); i++) {
        const struct site *site = trace_site(trace, sites[i]);
        put_separator(out, i);
        buffer_printf(out, "{\"line\":%u", site->line);
        describe_text_member(out, trace, "function", site->function);
        describe_text_member(out, trace, "file", site->file);
        buffer_put_char(out, '}');
    }
    buffer_put_char(out, ']');
}

/* Leaves the object open. */
static void put_statistics(struct buffer *out, const struct durations *durations)
{
    buffer_put_text(out, "{\"count\":");
    buffer_put_u64(out, durations->count);
    buffer_put_text(out, ",\"sum\":");
    durations_put_total(out, durations);
    buffer_put_text(out, ",\"sqr\":");
    durations_put_squares(out, durations);
    buffer_put_text(out, ",\"min\":");
    buffer_put_u64(out, durations->min);
    buffer_put_text(out, ",\"max\":");
    buffer_put_u64(out, durations->max);
    buffer_put_text(out, ",\"mean\":");
    buffer_put_real(out, durations_mean(durations));
    buffer_put_text(out, ",\"stddev\":");
    buffer_put_real(out, durations_deviation(durations));
    buffer_put_text(out, ",\"variance\":");
    buffer_put_real(out, durations_variance(durations));
}

static void put_operations(struct buffer *out, const struct trace *trace, const struct name_totals *totals,
                           unsigned domain)
{
    struct buffer label = {0};
    for (size_t i = 0, written = 0; i < arrlenu(totals->entries); i++) {
        if (totals->entries[i].group != domain)
            continue;
        label.length = 0;
        name_totals_put_label(&label, trace, &totals->entries[i]);
        put_separator(out, written++);
        buffer_put_text(out, "{\"key\":");
        escape_json(out, label.data, label.length);
        buffer_put_text(out, ",\"value\":");
        struct name_sums sums = name_totals_sums(totals, &totals->entries[i]);
        put_statistics(out, &sums.durations);
        buffer_put_text(out, "}}");
    }
    buffer_free(&label);
}

void json_put_summary(struct buffer *out, const struct trace *trace, const struct name_totals *totals)
{
    struct durations sums[DOMAIN_COUNT] = {0};
    for_each_in (entry, totals->entries) {
        struct name_sums more = name_totals_sums(totals, entry);
        durations_merge(&sums[entry->group], &more.durations);
    }

    buffer_put_text(out, ",\"summary\":[");
    for (unsigned domain = 0, written = 0; domain < DOMAIN_COUNT; domain++) {
        if (!sums[domain].count)
            continue;
        put_separator(out, written++);
        buffer_printf(out, "{\"domain\":\"%s\",\"stats\":", domain_names[domain].name);
        put_statistics(out, &sums[domain]);
        buffer_put_text(out, ",\"operations\":[");
        put_operations(out, trace, totals, domain);
        buffer_put_text(out, "]}}");
    }
    buffer_put_char(out, ']');
}
