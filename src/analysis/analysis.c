/*
 * Each record is looked at twice: as it comes, for all that needs no order; and, cut down to a step, in start order.
 */
#include "analysis/findings.h"
#include "analysis/rounds.h"
#include "base/files.h"
#include "base/key_sort.h"
#include "model/held_memory.h"
#include "model/name_totals.h"
#include "model/names.h"
#include "model/vocabulary.h"

#include <inttypes.h>

struct analyser {
    struct sink sink;
    struct sink in_order;           /* where the sorter delivers */
    struct sink *sorter, *follower; /* the first owns the second, which runs `in_order` beside its merge */
    struct study study;
    struct threads threads;
    struct rounds rounds;
    struct buffer steps;
    uint8_t *operation_kinds; /* array, by string */

    /* Of the current process. */
    uint64_t first_ns, last_ns;
    bool has_device_work;
};

enum operation_kind { KIND_UNSEEN, KIND_PLAIN, KIND_START_STOP, KIND_TASK_SWITCH };

static enum operation_kind kind_of_operation(struct analyser *analyser, string_id operation)
{
    uint8_t *kind = arrslot(analyser->operation_kinds, operation);
    if (!*kind) {
        const char *text = trace_text(analyser->study.analysis->trace, operation);
        *kind = strcmp(text, OPERATION_STARTED_RANGE) == 0 ? KIND_START_STOP
                : strcmp(text, "omp_task_schedule") == 0   ? KIND_TASK_SWITCH
                                                           : KIND_PLAIN;
    }
    return *kind;
}

static inline struct step *add_step(struct analyser *analyser, const struct record *record, enum step_type type)
{
    struct step *step = (struct step *)buffer_reserve(&analyser->steps, sizeof *step);
    analyser->steps.length += sizeof *step;
    *step = (struct step){.start_ns = record->start_ns,
                          .end_ns = record->end_ns,
                          .id = record->id,
                          .size = sizeof *step,
                          .kind = RECORD_RANGE,
                          .flags = record->flags & RECORD_UNFINISHED ? STEP_UNFINISHED : 0,
                          .type = (uint8_t)type,
                          .thread = record->thread};
    return step;
}

static void take_range(struct analyser *analyser, const struct record *range, uint32_t row, enum role role)
{
    if (range->flags & RECORD_UNFINISHED)
        endings_add_unfinished(&analyser->study.endings, (struct unfinished){.record = *range, .row = row});
    else
        endings_add_finished(&analyser->study.endings, range, row);
    struct step *step = add_step(analyser, range, STEP_HOST);
    step->row = row;
    step->site = range->site;
    /* A hang is no cost of communication. */
    step->role = (uint8_t)(role == ROLE_MPI_CALL && range->flags & RECORD_UNFINISHED ? ROLE_CALL : role);
}

/* Returns its step; NULL if it is unfinished, and so has no known times, or is of no device. */
static struct step *take_work(struct analyser *analyser, struct unfinished work, enum role role)
{
    if (work.record.flags & RECORD_UNFINISHED)
        endings_add_unfinished(&analyser->study.endings, work);
    if (work.record.flags & RECORD_UNFINISHED || work.agent == NO_INDEX || role == ROLE_NONE)
        return NULL;
    struct step *step = add_step(analyser, &work.record, STEP_DEVICE);
    step->parent_id = work.record.parent_id;
    step->row = work.row;
    step->role = (uint8_t)role;
    step->agent = work.agent;
    analyser->has_device_work = true;
    return step;
}

static void take_kernel(struct analyser *analyser, const struct kernel *kernel, uint32_t row, enum role role)
{
    struct step *step =
        take_work(analyser, (struct unfinished){kernel->record, row, kernel->agent, kernel->queue}, role);
    if (step) {
        step->range_name = kernel->range_name;
        step->flags |= step_lane_flags(kernel->stream, kernel->queue);
    }
}

static uint32_t device_or_none(const struct process *process, uint32_t agent)
{
    return process_agent_or_unknown(process, agent)->type == AGENT_CPU ? NO_INDEX : agent;
}

static void take_copy(struct analyser *analyser, const struct process *process, const struct copy *copy, uint32_t row,
                      enum role role)
{
    uint32_t agent = device_or_none(process, copy_agent(copy, role));
    if (!(copy->record.flags & RECORD_UNFINISHED))
        devices_count_copy(&analyser->study.devices, copy);
    struct step *step = take_work(analyser, (struct unfinished){copy->record, row, agent, copy->queue}, role);
    if (step) {
        step->range_name = copy->range_name;
        step->flags |= step_lane_flags(copy->stream, copy->queue);
        step->flags |= copy->bytes && copy->bytes <= SMALL_COPY_BYTES ? STEP_SMALL_COPY : 0;
    }
}

static void take_allocation(struct analyser *analyser, const struct process *process,
                            const struct allocation *allocation)
{
    if (allocation->level == LEVEL_SCRATCH || !allocation->address)
        return;
    struct step *step = add_step(analyser, &allocation->record, STEP_ALLOCATION);
    step->id = allocation->address;
    step->bytes = allocation_takes_memory(allocation) ? allocation->bytes : 0;
    step->agent = device_or_none(process, allocation->agent);
}

static void take_event(struct analyser *analyser, const struct process *process, const struct record *record)
{
    struct profile *profile = &analyser->study.profile;
    analyser->study.analysis->event_count++;
    analyser->first_ns = MIN(analyser->first_ns, record->start_ns);
    analyser->last_ns = MAX(analyser->last_ns, record->end_ns);
    if (record->kind == RECORD_INSTANT) {
        if (record->category == CATEGORY_OMPT && kind_of_operation(analyser, record->name) == KIND_TASK_SWITCH)
            add_step(analyser, record, STEP_TASK);
        return;
    }
    uint32_t row = profile_add(profile, process, record);
    enum role role = profile->states[row].role;
    bool is_on_stack = record->kind == RECORD_RANGE && role != ROLE_NONE &&
                       (role != ROLE_RANGE || kind_of_operation(analyser, record->operation) != KIND_START_STOP);
    if (is_on_stack) {
        take_range(analyser, record, row, role);
        return;
    }
    profile_add_self(profile, row, record->end_ns - record->start_ns);
    if (record->kind == RECORD_KERNEL)
        take_kernel(analyser, (const struct kernel *)record, row, role);
    else if (record->kind == RECORD_COPY)
        take_copy(analyser, process, (const struct copy *)record, row, role);
    else if (record->kind == RECORD_ALLOCATION)
        take_allocation(analyser, process, (const struct allocation *)record);
}

static void take_traffic(struct analyser *analyser, const struct process *process, const struct record *record)
{
    waits_add(&analyser->study.waits, process, record);
    if (record->kind == RECORD_COLLECTIVE) {
        uint8_t step = ((const struct collective *)record)->step;
        if (step != COLLECTIVE_BLOCKING)
            add_step(analyser, record, step == COLLECTIVE_REQUEST ? STEP_REQUEST : STEP_COMPLETION);
        return;
    }
    const struct message *message = (const struct message *)record;
    if (message->step != MESSAGE_SEND && message->step != MESSAGE_RECV)
        add_step(analyser, record, message_counts_from_start(message) ? STEP_REQUEST : STEP_COMPLETION);
}

static bool take_batch(struct sink *sink, const struct process *process, struct batch batch, struct error *err)
{
    struct analyser *analyser = (struct analyser *)sink;
    for_each_record (record, batch) {
        if (record_is_communication(record))
            take_traffic(analyser, process, record);
        else if (record->kind < RECORD_MESSAGE)
            take_event(analyser, process, record);
    }
    return waits_flush(&analyser->study.waits, process, err) &&
           sink_write(analyser->sorter, process, batch_take(&analyser->steps), err);
}

static void follow_step(struct analyser *analyser, const struct process *process, const struct step *step)
{
    struct study *study = &analyser->study;
    if (step->type == STEP_HOST) {
        const struct frame *frame = threads_enter(&analyser->threads, step);
        if (step->role == ROLE_REGION || step->role == ROLE_BARRIER)
            balance_add(&study->regions, frame, step);
    } else if (step->type == STEP_DEVICE) {
        uint32_t device = devices_add_work(&study->devices, &analyser->threads, process, step);
        if (step->role == ROLE_COLLECTIVE)
            rounds_add(&analyser->rounds, device, step);
    } else if (step->type == STEP_ALLOCATION) {
        devices_add_allocation(&study->devices, process, step);
    } else {
        struct thread_track *track = threads_advance(&analyser->threads, step->thread, step->start_ns);
        if (step->type == STEP_TASK)
            balance_note_task(&study->regions, &study->profile, &arrlast(track->frames));
        else if (step->type == STEP_REQUEST)
            track->open_requests++;
        else if (track->open_requests)
            track->open_requests--;
    }
}

static bool follow_steps(struct sink *sink, const struct process *process, struct batch batch, struct error *err)
{
    (void)err;
    struct analyser *analyser = SINK_OWNER(sink, struct analyser, in_order);
    for_each_record (record, batch)
        follow_step(analyser, process, (const struct step *)record);
    return true;
}

static bool begin_process(struct sink *sink, const struct process *process, struct error *err)
{
    (void)process, (void)err;
    struct analyser *analyser = (struct analyser *)sink;
    analyser->first_ns = UINT64_MAX;
    analyser->last_ns = 0;
    analyser->has_device_work = false;
    return true;
}

static void add_span(struct analyser *analyser, struct rank_usage *usage)
{
    struct analysis *analysis = analyser->study.analysis;
    if (analyser->first_ns > analyser->last_ns)
        return;
    usage->span_ns = analyser->last_ns - analyser->first_ns;
    analysis->run_ns = MAX(analysis->run_ns, usage->span_ns);
    analysis->first_ns = analysis->last_ns ? MIN(analysis->first_ns, analyser->first_ns) : analyser->first_ns;
    analysis->last_ns = MAX(analysis->last_ns, analyser->last_ns);
}

static bool end_process(struct sink *sink, const struct process *process, struct error *err)
{
    struct analyser *analyser = (struct analyser *)sink;
    struct study *study = &analyser->study;
    struct rank_usage *usage = &waits_blame(&study->waits, process->index)->usage;
    threads_begin(&analyser->threads, &study->profile, analyser->has_device_work);
    if (!sink_end_process(analyser->sorter, process, err) || !sink_catch_up(analyser->follower, err) ||
        !threads_end(&analyser->threads, usage, err))
        return false;
    add_span(analyser, usage);
    devices_end_process(&study->devices, usage);
    balance_end_process(&study->regions);
    endings_end_process(&study->endings, &study->profile, process, study->analysis);
    profile_end_process(&study->profile, process);
    return waits_end_process(&study->waits, process, err);
}

struct ranking {
    const struct trace *trace;
    size_t offset; /* at which an item names its process */
};

static uint64_t rank_of(const void *item, const void *context)
{
    const struct ranking *ranking = context;
    return (uint64_t)trace_process(ranking->trace, *(const uint32_t *)bytes_after(item, ranking->offset))->rank;
}

#define SORT_BY_RANK(trace, array) \
    arrsort_by_key(array, rank_of, (&(struct ranking){trace, offsetof(__typeof__(*(array)), process)}))

static bool finish(struct sink *sink, struct error *err)
{
    struct analyser *analyser = (struct analyser *)sink;
    struct study *study = &analyser->study;
    struct analysis *analysis = study->analysis;
    rounds_blame(&analyser->rounds, &study->devices, &study->profile, &study->waits);
    if (!rounds_close(&analyser->rounds, err) || !waits_finish(&study->waits, analysis, err))
        return false;
    devices_name(&study->devices, analysis->trace);
    balance_finish(&study->regions, &study->profile, analysis);
    findings_draw(study);
    devices_finish(&study->devices, analysis);
    analysis->profile = profile_finish(&study->profile);
    SORT_BY_RANK(analysis->trace, analysis->devices);
    SORT_BY_RANK(analysis->trace, analysis->ranks);
    SORT_BY_RANK(analysis->trace, analysis->open_work);
    return true;
}

static void close_analyser(struct sink *sink)
{
    struct analyser *analyser = (struct analyser *)sink;
    struct study *study = &analyser->study;
    struct error ignored;
    sink_close(analyser->sorter);
    threads_end(&analyser->threads, &(struct rank_usage){0}, &ignored);
    rounds_close(&analyser->rounds, &ignored);
    profile_free(&study->profile);
    devices_free(&study->devices);
    waits_free(&study->waits);
    balance_free(&study->regions);
    endings_free(&study->endings);
    buffer_free(&analyser->steps);
    arrfree(analyser->operation_kinds);
    free(analyser);
}

struct sink *analysis_open(struct analysis *analysis, const struct trace *trace, double threshold_percent)
{
    static const struct sink_ops ops = {begin_process, take_batch, end_process, finish, close_analyser};
    static const struct sink_ops in_order_ops = {.write = follow_steps};
    *analysis = (struct analysis){.trace = trace};
    struct analyser *analyser = xmalloc(sizeof *analyser);
    *analyser = (struct analyser){.sink = {&ops, NEED_IDS | NEED_COMMUNICATION},
                                  .in_order.ops = &in_order_ops,
                                  .study = {.analysis = analysis, .threshold = threshold_percent / 100}};
    analyser->follower = sink_on_own_thread(&analyser->in_order);
    analyser->sorter = sink_in_start_order(analyser->follower, folder_for_scratch());
    profile_init(&analyser->study.profile, trace);
    waits_init(&analyser->study.waits, trace, &analysis->matches);
    rounds_init(&analyser->rounds);
    return sink_on_own_thread(&analyser->sink);
}

void analysis_free(struct analysis *analysis)
{
    findings_free(analysis->findings);
    profile_rows_free(analysis->profile);
    for_each_in (device, analysis->devices) {
        free(device->name);
        distribution_free(&device->launch_delay);
    }
    for_each_in (work, analysis->open_work) {
        free(work->place);
        free(work->inside);
    }
    arrfree(analysis->devices);
    arrfree(analysis->copies);
    arrfree(analysis->ranks);
    arrfree(analysis->messages);
    arrfree(analysis->regions);
    arrfree(analysis->open_work);
    *analysis = (struct analysis){0};
}

void analysis_put_name(struct buffer *out, const struct trace *trace, string_id name, uint32_t site)
{
    name_totals_put_label(out, trace, &(struct name_total){.name = name, .site = site});
}

void analysis_put_agent(struct buffer *out, const struct process *process, uint32_t agent)
{
    const struct agent *found = process_agent_or_unknown(process, agent);
    bool is_typed = found->type != AGENT_UNKNOWN;
    buffer_printf(out, "%s %u", is_typed ? agent_type_name(found->type) : "Agent",
                  is_typed ? found->type_index : found->logical_index);
}

void analysis_put_process(struct buffer *out, const struct process *process)
{
    if (process->rank == NO_RANK)
        buffer_printf(out, "process %" PRIu64, process->pid);
    else
        buffer_printf(out, "rank %" PRId64, process->rank);
}
