/* What the files of the reader share. A process is read one location after another, each with its own file. */
#pragma once

#include "base/index_map.h"
#include "formats/otf2/catalogue.h"
#include "model/communication.h"

/* Where a location's records belong. */
struct place {
    bool is_device;
    uint32_t thread, agent, queue, stream;
};

/* A region that has been entered. */
struct frame {
    struct record record;
    const struct listed_region *region;
    struct place place;
    uint64_t graph_exec_id, graph_node_id, kernel_count;
    size_t first_step; /* of the steps that wait for its end */
};

/* A message or collective whose call has not ended. Its record spans only itself. */
union step {
    struct record record;
    struct message message;
    struct collective collective;
};

enum { MOST_SKIPPED_KINDS = 96 };

struct reading {
    struct catalogue *catalogue;
    struct feed *feed;
    struct trace *trace;
    struct map category_by_text, site_by_text; /* from a string of the archive */
    string_id range_operation;
    bool failed;
    struct error failure;

    /* Of the current process. */
    struct process *process;
    uint64_t last_ns, last_id, last_dispatch;
    uint32_t host_agent;
    struct map threads_by_tid, agents_by_key, queues_by_id;
    struct index_map symbols_by_name;
    struct frame *left_open; /* array */
    uint64_t skipped[MOST_SKIPPED_KINDS], unentered, undefined;
    struct traffic *traffic; /* NULL until there is some */

    /* Of the current location. */
    const struct listed_location *location;
    struct place place;
    struct frame *frames; /* array */
    union step *steps;    /* array */
    struct map counters_by_member;
    struct copy *transfers; /* array: those in flight, with their matching id as id */
    uint64_t collective_begin_ns;
    bool is_in_collective;
};

/* The first parameters of every event's callback; `context` is the reading. */
#define EVENT_PARAMETERS                                                     \
    OTF2_LocationRef location __attribute__((unused)), OTF2_TimeStamp ticks, \
        uint64_t position __attribute__((unused)), void *context,            \
        OTF2_AttributeList *attributes __attribute__((unused))

/* Rounds down. Fails the reading if that is no time that a trace can hold. */
uint64_t reading_scale_time(struct reading *reading, uint64_t ticks);

/* The time of an event. */
static inline uint64_t reading_time(struct reading *reading, uint64_t ticks)
{
    bool is_plain = reading->catalogue->ticks_per_second == 1000000000 && ticks <= INT64_MAX;
    uint64_t time_ns = is_plain ? ticks : reading_scale_time(reading, ticks);
    reading->last_ns = MAX(reading->last_ns, time_ns);
    return time_ns;
}

static inline OTF2_CallbackCode reading_status(const struct reading *reading)
{
    return reading->failed || reading->feed->failed ? OTF2_CALLBACK_INTERRUPT : OTF2_CALLBACK_SUCCESS;
}

/* read_places.c */

/* Adds the process to the trace, with its host and accelerators. */
void places_begin_process(struct reading *reading, const struct listed_process *listed, const char *path);
struct place places_find(struct reading *reading, const struct listed_location *location);
uint32_t places_find_symbol(struct reading *reading, string_id name);
void places_end_process(struct reading *reading);

/* read_regions.c */

void regions_set_callbacks(OTF2_EvtReaderCallbacks *callbacks);
void regions_end_location(struct reading *reading);

/* Feeds what was never left. */
void regions_end_process(struct reading *reading);

/* read_others.c: metrics, copies, the program's name, and what is only counted. */

void others_set_callbacks(OTF2_EvtReaderCallbacks *callbacks);
void others_end_location(struct reading *reading);
void others_end_process(struct reading *reading);

/* read_traffic.c */

void traffic_set_callbacks(OTF2_EvtReaderCallbacks *callbacks);

/* Completes the steps from `first_step` on with their call, which has ended. */
void traffic_end_call(struct reading *reading, const struct record *call, size_t first_step);

/* Feeds the messages and collectives. */
void traffic_end_process(struct reading *reading);
