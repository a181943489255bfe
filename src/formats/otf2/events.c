#include "formats/otf2/events.h"

#include "base/array.h"
#include "base/scratch.h"
#include "formats/otf2/mpi_events.h"
#include "model/clock_offsets.h"

enum {
    MAX_WRITERS = 3,
    BUSY_SIZE = 32 << 10,     /* a location with this much waiting may get a writer */
    WAITING_MEMORY = 8 << 20, /* for all locations */
    READ_SIZE = 64 << 10,
};

struct spilled_events {
    uint64_t offset, size;
};

void events_add_location(struct events *events, struct location_definition location)
{
    arrput(events->queues, ((struct event_queue){.location = arrlenu(events->definitions->locations)}));
    location.clock_offsets = events->clock_offsets;
    arrput(events->definitions->locations, location);
}

static bool open_writer(struct events *events, struct event_queue *queue, struct error *err)
{
    if (!events->attributes)
        events->attributes = OTF2_AttributeList_New();
    queue->writer = archive_open_events(events->archive, queue->location, err);
    return queue->writer;
}

static inline OTF2_TimeStamp local_time(const struct events *events, uint64_t time_ns)
{
    return events->clock_offsets ? clock_offsets_undo(events->clock_offsets, time_ns) : time_ns;
}

static inline OTF2_ErrorCode write_event(const struct events *events, struct event_queue *queue, struct event event)
{
    OTF2_EvtWriter *writer = queue->writer;
    OTF2_AttributeList *attributes = events->attributes;
    if (event.kind == EVENT_LEAVE)
        return OTF2_EvtWriter_Leave(writer, NULL, local_time(events, event.value), event.subject);
    if (event.kind == EVENT_ENTER) {
        OTF2_AttributeList_AddAttribute(attributes, EVENT_ATTRIBUTE_CATEGORY, OTF2_TYPE_STRING,
                                        (OTF2_AttributeValue){.stringRef = event.category});
        return OTF2_EvtWriter_Enter(writer, attributes, local_time(events, event.value), event.subject);
    }
    if (event.kind == EVENT_OPERAND) {
        queue->operands[event.category] = event;
        return OTF2_SUCCESS;
    }
    if (event.kind == EVENT_MPI)
        return mpi_events_write(writer, local_time(events, event.value), event, queue->operands);
    if (event.kind == EVENT_METRIC)
        return OTF2_EvtWriter_Metric(writer, NULL, local_time(events, event.value), event.subject, 1,
                                     &(OTF2_Type){OTF2_TYPE_DOUBLE}, &queue->metric_value);
    if (event.kind == EVENT_METRIC_VALUE) {
        queue->metric_value.unsigned_int = event.value;
        return OTF2_SUCCESS;
    }
    return event_attribute_type(event.subject) == OTF2_TYPE_STRING
               ? OTF2_AttributeList_AddStringRef(attributes, event.subject, (OTF2_StringRef)event.value)
               : OTF2_AttributeList_AddUint64(attributes, event.subject, event.value);
}

static bool write_events(struct events *events, struct event_queue *queue, const void *bytes, size_t size,
                         struct error *err)
{
    const struct event *items = bytes;
    OTF2_ErrorCode code = OTF2_SUCCESS;
    for (size_t i = 0; code == OTF2_SUCCESS && i < size / sizeof *items; i++)
        code = write_event(events, queue, items[i]);
    return otf2_check(code, err);
}

static bool write_spilled(struct events *events, struct event_queue *queue, struct error *err)
{
    struct event piece[READ_SIZE / sizeof(struct event)];
    for (size_t i = 0; i < arrlenu(queue->spilled); i++) {
        for (uint64_t done = 0; done < queue->spilled[i].size; done += sizeof piece) {
            size_t size = MIN(sizeof piece, queue->spilled[i].size - done);
            if (!scratch_read(&events->scratch, piece, size, queue->spilled[i].offset + done, err) ||
                !write_events(events, queue, piece, size, err))
                return false;
        }
    }
    arrfree(queue->spilled);
    return true;
}

static bool write_queue(struct events *events, struct event_queue *queue, struct error *err)
{
    if (!queue->writer && !(open_writer(events, queue, err) && write_spilled(events, queue, err)))
        return false;
    size_t size = queue->waiting.length;
    queue->waiting.length = 0;
    return write_events(events, queue, queue->waiting.data, size, err);
}

static bool spill_all(struct events *events, struct error *err)
{
    struct buffer *scratch = &events->scratch;
    if (!scratch->label && !scratch_open(scratch, events->archive->folder, err))
        return false;
    for (size_t i = 0; i < arrlenu(events->queues); i++) {
        struct event_queue *queue = &events->queues[i];
        if (queue->waiting.length) {
            arrput(queue->spilled,
                   ((struct spilled_events){scratch->drained + scratch->length, queue->waiting.length}));
            buffer_put(scratch, queue->waiting.data, queue->waiting.length);
        }
        buffer_free(&queue->waiting);
    }
    return scratch_flush(scratch, err);
}

bool events_relieve(struct events *events, struct error *err)
{
    /* Looking at every queue is paid for by as many events. */
    if (events->added_since_check < arrlenu(events->queues))
        return true;
    events->added_since_check = 0;

    size_t waiting_size = 0;
    for (size_t i = 0; i < arrlenu(events->queues); i++) {
        struct event_queue *queue = &events->queues[i];
        bool is_written =
            queue->writer || (queue->waiting.length >= BUSY_SIZE && events->archive->event_writer_count < MAX_WRITERS);
        if (is_written && !write_queue(events, queue, err))
            return false;
        waiting_size += queue->waiting.length;
    }
    return waiting_size < WAITING_MEMORY || spill_all(events, err);
}

static bool complete_location(struct events *events, struct event_queue *queue, struct error *err)
{
    uint64_t *count = &events->definitions->locations[queue->location].event_count;
    return write_queue(events, queue, err) && otf2_check(OTF2_EvtWriter_GetNumberOfEvents(queue->writer, count), err) &&
           archive_close_events(events->archive, queue->writer, err);
}

/* Open writers go first, as the archive cannot renew its handle while there are any. */
bool events_write_all(struct events *events, struct error *err)
{
    for (size_t i = 0; i < arrlenu(events->queues); i++)
        if (events->queues[i].writer && !complete_location(events, &events->queues[i], err))
            return false;
    for (size_t i = 0; i < arrlenu(events->queues); i++)
        if (!events->queues[i].writer && !complete_location(events, &events->queues[i], err))
            return false;
    return true;
}

void events_clear(struct events *events)
{
    for (size_t i = 0; i < arrlenu(events->queues); i++) {
        buffer_free(&events->queues[i].waiting);
        arrfree(events->queues[i].spilled);
        mpi_events_free(&events->queues[i]);
    }
    arrfree(events->queues);
    buffer_free(&events->scratch);
    if (events->attributes)
        OTF2_AttributeList_Delete(events->attributes);
    events->attributes = NULL;
    events->added_since_check = 0;
}
