#include "formats/otf2/catalogue.h"

#include <inttypes.h>
#include <math.h>
#include <xxhash.h>

/* Ends a callback, whose `context` is the catalogue. */
#define ADD(singular, plural, ...)                                                              \
    struct catalogue *catalogue_ = context;                                                     \
    arrput(catalogue_->plural, ((struct listed_##singular){__VA_ARGS__}));                      \
    index_map_put(&catalogue_->singular##_by_ref, self, (uint32_t)arrlenu(catalogue_->plural)); \
    return OTF2_CALLBACK_SUCCESS

const char *catalogue_text(const struct catalogue *catalogue, OTF2_StringRef ref)
{
    return string_pool_get(catalogue->strings, index_map_get(&catalogue->string_by_ref, ref))->text;
}

/* libotf2 dictates the parameters of its callbacks. */
#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters,readability-function-size) */

static OTF2_CallbackCode take_clock(void *context, uint64_t resolution, uint64_t offset, uint64_t length, uint64_t date)
{
    struct catalogue *catalogue = context;
    if (resolution)
        catalogue->ticks_per_second = resolution;
    catalogue->first_tick = offset;
    catalogue->identity = XXH3_64bits_withSeed((uint64_t[]){offset, length}, 2 * sizeof offset, catalogue->identity);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode take_string(void *context, OTF2_StringRef self, const char *text)
{
    struct catalogue *catalogue = context;
    string_id id = string_pool_add_text(catalogue->strings, text);
    if (id)
        index_map_put(&catalogue->string_by_ref, self, id);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode take_node(void *context, OTF2_SystemTreeNodeRef self, OTF2_StringRef name,
                                   OTF2_StringRef class_name, OTF2_SystemTreeNodeRef parent)
{
    /* Parents come first, so the tree has no loop. */
    if (parent == self || !catalogue_node(context, parent) || catalogue_node(context, self))
        parent = OTF2_UNDEFINED_SYSTEM_TREE_NODE;
    if (self == OTF2_UNDEFINED_SYSTEM_TREE_NODE)
        return OTF2_CALLBACK_SUCCESS;
    ADD(node, nodes, catalogue_text(context, name), catalogue_text(context, class_name), parent);
}

static OTF2_CallbackCode take_owner(void *context, OTF2_LocationGroupRef self, OTF2_StringRef name,
                                    OTF2_LocationGroupType type, OTF2_SystemTreeNodeRef node,
                                    OTF2_LocationGroupRef creator)
{
    ADD(owner, owners, catalogue_text(context, name), type == OTF2_LOCATION_GROUP_TYPE_ACCELERATOR, node, creator,
        .rank = NO_RANK, .process = NO_INDEX);
}

static OTF2_CallbackCode take_property(void *context, OTF2_LocationGroupRef group, OTF2_StringRef name, OTF2_Type type,
                                       OTF2_AttributeValue value)
{
    struct listed_owner *owner = catalogue_owner(context, group);
    if (owner && type == OTF2_TYPE_STRING && strcmp(catalogue_text(context, name), "guid") == 0)
        owner->guid = catalogue_text(context, value.stringRef);
    if (owner && type == OTF2_TYPE_UINT64 && strcmp(catalogue_text(context, name), "pid") == 0)
        owner->pid = value.uint64;
    if (owner && type == OTF2_TYPE_INT64 && strcmp(catalogue_text(context, name), "rank") == 0)
        owner->rank = MAX(value.int64, NO_RANK);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode take_location(void *context, OTF2_LocationRef self, OTF2_StringRef name,
                                       OTF2_LocationType type, uint64_t event_count, OTF2_LocationGroupRef owner)
{
    if (catalogue_location(context, self))
        return OTF2_CALLBACK_SUCCESS;
    if (!catalogue_owner(context, owner))
        take_owner(context, owner, OTF2_UNDEFINED_STRING, OTF2_LOCATION_GROUP_TYPE_PROCESS,
                   OTF2_UNDEFINED_SYSTEM_TREE_NODE, OTF2_UNDEFINED_LOCATION_GROUP);
    ADD(location, locations, self, catalogue_text(context, name), type, owner, event_count);
}

static OTF2_CallbackCode take_region(void *context, OTF2_RegionRef self, OTF2_StringRef name, OTF2_StringRef canonical,
                                     OTF2_StringRef description, OTF2_RegionRole role, OTF2_Paradigm paradigm,
                                     OTF2_RegionFlag flags, OTF2_StringRef file, uint32_t first_line,
                                     uint32_t last_line)
{
    ADD(region, regions, .name = index_map_get(&((struct catalogue *)context)->string_by_ref, name), .role = role,
        .paradigm = paradigm);
}

static OTF2_CallbackCode take_group(void *context, OTF2_GroupRef self, OTF2_StringRef name, OTF2_GroupType type,
                                    OTF2_Paradigm paradigm, OTF2_GroupFlag flags, uint32_t count,
                                    const uint64_t *members)
{
    if (paradigm != OTF2_PARADIGM_MPI)
        return OTF2_CALLBACK_SUCCESS;
    uint64_t *copy = NULL;
    for (uint32_t i = 0; i < count; i++)
        arrput(copy, members[i]);
    if (type == OTF2_GROUP_TYPE_COMM_LOCATIONS)
        ((struct catalogue *)context)->mpi_locations = self;
    ADD(group, groups, .type = type, .flags = flags, .members = copy);
}

static OTF2_CallbackCode take_inter_communicator(void *context, OTF2_CommRef self, OTF2_StringRef name,
                                                 OTF2_GroupRef group, OTF2_GroupRef other_group, OTF2_CommRef parent,
                                                 OTF2_CommFlag flags)
{
    ADD(communicator, communicators, catalogue_text(context, name), group, other_group, parent);
}

static OTF2_CallbackCode take_communicator(void *context, OTF2_CommRef self, OTF2_StringRef name, OTF2_GroupRef group,
                                           OTF2_CommRef parent, OTF2_CommFlag flags)
{
    return take_inter_communicator(context, self, name, group, OTF2_UNDEFINED_GROUP, parent, flags);
}

static OTF2_CallbackCode take_member(void *context, OTF2_MetricMemberRef self, OTF2_StringRef name,
                                     OTF2_StringRef description, OTF2_MetricType type, OTF2_MetricMode mode,
                                     OTF2_Type value_type, OTF2_Base base, int64_t exponent, OTF2_StringRef unit)
{
    ADD(member, members, catalogue_text(context, name), catalogue_text(context, description),
        catalogue_text(context, unit), mode, pow(base == OTF2_BASE_BINARY ? 2 : 10, (double)exponent));
}

static OTF2_CallbackCode take_metric_class(void *context, OTF2_MetricRef self, uint8_t count,
                                           const OTF2_MetricMemberRef *members, OTF2_MetricOccurrence occurrence,
                                           OTF2_RecorderKind recorder)
{
    OTF2_MetricMemberRef *copy = NULL;
    for (uint8_t i = 0; i < count; i++)
        arrput(copy, members[i]);
    ADD(metric, metrics, copy);
}

static OTF2_CallbackCode take_metric_instance(void *context, OTF2_MetricRef self, OTF2_MetricRef class_ref,
                                              OTF2_LocationRef recorder, OTF2_MetricScope scope, uint64_t scope_ref)
{
    const struct listed_metric *metric = catalogue_metric(context, class_ref);
    return metric ? take_metric_class(context, self, (uint8_t)arrlenu(metric->members), metric->members, 0, 0)
                  : OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode take_attribute(void *context, OTF2_AttributeRef self, OTF2_StringRef name,
                                        OTF2_StringRef description, OTF2_Type type)
{
    enum event_attribute meaning = event_attribute_find(catalogue_text(context, name));
    ((struct catalogue *)context)->has_known_attributes |= meaning != EVENT_ATTRIBUTE_COUNT;
    ADD(attribute, attributes, meaning);
}

/* NOLINTEND(misc-unused-parameters,readability-function-size) */

static bool read_definitions(struct catalogue *catalogue, OTF2_Reader *reader, struct error *err)
{
    OTF2_GlobalDefReader *definitions = OTF2_Reader_GetGlobalDefReader(reader);
    if (!otf2_check_handle(definitions, err))
        return false;
    OTF2_GlobalDefReaderCallbacks *callbacks = OTF2_GlobalDefReaderCallbacks_New();
    OTF2_GlobalDefReaderCallbacks_SetClockPropertiesCallback(callbacks, take_clock);
    OTF2_GlobalDefReaderCallbacks_SetStringCallback(callbacks, take_string);
    OTF2_GlobalDefReaderCallbacks_SetSystemTreeNodeCallback(callbacks, take_node);
    OTF2_GlobalDefReaderCallbacks_SetLocationGroupCallback(callbacks, take_owner);
    OTF2_GlobalDefReaderCallbacks_SetLocationGroupPropertyCallback(callbacks, take_property);
    OTF2_GlobalDefReaderCallbacks_SetLocationCallback(callbacks, take_location);
    OTF2_GlobalDefReaderCallbacks_SetRegionCallback(callbacks, take_region);
    OTF2_GlobalDefReaderCallbacks_SetGroupCallback(callbacks, take_group);
    OTF2_GlobalDefReaderCallbacks_SetCommCallback(callbacks, take_communicator);
    OTF2_GlobalDefReaderCallbacks_SetInterCommCallback(callbacks, take_inter_communicator);
    OTF2_GlobalDefReaderCallbacks_SetMetricMemberCallback(callbacks, take_member);
    OTF2_GlobalDefReaderCallbacks_SetMetricClassCallback(callbacks, take_metric_class);
    OTF2_GlobalDefReaderCallbacks_SetMetricInstanceCallback(callbacks, take_metric_instance);
    OTF2_GlobalDefReaderCallbacks_SetAttributeCallback(callbacks, take_attribute);
    OTF2_Reader_RegisterGlobalDefCallbacks(reader, definitions, callbacks, catalogue);
    OTF2_GlobalDefReaderCallbacks_Delete(callbacks);

    uint64_t stated = 0, count = 0;
    OTF2_Reader_GetNumberOfGlobalDefinitions(reader, &stated);
    return otf2_check(OTF2_Reader_ReadGlobalDefinitions(reader, definitions, stated + 1, &count), err) &&
           otf2_check(OTF2_Reader_CloseGlobalDefReader(reader, definitions), err) &&
           (count == stated || error_set(err, "it does not hold the %" PRIu64 " definitions that it should", stated));
}

const struct listed_owner *catalogue_mpi_process(const struct catalogue *catalogue, uint64_t place)
{
    const struct listed_group *group = catalogue_group(catalogue, catalogue->mpi_locations);
    const struct listed_location *location =
        group && place < arrlenu(group->members) ? catalogue_location(catalogue, group->members[place]) : NULL;
    return location ? catalogue_owner(catalogue, location->owner) : NULL;
}

static void find_ranks(struct catalogue *catalogue)
{
    const struct listed_group *group = catalogue_group(catalogue, catalogue->mpi_locations);
    for (size_t place = 0; group && place < arrlenu(group->members); place++) {
        struct listed_owner *owner = (struct listed_owner *)catalogue_mpi_process(catalogue, place);
        if (owner && owner->rank == NO_RANK)
            owner->rank = (int64_t)place;
    }
}

/* weft stores guids. Those made here have the processes read in order. */
static uint32_t add_process(struct catalogue *catalogue, const struct listed_owner *owner)
{
    uint32_t index = (uint32_t)arrlenu(catalogue->processes);
    struct listed_process process = {.key.rank = owner->rank, .owner = owner};
    if (owner->guid && guid_is_hexadecimal(owner->guid)) {
        memcpy(process.key.guid, owner->guid, strlen(owner->guid) + 1);
        process.key.pid = owner->pid;
    } else {
        char first[GUID_LENGTH + 1];
        guid_make_of_hash(first, 0, catalogue->identity);
        guid_derive(process.key.guid, first, index);
    }
    arrput(catalogue->processes, process);
    return index;
}

/* An accelerator that names no creator belongs to the process before it, as rocprofv3 writes them. */
static void form_processes(struct catalogue *catalogue)
{
    for (size_t i = 0; i < arrlenu(catalogue->owners); i++)
        if (!catalogue->owners[i].is_accelerator)
            catalogue->owners[i].process = add_process(catalogue, &catalogue->owners[i]);
    for (uint32_t i = 0, last = 0; i < arrlenu(catalogue->owners); i++) {
        struct listed_owner *owner = &catalogue->owners[i], *creator = catalogue_owner(catalogue, owner->creator);
        if (!owner->is_accelerator) {
            last = owner->process;
            continue;
        }
        if (!catalogue->processes)
            add_process(catalogue, owner);
        owner->process = creator && !creator->is_accelerator ? creator->process : last;
        arrput(catalogue->processes[owner->process].accelerators, i);
    }
    for (uint32_t i = 0; i < arrlenu(catalogue->locations); i++)
        arrput(catalogue->processes[catalogue_owner(catalogue, catalogue->locations[i].owner)->process].locations, i);
}

bool catalogue_load(struct catalogue *catalogue, struct string_pool *strings, OTF2_Reader *reader, struct error *err)
{
    *catalogue =
        (struct catalogue){.strings = strings, .ticks_per_second = 1000000000, .mpi_locations = OTF2_UNDEFINED_GROUP};
    char *creator = NULL;
    OTF2_Reader_GetTraceId(reader, &catalogue->identity);
    OTF2_Reader_GetCreator(reader, &creator);
    catalogue->is_wefts = creator && strcmp(creator, "weft") == 0;
    catalogue->is_scoreps = creator && strncmp(creator, "Score-P", strlen("Score-P")) == 0;
    free(creator);
    if (!read_definitions(catalogue, reader, err))
        return false;
    find_ranks(catalogue);
    form_processes(catalogue);
    arrsort(catalogue->processes, process_key_compare);
    return true;
}

void catalogue_free(struct catalogue *catalogue)
{
    for (size_t i = 0; i < arrlenu(catalogue->groups); i++) {
        arrfree(catalogue->groups[i].members);
        arrfree(catalogue->groups[i].ranks);
    }
    for (size_t i = 0; i < arrlenu(catalogue->metrics); i++)
        arrfree(catalogue->metrics[i].members);
    for (size_t i = 0; i < arrlenu(catalogue->processes); i++) {
        arrfree(catalogue->processes[i].accelerators);
        arrfree(catalogue->processes[i].locations);
    }
    arrfree(catalogue->processes);
#define FREE_LIST(singular, plural) \
    arrfree(catalogue->plural);     \
    index_map_free(&catalogue->singular##_by_ref);
    CATALOGUE_LISTS(FREE_LIST)
    index_map_free(&catalogue->string_by_ref);
}
