#include "probes/opencl/commands.h"

#include "probes/common/poller.h"

#include <stdatomic.h>

struct pending {
    struct pending *next;
    struct opencl_queue *queue;
    struct opencl_device *device;
    cl_event event;
    uint64_t id;
    uint64_t before_ns, after_ns; /* around the call that enqueued it, by CLOCK_MONOTONIC_RAW */
};

/* Newest first. */
static struct pending *_Atomic submitted;

/* Each command keeps the driver's event alive, so a thread that gets this far ahead of the poller collects for itself.
 */
enum { LONGEST_BACKLOG = 4096 };
static atomic_uint backlog; /* roughly: threads may miss one another's additions */

static atomic_bool is_exiting;
static atomic_flag is_collecting = ATOMIC_FLAG_INIT;

/* The rest belongs to whoever set that flag. */
static struct opencl_queue *busy_queues;
static struct completions completions;

/* How far CLOCK_BOOTTIME was ahead of CLOCK_MONOTONIC_RAW, in this pass and the one before. */
static struct lead {
    uint64_t raw_ns;
    int64_t ns;
} lead, last_lead;

static void sample_lead(void)
{
    last_lead = lead;
    uint64_t best_width_ns = UINT64_MAX;
    for (int i = 0; i < 3; i++) {
        uint64_t before_ns = spool_clock_ns(CLOCK_MONOTONIC_RAW), boot_ns = spool_clock_ns(CLOCK_BOOTTIME);
        uint64_t width_ns = spool_clock_ns(CLOCK_MONOTONIC_RAW) - before_ns;
        if (width_ns < best_width_ns) {
            best_width_ns = width_ns;
            lead = (struct lead){before_ns, (int64_t)(boot_ns - before_ns - width_ns / 2)};
        }
    }
    if (!last_lead.raw_ns)
        last_lead = lead;
}

static uint64_t to_boot_clock(uint64_t raw_ns)
{
    if (raw_ns >= lead.raw_ns || raw_ns <= last_lead.raw_ns)
        return raw_ns + (uint64_t)(raw_ns >= lead.raw_ns ? lead.ns : last_lead.ns);
    double share = (double)(raw_ns - last_lead.raw_ns) / (double)(lead.raw_ns - last_lead.raw_ns);
    return raw_ns + (uint64_t)(last_lead.ns + (int64_t)(share * (double)(lead.ns - last_lead.ns)));
}

/* A command is queued during its call, so each call bounds the offset of the device's clock. The offset stays while it
 * fits, which is at 0 for a device on the host's raw clock. Else it goes to the call's start: a call may block for long
 * after it has queued its command. */
static void align_clock(const struct pending *pending, uint64_t queued_ns)
{
    int64_t least = (int64_t)(pending->before_ns - queued_ns), most = (int64_t)(pending->after_ns - queued_ns);
    int64_t *offset = &pending->device->clock_offset_ns;
    if (*offset < least || *offset > most)
        *offset = least;
}

static bool get_time(cl_event event, cl_profiling_info name, cl_ulong *ns)
{
    return opencl.clGetEventProfilingInfo(event, name, sizeof *ns, ns, NULL) == CL_SUCCESS;
}

static bool report_times(const struct pending *pending)
{
    cl_ulong queued_ns, start_ns, end_ns;
    if (!get_time(pending->event, CL_PROFILING_COMMAND_QUEUED, &queued_ns) ||
        !get_time(pending->event, CL_PROFILING_COMMAND_START, &start_ns) ||
        !get_time(pending->event, CL_PROFILING_COMMAND_END, &end_ns) || !start_ns || end_ns < start_ns)
        return false;
    align_clock(pending, queued_ns ? queued_ns : start_ns);
    uint64_t duration_ns = end_ns - start_ns;
    uint64_t placed_ns = to_boot_clock(end_ns + (uint64_t)pending->device->clock_offset_ns) - duration_ns;

    /* A change of offset must not make commands overlap that did not. */
    struct opencl_queue *queue = pending->queue;
    if (start_ns >= queue->last_device_end_ns && placed_ns < queue->last_end_ns)
        placed_ns = queue->last_end_ns;
    queue->last_device_end_ns = end_ns;
    queue->last_end_ns = placed_ns + duration_ns;

    completions_add(&completions, (struct device_done){pending->id, placed_ns, queue->last_end_ns});
    return true;
}

static bool report_if_over(const struct pending *pending)
{
    cl_int state = CL_INVALID_EVENT;
    opencl.clGetEventInfo(pending->event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
    if (state > CL_COMPLETE)
        return false;
    if (state != CL_COMPLETE || !report_times(pending))
        device_work_untimed(pending->id);
    opencl.clReleaseEvent(pending->event);
    return true;
}

static void collect_queue(struct opencl_queue *queue, bool is_thorough)
{
    struct pending **link = &queue->first, *kept = NULL;
    for (struct pending *pending; (pending = *link);) {
        if (report_if_over(pending)) {
            *link = pending->next;
            free(pending);
        } else if (is_thorough && queue->is_out_of_order) {
            kept = pending;
            link = &pending->next;
        } else {
            return;
        }
    }
    queue->last = kept;
}

static void sort_into_queues(struct pending *newest)
{
    struct pending *oldest = NULL;
    for (struct pending *next; newest; newest = next) {
        next = newest->next;
        newest->next = oldest;
        oldest = newest;
    }
    for (struct pending *next; oldest; oldest = next) {
        struct opencl_queue *queue = oldest->queue;
        next = oldest->next;
        oldest->next = NULL;
        if (!queue->first) {
            queue->next_busy = busy_queues;
            busy_queues = queue;
        }
        *(queue->first ? &queue->last->next : &queue->first) = oldest;
        queue->last = oldest;
    }
}

static bool collect(bool is_thorough)
{
    if (atomic_flag_test_and_set(&is_collecting))
        return true;
    backlog = 0;
    sort_into_queues(atomic_exchange(&submitted, NULL));
    bool has_work = busy_queues;
    sample_lead();
    for (struct opencl_queue **link = &busy_queues, *queue; (queue = *link);) {
        collect_queue(queue, is_thorough);
        if (queue->first)
            link = &queue->next_busy;
        else
            *link = queue->next_busy;
    }
    completions_flush(&completions);
    atomic_flag_clear(&is_collecting);
    return has_work;
}

static struct poller poller = {.pass = collect};

void commands_release_finished(void)
{
    poller_flush(&poller);
}

/* The driver's own exit handlers come after this one, and must not meet the thread. The program's may still enqueue
 * and wait, and then do the collecting. */
static void stop_polling(void)
{
    is_exiting = true;
    poller_stop(&poller);
}

static cl_int after_waiting(cl_int status)
{
    if (is_exiting)
        collect(true);
    return status;
}

static void forget_parents_commands(void)
{
    submitted = NULL;
    for (; busy_queues; busy_queues = busy_queues->next_busy)
        busy_queues->first = NULL;
    completions.count = 0;
    atomic_flag_clear(&is_collecting);
}

static void prepare_polling(void)
{
    pthread_atfork(NULL, NULL, forget_parents_commands);
    atexit(stop_polling);
}

static bool start_polling(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (LIKELY(poller.owner) || is_exiting)
        return true;
    pthread_once(&once, prepare_polling);
    return poller_start(&poller);
}

struct command command_begin(struct opencl_queue *queue, cl_event *event, enum device_note note, void *payload,
                             size_t words)
{
    struct pending *pending = start_polling() ? malloc(sizeof *pending) : NULL;
    if (!pending) {
        recorder_count_loss(SPOOL_LOSS_NO_MEMORY, 1);
        return command_untimed(event);
    }
    *pending = (struct pending){.queue = queue, .device = queue->device, .id = device_work_ids(1)};
    memcpy(payload, &pending->id, sizeof pending->id);
    recorder_note(note == DEVICE_KERNEL ? SPOOL_KERNEL : SPOOL_COPY, note, payload, words);
    pending->before_ns = spool_clock_ns(CLOCK_MONOTONIC_RAW);
    return (struct command){event ? event : &pending->event, pending};
}

cl_int command_end(struct command command, cl_int status)
{
    struct pending *pending = command.pending;
    if (!pending)
        return status;
    pending->after_ns = spool_clock_ns(CLOCK_MONOTONIC_RAW);
    if (status != CL_SUCCESS) {
        device_work_withdraw(pending->id);
        free(pending);
        return status;
    }
    if (command.event != &pending->event)
        opencl.clRetainEvent(pending->event = *command.event);
    pending->next = submitted;
    while (!atomic_compare_exchange_weak(&submitted, &pending->next, pending))
        continue;
    unsigned ahead = atomic_load_explicit(&backlog, memory_order_relaxed) + 1;
    atomic_store_explicit(&backlog, ahead, memory_order_relaxed);
    if (ahead > LONGEST_BACKLOG)
        collect(false);
    return after_waiting(status);
}

static cl_int finish(cl_command_queue queue)
{
    return after_waiting(opencl.clFinish(queue));
}

static cl_int wait_for_events(cl_uint count, const cl_event *events)
{
    return after_waiting(opencl.clWaitForEvents(count, events));
}

static cl_int get_event_info(cl_event event, cl_event_info name, size_t room, void *out, size_t *size_out)
{
    if (name == CL_EVENT_REFERENCE_COUNT)
        commands_release_finished();
    return opencl.clGetEventInfo(event, name, room, out, size_out);
}

static cl_int get_context_info(cl_context context, cl_context_info name, size_t room, void *out, size_t *size_out)
{
    if (name == CL_CONTEXT_REFERENCE_COUNT)
        commands_release_finished();
    return opencl.clGetContextInfo(context, name, room, out, size_out);
}

void opencl_commands_attach(cl_icd_dispatch *hooks)
{
    hooks->clFinish = finish;
    hooks->clWaitForEvents = wait_for_events;
    hooks->clGetEventInfo = get_event_info;
    hooks->clGetContextInfo = get_context_info;
}
