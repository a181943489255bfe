#include "formats/spool/devices.h"

#include "base/array.h"
#include "formats/spool/agents.h"
#include "model/vocabulary.h"
#include "spool/device.h"

#include <inttypes.h>
#include <stdio.h>

enum { NAME_SIZE = 64 };

/* Maps hold an index plus one. */
struct devices {
    struct replay *replay;
    struct map agents, agents_by_ordinal, symbols, streams;
    struct map latest_code_objects; /* by the agent's index */
    struct map unused_stream_ids, graph_ids;
    struct map agent_names, ordinal_names;
    uint64_t last_stream_id, last_queue_id, last_graph_id;
    string_id copy_names[2][2]; /* by whether source and destination are devices */
};

#define WORDS(type) (sizeof(type) / sizeof(uint64_t))

static void *open_devices(struct replay *replay)
{
    struct devices *devices = xcalloc(1, sizeof *devices);
    devices->replay = replay;
    for (int i = 0; i < 4; i++)
        devices->copy_names[i / 2][i % 2] =
            trace_intern(replay->trace, copy_operation(copy_direction_between(i / 2, i % 2)));
    /* An image before an exec may have had streams and queues. */
    const struct process *process = replay->process;
    for (uint32_t i = 0; i < process->streams.count; i++)
        devices->last_stream_id = MAX(devices->last_stream_id, process_stream(process, i)->id);
    for (uint32_t i = 0; i < process->queues.count; i++)
        devices->last_queue_id = MAX(devices->last_queue_id, process_queue(process, i)->id);
    return devices;
}

string_id devices_copy_name(const struct devices *devices, uint32_t source_agent, uint32_t destination_agent)
{
    const struct process *process = devices->replay->process;
    return devices->copy_names[process_agent(process, source_agent)->type != AGENT_CPU]
                              [process_agent(process, destination_agent)->type != AGENT_CPU];
}

uint64_t devices_next_queue_id(struct devices *devices)
{
    return ++devices->last_queue_id;
}

uint32_t devices_agent(const struct devices *devices, uint64_t key)
{
    uint64_t found = map_get(&devices->agents, key);
    return found ? (uint32_t)found - 1 : 0;
}

static uint32_t add_foreign_agent(struct devices *devices, enum agent_type type, const char *text)
{
    char *copy = xstrdup(text), *rest = copy;
    struct foreign_device device = {.type = type};
    device.name = strsep(&rest, "\n");
    device.vendor_name = strsep(&rest, "\n");
    device.product_name = strsep(&rest, "\n");
    struct fact *properties = NULL;
    for (char *value; (value = strsep(&rest, "\n"));) {
        const char *key = strsep(&value, " ");
        arrput(properties, ((struct fact){key, value ? value : ""}));
    }
    device.properties = properties;
    uint32_t index = agents_add_foreign(devices->replay->trace, devices->replay->process, &device);
    arrfree(properties);
    free(copy);
    return index;
}

uint32_t devices_add_gpu(struct devices *devices, uint64_t key, const char *text)
{
    uint32_t index = add_foreign_agent(devices, AGENT_GPU, text);
    map_put(&devices->agents, key, index + 1ULL);
    return index;
}

static void define_agent(struct devices *devices, const struct note *note)
{
    const struct device_agent *agent = device_payload(devices->replay, note, struct device_agent);
    if (!agent)
        return;
    const struct process *process = devices->replay->process;
    enum agent_type type = agent->is_gpu ? AGENT_GPU : AGENT_CPU;
    uint32_t index = (uint32_t)agent->node;
    if (index >= process->agents.count || process_agent(process, index)->type != type)
        index = add_foreign_agent(devices, type, payload_text(note->payload, WORDS(*agent)));
    map_put(&devices->agents, agent->key, index + 1ULL);
    if (agent->hip_ordinal != DEVICE_NO_ORDINAL)
        map_put(&devices->agents_by_ordinal, (uint64_t)agent->hip_ordinal, index + 1ULL);
}

static uint32_t add_code_object(struct devices *devices, struct code_object object)
{
    struct process *process = devices->replay->process;
    object.id = process->code_objects.count + 1ULL;
    uint32_t index = process_add_code_object(process, &object);
    map_put(&devices->latest_code_objects, object.agent, index + 1ULL);
    return index;
}

static void define_code_object(struct devices *devices, const struct note *note)
{
    const struct device_code_object *object = device_payload(devices->replay, note, struct device_code_object);
    if (!object)
        return;
    add_code_object(
        devices,
        (struct code_object){
            .agent = devices_agent(devices, object->agent),
            .uri = trace_intern(devices->replay->trace, payload_text(note->payload, WORDS(*object))),
            .load_base = object->load_base,
            .load_size = object->load_size,
            .load_delta = object->load_delta,
            .memory_base = object->memory_base,
            .memory_size = object->memory_size,
            .storage = object->storage <= STORAGE_MEMORY ? (enum code_storage)object->storage : STORAGE_UNKNOWN,
        });
}

uint32_t devices_add_symbol(struct devices *devices, const struct device_symbol *from, uint32_t agent, const char *name)
{
    struct replay *replay = devices->replay;
    uint64_t latest = map_get(&devices->latest_code_objects, agent);
    struct kernel_traits traits = {
        .kernel_object = from->key,
        .kernel_address = from->key + (uint64_t)from->code_entry_offset,
        .code_entry_offset = from->code_entry_offset,
        .kernarg_bytes = from->kernarg_bytes,
        .kernarg_alignment = from->kernarg_alignment,
        .lds_bytes = from->lds_bytes,
        .scratch_bytes = from->scratch_bytes,
        .sgpr_count = from->sgpr_count,
        .vgpr_count = from->vgpr_count,
        .accum_vgpr_count = from->accum_vgpr_count,
    };
    struct kernel_symbol symbol = {
        .id = replay->process->symbols.count + 1ULL,
        .code_object = latest ? (uint32_t)latest - 1 : add_code_object(devices, (struct code_object){.agent = agent}),
        .traits = process_intern_traits(replay->process, &traits),
    };
    kernel_symbol_set_names(replay->trace, &symbol, name, replay->kernel_naming);
    uint32_t index = process_add_symbol(replay->process, &symbol);
    map_put(&devices->symbols, from->key, index + 1ULL);
    return index;
}

static void define_symbol(struct devices *devices, const struct note *note)
{
    const struct device_symbol *symbol = device_payload(devices->replay, note, struct device_symbol);
    if (symbol)
        devices_add_symbol(devices, symbol, devices_agent(devices, symbol->agent),
                           payload_text(note->payload, WORDS(*symbol)));
}

uint32_t devices_symbol(struct devices *devices, uint64_t key, uint32_t agent)
{
    uint64_t found = map_get(&devices->symbols, key);
    if (found)
        return (uint32_t)found - 1;
    char name[NAME_SIZE];
    snprintf(name, sizeof name, "kernel_0x%" PRIx64, key);
    return devices_add_symbol(devices, &(struct device_symbol){.key = key}, agent, name);
}

/* Names count in order of first use, after the default one. */
static struct queue make_queue(struct devices *devices, const char *kind, const struct table *siblings, uint64_t id)
{
    char name[NAME_SIZE];
    snprintf(name, sizeof name, "%s %u", kind, siblings->count - 1);
    return (struct queue){.id = id, .name = trace_intern(devices->replay->trace, name)};
}

uint32_t devices_add_queue(struct devices *devices, uint64_t id)
{
    struct process *process = devices->replay->process;
    struct queue queue = make_queue(devices, "Queue", &process->queues, id);
    return process_add_queue(process, &queue);
}

uint32_t devices_stream(struct devices *devices, uint64_t key)
{
    if (!key)
        return 0;
    uint64_t found = map_get(&devices->streams, key);
    if (found)
        return (uint32_t)found - 1;
    struct process *process = devices->replay->process;
    uint64_t id = map_take(&devices->unused_stream_ids, key);
    struct queue stream = make_queue(devices, "Stream", &process->streams, id ? id : ++devices->last_stream_id);
    uint32_t index = process_add_stream(process, &stream);
    map_put(&devices->streams, key, index + 1ULL);
    return index;
}

void devices_set_default_stream(struct devices *devices, uint64_t key)
{
    map_put(&devices->streams, key, 1);
}

uint64_t devices_graph_id(struct devices *devices, uint64_t key)
{
    if (!map_get(&devices->graph_ids, key))
        map_put(&devices->graph_ids, key, ++devices->last_graph_id);
    return map_get(&devices->graph_ids, key);
}

static void renew_key(struct devices *devices, const struct note *note)
{
    const uint64_t *key = device_payload(devices->replay, note, uint64_t);
    if (key && note->operation == DEVICE_NEW_STREAM) {
        map_take(&devices->streams, *key);
        map_put(&devices->unused_stream_ids, *key, ++devices->last_stream_id);
    } else if (key) {
        map_put(&devices->graph_ids, *key, ++devices->last_graph_id);
    }
}

static void define(void *state, const struct note *note)
{
    switch (note->operation) {
    case DEVICE_AGENT:
        define_agent(state, note);
        break;
    case DEVICE_CODE_OBJECT:
        define_code_object(state, note);
        break;
    case DEVICE_SYMBOL:
        define_symbol(state, note);
        break;
    case DEVICE_NEW_STREAM:
    case DEVICE_NEW_GRAPH:
        renew_key(state, note);
        break;
    default:
        replay_reject(((struct devices *)state)->replay);
    }
}

void devices_name_stream(struct devices *devices, uint64_t key, string_id name)
{
    process_stream(devices->replay->process, devices_stream(devices, key))->user_name = name;
}

void devices_name_agent(struct devices *devices, uint64_t key, string_id name)
{
    map_put(&devices->agent_names, key, name + 1ULL);
}

void devices_name_hip_device(struct devices *devices, int ordinal, string_id name)
{
    map_put(&devices->ordinal_names, (uint64_t)ordinal, name + 1ULL);
}

static void apply_names(struct process *process, const struct map *names, const struct map *agents)
{
    for (size_t i = 0; i < names->capacity; i++) {
        const struct map_entry *name = &names->entries[i];
        uint64_t agent = name->value ? map_get(agents, name->key) : 0;
        if (agent)
            process_agent(process, (uint32_t)agent - 1)->user_name = (string_id)(name->value - 1);
    }
}

static void close_devices(void *state)
{
    struct devices *devices = state;
    apply_names(devices->replay->process, &devices->ordinal_names, &devices->agents_by_ordinal);
    apply_names(devices->replay->process, &devices->agent_names, &devices->agents);
    struct map *maps[] = {&devices->agents,    &devices->agents_by_ordinal,   &devices->symbols,
                          &devices->streams,   &devices->latest_code_objects, &devices->unused_stream_ids,
                          &devices->graph_ids, &devices->agent_names,         &devices->ordinal_names};
    for (size_t i = 0; i < COUNT_OF(maps); i++)
        map_free(maps[i]);
    free(devices);
}

const struct decoder device_definitions_decoder = {.open = open_devices, .note = define, .close = close_devices};
