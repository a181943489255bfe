#include "formats/otf2/writer.h"

#include "base/log.h"
#include "formats/otf2/communicators.h"
#include "formats/otf2/library.h"
#include "formats/otf2/locations.h"
#include "formats/otf2/mpi_events.h"
#include "formats/otf2/unify.h"
#include "model/communication.h"

#include <inttypes.h>
#include <stdio.h>

struct writer {
    struct sink sink;
    const struct trace *trace;
    const struct write_options *options;
    struct archive archive;
    struct definitions definitions;
    struct lanes lanes; /* a lane and its queue of events have the same number */
    struct locations locations;
    struct events events;
    OTF2_CommRef *communicators; /* array, by index in the process */
    struct map rankless_sends;   /* by request: left out, so that their completions must be too */
    struct last_span last;
};

static inline void leave_regions(struct writer *writer, uint64_t now_ns)
{
    while (lanes_have_ended_span(&writer->lanes, now_ns)) {
        struct closed_span span = lanes_close_span(&writer->lanes);
        mpi_events_release(&writer->events, span.lane, span.end_ns);
        if (span.tag != OTF2_UNDEFINED_REGION)
            events_add(&writer->events, span.lane, (struct event){span.end_ns, span.tag, 0, EVENT_LEAVE});
    }
}

static void add_attribute(struct writer *writer, uint32_t lane, enum event_attribute attribute, uint64_t value)
{
    events_add(&writer->events, lane, (struct event){value, attribute, 0, EVENT_ATTRIBUTE});
}

static void add_graph_node(struct writer *writer, uint32_t lane, uint64_t exec_id, uint64_t node_id)
{
    if (!exec_id)
        return;
    add_attribute(writer, lane, EVENT_ATTRIBUTE_GRAPH_EXEC_ID, exec_id);
    add_attribute(writer, lane, EVENT_ATTRIBUTE_GRAPH_NODE_ID, node_id);
}

static void add_attributes(struct writer *writer, uint32_t lane, const struct record *record)
{
    if (record->site)
        add_attribute(writer, lane, EVENT_ATTRIBUTE_SITE, definitions_find_site(&writer->definitions, record->site));
    if (record->flags & RECORD_UNFINISHED)
        add_attribute(writer, lane, EVENT_ATTRIBUTE_UNFINISHED, 1);

    if (record->kind == RECORD_KERNEL) {
        const struct kernel *kernel = (const struct kernel *)record;
        add_graph_node(writer, lane, kernel->graph_exec_id, kernel->graph_node_id);
    } else if (record->kind == RECORD_COPY) {
        const struct copy *copy = (const struct copy *)record;
        add_graph_node(writer, lane, copy->graph_exec_id, copy->graph_node_id);
    } else if (record->kind == RECORD_GRAPH_LAUNCH) {
        const struct graph_launch *launch = (const struct graph_launch *)record;
        add_attribute(writer, lane, EVENT_ATTRIBUTE_GRAPH_EXEC_ID, launch->graph_exec_id);
        add_attribute(writer, lane, EVENT_ATTRIBUTE_KERNEL_COUNT, launch->kernel_count);
    }
}

static inline uint32_t take_lane(struct writer *writer, const struct record *record, OTF2_RegionRef region)
{
    struct definitions *definitions = &writer->definitions;
    uint32_t track = locations_find_track(&writer->locations, record);
    uint32_t lane = lanes_open_span(&writer->lanes, writer->trace, record, track, region);
    if (lane == arrlenu(writer->events.queues))
        events_add_location(&writer->events, locations_describe(&writer->locations, &writer->lanes.lanes[lane]));
    mpi_events_release(&writer->events, lane, record->start_ns);
    writer->last = last_span_of(record, lane);
    definitions->first_ns = MIN(definitions->first_ns, record->start_ns);
    definitions->last_ns = MAX(definitions->last_ns, record->end_ns);
    return lane;
}

static void add_counter_value(struct writer *writer, const struct counter_sample *value)
{
    uint32_t lane = take_lane(writer, &value->record, OTF2_UNDEFINED_REGION);
    OTF2_MetricRef metric = locations_find_metric(&writer->locations, value->counter);
    OTF2_MetricValue bits = {.floating_point = value->value};
    events_add(&writer->events, lane, (struct event){bits.unsigned_int, 0, 0, EVENT_METRIC_VALUE});
    events_add(&writer->events, lane, (struct event){value->record.start_ns, metric, 0, EVENT_METRIC});
}

static void enter_region(struct writer *writer, const struct record *record)
{
    struct definitions *definitions = &writer->definitions;
    OTF2_RegionRef region = definitions_find_region(definitions, record);
    uint32_t lane = take_lane(writer, record, region);
    if (record->category == CATEGORY_MPI_API)
        definitions->locations[writer->events.queues[lane].location].calls_mpi = true;
    add_attributes(writer, lane, record);
    uint16_t category = (uint16_t)definitions->categories[trace_domain(writer->trace, record)];
    events_add(&writer->events, lane, (struct event){record->start_ns, region, category, EVENT_ENTER});
}

static bool is_rankless(const struct writer *writer, uint32_t communicator)
{
    return communicator == NO_INDEX || writer->communicators[communicator] == OTF2_UNDEFINED_COMM;
}

/* True if the archive cannot name the record's communicator. */
static bool count_if_rankless(struct writer *writer, const struct record *record)
{
    const struct message *message = (const struct message *)record;
    const struct collective *collective = (const struct collective *)record;
    if (record->kind == RECORD_COLLECTIVE) {
        if (collective->step == COLLECTIVE_REQUEST)
            return collective->communicator != NO_INDEX && is_rankless(writer, collective->communicator);
        if (!is_rankless(writer, collective->communicator))
            return false;
    } else if (!message_is_sent(message) && !message_is_received(message)) {
        return map_take(&writer->rankless_sends, message->request);
    } else if (!is_rankless(writer, message->communicator)) {
        return false;
    } else if (message->step == MESSAGE_ISEND) {
        map_put(&writer->rankless_sends, message->request, 1);
    }
    writer->definitions.rankless_count++;
    return true;
}

static void add_communication(struct writer *writer, const struct record *record)
{
    if (count_if_rankless(writer, record))
        return;
    if (!last_span_holds(&writer->last, record)) {
        struct record stand_in = record_as_range(record);
        leave_regions(writer, record->start_ns);
        take_lane(writer, &stand_in, OTF2_UNDEFINED_REGION);
    }
    struct event_queue *queue = &writer->events.queues[writer->last.lane];
    writer->definitions.locations[queue->location].calls_mpi = true;
    mpi_events_hold(queue, record, writer->communicators);
}

static bool is_left_out(const struct writer *writer, const struct record *record)
{
    return record->kind == RECORD_INSTANT ||
           (record->kind == RECORD_ALLOCATION && writer->options->layout == LAYOUT_DIRECT &&
            ((const struct allocation *)record)->level == LEVEL_SCRATCH);
}

static bool name_the_archive(const struct writer *writer, struct error *err)
{
    return error_wrap(err, "%s.otf2", writer->archive.name);
}

static bool write_batch(struct sink *sink, const struct process *process, struct batch batch, struct error *err)
{
    (void)process;
    struct writer *writer = (struct writer *)sink;
    for_each_record (record, batch) {
        if (record_is_communication(record))
            add_communication(writer, record);
        if (record_is_communication(record) || is_left_out(writer, record))
            continue;
        leave_regions(writer, record->start_ns);
        if (record->kind == RECORD_COUNTER_VALUE)
            add_counter_value(writer, (const struct counter_sample *)record);
        else
            enter_region(writer, record);
    }
    return events_relieve(&writer->events, err) || name_the_archive(writer, err);
}

static bool begin_process(struct sink *sink, const struct process *process, struct error *err)
{
    (void)err;
    struct writer *writer = (struct writer *)sink;
    writer->locations.process = process;
    writer->events.clock_offsets = process->clock_offsets;
    writer->locations.process_group = definitions_add_process(&writer->definitions, process);
    for (uint32_t i = 0; i < process->communicators.count; i++)
        arrput(writer->communicators,
               communicators_add_of_process(&writer->definitions, process_communicator(process, i)));
    return true;
}

static void forget_process(struct writer *writer)
{
    events_clear(&writer->events);
    locations_clear(&writer->locations);
    lanes_clear(&writer->lanes);
    arrfree(writer->communicators);
    map_free(&writer->rankless_sends);
    writer->last = (struct last_span){0};
}

static bool end_process(struct sink *sink, const struct process *process, struct error *err)
{
    (void)process;
    struct writer *writer = (struct writer *)sink;
    leave_regions(writer, UINT64_MAX);
    bool ok = events_write_all(&writer->events, err) || name_the_archive(writer, err);
    forget_process(writer);
    return ok;
}

static bool report_rankless(struct writer *writer, struct error *err)
{
    if (!writer->definitions.rankless_count || !team_leads(writer->options->team))
        return true;
    char count[24];
    snprintf(count, sizeof count, "%" PRIu64, writer->definitions.rankless_count);
    log_warning("%s.otf2 lacks sends, receives and collectives on communicators that reach beyond MPI_COMM_WORLD: %s; "
                "rocpd and Perfetto output have them",
                writer->archive.name, count);
    return otf2_check(OTF2_Archive_SetProperty(writer->archive.handle, "WEFT::OMITTED_MPI_EVENTS", count, true), err);
}

static bool finish(struct sink *sink, struct error *err)
{
    struct writer *writer = (struct writer *)sink;
    const struct team *team = writer->options->team;
    if (!writer->archive.handle)
        return true;
    if (team)
        definitions_unify(&writer->definitions, team);
    if (!definitions_write(&writer->definitions, &writer->archive, err) || !report_rankless(writer, err) ||
        !archive_finish(&writer->archive, err))
        return name_the_archive(writer, err);
    if (team_leads(team) && !writer->definitions.locations)
        archive_remove(&writer->archive);
    return true;
}

static void close_writer(struct sink *sink)
{
    struct writer *writer = (struct writer *)sink;
    archive_free(&writer->archive);
    forget_process(writer);
    definitions_free(&writer->definitions);
    free(writer);
}

struct sink *otf2_open_writer(const struct trace *trace, const struct destination *destination,
                              const struct write_options *options, struct error *err)
{
    static const struct sink_ops ops = {begin_process, write_batch, end_process, finish, close_writer};
    const char *folder = destination_staging_folder(destination);
    struct writer *writer = xmalloc(sizeof *writer);
    *writer = (struct writer){.sink = {&ops, NEED_COMMUNICATION | NEED_COUNTER_VALUES},
                              .trace = trace,
                              .options = options,
                              .archive = {.folder = folder,
                                          .name = xasprintf("%s_results", destination_stem(destination)),
                                          .team = options->team},
                              .locations.definitions = &writer->definitions,
                              .events = {.archive = &writer->archive, .definitions = &writer->definitions}};
    definitions_init(&writer->definitions, trace, options);
    otf2_capture_errors();
    if (options->team && !archive_open_together(&writer->archive, err)) {
        name_the_archive(writer, err);
        close_writer(&writer->sink);
        return NULL;
    }
    return sink_in_start_order(&writer->sink, folder);
}

void otf2_supersede(struct destination *destination, const struct write_options *options)
{
    (void)options;
    destination_supersede(destination, "_results.otf2");
    destination_supersede(destination, "_results.def");
    destination_supersede(destination, "_results/[0-9]*.[de][ev][ft]"); /* each location's .def and .evt */
}
