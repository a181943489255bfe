#include "formats/spool/replay.h"

#include "base/files.h"
#include "formats/spool/merge.h"
#include "formats/spool/sites.h"
#include "spool/marker.h"
#include "spool/periods.h"

struct open_span {
    struct span span;
    size_t payload_at; /* in its stack's words */
    uint64_t hidden;   /* if not 0, this stands for that many ranges that were not recorded, and `span` is empty */
};

struct stack {
    struct open_span *spans; /* array */
    uint64_t *words;         /* array: the payloads of their begins */
    size_t confirmed;        /* after a gap, how many the next chunk has vouched for */
};

struct thread_state {
    uint32_t tid, index; /* no index until it has a record */
    string_id name;
    uint64_t last_ns;
    struct stack stacks[SPOOL_STACK_COUNT];
};

struct opened_decoder {
    const struct decoder *decoder;
    void *state;
};

struct replayer {
    struct replay replay;
    uint64_t last_id;
    uint64_t *first_id_by_text; /* array by string id: the first marker record that bore it */
    struct map thread_by_tid;
    struct thread_state **threads, **thread_by_index; /* arrays */
    uint64_t *payload; /* array: the current event's, aligned and with a zero word after it */

    /* Of the current image. */
    struct clock *clock;
    uint64_t attach_ns;
    struct spool_stretch window;   /* the collection period of the last event */
    struct opened_decoder *opened; /* array */
    struct opened_decoder by_domain[SPOOL_DOMAIN_COUNT];
};

static struct replayer *replayer_of(struct replay *replay)
{
    return (struct replayer *)replay;
}

uint64_t replay_next_id(struct replay *replay)
{
    return ++replayer_of(replay)->last_id;
}

uint64_t replay_time_ns(struct replay *replay, uint64_t ticks)
{
    return clock_ns(replayer_of(replay)->clock, ticks);
}

void replay_reject(struct replay *replay)
{
    process_add_loss(replay->process, trace_intern(replay->trace, SPOOL_DAMAGE_CAUSE), 1);
}

const char *payload_text(struct payload payload, size_t words)
{
    return words < payload.words ? (const char *)(payload.data + words) : "";
}

void *replay_decoder_state(struct replay *replay, const struct decoder *decoder)
{
    struct replayer *replayer = replayer_of(replay);
    for (size_t i = 0; i < arrlenu(replayer->opened); i++)
        if (replayer->opened[i].decoder == decoder)
            return replayer->opened[i].state;
    struct opened_decoder opened = {decoder, decoder->open(replay)};
    arrput(replayer->opened, opened);
    return opened.state;
}

static const struct opened_decoder *decoder_of(struct replayer *replayer, enum spool_domain domain)
{
    static const struct decoder none = {0};
    struct opened_decoder *known = &replayer->by_domain[domain];
    if (known->decoder)
        return known;
    known->decoder = &none;
    for (const struct decoder *const *decoder = spool_decoders; *decoder; decoder++)
        if ((*decoder)->domains & SPOOL_DOMAIN_BIT(domain))
            *known = (struct opened_decoder){*decoder, replay_decoder_state(&replayer->replay, *decoder)};
    return known;
}

static void decode_span(struct replayer *replayer, const struct span *span)
{
    if (span->end_ns < replayer->replay.from_ns)
        return;
    const struct opened_decoder *opened = decoder_of(replayer, span->domain);
    if (opened->decoder->span)
        opened->decoder->span(opened->state, span);
    else
        replay_reject(&replayer->replay);
}

struct record *replay_feed_span(struct replay *replay, const struct span *span, category_id category, string_id name)
{
    struct record *record = feed_record(replay->feed, span->is_instant ? RECORD_INSTANT : RECORD_RANGE);
    record->start_ns = span->start_ns;
    record->end_ns = MAX(span->start_ns, span->end_ns);
    record->id = span->id;
    record->parent_id = span->parent_id;
    record->flags = span->unfinished ? RECORD_UNFINISHED : 0;
    record->category = category;
    record->thread = span->thread;
    record->name = record->operation = name;
    return record;
}

static struct thread_state *thread_with_tid(struct replayer *replayer, uint32_t tid)
{
    struct thread_state *thread = map_as_pointer(map_get(&replayer->thread_by_tid, tid));
    if (!thread) {
        thread = xcalloc(1, sizeof *thread);
        thread->tid = tid;
        thread->index = NO_INDEX;
        map_put(&replayer->thread_by_tid, tid, (uintptr_t)thread);
        arrput(replayer->threads, thread);
    }
    return thread;
}

static uint32_t index_of(struct replayer *replayer, struct thread_state *thread)
{
    if (thread->index == NO_INDEX) {
        thread->index = process_add_thread(replayer->replay.process, &(struct thread){.tid = thread->tid});
        *arrslot(replayer->thread_by_index, thread->index) = thread;
    }
    return thread->index;
}

uint32_t replay_thread(struct replay *replay, uint32_t tid)
{
    return index_of(replayer_of(replay), thread_with_tid(replayer_of(replay), tid));
}

void replay_name_thread(struct replay *replay, uint32_t tid, string_id name)
{
    thread_with_tid(replayer_of(replay), tid)->name = name;
}

static const struct span *span_in(const struct stack *stack, size_t outward)
{
    for (size_t i = arrlenu(stack->spans); i-- > 0;) {
        struct open_span *open = &stack->spans[i];
        if (!open->hidden && outward-- == 0) {
            open->span.begin.data = open->span.begin.words ? stack->words + open->payload_at : NULL;
            return &open->span;
        }
    }
    return NULL;
}

static const struct span *innermost(const struct thread_state *thread)
{
    const struct span *latest = NULL;
    for (size_t i = 0; i < SPOOL_STACK_COUNT; i++) {
        const struct span *span = span_in(&thread->stacks[i], 0);
        if (span && (!latest || span->id > latest->id))
            latest = span;
    }
    return latest;
}

static const struct thread_state *thread_at(struct replay *replay, uint32_t index)
{
    static const struct thread_state no_thread = {0};
    struct thread_state **threads = replayer_of(replay)->thread_by_index;
    return index < arrlenu(threads) && threads[index] ? threads[index] : &no_thread;
}

const struct span *replay_innermost(struct replay *replay, uint32_t thread)
{
    return innermost(thread_at(replay, thread));
}

const struct span *replay_innermost_of(struct replay *replay, uint32_t thread, enum spool_stack stack, size_t outward)
{
    return span_in(&thread_at(replay, thread)->stacks[stack], outward);
}

struct origin replay_origin(struct replay *replay, uint32_t thread)
{
    const struct span *call = replay_innermost(replay, thread);
    const struct span *range = replay_innermost_of(replay, thread, SPOOL_STACK_MARKER, 0);
    string_id name = range ? range->text : 0;
    return (struct origin){.id = call ? call->id : replay_next_id(replay),
                           .parent_id = call ? call->parent_id : 0,
                           .range_name = name,
                           .external_id = name ? replayer_of(replay)->first_id_by_text[name] : 0};
}

static struct payload aligned_payload(struct replayer *replayer, const struct cursor *cursor)
{
    size_t size = cursor->record.payload_size, words = (size + 7) / 8;
    if (!words)
        return (struct payload){0};
    *arrslot(replayer->payload, words) = 0;
    replayer->payload[words - 1] = 0;
    return (struct payload){memcpy(replayer->payload, cursor->payload, size), words};
}

/* The recorder saw by the system's clock that the event lay in a window, and so an estimate from cycles that falls just
 * outside is the one that is wrong. */
static uint64_t within_window(struct replayer *replayer, uint64_t time_ns)
{
    struct spool_stretch *window = &replayer->window;
    uint64_t elapsed_ns = time_ns - MIN(time_ns, replayer->attach_ns);
    if (!replayer->replay.control->period_count || elapsed_ns - window->from_ns < window->until_ns - window->from_ns)
        return time_ns;
    struct spool_stretch stretch = spool_stretch_at(replayer->replay.control, elapsed_ns);
    if (stretch.is_window)
        *window = stretch;
    else if (stretch.from_ns && elapsed_ns - stretch.from_ns < stretch.until_ns - elapsed_ns)
        elapsed_ns = stretch.from_ns - 1;
    else if (stretch.until_ns != UINT64_MAX)
        elapsed_ns = stretch.until_ns;
    return replayer->attach_ns + elapsed_ns;
}

static void start_span(struct replayer *replayer, struct thread_state *thread, const struct cursor *cursor,
                       struct span *span, uint64_t start_ns, uint64_t parent_id)
{
    *span = (struct span){.domain = cursor->record.domain,
                          .operation = cursor->record.operation,
                          .text = cursor->text,
                          .thread = index_of(replayer, thread),
                          .start_ns = start_ns,
                          .id = ++replayer->last_id,
                          .parent_id = parent_id};
    uint64_t *first_id = arrslot(replayer->first_id_by_text, span->text);
    if (!*first_id)
        *first_id = span->id;
}

static uint64_t innermost_id(const struct thread_state *thread)
{
    const struct span *span = innermost(thread);
    return span ? span->id : 0;
}

static struct stack *stack_for(struct thread_state *thread, const struct cursor *cursor)
{
    return &thread->stacks[spool_stack_of(cursor->record.domain)];
}

static void begin(struct replayer *replayer, struct thread_state *thread, const struct cursor *cursor,
                  uint64_t start_ns, struct payload payload)
{
    struct stack *stack = stack_for(thread, cursor);
    uint64_t parent_id = innermost_id(thread);
    struct open_span *open = arraddnptr(stack->spans, 1);
    start_span(replayer, thread, cursor, &open->span, start_ns, parent_id);
    open->hidden = 0;
    open->payload_at = arrlenu(stack->words);
    open->span.begin.words = payload.words;
    if (payload.words)
        memcpy(arraddnptr(stack->words, payload.words), payload.data, payload.words * 8);
}

static void hide(struct stack *stack, uint64_t count)
{
    if (arrlenu(stack->spans) && arrlast(stack->spans).hidden)
        arrlast(stack->spans).hidden += count;
    else if (count)
        arrput(stack->spans, ((struct open_span){.hidden = count, .payload_at = arrlenu(stack->words)}));
}

static void end(struct replayer *replayer, struct stack *stack, uint64_t end_ns, struct payload payload,
                bool unfinished)
{
    /* A forked child ends ranges that its parent began. */
    if (!arrlenu(stack->spans))
        return;
    struct open_span *open = &arrlast(stack->spans);
    if (open->hidden > 1 && !unfinished) {
        open->hidden--;
        return;
    }

    /* Off the stack before it is decoded, so that the decoder sees the ranges around it. */
    stbds_header(stack->spans)->length--;
    if (open->hidden)
        return;
    open->span.end_ns = end_ns;
    open->span.end = payload;
    open->span.unfinished = unfinished;
    if (open->span.begin.words) {
        open->span.begin.data = stack->words + open->payload_at;
        stbds_header(stack->words)->length = open->payload_at;
    }
    decode_span(replayer, &open->span);
}

static void abandon_above(struct replayer *replayer, struct stack *stack, size_t depth, uint64_t end_ns)
{
    while (arrlenu(stack->spans) > depth)
        end(replayer, stack, end_ns, (struct payload){0}, true);
}

static void abandon_all(struct replayer *replayer, struct thread_state *thread, uint64_t end_ns)
{
    for (size_t i = SPOOL_STACK_COUNT; i-- > 0;)
        abandon_above(replayer, &thread->stacks[i], 0, end_ns);
}

/* After a gap, the open ranges that the next chunk carries stay open. The others ended somewhere in the gap. */
static void bridge_gap(struct replayer *replayer, struct thread_state *thread, const struct cursor *cursor,
                       struct clock *clock, struct payload payload)
{
    unsigned type = cursor->record.type;
    if (type == CURSOR_GAP_BEGIN || type == CURSOR_GAP_END) {
        for (struct stack *stack = thread->stacks; stack < thread->stacks + SPOOL_STACK_COUNT; stack++) {
            if (type == CURSOR_GAP_END)
                abandon_above(replayer, stack, stack->confirmed, thread->last_ns);
            stack->confirmed = 0;
        }
        return;
    }

    struct stack *stack = stack_for(thread, cursor);
    uint64_t start_ns =
        type == SPOOL_CARRIED ? within_window(replayer, clock_ns(clock, MIN(payload.data[0], cursor->ticks))) : 0;
    if (start_ns && stack->confirmed < arrlenu(stack->spans) &&
        stack->spans[stack->confirmed].span.start_ns == start_ns) {
        stack->confirmed++;
        return;
    }
    abandon_above(replayer, stack, stack->confirmed, thread->last_ns);
    if (type == SPOOL_CARRIED)
        begin(replayer, thread, cursor, start_ns, (struct payload){payload.data + 1, payload.words - 1});
    else
        hide(stack, payload.data[0]);
    stack->confirmed = arrlenu(stack->spans);
}

/* Pushed ranges have no payloads, which would have to move too. */
static void raise_range(struct replayer *replayer, struct stack *stack, struct payload payload)
{
    size_t count = arrlenu(stack->spans);
    if (!payload.words || payload.data[0] >= count || arrlenu(stack->words)) {
        replay_reject(&replayer->replay);
        return;
    }
    struct open_span *place = &stack->spans[count - 1 - payload.data[0]], raised = *place;
    memmove(place, place + 1, payload.data[0] * sizeof *place);
    arrlast(stack->spans) = raised;
}

/* A stream may pass from a thread that has ended to a new one. */
static void hand_over(struct replayer *replayer, struct cursor *cursor, uint32_t tid)
{
    struct thread_state *before = cursor->owner;
    if (before && before->tid != tid)
        abandon_all(replayer, before, before->last_ns);
    cursor->owner = thread_with_tid(replayer, tid);
}

static void take_note(struct replayer *replayer, struct thread_state *thread, struct cursor *cursor, uint64_t time_ns,
                      struct payload payload)
{
    struct replay *replay = &replayer->replay;
    struct note note = {cursor->record.domain, cursor->record.operation, cursor->text, NO_INDEX, time_ns, payload};
    /* What followed up such a note may be gone. A started range is known by its end. */
    if (time_ns < replay->from_ns && cursor->record.type == SPOOL_NOTE && note.domain > SPOOL_MARKER)
        return;
    if (cursor->record.type == SPOOL_NOTE && note.domain == SPOOL_MARKER)
        note.time_ns = within_window(replayer, time_ns);
    if (note.domain != SPOOL_PROCESS) {
        const struct opened_decoder *opened = decoder_of(replayer, note.domain);
        note.thread = cursor->record.type == SPOOL_NOTE ? index_of(replayer, thread) : NO_INDEX;
        if (opened->decoder->note)
            opened->decoder->note(opened->state, &note);
        else
            replay_reject(replay);
    } else if (note.operation == SPOOL_THREAD_END) {
        abandon_all(replayer, thread, time_ns);
    } else if (note.operation == SPOOL_THREAD_BEGIN && payload.words) {
        hand_over(replayer, cursor, (uint32_t)payload.data[0]);
    } else if (note.operation == SPOOL_NOTICE) {
        process_add_notice(replay->process, trace_intern(replay->trace, payload_text(payload, 0)));
    } else if (note.operation == SPOOL_RAISE) {
        raise_range(replayer, &thread->stacks[SPOOL_STACK_MARKER], payload);
    } else if (note.operation == SPOOL_MODULE) {
        sites_decoder.note(sites_of(replay), &note);
    } else {
        replay_reject(replay);
    }
}

static void take_event(struct replayer *replayer, struct cursor *cursor, struct clock *clock, uint64_t time_ns)
{
    if (!cursor->owner || (unsigned)cursor->record.type == CURSOR_GAP_BEGIN)
        hand_over(replayer, cursor, cursor->chunk->header.tid);
    struct thread_state *thread = cursor->owner;
    struct payload payload = aligned_payload(replayer, cursor);
    struct span instant;
    switch (cursor->record.type) {
    case SPOOL_BEGIN:
        begin(replayer, thread, cursor, within_window(replayer, time_ns), payload);
        break;
    case SPOOL_END:
        end(replayer, stack_for(thread, cursor), time_ns, payload, false);
        break;
    case SPOOL_INSTANT:
        time_ns = within_window(replayer, time_ns);
        start_span(replayer, thread, cursor, &instant, time_ns, innermost_id(thread));
        instant.is_instant = true;
        instant.end_ns = time_ns;
        instant.begin = payload;
        decode_span(replayer, &instant);
        break;
    case SPOOL_NOTE:
    case SPOOL_FOLLOW_UP:
        take_note(replayer, thread, cursor, time_ns, payload);
        break;
    case SPOOL_HIDDEN:
        hide(stack_for(thread, cursor), payload.data[0]);
        break;
    default:
        bridge_gap(replayer, thread, cursor, clock, payload);
        return;
    }
    thread->last_ns = time_ns;
}

static void take_lasting(struct replayer *replayer, struct spool_file *file, const struct spool_process *header)
{
    struct replay *replay = &replayer->replay;
    struct spool_lasting *slots = xcalloc(header->lasting_size + 1, 1);
    file_read_at(file->fd, slots, header->lasting_size, header->header_size - header->lasting_size);
    for (const struct spool_lasting *slot = slots; slot < slots + header->lasting_size / sizeof *slots; slot++) {
        if (!slot->key || slot->key == SPOOL_LASTING_BUSY)
            continue;
        string_id name = string_pool_add(file->strings, slot->name, strnlen(slot->name, sizeof slot->name));
        if (slot->key & SPOOL_LASTING_THREAD) {
            replay_name_thread(replay, (uint32_t)slot->tid, name);
            continue;
        }
        const struct opened_decoder *markers = decoder_of(replayer, SPOOL_MARKER);
        markers->decoder->note(markers->state, &(struct note){SPOOL_MARKER,
                                                              SPOOL_MARKER_LASTING,
                                                              name,
                                                              replay_thread(replay, (uint32_t)slot->tid),
                                                              replay_time_ns(replay, slot->ticks),
                                                              {&slot->key, 1}});
    }
    free(slots);
}

struct replayer *replayer_open(struct replay replay)
{
    struct replayer *replayer = xcalloc(1, sizeof *replayer);
    replayer->replay = replay;
    return replayer;
}

void replayer_run_image(struct replayer *replayer, struct spool_file *file, const struct spool_process *header,
                        struct clock *clock, uint64_t end_ticks)
{
    struct replay *replay = &replayer->replay;
    struct merge merge;
    uint64_t time_ns = 0, until_ticks = header->until_ticks ? header->until_ticks : UINT64_MAX;
    replayer->clock = clock;
    replayer->attach_ns = header->attached.boot_ns;
    replay->from_ns = header->from_ticks ? clock_ns(clock, header->from_ticks) + 1 : 0;
    replay->end_ns = clock_ns(clock, end_ticks);
    take_lasting(replayer, file, header);
    merge_open(&merge, file, header);
    for (struct cursor *cursor = merge_first(&merge); cursor && cursor->ticks <= until_ticks && !replay->feed->failed;
         cursor = merge_next(&merge, cursor)) {
        time_ns = clock_ns(clock, cursor->ticks);
        take_event(replayer, cursor, clock, time_ns);
    }
    merge_close(&merge);

    replay->end_ns = MAX(replay->end_ns, time_ns);
    replay->process->end_ns = MAX(replay->process->end_ns, replay->end_ns);
    /* If the recording stopped, what was open may have ended at once, so it is not stretched to the process's end. */
    bool stopped = header->losses[SPOOL_LOSS_DISK_FULL] || header->losses[SPOOL_LOSS_FILE_LIMIT] ||
                   header->losses[SPOOL_LOSS_OUT_OF_REACH];
    if (stopped && time_ns)
        replay->end_ns = time_ns;
    for (size_t i = 0; i < arrlenu(replayer->threads); i++)
        abandon_all(replayer, replayer->threads[i], stopped ? replayer->threads[i]->last_ns : replay->end_ns);

    /* Sites go last, since others may still need them. */
    for (int last = 0; last <= 1; last++)
        for (size_t i = 0; i < arrlenu(replayer->opened); i++)
            if ((replayer->opened[i].decoder == &sites_decoder) == last && replayer->opened[i].decoder->close)
                replayer->opened[i].decoder->close(replayer->opened[i].state);
    arrfree(replayer->opened);
    memset(replayer->by_domain, 0, sizeof replayer->by_domain);
}

void replayer_close(struct replayer *replayer)
{
    for (size_t i = 0; i < arrlenu(replayer->threads); i++) {
        struct thread_state *thread = replayer->threads[i];
        if (thread->index != NO_INDEX)
            process_thread(replayer->replay.process, thread->index)->name = thread->name;
        for (size_t stack = 0; stack < SPOOL_STACK_COUNT; stack++) {
            arrfree(thread->stacks[stack].spans);
            arrfree(thread->stacks[stack].words);
        }
        free(thread);
    }
    arrfree(replayer->threads);
    arrfree(replayer->thread_by_index);
    arrfree(replayer->first_id_by_text);
    arrfree(replayer->payload);
    map_free(&replayer->thread_by_tid);
    free(replayer);
}
