/* The general path for a thread's events: any clock, size, depth and level. */
#include "recorder/periods.h"
#include "recorder/process.h"
#include "recorder/thread.h"

struct event {
    struct spool_record header;
    const char *name;
    struct pieces payload;
    uint64_t ticks;
};

static size_t kept_length(const char *name)
{
    size_t length = strnlen(name, SPOOL_MAX_PAYLOAD);
    if (length < SPOOL_MAX_PAYLOAD)
        return length;
    recorder_count_loss(SPOOL_LOSS_NAME_CUT, 1);
    return SPOOL_MAX_PAYLOAD - 1;
}

/* Returns where it went; `record` is 0 if it was lost. */
static struct open_range write_event(struct recorder_thread *thread, struct recorder_level *level, struct event *event,
                                     const struct spool_control *control)
{
    struct stream *stream = &level->stream;
    size_t length = event->name ? kept_length(event->name) : 0,
           room = STREAM_APPEND_OVERHEAD + event->payload.first_size;
    struct placement placed = {.source = event->name ? stream_find_name(stream, event->name, length) : 0};
    if ((event->name && !placed.source) || !stream_has_room(stream, room)) {
        if (!thread_make_room(thread, level, room + STREAM_APPEND_OVERHEAD + length, event->ticks))
            return (struct open_range){0};
        placed.source = event->name ? stream_find_name(stream, event->name, length) : 0;

        /* The change is not the range's time. But under periods, the time that was tested is the one to keep. */
        if (event->header.type == SPOOL_BEGIN && !control->period_count)
            event->ticks = spool_ticks(control->clock);
    }

    unsigned operation = placed.source ? stream_name_number(stream, placed.source) : event->header.operation;
    uint32_t first_unit = spool_long_unit(event->header.type, event->header.domain, placed.source, operation);
    placed.record = stream_append(stream, first_unit, event->ticks, event->payload);
    if (level != thread->levels)
        placed.record = OPEN_ELSEWHERE;
    return (struct open_range){placed, stream->last_ticks};
}

static bool is_wanted(struct recorder_thread *thread, const struct recorder_level *level, struct event *event,
                      enum recorder_rule rule)
{
    if (rule == RECORD_ALWAYS)
        return true;
    uint64_t gate =
        recorder_gate(thread, event->header.domain) & ~(rule == RECORD_EVEN_IF_PAUSED ? SPOOL_GATE_PAUSED : 0);
    return !recorder_gate_is_closed(gate) && periods_admit(thread, level, &event->ticks);
}

/* Once a recorded range lies above them, nothing remembers which were left out, and their ends will be written. */
static bool write_unwritten(struct recorder_thread *thread, struct recorder_level *level, const struct event *begin)
{
    uint32_t *unwritten = &recorder_local.unwritten[spool_stack_of(begin->header.domain)];
    uint64_t count = *unwritten;
    struct event hidden = {.header = {.type = SPOOL_HIDDEN, .domain = begin->header.domain},
                           .payload = {.first = &count, .first_size = sizeof count},
                           .ticks = begin->ticks};
    if (count && write_event(thread, level, &hidden, thread->control).placed.record)
        *unwritten = 0;
    return !*unwritten;
}

static bool record(struct recorder_thread *thread, struct recorder_level *level, struct event *event,
                   enum recorder_rule rule, const struct spool_control *control)
{
    enum spool_type type = event->header.type;
    enum spool_stack stack = spool_stack_of(event->header.domain);
    struct open_range range = {0};
    recorder_take_stream(level);
    event->ticks = spool_ticks(control->clock);
    if (is_wanted(thread, level, event, rule) && (type != SPOOL_BEGIN || write_unwritten(thread, level, event)))
        range = write_event(thread, level, event, control);

    if (type == SPOOL_END && range.placed.record > OPEN_ELSEWHERE)
        recorder_time_range(thread, stack);
    if (type == SPOOL_BEGIN)
        recorder_open_range(thread, stack, range);
    else if (type == SPOOL_END)
        recorder_close_range(thread, stack);
    recorder_return_stream(level);
    return range.placed.record != 0;
}

/* A push or a bare end by the system's clock, which is every one on machines whose counter is not to be trusted. False
 * if it takes more than a short record. */
static bool put_short(struct recorder_thread *thread, enum spool_stack stack, const char *pushed)
{
    struct stream *stream = recorder_take_stream(thread->levels);
    struct placement placed = {.source = pushed ? stream_try_name(stream, pushed) : 0};
    if (!pushed || placed.source)
        placed.record = stream_try_short(stream, pushed ? SPOOL_FORM_PUSH : SPOOL_FORM_END,
                                         pushed ? stream_name_number(stream, placed.source) : stack,
                                         spool_clock_ns(CLOCK_BOOTTIME));
    if (placed.record && pushed) {
        recorder_open_range(thread, stack, (struct open_range){placed, stream->last_ticks});
    } else if (placed.record) {
        recorder_time_range(thread, stack);
        recorder_close_range(thread, stack);
    }
    recorder_return_stream(thread->levels);
    return placed.record;
}

static __attribute__((noinline, flatten)) bool put_any(uint32_t first_unit, enum recorder_rule rule, const char *name,
                                                       const void *payload, size_t words)
{
    struct event event = {.header = spool_record_at((const uint32_t[3]){first_unit}),
                          .name = name,
                          .payload = {.first = payload, .first_size = words * 8}};
    enum spool_stack stack = spool_stack_of(event.header.domain);
    if (event.header.type == SPOOL_END && !recorder_local.depth[stack])
        return false;

    struct recorder_thread *thread = thread_get();
    if (event.header.type == SPOOL_END && recorder_skip_end(event.header.domain))
        return false;
    const struct spool_control *control = thread ? thread->control : NULL;
    struct recorder_level *level = thread ? thread_free_level(thread) : NULL;
    if (control && level)
        return record(thread, level, &event, rule, control);

    if (recorder_traces(event.header.domain) && event.header.type != SPOOL_END)
        recorder_count_loss(thread ? SPOOL_LOSS_REENTERED : SPOOL_LOSS_NO_MEMORY, 1);
    if (event.header.type == SPOOL_BEGIN)
        recorder_pass_over(stack);
    else if (event.header.type == SPOOL_END && thread)
        recorder_close_range(thread, stack);
    else if (event.header.type == SPOOL_END)
        recorder_pass_out(stack);
    return false;
}

bool recorder_put(uint32_t first_unit, enum recorder_rule rule, const char *name, const void *payload, size_t words)
{
    struct spool_record header = spool_record_at((const uint32_t[3]){first_unit});
    struct recorder_thread *thread = recorder_idle_thread();
    enum spool_stack stack = spool_stack_of(header.domain);
    if (thread && rule != RECORD_ALWAYS && periods_rest(thread)) {
        if (header.type == SPOOL_BEGIN)
            recorder_pass_over(stack);
        return false;
    }
    bool is_push = header.type == SPOOL_BEGIN && header.domain == SPOOL_MARKER && name;
    if (!words && (is_push || header.type == SPOOL_END) && thread && !thread->rest_until_ticks &&
        recorder_gate(thread, header.domain) == SPOOL_GATE_SLOW_CLOCK && !recorder_local.unwritten[stack] &&
        put_short(thread, stack, name))
        return true;
    return put_any(first_unit, rule, name, payload, words);
}

bool recorder_is_in_period(void)
{
    struct recorder_thread *thread = thread_get();
    if (!thread || !thread->control || !thread->control->period_count)
        return thread && thread->control;
    struct recorder_level *level = thread_free_level(thread);
    if (!level)
        return false;
    recorder_take_stream(level);
    bool is_due = periods_admit(thread, level, &(uint64_t){spool_ticks(thread->control->clock)});
    recorder_return_stream(level);
    return is_due;
}

void recorder_follow_up(enum spool_domain domain, unsigned operation, const void *payload, size_t words)
{
    recorder_event(SPOOL_FOLLOW_UP, domain, operation, NULL, payload, words, 0);
}

void recorder_raise(uint32_t outward)
{
    struct recorder_thread *thread = recorder_local.thread;
    uint32_t top = recorder_depth(SPOOL_MARKER) - 1;
    uint64_t recorded_above = 0;
    if (!thread)
        return;
    for (uint32_t depth = top - outward + 1; depth <= top; depth++)
        recorded_above += thread->open[depth][SPOOL_STACK_MARKER].placed.record != 0;
    if (recorded_above && thread->open[top - outward][SPOOL_STACK_MARKER].placed.record)
        recorder_follow_up(SPOOL_PROCESS, SPOOL_RAISE, &recorded_above, 1);

    struct open_range raised = thread->open[top - outward][SPOOL_STACK_MARKER];
    for (uint32_t depth = top - outward; depth < top; depth++)
        thread->open[depth][SPOOL_STACK_MARKER] = thread->open[depth + 1][SPOOL_STACK_MARKER];
    thread->open[top][SPOOL_STACK_MARKER] = raised;
}

void recorder_begin_unpaused(enum spool_domain domain, unsigned operation)
{
    recorder_put(spool_long_unit(SPOOL_BEGIN, domain, false, operation), RECORD_EVEN_IF_PAUSED, NULL, NULL, 0);
}
