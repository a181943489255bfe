/* Copies that the runtime hands to a copy engine. Those that HIP does with a kernel of its own show as kernels. */
#include "probes/hsa/collector.h"
#include "probes/hsa/hip_call.h"
#include "probes/hsa/hooks.h"
#include "probes/hsa/watches.h"

struct submission {
    struct watch *watch; /* NULL if the copy is not recorded */
    uint64_t id;
};

/* May change the signal. The runtime ignores an empty copy, and refuses one without a signal. */
static struct submission begin(struct device_copy copy, struct hsa_signal **completion)
{
    struct submission submission = {0};
    if (!copy.bytes || !*completion)
        return submission;
    if (!recorder_is_due(SPOOL_COPY) || !collector_start()) {
        watches_note_reuse(*completion);
        return submission;
    }
    copy.id = submission.id = device_work_ids(1);
    copy.caller = hip_call_describe();
    submission.watch = watch_start(completion, copy.id, 0);
    if (submission.watch)
        recorder_note(SPOOL_COPY, DEVICE_COPY, DEVICE_PAYLOAD(copy));
    return submission;
}

static int end(struct submission submission, int status)
{
    if (submission.watch && status != HSA_STATUS_SUCCESS) {
        watch_cancel(submission.watch);
        device_work_withdraw(submission.id);
    }
    return status;
}

static struct device_copy describe(void *to, hsa_handle to_agent, const void *from, hsa_handle from_agent, size_t bytes)
{
    return (struct device_copy){.bytes = bytes,
                                .source_agent = from_agent,
                                .source_address = (uintptr_t)from,
                                .destination_agent = to_agent,
                                .destination_address = (uintptr_t)to};
}

static int copy_plain(HSA_COPY_PARAMETERS)
{
    struct submission submission = begin(describe(to, to_agent, from, from_agent, bytes), &completion);
    return end(submission,
               hsa.amd_memory_async_copy(to, to_agent, from, from_agent, bytes, wait_count, waits, completion));
}

static int copy_on_engine(HSA_COPY_PARAMETERS, int engine, bool force)
{
    struct submission submission = begin(describe(to, to_agent, from, from_agent, bytes), &completion);
    return end(submission, hsa.amd_memory_async_copy_on_engine(to, to_agent, from, from_agent, bytes, wait_count, waits,
                                                               completion, engine, force));
}

static char *corner(const struct hsa_pitched_pointer *pointer, const struct hsa_extent *offset)
{
    return pointer->base + offset->x + offset->y * pointer->pitch + offset->z * pointer->slice;
}

static int copy_rectangle(const struct hsa_pitched_pointer *to, const struct hsa_extent *to_offset,
                          const struct hsa_pitched_pointer *from, const struct hsa_extent *from_offset,
                          const struct hsa_extent *extent, hsa_handle agent, int direction, uint32_t wait_count,
                          const hsa_handle *waits, struct hsa_signal *completion)
{
    struct submission submission = {0};
    if (to && to_offset && from && from_offset && extent) {
        bool to_device = direction == hsaHostToDevice || direction == hsaDeviceToDevice;
        bool from_device = direction == hsaDeviceToHost || direction == hsaDeviceToDevice;
        submission = begin(describe(corner(to, to_offset), to_device ? agent : DEVICE_HOST, corner(from, from_offset),
                                    from_device ? agent : DEVICE_HOST, (size_t)extent->x * extent->y * extent->z),
                           &completion);
    }
    return end(submission, hsa.amd_memory_async_copy_rect(to, to_offset, from, from_offset, extent, agent, direction,
                                                          wait_count, waits, completion));
}

/* All copies of a batch must share one signal, which leaves no place for the times of each. */
static int copy_batch(const void *copies, uint32_t count, uint32_t wait_count, const hsa_handle *waits)
{
    int status = hsa.amd_memory_async_batch_copy(copies, count, wait_count, waits);
    if (status == HSA_STATUS_SUCCESS && recorder_is_due(SPOOL_COPY))
        recorder_count_loss(SPOOL_LOSS_UNTIMED, count);
    return status;
}

static int keep_profiling(bool enable)
{
    (void)enable;
    return hsa.amd_profiling_async_copy_enable(true);
}

void copies_attach(struct hsa_functions *hooks)
{
    keep_profiling(true);
    hooks->amd_profiling_async_copy_enable = keep_profiling;
    hooks->amd_memory_async_copy = copy_plain;
    hooks->amd_memory_async_copy_on_engine = copy_on_engine;
    hooks->amd_memory_async_copy_rect = copy_rectangle;
    hooks->amd_memory_async_batch_copy = copy_batch;
}
