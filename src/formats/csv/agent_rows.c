#include "formats/csv/agent_rows.h"

#include "base/array.h"
#include "base/escape.h"
#include "importer/json_scanner.h"
#include "model/agent_keys.h"
#include "model/describe.h"

#include <stdio.h>
#include <xxhash.h>

/* One walk over the columns writes an agent's row or, without an agent, the headings. */
struct line {
    struct buffer *out;
    const struct trace *trace;
    const struct agent *agent;
    struct map numbers; /* of the agent's object, by key_of() */
    bool is_started;
};

bool csv_next_key(const char **list, char key[CSV_KEY_SIZE], unsigned long *width)
{
    int used;
    if (sscanf(*list, " %63[^ :]%n", key, &used) != 1)
        return false;
    char *rest = (char *)*list + used;
    *width = *rest == ':' ? strtoul(rest + 1, &rest, 10) : 1;
    *list = rest;
    return true;
}

/* `parent` is the key_of() the inner object that holds the member, or 0. */
static uint64_t key_of(uint64_t parent, struct text_span name)
{
    return XXH3_64bits_withSeed(name.text, name.length, parent);
}

static void gather_numbers(struct map *numbers, struct json *json, uint64_t parent)
{
    for_each_key (name, json) {
        uint64_t key = key_of(parent, name), value;
        if (json_peek(json) == '{')
            gather_numbers(numbers, json, key);
        else if (json_peek(json) == '[')
            json_skip(json);
        else if (span_to_u64(json_text(json), &value) && value)
            map_put(numbers, key, value);
    }
}

/* `parent` names the inner object that holds the key, or is NULL. What is missing counts as 0. */
static uint64_t find_number(const struct line *line, const char *parent, const char *key)
{
    return map_get(&line->numbers, key_of(parent ? key_of(0, span_of(parent)) : 0, span_of(key)));
}

/* Returns whether the cell's value is to follow. */
static bool begin_cell(struct line *line, const char *heading)
{
    buffer_put_text(line->out, line->is_started ? "," : "");
    line->is_started = true;
    if (!line->agent)
        escape_csv_title(line->out, heading, strlen(heading));
    return line->agent != NULL;
}

static void put_number(struct line *line, const char *heading, uint64_t value)
{
    if (begin_cell(line, heading))
        buffer_put_u64(line->out, value);
}

static void put_text(struct line *line, const char *heading, const char *text)
{
    if (begin_cell(line, heading))
        escape_csv(line->out, text, strlen(text));
}

static void put_members(struct line *line, const char *heading_start, const char *parent, const char *keys)
{
    char key[CSV_KEY_SIZE];
    for (unsigned long width; csv_next_key(&keys, key, &width);) {
        char *heading = xasprintf("%s%s", heading_start, key);
        put_number(line, heading, find_number(line, parent, key));
        free(heading);
    }
}

/* The driver's integer, put together again from its bit fields. */
static void put_packed(struct line *line, const char *parent, const char *fields)
{
    char key[CSV_KEY_SIZE];
    uint64_t bits = 0;
    for (unsigned long shift = 0, width; csv_next_key(&fields, key, &width); shift += width)
        bits |= find_number(line, parent, key) << shift;
    put_number(line, parent, bits);
}

static void put_direct_features(struct line *line)
{
    put_packed(line, "sdma_fw_version", AGENT_SDMA_FIRMWARE_BITS);
    put_packed(line, "fw_version", AGENT_FIRMWARE_BITS);
    put_packed(line, "capability", AGENT_CAPABILITY_BITS);
    put_members(line, "", NULL, "cu_per_engine max_waves_per_cu family_id workgroup_max_size");
}

static void put_converted_features(struct line *line)
{
    put_number(line, "sdma_fw_version", find_number(line, "sdma_fw_version", "uCodeSDMA"));
    put_number(line, "fw_version", find_number(line, "fw_version", "uCode"));
    put_members(line, "cap_", "capability",
                AGENT_CAPABILITY_BITS " PreciseALUOperationsSupported PerQueueResetSupported");
    put_members(line, "", NULL, "cu_per_engine max_waves_per_cu workgroup_max_size family_id");
}

static void put_line(struct line *line, const char *guid, enum layout layout)
{
    const struct agent *agent = line->agent ? line->agent : &(struct agent){0};
    if (layout == LAYOUT_CONVERTED)
        put_text(line, "guid", guid);
    put_number(line, "node_id", agent->absolute_index);
    put_number(line, "logical_node_id", agent->logical_index);
    put_text(line, "agent_type", agent_type_name(agent->type));
    put_members(line, "", NULL, "cpu_cores_count simd_count " AGENT_HARDWARE_KEYS);
    (layout == LAYOUT_DIRECT ? put_direct_features : put_converted_features)(line);
    put_members(line, "", NULL, "grid_max_size local_mem_size hive_id gpu_id");
    put_members(line, "workgroup_max_dim_", "workgroup_max_dim", "x y z");
    put_members(line, "grid_max_dim_", "grid_max_dim", "x y z");

    static const char *const headings[] = {"name", "vendor_name", "product_name", "model_name"};
    const string_id names[] = {agent->name, agent->vendor_name, agent->product_name, agent->model_name};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        put_text(line, headings[i], line->agent ? trace_text(line->trace, names[i]) : "");
    buffer_put_char(line->out, '\n');
}

void csv_put_agent_headings(struct buffer *out, enum layout layout)
{
    put_line(&(struct line){.out = out}, "", layout);
}

static void put_agent(struct line *line, const char *guid, enum layout layout)
{
    struct buffer object = {0};
    struct json json;
    describe_agent(&object, line->trace, line->agent);
    json_open_text(&json, object.data, object.length);
    gather_numbers(&line->numbers, &json, 0);
    json_close(&json, &(struct error){0});
    buffer_free(&object);
    put_line(line, guid, layout);
    map_free(&line->numbers);
}

static int compare_node_ids(const void *first, const void *second)
{
    const struct agent *a = first, *b = second;
    return (a->absolute_index > b->absolute_index) - (a->absolute_index < b->absolute_index);
}

void csv_put_agents(struct buffer *out, const struct trace *trace, const struct process *process, enum layout layout)
{
    uint32_t count = process->agents.count;
    struct agent *agents = xcalloc((size_t)count + 1, sizeof *agents);
    for (uint32_t i = 0; i < count; i++)
        agents[i] = *process_agent(process, i);
    qsort(agents, count, sizeof *agents, compare_node_ids);

    for (uint32_t i = 0; i < count; i++)
        put_agent(&(struct line){.out = out, .trace = trace, .agent = &agents[i]}, process->guid, layout);
    free(agents);
}
