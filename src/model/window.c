#include "model/window.h"

#include "base/memory.h"
#include "model/relay.h"

struct window_stage {
    struct relay relay;
    struct window window;
    struct buffer kept;
};

static bool keeps(const struct window *window, const struct record *record)
{
    if (window->keeps_overlapping)
        return record->start_ns <= window->end_ns && record->end_ns >= window->start_ns;
    return record->start_ns >= window->start_ns && record->end_ns <= window->end_ns;
}

static bool window_write(struct sink *sink, const struct process *process, struct batch batch, struct error *err)
{
    struct window_stage *stage = (struct window_stage *)sink;
    for_each_record (record, batch)
        if (keeps(&stage->window, record))
            buffer_put(&stage->kept, record, record->size);
    return sink_write(stage->relay.next, process, batch_take(&stage->kept), err);
}

static void window_close(struct sink *sink)
{
    struct window_stage *stage = (struct window_stage *)sink;
    sink_close(stage->relay.next);
    buffer_free(&stage->kept);
    free(stage);
}

struct sink *sink_in_window(struct sink *next, struct window window)
{
    static const struct sink_ops ops = {relay_begin_process, window_write, relay_end_process, relay_finish,
                                        window_close};
    struct window_stage *stage = xmalloc(sizeof *stage);
    *stage = (struct window_stage){.relay = {{&ops, next->needs}, next}, .window = window};
    return &stage->relay.sink;
}

struct surveyor {
    struct sink sink;
    const struct trace *trace;
    struct survey *survey;
};

static void look_for_marker(struct marker_search *search, const struct trace *trace, const struct record *record)
{
    if (!search->message || strcmp(trace_text(trace, record->name), search->message) != 0)
        return;
    search->count++;
    search->start_ns = record->start_ns;
    search->end_ns = record->end_ns;
}

static bool survey_write(struct sink *sink, const struct process *process, struct batch batch, struct error *err)
{
    (void)process, (void)err;
    const struct surveyor *surveyor = (struct surveyor *)sink;
    struct survey *survey = surveyor->survey;
    for_each_record (record, batch) {
        survey->first_ns = survey->record_count++ ? MIN(survey->first_ns, record->start_ns) : record->start_ns;
        survey->last_ns = MAX(survey->last_ns, record->end_ns);
        if (record->flags & RECORD_HAS_MESSAGE) {
            look_for_marker(&survey->start_marker, surveyor->trace, record);
            look_for_marker(&survey->end_marker, surveyor->trace, record);
        }
    }
    return true;
}

static void survey_close(struct sink *sink)
{
    free(sink);
}

struct sink *survey_open(const struct trace *trace, struct survey *survey)
{
    static const struct sink_ops ops = {.write = survey_write, .close = survey_close};
    struct surveyor *surveyor = xmalloc(sizeof *surveyor);
    *surveyor = (struct surveyor){.sink.ops = &ops, .trace = trace, .survey = survey};
    return &surveyor->sink;
}
