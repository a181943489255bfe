#include "formats/otf2/communicators.h"

#include "base/array.h"
#include "model/communication.h"

enum { NO_TEXT = 0, ALL_LOCATIONS = 0 };

/* One record lists them all, and one damaged number can ask for billions. */
enum { MOST_ABSENT_RANKS = 1 << 20 };

OTF2_CommRef communicators_add(struct definitions *definitions, struct communicator_definition communicator)
{
    uint64_t found = map_get(&definitions->communicator_by_identity, communicator.identity);
    if (!found) {
        arrput(definitions->communicators, communicator);
        found = arrlenu(definitions->communicators);
        map_put(&definitions->communicator_by_identity, communicator.identity, found);
    }
    if (!definitions->communicators[found - 1].name)
        definitions->communicators[found - 1].name = communicator.name;
    return (OTF2_CommRef)found - 1;
}

static OTF2_StringRef copy_string(struct definitions *definitions, string_id text)
{
    return string_pool_add_text(&definitions->strings, trace_text(definitions->trace, text));
}

OTF2_CommRef communicators_add_of_process(struct definitions *definitions, const struct communicator *communicator)
{
    const struct trace *trace = definitions->trace;
    if (!communicator->members || strchr(trace_text(trace, communicator->members), '?') ||
        strchr(trace_text(trace, communicator->remote_members), '?'))
        return OTF2_UNDEFINED_COMM;
    return communicators_add(definitions,
                             (struct communicator_definition){communicator->identity, communicator->parent_identity,
                                                              copy_string(definitions, communicator->name),
                                                              copy_string(definitions, communicator->members),
                                                              copy_string(definitions, communicator->remote_members)});
}

/* Each distinct list of members becomes a group, numbered from 1. */
static void add_group(struct definitions *definitions, OTF2_StringRef members, size_t *rank_count)
{
    if (!members || map_get(&definitions->group_by_members, members))
        return;
    arrput(definitions->member_lists, members);
    map_put(&definitions->group_by_members, members, arrlenu(definitions->member_lists));
    int32_t *ranks = members_expand(string_pool_get(&definitions->strings, members)->text);
    for (size_t i = 0; i < arrlenu(ranks); i++)
        *rank_count = MAX(*rank_count, (size_t)ranks[i] + 1);
    arrfree(ranks);
}

/* They share one empty location. Each takes two files, so a job in which every rank writes an archive of its own would
 * otherwise make files by the square of its size. */
static bool add_absent_ranks(struct definitions *definitions, struct archive *archive, struct error *err)
{
    size_t first = 0, count = 0;
    OTF2_LocationRef shared = arrlenu(definitions->locations);
    for (size_t rank = arrlenu(definitions->rank_locations); rank-- > 0;) {
        if (definitions->rank_locations[rank] == OTF2_UNDEFINED_LOCATION) {
            definitions->rank_locations[rank] = shared;
            first = rank;
            count++;
        }
    }
    if (!count)
        return true;
    char *text = count == 1 ? xasprintf("rank %zu (not traced)", first)
                            : xasprintf("rank %zu and %zu more (not traced)", first, count - 1);
    OTF2_StringRef name = string_pool_add_text(&definitions->strings, text);
    free(text);
    struct location_definition location = {
        .name = name, .type = OTF2_LOCATION_TYPE_CPU_THREAD, .group = (uint32_t)arrlenu(definitions->groups)};
    struct group_definition group = {.name = name,
                                     .node = (uint32_t)arrlenu(definitions->nodes),
                                     .creator = OTF2_UNDEFINED_LOCATION_GROUP,
                                     .guid = name,
                                     .rank = (int64_t)first};
    arrput(definitions->nodes, ((struct node_definition){name, NO_TEXT, OTF2_UNDEFINED_SYSTEM_TREE_NODE}));
    arrput(definitions->groups, group);
    arrput(definitions->locations, location);
    OTF2_EvtWriter *writer = archive_open_events(archive, shared, err);
    return writer && archive_close_events(archive, writer, err);
}

bool communicators_place_ranks(struct definitions *definitions, struct archive *archive, struct error *err)
{
    size_t count = 0, most = arrlenu(definitions->groups) + MOST_ABSENT_RANKS;
    for (size_t i = 0; count <= most && i < arrlenu(definitions->communicators); i++) {
        add_group(definitions, definitions->communicators[i].members, &count);
        add_group(definitions, definitions->communicators[i].remote_members, &count);
    }
    if (count > most)
        return error_set(err,
                         "a communicator names rank %zu, but an archive may have only %d ranks that were not traced",
                         count - 1, MOST_ABSENT_RANKS);
    for (size_t rank = 0; rank < count; rank++)
        arrput(definitions->rank_locations, OTF2_UNDEFINED_LOCATION);
    for (size_t i = arrlenu(definitions->locations); i-- > 0;) {
        uint64_t rank = (uint64_t)definitions->groups[definitions->locations[i].group].rank;
        if (definitions->locations[i].calls_mpi && rank < count)
            definitions->rank_locations[rank] = i;
    }
    return add_absent_ranks(definitions, archive, err);
}

static void write_group(const struct definitions *definitions, OTF2_GlobalDefWriter *writer, OTF2_GroupRef id)
{
    int32_t *ranks = members_expand(string_pool_get(&definitions->strings, definitions->member_lists[id - 1])->text);
    uint64_t *members = xcalloc(arrlenu(ranks) + 1, sizeof *members);
    for (size_t i = 0; i < arrlenu(ranks); i++)
        members[i] = (uint64_t)ranks[i];
    OTF2_GlobalDefWriter_WriteGroup(writer, id, NO_TEXT, OTF2_GROUP_TYPE_COMM_GROUP, OTF2_PARADIGM_MPI,
                                    OTF2_GROUP_FLAG_NONE, (uint32_t)arrlenu(ranks), members);
    free(members);
    arrfree(ranks);
}

void communicators_write(const struct definitions *definitions, OTF2_GlobalDefWriter *writer)
{
    if (!definitions->communicators)
        return;
    OTF2_GlobalDefWriter_WriteGroup(writer, ALL_LOCATIONS, NO_TEXT, OTF2_GROUP_TYPE_COMM_LOCATIONS, OTF2_PARADIGM_MPI,
                                    OTF2_GROUP_FLAG_NONE, (uint32_t)arrlenu(definitions->rank_locations),
                                    definitions->rank_locations);
    for (OTF2_GroupRef id = 1; id <= arrlenu(definitions->member_lists); id++)
        write_group(definitions, writer, id);
    for (OTF2_CommRef id = 0; id < arrlenu(definitions->communicators); id++) {
        struct communicator_definition each = definitions->communicators[id];
        OTF2_GroupRef group = (OTF2_GroupRef)map_get(&definitions->group_by_members, each.members);
        OTF2_CommRef parent = (OTF2_CommRef)map_get(&definitions->communicator_by_identity, each.parent_identity) - 1;
        parent = parent < id ? parent : OTF2_UNDEFINED_COMM;
        if (each.remote_members)
            OTF2_GlobalDefWriter_WriteInterComm(
                writer, id, each.name, group,
                (OTF2_GroupRef)map_get(&definitions->group_by_members, each.remote_members), OTF2_UNDEFINED_COMM,
                OTF2_COMM_FLAG_NONE);
        else
            OTF2_GlobalDefWriter_WriteComm(writer, id, each.name, group, parent, OTF2_COMM_FLAG_NONE);
    }
}
