/* The global definitions of an archive that is being read, and the processes that they make up. */
#pragma once

#include "base/array.h"
#include "base/index_map.h"
#include "formats/otf2/definitions.h"

/* Definitions refer to each other as the archive does, but for text, which is in the pool. */

struct listed_node {
    const char *name, *class_name;
    OTF2_SystemTreeNodeRef parent;
};

/* A location group: a process, or an accelerator that one uses. */
struct listed_owner {
    const char *name;
    bool is_accelerator;
    OTF2_SystemTreeNodeRef node;
    OTF2_LocationGroupRef creator;
    const char *guid; /* NULL if unknown */
    uint64_t pid;     /* 0 if unknown */
    int64_t rank;
    uint32_t process; /* while the processes are being formed */
};

struct listed_location {
    OTF2_LocationRef id;
    const char *name;
    OTF2_LocationType type;
    OTF2_LocationGroupRef owner;
    uint64_t event_count;
};

struct listed_region {
    string_id name;
    OTF2_RegionRole role;
    OTF2_Paradigm paradigm;

    /* In the trace, from first use on. */
    bool is_known, is_mpi;
    category_id category;
};

struct listed_group {
    OTF2_GroupType type;
    OTF2_GroupFlag flags;
    uint64_t *members; /* array */

    /* From first use on. */
    int32_t *ranks; /* array: of its members, in the job */
    string_id ranks_text;
};

struct listed_communicator {
    const char *name;
    OTF2_GroupRef group, other_group; /* the second of an inter-communicator */
    OTF2_CommRef parent;
};

struct listed_member {
    const char *name, *description, *unit;
    OTF2_MetricMode mode;
    double scale;
};

/* A metric class, or an instance of one. */
struct listed_metric {
    OTF2_MetricMemberRef *members; /* array */
};

struct listed_attribute {
    enum event_attribute meaning; /* EVENT_ATTRIBUTE_COUNT if it has none to weft */
};

struct listed_process {
    struct process_key key;
    const struct listed_owner *owner;
    uint32_t *accelerators, *locations; /* arrays of indices */
};

/* LIST(singular, plural) */
#define CATALOGUE_LISTS(LIST)         \
    LIST(node, nodes)                 \
    LIST(owner, owners)               \
    LIST(location, locations)         \
    LIST(region, regions)             \
    LIST(group, groups)               \
    LIST(communicator, communicators) \
    LIST(member, members)             \
    LIST(metric, metrics)             \
    LIST(attribute, attributes)

struct catalogue {
    uint64_t identity; /* of the archive */
    bool is_wefts, is_scoreps, has_known_attributes;
    uint64_t ticks_per_second, first_tick;
    struct string_pool *strings;
    struct index_map string_by_ref;
    OTF2_GroupRef mpi_locations;      /* the group whose places are the members of MPI's other groups */
    struct listed_process *processes; /* array, in order of guid */

    /* Arrays, each with a map from a reference to an index plus one. */
#define DECLARE_LIST(singular, plural) \
    struct listed_##singular *plural;  \
    struct index_map singular##_by_ref;
    CATALOGUE_LISTS(DECLARE_LIST)
};

/* catalogue_region(catalogue, ref) and so on: NULL if the archive has no such definition. */
#define DEFINE_FINDER(singular, plural)                                                                           \
    static inline struct listed_##singular *catalogue_##singular(const struct catalogue *catalogue, uint64_t ref) \
    {                                                                                                             \
        uint32_t found = index_map_get(&catalogue->singular##_by_ref, ref);                                       \
        return found ? &catalogue->plural[found - 1] : NULL;                                                      \
    }
CATALOGUE_LISTS(DEFINE_FINDER)

/* Empty if it is not defined. */
const char *catalogue_text(const struct catalogue *catalogue, OTF2_StringRef ref);

/* The process at that place of the group `mpi_locations`, or NULL. */
const struct listed_owner *catalogue_mpi_process(const struct catalogue *catalogue, uint64_t place);

/* Its text goes into `strings`, which outlives it. Call catalogue_free() whatever the result. */
bool catalogue_load(struct catalogue *catalogue, struct string_pool *strings, OTF2_Reader *reader, struct error *err);
void catalogue_free(struct catalogue *catalogue);
