#include "formats/otf2/definitions.h"

#include "base/array.h"
#include "formats/otf2/communicators.h"
#include "model/clock_offsets.h"

#include <fnmatch.h>
#include <time.h>
#include <xxhash.h>

enum { NS_PER_SECOND = 1000000000, NO_TEXT = 0 };

static const struct {
    const char *name, *description;
    OTF2_Type type;
} attributes[EVENT_ATTRIBUTE_COUNT] = {
    [EVENT_ATTRIBUTE_CATEGORY] = {"category", "tracing category", OTF2_TYPE_STRING},
    [EVENT_ATTRIBUTE_SITE] = {"site", "place in the program's code", OTF2_TYPE_STRING},
    [EVENT_ATTRIBUTE_UNFINISHED] = {"unfinished", "still open when its thread or process ended", OTF2_TYPE_UINT64},
    [EVENT_ATTRIBUTE_GRAPH_EXEC_ID] = {"graph_exec_id", "executable graph", OTF2_TYPE_UINT64},
    [EVENT_ATTRIBUTE_GRAPH_NODE_ID] = {"graph_node_id", "node of the graph", OTF2_TYPE_UINT64},
    [EVENT_ATTRIBUTE_KERNEL_COUNT] = {"kernel_dispatch_count", "kernels that the graph launched", OTF2_TYPE_UINT64},
};

OTF2_Type event_attribute_type(enum event_attribute attribute)
{
    return attributes[attribute].type;
}

enum event_attribute event_attribute_find(const char *name)
{
    enum event_attribute attribute = 0;
    while (attribute < EVENT_ATTRIBUTE_COUNT && strcmp(attributes[attribute].name, name) != 0)
        attribute++;
    return attribute;
}

static OTF2_StringRef find_string(struct definitions *definitions, const char *text)
{
    return string_pool_add_text(&definitions->strings, text);
}

static OTF2_StringRef take_string(struct definitions *definitions, char *text)
{
    OTF2_StringRef string = find_string(definitions, text);
    free(text);
    return string;
}

void definitions_init(struct definitions *definitions, const struct trace *trace, const struct write_options *options)
{
    *definitions = (struct definitions){.trace = trace, .options = options, .first_ns = UINT64_MAX};
    string_pool_init(&definitions->strings);
    for (enum domain domain = 0; domain < DOMAIN_COUNT; domain++) {
        enum domain shown = domain == DOMAIN_SCRATCH ? DOMAIN_ALLOCATION : domain;
        definitions->categories[domain] = find_string(definitions, domain_names[shown].timeline_category);
    }

    /* Strings are written first, so those that writing the rest looks up must be here by then. */
    for (size_t i = 0; i < EVENT_ATTRIBUTE_COUNT; i++) {
        find_string(definitions, attributes[i].name);
        find_string(definitions, attributes[i].description);
    }
    find_string(definitions, "pid");
    find_string(definitions, "rank");
    find_string(definitions, "guid");
}

void definitions_free(struct definitions *definitions)
{
    string_pool_free(&definitions->strings);
    arrfree(definitions->regions);
    arrfree(definitions->metrics);
    map_free(&definitions->metric_by_hash);
    arrfree(definitions->nodes);
    arrfree(definitions->groups);
    arrfree(definitions->locations);
    arrfree(definitions->region_by_trace_string);
    arrfree(definitions->region_by_name);
    arrfree(definitions->site_labels);
    arrfree(definitions->communicators);
    arrfree(definitions->member_lists);
    arrfree(definitions->rank_locations);
    map_free(&definitions->communicator_by_identity);
    map_free(&definitions->group_by_members);
    for (size_t type = 0; type < OTF2_MAPPING_MAX; type++)
        if (definitions->mappings[type])
            OTF2_IdMap_Free(definitions->mappings[type]);
}

static OTF2_SystemTreeNodeRef add_node(struct definitions *definitions, struct node_definition node)
{
    arrput(definitions->nodes, node);
    return (OTF2_SystemTreeNodeRef)arrlenu(definitions->nodes) - 1;
}

static void add_agent(struct definitions *definitions, const struct agent *agent, OTF2_LocationGroupRef process_group)
{
    const char *name = trace_text(definitions->trace, agent->name);
    struct group_definition group = {
        take_string(definitions, agent->user_name
                                     ? xasprintf("%s (%s)", name, trace_text(definitions->trace, agent->user_name))
                                     : xstrdup(name)),
        definitions->groups[process_group].node, OTF2_UNDEFINED_LOCATION_GROUP, .rank = NO_RANK};
    if (definitions->options->layout == LAYOUT_CONVERTED) {
        OTF2_StringRef node_name = take_string(definitions, xasprintf("Node %u", agent->absolute_index));
        OTF2_StringRef class_name = take_string(definitions, xasprintf("AMD %s", agent_type_name(agent->type)));
        group.node = add_node(definitions, (struct node_definition){node_name, class_name, group.node});
        group.creator = process_group;
    }
    arrput(definitions->groups, group);
}

/* A process that was read from an archive may bear its rank already. */
static OTF2_StringRef name_process(struct definitions *definitions, const struct process *process, const char *name)
{
    if (process->rank == NO_RANK || !process->communicators.count || strcasestr(name, "rank "))
        return find_string(definitions, name);
    return take_string(definitions, xasprintf("%s (rank %lld)", name, (long long)process->rank));
}

OTF2_LocationGroupRef definitions_add_process(struct definitions *definitions, const struct process *process)
{
    const struct trace *trace = definitions->trace;
    bool shows_arguments = definitions->options->layout == LAYOUT_CONVERTED && process->command;
    OTF2_StringRef name = name_process(
        definitions, process, shows_arguments ? trace_text(trace, process->command) : process_program(trace, process));
    OTF2_StringRef host = find_string(definitions, trace_text(trace, process->host.hostname));
    OTF2_SystemTreeNodeRef root =
        add_node(definitions, (struct node_definition){name, host, OTF2_UNDEFINED_SYSTEM_TREE_NODE});
    OTF2_LocationGroupRef group = (OTF2_LocationGroupRef)arrlenu(definitions->groups);
    arrput(definitions->groups,
           ((struct group_definition){name, root, OTF2_UNDEFINED_LOCATION_GROUP,
                                      find_string(definitions, process->guid), process->pid, process->rank}));
    for (uint32_t i = 0; i < process->agents.count; i++)
        add_agent(definitions, process_agent(process, i), group);

    if (process->start_ns)
        definitions->first_ns = MIN(definitions->first_ns, process->start_ns);
    definitions->last_ns = MAX(definitions->last_ns, process->end_ns);
    return group;
}

static struct region_definition describe_allocation(struct definitions *definitions,
                                                    const struct allocation *allocation)
{
    static const char *const levels[] = {
        [LEVEL_REAL] = "MEMORY", [LEVEL_VIRTUAL] = "MEMORY_VMEM", [LEVEL_SCRATCH] = "SCRATCH_MEMORY"};
    static const char *const types[] = {"ALLOCATE", "FREE", "REALLOC", "RECLAIM"};
    char *name = xasprintf("%s_%s", levels[allocation->level], types[allocation->type]);
    bool frees = allocation->type == ALLOCATION_FREE || allocation->type == ALLOCATION_RECLAIM;
    return (struct region_definition){take_string(definitions, name),
                                      frees ? OTF2_REGION_ROLE_DEALLOCATE : OTF2_REGION_ROLE_ALLOCATE,
                                      OTF2_PARADIGM_HIP};
}

/* Scalasca and Vampir group MPI's calls by these. The first pattern that fits counts. */
static OTF2_RegionRole find_mpi_role(const char *name)
{
    static const struct {
        const char *pattern;
        OTF2_RegionRole role;
    } roles[] = {
        {"MPI_File_*", OTF2_REGION_ROLE_FILE_IO},
        {"MPI_@(Win_*|?(R)@(put|get|accumulate|get_accumulate)?(_c))", OTF2_REGION_ROLE_RMA},
        {"MPI_?(I)barrier*", OTF2_REGION_ROLE_BARRIER},
        {"MPI_?(I)@(bcast|scatter)*", OTF2_REGION_ROLE_COLL_ONE2ALL},
        {"MPI_?(I)@(allgather|alltoall|allreduce|reduce_scatter)*", OTF2_REGION_ROLE_COLL_ALL2ALL},
        {"MPI_?(I)@(gather*|reduce?(_init)?(_c))", OTF2_REGION_ROLE_COLL_ALL2ONE},
        {"MPI_?(I)@(scan|exscan|neighbor)*", OTF2_REGION_ROLE_COLL_OTHER},
        {"MPI_*@(send|recv|probe)*", OTF2_REGION_ROLE_POINT2POINT},
    };
    for (size_t i = 0; i < COUNT_OF(roles); i++)
        if (fnmatch(roles[i].pattern, name, FNM_EXTMATCH | FNM_CASEFOLD) == 0)
            return roles[i].role;
    return OTF2_REGION_ROLE_FUNCTION;
}

static struct region_definition describe_region(struct definitions *definitions, const struct record *record,
                                                string_id name)
{
    bool is_direct = definitions->options->layout == LAYOUT_DIRECT;
    if (record->kind == RECORD_ALLOCATION && !is_direct)
        return describe_allocation(definitions, (const struct allocation *)record);
    if (record->category == CATEGORY_MPI_API) {
        const char *text = trace_text(definitions->trace, name);
        return (struct region_definition){find_string(definitions, text), find_mpi_role(text), OTF2_PARADIGM_MPI};
    }
    bool is_users = is_direct && trace_domain(definitions->trace, record) == DOMAIN_MARKER;
    return (struct region_definition){string_pool_borrow(&definitions->strings, trace_string(definitions->trace, name)),
                                      record->kind == RECORD_COPY         ? OTF2_REGION_ROLE_DATA_TRANSFER
                                      : record->kind == RECORD_ALLOCATION ? OTF2_REGION_ROLE_ALLOCATE
                                                                          : OTF2_REGION_ROLE_FUNCTION,
                                      is_users ? OTF2_PARADIGM_USER : OTF2_PARADIGM_HIP};
}

OTF2_RegionRef definitions_add_region(struct definitions *definitions, struct region_definition region)
{
    uint32_t *namesake = arrslot(definitions->region_by_name, region.name);
    if (!*namesake) {
        arrput(definitions->regions, region);
        *namesake = (uint32_t)arrlenu(definitions->regions);
    }
    return *namesake - 1;
}

OTF2_RegionRef definitions_find_region(struct definitions *definitions, const struct record *record)
{
    string_id name = record_shown_name(record, definitions->options->kernel_rename);
    uint32_t *known = arrslot(definitions->region_by_trace_string, name);
    if (!*known)
        *known = definitions_add_region(definitions, describe_region(definitions, record, name)) + 1;
    return *known - 1;
}

OTF2_MetricRef definitions_add_metric(struct definitions *definitions, struct metric_definition metric)
{
    uint64_t key = XXH3_64bits(&metric, sizeof metric);
    if (!map_get(&definitions->metric_by_hash, key)) {
        arrput(definitions->metrics, metric);
        map_put(&definitions->metric_by_hash, key, arrlenu(definitions->metrics));
    }
    return (OTF2_MetricRef)map_get(&definitions->metric_by_hash, key) - 1;
}

OTF2_MetricRef definitions_find_metric(struct definitions *definitions, const struct counter *counter)
{
    const struct trace *trace = definitions->trace;
    const char *type = trace_text(trace, counter->value_type);
    struct metric_definition metric = {.mode = strcmp(type, "ACCUM") == 0      ? OTF2_METRIC_ACCUMULATED_START
                                               : strcmp(type, "RELATIVE") == 0 ? OTF2_METRIC_RELATIVE_LAST
                                                                               : OTF2_METRIC_ABSOLUTE_POINT};
    metric.name = find_string(definitions, trace_text(trace, counter->name));
    metric.description = find_string(definitions, trace_text(trace, counter->description));
    metric.unit = find_string(definitions, trace_text(trace, counter->units));
    return definitions_add_metric(definitions, metric);
}

OTF2_StringRef definitions_find_site(struct definitions *definitions, uint32_t site)
{
    OTF2_StringRef *label = arrslot(definitions->site_labels, site);
    if (!*label) {
        struct buffer text = {0};
        site_put_label(&text, definitions->trace, site);
        *label = take_string(definitions, buffer_take(&text));
    }
    return *label;
}

static uint64_t find_largest_size(const struct definitions *definitions)
{
    enum { MAPPING_ENTRY_SIZE = 10 };
    uint64_t largest =
        definitions->options->team ? (uint64_t)definitions->strings.strings.count * MAPPING_ENTRY_SIZE : 0;
    largest = MAX(largest,
                  MAX(arrlenu(definitions->rank_locations), arrlenu(definitions->communicators)) * MAPPING_ENTRY_SIZE);
    for (string_id id = 0; id < definitions->strings.strings.count; id++)
        largest = MAX(largest, string_pool_get(&definitions->strings, id)->length);
    return largest;
}

/* Readers expect the file even when it is empty. */
static bool write_local(const struct definitions *definitions, struct archive *archive, OTF2_LocationRef location,
                        struct error *err)
{
    OTF2_LocationRef final = definitions->first_location + location;
    if (!archive_renumber_events(archive, location, final, err))
        return false;
    OTF2_DefWriter *writer = archive_open_local_definitions(archive, final, err);
    for (OTF2_MappingType type = 0; writer && type < OTF2_MAPPING_MAX; type++)
        if (definitions->mappings[type])
            OTF2_DefWriter_WriteMappingTable(writer, type, definitions->mappings[type]);
    const struct clock_offset *offsets = definitions->locations[location].clock_offsets;
    for (size_t i = 0; writer && i < arrlenu(offsets); i++)
        OTF2_DefWriter_WriteClockOffset(writer, offsets[i].local_ns, offsets[i].offset_ns, 0);
    return writer && otf2_check(OTF2_Archive_CloseDefWriter(archive->handle, writer), err);
}

static void write_clock(const struct definitions *definitions, OTF2_GlobalDefWriter *writer)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    OTF2_GlobalDefWriter_WriteClockProperties(writer, NS_PER_SECOND, definitions->first_ns,
                                              definitions->last_ns - definitions->first_ns,
                                              (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec);
}

static void write_names(struct definitions *definitions, OTF2_GlobalDefWriter *writer)
{
    for (string_id id = 0; id < definitions->strings.strings.count; id++)
        OTF2_GlobalDefWriter_WriteString(writer, id, string_pool_get(&definitions->strings, id)->text);
    for (OTF2_AttributeRef id = 0; id < EVENT_ATTRIBUTE_COUNT; id++)
        OTF2_GlobalDefWriter_WriteAttribute(writer, id, find_string(definitions, attributes[id].name),
                                            find_string(definitions, attributes[id].description), attributes[id].type);
    for (OTF2_RegionRef id = 0; id < arrlenu(definitions->regions); id++) {
        struct region_definition region = definitions->regions[id];
        OTF2_GlobalDefWriter_WriteRegion(writer, id, region.name, region.name, NO_TEXT, region.role, region.paradigm,
                                         OTF2_REGION_FLAG_NONE, NO_TEXT, 0, 0);
    }
}

static void write_metrics(const struct definitions *definitions, OTF2_GlobalDefWriter *writer)
{
    for (OTF2_MetricRef id = 0; id < arrlenu(definitions->metrics); id++) {
        struct metric_definition metric = definitions->metrics[id];
        OTF2_GlobalDefWriter_WriteMetricMember(writer, id, metric.name, metric.description, OTF2_METRIC_TYPE_OTHER,
                                               (OTF2_MetricMode)metric.mode, OTF2_TYPE_DOUBLE, OTF2_BASE_DECIMAL, 0,
                                               metric.unit);
        OTF2_GlobalDefWriter_WriteMetricClass(writer, id, 1, &id, OTF2_METRIC_ASYNCHRONOUS, OTF2_RECORDER_KIND_UNKNOWN);
    }
}

static void write_group(struct definitions *definitions, OTF2_GlobalDefWriter *writer, OTF2_LocationGroupRef id)
{
    struct group_definition group = definitions->groups[id];
    OTF2_GlobalDefWriter_WriteLocationGroup(
        writer, id, group.name, group.guid ? OTF2_LOCATION_GROUP_TYPE_PROCESS : OTF2_LOCATION_GROUP_TYPE_ACCELERATOR,
        group.node, group.creator);
    if (!group.guid)
        return;
    OTF2_GlobalDefWriter_WriteLocationGroupProperty(writer, id, find_string(definitions, "guid"), OTF2_TYPE_STRING,
                                                    (OTF2_AttributeValue){.stringRef = group.guid});
    OTF2_GlobalDefWriter_WriteLocationGroupProperty(writer, id, find_string(definitions, "pid"), OTF2_TYPE_UINT64,
                                                    (OTF2_AttributeValue){.uint64 = group.pid});
    if (group.rank != NO_RANK)
        OTF2_GlobalDefWriter_WriteLocationGroupProperty(writer, id, find_string(definitions, "rank"), OTF2_TYPE_INT64,
                                                        (OTF2_AttributeValue){.int64 = group.rank});
}

static void write_system(struct definitions *definitions, OTF2_GlobalDefWriter *writer)
{
    for (OTF2_SystemTreeNodeRef id = 0; id < arrlenu(definitions->nodes); id++) {
        struct node_definition node = definitions->nodes[id];
        OTF2_GlobalDefWriter_WriteSystemTreeNode(writer, id, node.name, node.class_name, node.parent);
        if (definitions->options->layout == LAYOUT_CONVERTED)
            OTF2_GlobalDefWriter_WriteSystemTreeNodeDomain(writer, id,
                                                           node.parent == OTF2_UNDEFINED_SYSTEM_TREE_NODE
                                                               ? OTF2_SYSTEM_TREE_DOMAIN_SHARED_MEMORY
                                                               : OTF2_SYSTEM_TREE_DOMAIN_ACCELERATOR_DEVICE);
    }
    for (OTF2_LocationGroupRef id = 0; id < arrlenu(definitions->groups); id++)
        write_group(definitions, writer, id);
    for (OTF2_LocationRef id = 0; id < arrlenu(definitions->locations); id++) {
        struct location_definition location = definitions->locations[id];
        OTF2_GlobalDefWriter_WriteLocation(writer, id, location.name, location.type, location.event_count,
                                           location.group);
    }
}

bool definitions_write(struct definitions *definitions, struct archive *archive, struct error *err)
{
    if (team_leads(archive->team) && !communicators_place_ranks(definitions, archive, err))
        return false;
    enum { RECORD_OVERHEAD = 64 };
    uint64_t largest_size = find_largest_size(definitions);
    if (!archive_begin_definitions(archive, largest_size, err))
        return false;
    if (largest_size > OTF2_CHUNK_SIZE_MAX - RECORD_OVERHEAD)
        return error_set(err, "OTF2 cannot hold a name or list of %d MiB", (int)(OTF2_CHUNK_SIZE_MAX >> 20));
    for (OTF2_LocationRef location = 0; location < arrlenu(definitions->locations); location++)
        if (!definitions->locations[location].is_anothers && !write_local(definitions, archive, location, err))
            return false;
    if (!team_leads(archive->team))
        return true;
    OTF2_GlobalDefWriter *writer = archive_open_global_definitions(archive, err);
    if (!writer)
        return false;
    write_clock(definitions, writer);
    write_names(definitions, writer);
    write_system(definitions, writer);
    write_metrics(definitions, writer);
    communicators_write(definitions, writer);
    return otf2_check(OTF2_Archive_CloseGlobalDefWriter(archive->handle, writer), err);
}
