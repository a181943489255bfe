/*
 * A client of rocprofiler-sdk. The SDK intercepts the queues, so it reports the kernels too; their symbols and agents
 * are still defined by the HSA probe. It announces a kernel on the launching thread, inside the HIP call.
 */
#include "probes/counters/entry.h"
#include "probes/counters/groups.h"
#include "probes/hsa/hip_call.h"
#include "probes/hsa/kernels.h"
#include "spool/counters.h"

#include <pthread.h>

enum { VALUES_PER_NOTE = 80, REASON_SIZE = 128 };

struct kernel {
    struct registry_entry entry;
    uint64_t kernel_object;
    bool passes_filter;
    _Atomic uint64_t launches;
};

/* A kernel with counters, between its launch and its values. */
struct counted {
    uint64_t id;
    const struct counter_group *group;
};

static struct registry gpus, kernels, queues;
static counters_name_filter *filter;
static char *launch_ranges;

/* The thread's latest kernel, of which both services tell. */
static FAST_THREAD_LOCAL struct {
    uint64_t dispatch_id;
    uint64_t uncounted_id; /* 0 if it is counted, or not recorded */
    struct counted *counted;
} latest;

static void see_code(const struct rocp_event *event)
{
    if (event->operation == ROCP_CODE_OBJECT_LOAD) {
        const struct rocp_code_object *object = event->payload;
        struct counted_gpu *gpu = registry_get(&gpus, object->agent, sizeof *gpu);
        if (gpu)
            gpu->hsa_agent = object->hsa_agent;
    } else if (event->operation == ROCP_CODE_OBJECT_KERNEL_SYMBOL) {
        const struct rocp_kernel_symbol *symbol = event->payload;
        struct kernel *kernel = registry_get(&kernels, symbol->kernel_id, sizeof *kernel);
        if (kernel) {
            kernel->kernel_object = symbol->kernel_object;
            enum counters_verdict verdict = filter(rocp_text(symbol->name));
            kernel->passes_filter = verdict == COUNTERS_WANTED;
            if (verdict == COUNTERS_FILTER_GAVE_UP)
                recorder_notice("some kernels were not counted: a regular expression takes too many steps to match");
        }
    }
}

static bool is_wanted_launch(uint64_t number)
{
    for (char *at = launch_ranges; at && *at;) {
        uint64_t first = strtoull(at, &at, 10), last = *at ? strtoull(at + 1, &at, 10) : 0;
        if (first <= number && number <= last)
            return true;
    }
    return !launch_ranges;
}

/* Its key, or 0 for want of memory. */
static uint64_t define_queue(const struct rocp_dispatch *dispatch, const struct counted_gpu *gpu)
{
    static pthread_mutex_t defining = PTHREAD_MUTEX_INITIALIZER;
    struct registry_entry *queue = registry_get(&queues, dispatch->queue, sizeof *queue);
    if (queue && !registry_is_defined(queue)) {
        struct device_queue definition = {(uintptr_t)queue, gpu->hsa_agent};
        pthread_mutex_lock(&defining);
        if (!registry_is_defined(queue))
            recorder_define(SPOOL_KERNEL, DEVICE_QUEUE, DEVICE_PAYLOAD(definition), NULL);
        registry_set_defined(queue, true);
        pthread_mutex_unlock(&defining);
    }
    return (uintptr_t)queue;
}

/* Its id, or 0 if it is not recorded. */
static uint64_t note_kernel(const struct rocp_dispatch *dispatch, const struct counted_gpu *gpu, uint64_t symbol)
{
    struct device_kernel note = {
        .id = device_work_ids(1),
        .queue = gpu ? define_queue(dispatch, gpu) : 0,
        .symbol = symbol,
        .scratch_bytes = dispatch->scratch_bytes,
        .lds_bytes = dispatch->lds_bytes,
        .caller = hip_call_describe(),
    };
    for (int i = 0; i < 3; i++) {
        note.grid[i] = dispatch->grid[i];
        note.workgroup[i] = (uint16_t)dispatch->workgroup[i];
    }
    if (!note.queue)
        recorder_count_loss(SPOOL_LOSS_NO_MEMORY, 1);
    return note.queue && recorder_note(SPOOL_KERNEL, DEVICE_KERNEL, DEVICE_PAYLOAD(note)) ? note.id : 0;
}

/* Sets `latest`, for whichever service tells first. */
static void see_launch(const struct rocp_dispatch *dispatch)
{
    if (latest.dispatch_id == dispatch->dispatch_id)
        return;
    latest = (__typeof__(latest)){.dispatch_id = dispatch->dispatch_id};
    if (!recorder_is_on(SPOOL_KERNEL))
        return;
    struct counted_gpu *gpu = registry_get(&gpus, dispatch->agent, sizeof *gpu);
    struct kernel *kernel = registry_find(&kernels, dispatch->kernel_id);
    uint64_t id = note_kernel(dispatch, gpu, kernel ? kernel->kernel_object : 0);
    bool is_wanted = id && kernel && kernel->passes_filter && is_wanted_launch(++kernel->launches);
    const struct counter_group *group = is_wanted ? groups_take_turn(gpu) : NULL;
    if (group && (latest.counted = malloc(sizeof *latest.counted)))
        *latest.counted = (struct counted){id, group};
    else
        latest.uncounted_id = id;
}

static void complete(uint64_t id, uint64_t start_ns, uint64_t end_ns)
{
    struct device_done done = {id, start_ns, end_ns};
    if (start_ns && end_ns >= start_ns)
        recorder_follow_up(SPOOL_KERNEL, DEVICE_DONE, DEVICE_PAYLOAD(done));
    else
        device_work_untimed(id);
}

static void see_event(const struct rocp_event *event, uint64_t *id)
{
    const struct rocp_traced_dispatch *traced = event->payload;
    if (event->kind == ROCP_TRACING_CODE_OBJECT) {
        if (event->phase == ROCP_PHASE_ENTER)
            see_code(event);
    } else if (event->operation == ROCP_DISPATCH_ENQUEUE && event->phase == ROCP_PHASE_ENTER) {
        see_launch(&traced->dispatch);
        *id = latest.uncounted_id;
    } else if (event->operation == ROCP_DISPATCH_COMPLETE && *id) {
        complete(*id, traced->start_ns, traced->end_ns);
    }
}

static void see_record_0(struct rocp_record_0 record, uint64_t *user_data, void *unused)
{
    (void)unused;
    see_event(&record.event, user_data);
}

static void see_record_1(struct rocp_record_1 record, uint64_t *user_data, void *unused)
{
    (void)unused;
    see_event(&record.event, user_data);
}

static void choose_counters(struct rocp_counted_dispatch launch, uint64_t *config, uint64_t *user_data, void *unused)
{
    (void)unused;
    see_launch(&launch.dispatch);
    *user_data = (uintptr_t)latest.counted;
    if (latest.counted)
        *config = latest.counted->group->config;
}

/* 0 if it is not one of the group's. */
static uint64_t key_of(const struct counter_group *group, const struct rocp_counter_value *value)
{
    uint64_t counter = 0;
    sdk.query_record_counter_id(value->instance_id, &counter);
    for (size_t i = 0; i < group->count; i++)
        if (group->counters[i] == counter)
            return (uintptr_t)&group->counters[i];
    return 0;
}

/* The SDK may deliver values after it has reported the kernel's end, so a counted kernel ends here. */
static void take_values(struct rocp_counted_dispatch launch, const struct rocp_counter_value *values, size_t count,
                        uint64_t user_data, void *unused)
{
    (void)unused;
    struct counted *counted = (struct counted *)user_data;
    if (!counted)
        return;
    if (!count)
        recorder_notice("rocprofiler-sdk gave no counter values for some kernels");
    for (size_t next = 0; next < count;) {
        struct device_value note[VALUES_PER_NOTE];
        size_t used = 0;
        for (; next < count && used < VALUES_PER_NOTE; next++) {
            note[used] = (struct device_value){counted->id, key_of(counted->group, &values[next]), values[next].value};
            used += note[used].counter != 0;
        }
        recorder_follow_up(SPOOL_KERNEL, DEVICE_VALUES, note, used * sizeof *note / sizeof(uint64_t));
    }
    complete(counted->id, launch.start_ns, launch.end_ns);
    free(counted);
}

static int initialize(void (*end_early)(void), void *unused)
{
    (void)end_early, (void)unused;
    rocp_tracing_callback *see_record =
        sdk.major ? (rocp_tracing_callback *)see_record_1 : (rocp_tracing_callback *)see_record_0;
    uint64_t context = 0;
    int status = sdk.create_context(&context);
    if (status == ROCP_SUCCESS)
        status = sdk.configure_callback_tracing_service(context, ROCP_TRACING_CODE_OBJECT, NULL, 0, see_record, NULL);
    if (status == ROCP_SUCCESS)
        status =
            sdk.configure_callback_tracing_service(context, ROCP_TRACING_KERNEL_DISPATCH, NULL, 0, see_record, NULL);
    if (status == ROCP_SUCCESS)
        status = sdk.configure_callback_dispatch_counting_service(context, choose_counters, NULL, take_values, NULL);
    if (status == ROCP_SUCCESS)
        status = sdk.start_context(context);
    if (status == ROCP_SUCCESS)
        kernels_counting = COUNTING_ON;
    else
        recorder_notice("no counters (rocprofiler-sdk: %s); is another profiler counting in this process?",
                        rocp_text(sdk.get_status_string(status)));
    return 0;
}

static void finalize(void *unused)
{
    (void)unused;
}

ENTRY_POINT const struct rocp_tool *weft_counters_configure(const void *caller, counters_name_filter *name_filter)
{
    static struct rocp_tool tool = {sizeof tool, initialize, finalize, NULL};
    if (!recorder_traces(SPOOL_KERNEL) || kernels_counting != COUNTING_UNDECIDED)
        return NULL;
    kernels_counting = COUNTING_OFF;
    Dl_info where;
    void *library = dladdr(caller, &where) ? dlopen(where.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    char reason[REASON_SIZE] = "cannot find rocprofiler-sdk in the process";
    if (!library || !rocp_bind(&sdk, library, reason, sizeof reason)) {
        recorder_notice("no counters: %s", reason);
        return NULL;
    }
    const char *ranges = getenv(COUNTERS_LAUNCHES_VARIABLE);
    launch_ranges = ranges ? strdup(ranges) : NULL;
    filter = name_filter;
    return groups_prepare() ? &tool : NULL;
}
