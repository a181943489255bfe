/* Decodes ROCTx's events (spool/marker.h). */
#include "base/array.h"
#include "formats/spool/devices.h"
#include "model/vocabulary.h"
#include "spool/marker.h"

struct markers {
    struct replay *replay;
    bool silent;
    string_id mark, thread_range, process_range;
    struct map started; /* by the id that the program holds: an allocated struct span */
};

static void *markers_open(struct replay *replay)
{
    struct markers *markers = xmalloc(sizeof *markers);
    *markers = (struct markers){.replay = replay,
                                .silent = replay->control->silent_domains & SPOOL_DOMAIN_BIT(SPOOL_MARKER),
                                .mark = trace_intern(replay->trace, OPERATION_MARK),
                                .thread_range = trace_intern(replay->trace, OPERATION_PUSHED_RANGE),
                                .process_range = trace_intern(replay->trace, OPERATION_STARTED_RANGE)};
    return markers;
}

/* Without a message, the operation is the name. */
static void feed_marker(struct markers *markers, const struct span *span, string_id operation, string_id message)
{
    if (markers->silent)
        return;
    struct record *record =
        replay_feed_span(markers->replay, span, CATEGORY_MARKER_CORE_RANGE_API, message ? message : operation);
    record->operation = operation;
    record->flags |= message ? RECORD_HAS_MESSAGE : 0;
}

static void feed_call(struct markers *markers, const struct span *span)
{
    struct replay *replay = markers->replay;
    if (span->operation == SPOOL_MARKER_GET_THREAD_ID) {
        string_id name = trace_intern(replay->trace, "roctxGetThreadId");
        feed_marker(markers, span, name, name);
    } else if (span->operation > SPOOL_MARKER_RESUME) {
        replay_reject(replay);
    } else if (!markers->silent) {
        const char *name = span->operation == SPOOL_MARKER_PAUSE ? "roctxProfilerPause" : "roctxProfilerResume";
        replay_feed_span(replay, span, CATEGORY_MARKER_CONTROL_API, trace_intern(replay->trace, name));
    }
}

static void markers_span(void *state, const struct span *span)
{
    struct markers *markers = state;
    if (span->domain == SPOOL_MARKER_CALL)
        feed_call(markers, span);
    else
        feed_marker(markers, span, span->is_instant ? markers->mark : markers->thread_range, span->text);
}

static void stop_range(struct markers *markers, struct span *span, uint64_t end_ns, bool unfinished)
{
    if (!span)
        return;
    /* In a part of a trace, an old range without an end may only have lost it. */
    bool is_known =
        !unfinished || span->operation == SPOOL_MARKER_LASTING || span->start_ns >= markers->replay->from_ns;
    span->end_ns = end_ns;
    span->unfinished = unfinished;
    if (is_known && end_ns >= markers->replay->from_ns)
        feed_marker(markers, span, markers->process_range, span->text);
    free(span);
}

/* It has a parent but is nobody's: it need not nest, and may end on another thread. */
static void start_range(struct markers *markers, const struct note *note)
{
    const struct span *parent = replay_innermost(markers->replay, note->thread);
    struct span *span = xmalloc(sizeof *span);
    *span = (struct span){.operation = note->operation,
                          .text = note->text,
                          .thread = note->thread,
                          .start_ns = note->time_ns,
                          .id = replay_next_id(markers->replay),
                          .parent_id = parent ? parent->id : 0};
    map_put(&markers->started, note->payload.data[0], (uintptr_t)span);
}

static void start_or_stop(struct markers *markers, const struct note *note)
{
    struct replay *replay = markers->replay;
    uint64_t id = note->payload.data[0];
    const struct spool_marker_stop *stop = (const void *)note->payload.data;
    struct note start = *note;
    struct span *open = map_as_pointer(map_take(&markers->started, id));
    if (note->thread != NO_INDEX && open && open->operation == SPOOL_MARKER_LASTING) {
        start.operation = SPOOL_MARKER_LASTING; /* the same range, with its parent and its whole name */
        free(open);
        open = NULL;
    } else if (!open && note->thread == NO_INDEX && note->payload.words * sizeof id == sizeof *stop) {
        start.thread = replay_thread(replay, (uint32_t)stop->tid);
        start.time_ns = MIN(replay_time_ns(replay, stop->start_ticks), note->time_ns);
        start_range(markers, &start);
        open = map_as_pointer(map_take(&markers->started, id));
        open->parent_id = 0;
    }
    stop_range(markers, open, note->time_ns, false);
    if (note->thread != NO_INDEX)
        start_range(markers, &start);
}

static void give_name(struct replay *replay, const struct note *note)
{
    uint64_t subject = note->payload.data[0];
    string_id name = trace_intern(replay->trace, payload_text(note->payload, 1));
    switch (note->operation) {
    case SPOOL_MARKER_NAME_THREAD:
        replay_name_thread(replay, (uint32_t)subject, name);
        break;
    case SPOOL_MARKER_NAME_AGENT:
        devices_name_agent(devices_of(replay), subject, name);
        break;
    case SPOOL_MARKER_NAME_DEVICE:
        devices_name_hip_device(devices_of(replay), (int)subject, name);
        break;
    case SPOOL_MARKER_NAME_STREAM:
        devices_name_stream(devices_of(replay), subject, name);
        break;
    default:
        replay_reject(replay);
    }
}

static void markers_note(void *state, const struct note *note)
{
    struct markers *markers = state;
    if (!note->payload.words)
        replay_reject(markers->replay);
    else if (note->domain == SPOOL_MARKER_CALL)
        give_name(markers->replay, note);
    else
        start_or_stop(markers, note);
}

static void markers_close(void *state)
{
    struct markers *markers = state;
    for (size_t i = 0; i < markers->started.capacity; i++)
        stop_range(markers, map_as_pointer(markers->started.entries[i].value), markers->replay->end_ns, true);
    map_free(&markers->started);
    free(markers);
}

const struct decoder marker_decoder = {SPOOL_DOMAIN_BIT(SPOOL_MARKER) | SPOOL_DOMAIN_BIT(SPOOL_MARKER_CALL),
                                       markers_open, markers_span, markers_note, markers_close};
