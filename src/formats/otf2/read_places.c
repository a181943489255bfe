/* From an archive's system tree, location groups and locations to a process, its threads, agents and streams. */
#include "formats/otf2/reading.h"
#include "model/names.h"

#include <ctype.h>

/* The number that follows `lead` in `text`, or 0. */
static uint64_t number_after(const char *text, const char *lead)
{
    const char *found = strstr(text, lead);
    return found && isdigit((unsigned char)found[strlen(lead)]) ? strtoull(found + strlen(lead), NULL, 10) : 0;
}

/* Score-P calls a host a "node". rocprofv3 and weft name it as the class of the tree's root. */
static const char *find_hostname(const struct catalogue *catalogue, const struct listed_owner *owner)
{
    const struct listed_node *parent = catalogue_node(catalogue, owner->node);
    for (const struct listed_node *node = parent; node; node = catalogue_node(catalogue, node->parent))
        if (strcmp(node->class_name, "node") == 0)
            return node->name;
    return !parent ? "" : catalogue->is_wefts ? parent->class_name : parent->name;
}

static uint32_t add_agent(struct reading *reading, enum agent_type type, const char *name)
{
    struct process *process = reading->process;
    uint32_t index = process->agents.count;
    struct agent agent = {.type = type, .handle = index + 1, .absolute_index = index, .logical_index = index};
    agent.name = agent.product_name = trace_intern(reading->trace, name);
    for (uint32_t i = 0; i < index; i++)
        agent.type_index += process_agent(process, i)->type == type;
    if (type == AGENT_CPU && reading->host_agent == NO_INDEX)
        reading->host_agent = index;
    return process_add_agent(process, &agent);
}

/* An agent's key is its location group's index, or above those the device's number in its streams' names. */
static uint32_t find_agent(struct reading *reading, uint64_t key, enum agent_type type, const char *name)
{
    if (!map_get(&reading->agents_by_key, key)) {
        if (!reading->process->agents.count && type != AGENT_CPU)
            add_agent(reading, AGENT_CPU, "CPU");
        map_put(&reading->agents_by_key, key, add_agent(reading, type, name) + 1);
    }
    return (uint32_t)map_get(&reading->agents_by_key, key) - 1;
}

static uint32_t find_accelerator(struct reading *reading, const struct listed_owner *owner)
{
    const struct catalogue *catalogue = reading->catalogue;
    const struct listed_node *node = catalogue_node(catalogue, owner->node);
    bool is_cpu = node && (strcmp(node->class_name, "AMD CPU") == 0 ||
                           (catalogue->is_wefts && owner->creator == OTF2_UNDEFINED_LOCATION_GROUP &&
                            strncmp(owner->name, "gfx", strlen("gfx")) != 0 && !reading->process->agents.count));
    return find_agent(reading, (uint64_t)(owner - catalogue->owners), is_cpu ? AGENT_CPU : AGENT_GPU, owner->name);
}

void places_begin_process(struct reading *reading, const struct listed_process *listed, const char *path)
{
    const struct catalogue *catalogue = reading->catalogue;
    struct trace *trace = reading->trace;
    struct process *process = reading->process = trace_add_process(trace);
    memcpy(process->guid, listed->key.guid, sizeof process->guid);
    process->rank = listed->key.rank;
    process->pid = listed->owner->pid ? listed->owner->pid : (uint64_t)(listed - catalogue->processes) + 1;
    process->source = trace_intern(trace, path);
    process->command = trace_intern(trace, listed->owner->name);
    arrput(process->arguments, process->command);
    process->host.machine_id = process->host.hostname = trace_intern(trace, find_hostname(catalogue, listed->owner));
    process->start_ns = catalogue->first_tick > INT64_MAX ? 0 : reading_scale_time(reading, catalogue->first_tick);
    reading->host_agent = NO_INDEX;
    for (size_t i = 0; i < arrlenu(listed->accelerators); i++)
        find_accelerator(reading, &catalogue->owners[listed->accelerators[i]]);
}

static uint32_t find_thread(struct reading *reading, uint64_t tid, const char *name, size_t length)
{
    if (!map_get(&reading->threads_by_tid, tid))
        map_put(&reading->threads_by_tid, tid, process_add_thread(reading->process, &(struct thread){.tid = tid}) + 1);
    uint32_t index = (uint32_t)map_get(&reading->threads_by_tid, tid) - 1;
    if (length)
        process_thread(reading->process, index)->name = string_pool_add(&reading->trace->strings, name, length);
    return index;
}

/* weft's locations are called "Thread TID (NAME), what it does". Other archives have no thread ids: the first thread
 * gets its process's, and the rest get numbers that no process has. */
static uint32_t find_thread_of(struct reading *reading, const struct listed_location *location)
{
    const struct catalogue *catalogue = reading->catalogue;
    const char *name = location->name;
    uint64_t tid =
        catalogue->is_wefts && location->type != OTF2_LOCATION_TYPE_METRIC ? number_after(name, "Thread ") : 0;
    if (tid) {
        const char *opening = name + strspn(name, "Thread 0123456789"), *closing = strrchr(name, ')');
        bool is_named = *opening == '(' && closing > opening;
        return find_thread(reading, tid, opening + is_named, is_named ? (size_t)(closing - opening - 1) : 0);
    }
    if (location->type == OTF2_LOCATION_TYPE_ACCELERATOR_STREAM || location->type == OTF2_LOCATION_TYPE_METRIC)
        return reading->process->threads.count ? 0 : find_thread(reading, reading->process->pid, NULL, 0);
    tid = reading->process->pid;
    if (reading->process->threads.count)
        tid = arrlenu(catalogue->processes) + 1 + (uint64_t)(location - catalogue->locations);
    return find_thread(reading, tid, name, strlen(name));
}

static void find_queue(struct reading *reading, const struct listed_location *location, struct place *place)
{
    struct process *process = reading->process;
    bool is_wefts = reading->catalogue->is_wefts;
    uint64_t id = is_wefts ? number_after(location->name, ", Queue ") : process->queues.count + 1;
    if (!map_get(&reading->queues_by_id, id)) {
        char *name = is_wefts ? xasprintf("Queue %llu", (unsigned long long)id) : xstrdup(location->name);
        struct queue queue = {.id = id, .name = trace_intern(reading->trace, name)};
        free(name);
        process_add_stream(process, &queue);
        map_put(&reading->queues_by_id, id, process_add_queue(process, &queue) + 1);
    }
    place->queue = place->stream = (uint32_t)map_get(&reading->queues_by_id, id) - 1;
}

/* Before OTF2 3.0 a stream belonged to its process, and its name told the device: "CUDA[0:7]". */
struct place places_find(struct reading *reading, const struct listed_location *location)
{
    struct place place = {location->type == OTF2_LOCATION_TYPE_ACCELERATOR_STREAM, find_thread_of(reading, location),
                          NO_INDEX, NO_INDEX, NO_INDEX};
    if (!place.is_device)
        return place;
    const struct listed_owner *owner = catalogue_owner(reading->catalogue, location->owner);
    if (owner->is_accelerator)
        place.agent = find_accelerator(reading, owner);
    else if (!reading->catalogue->is_wefts || strstr(location->name, ", Compute on "))
        place.agent = find_agent(reading, (1ULL << 32) + number_after(location->name, "["), AGENT_GPU, "GPU");
    find_queue(reading, location, &place);
    return place;
}

uint32_t places_find_symbol(struct reading *reading, string_id name)
{
    struct process *process = reading->process;
    uint64_t found = index_map_get(&reading->symbols_by_name, name);
    if (found)
        return (uint32_t)found - 1;
    if (!process->code_objects.count)
        process_add_code_object(process, &(struct code_object){.id = 1, .agent = NO_INDEX});
    struct kernel_symbol symbol = {.id = process->symbols.count + 1};
    kernel_symbol_set_names(reading->trace, &symbol, trace_text(reading->trace, name), KERNEL_NAMES_DEMANGLED);
    if (reading->catalogue->is_wefts)
        symbol.display_name = name;
    index_map_put(&reading->symbols_by_name, name, (uint32_t)symbol.id);
    return process_add_symbol(process, &symbol);
}

void places_end_process(struct reading *reading)
{
    reading->process->end_ns = MAX(reading->process->start_ns, reading->last_ns);
    map_free(&reading->threads_by_tid);
    map_free(&reading->agents_by_key);
    map_free(&reading->queues_by_id);
    index_map_free(&reading->symbols_by_name);
    reading->last_ns = reading->last_id = reading->last_dispatch = 0;
}
