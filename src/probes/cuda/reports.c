#include "probes/cuda/reports.h"

#include "probes/cuda/library.h"
#include "probes/cuda/tickets.h"
#include "recorder/recorder.h"

/* From CUPTI's clock to CLOCK_BOOTTIME. CUPTI can be given a clock, but from 12.6 to 13.0 kernels then lose times. */
static uint64_t offset_ns;

/* The offset is kept while it fits the sample, or the noise of sampling would make neighbouring kernels overlap. */
void reports_compare_clocks(void)
{
    uint64_t best_width = UINT64_MAX, least = 0;
    for (int i = 0; i < 3; i++) {
        uint64_t theirs = 0, before = spool_clock_ns(CLOCK_BOOTTIME);
        int status = cupti.GetTimestamp(&theirs);
        uint64_t width = spool_clock_ns(CLOCK_BOOTTIME) - before;
        if (status == CU_OK && width < best_width) {
            best_width = width;
            least = before - theirs;
        }
    }
    if (best_width != UINT64_MAX && offset_ns - least > best_width)
        offset_ns = least + best_width / 2;
}

static bool is_timed(uint64_t start, uint64_t end)
{
    return start && end >= start && end != UINT64_MAX;
}

static struct cuda_report make_report(uint32_t correlation, uint64_t start, uint64_t end, uint32_t stream,
                                      uint32_t device)
{
    bool has_times = is_timed(start, end);
    return (struct cuda_report){tickets_id(correlation), has_times ? start + offset_ns : 0,
                                has_times ? end + offset_ns : 0, stream, device};
}

#define REPORT_OF(record) \
    make_report((record)->correlationId, (record)->start, (record)->end, (record)->streamId, (record)->deviceId)

/* `report` is the start of the payload. */
static void write_report(enum cuda_note note, const char *name, const void *report, size_t words)
{
    if (!tickets_fell_into_pause(((const struct cuda_report *)report)->ticket))
        recorder_put(spool_long_unit(SPOOL_FOLLOW_UP, SPOOL_CUDA_WORK, false, note), RECORD_ALWAYS, name, report,
                     words);
}

static void write_kernel(const struct cupti_kernel *record)
{
    struct cuda_kernel kernel = {
        .report = REPORT_OF(record),
        .grid = {record->gridX, record->gridY, record->gridZ},
        .block = {record->blockX, record->blockY, record->blockZ},
        .static_shared_bytes = record->staticSharedMemory,
        .dynamic_shared_bytes = record->dynamicSharedMemory,
        .local_bytes = record->localMemoryPerThread,
        .registers = record->registersPerThread,
        .graph_node = (uint32_t)record->graphNodeId,
        .channel = record->channelID,
    };
    write_report(CUDA_KERNEL, record->name && *record->name ? record->name : "unnamed_kernel", DEVICE_PAYLOAD(kernel));
}

static void write_copy(enum cuda_note note, struct cuda_report report, uint64_t bytes, int32_t source,
                       int32_t destination, uint64_t graph_node)
{
    struct cuda_copy copy = {report, bytes, source, destination, (uint32_t)graph_node, 0};
    write_report(note, NULL, DEVICE_PAYLOAD(copy));
}

static int32_t place(bool is_host, uint32_t device)
{
    return is_host ? CUDA_HOST : (int32_t)device;
}

static int32_t place_of_memory(uint32_t kind, uint32_t device)
{
    return place(kind == CUPTI_PAGEABLE || kind == CUPTI_PINNED, device);
}

static void write_plain_copy(const struct cupti_copy *record)
{
    unsigned kind = record->copyKind;
    write_copy(CUDA_COPY, REPORT_OF(record), record->bytes,
               place(kind == CUPTI_HTOD || kind == CUPTI_HTOA || kind == CUPTI_HTOH, record->deviceId),
               place(kind == CUPTI_DTOH || kind == CUPTI_ATOH || kind == CUPTI_HTOH, record->deviceId),
               record->graphNodeId);
}

static void write_peer_copy(const struct cupti_peer_copy *record)
{
    write_copy(CUDA_COPY, REPORT_OF(record), record->bytes, (int32_t)record->srcDeviceId, (int32_t)record->dstDeviceId,
               record->graphNodeId);
}

static void write_fill(const struct cupti_fill *record)
{
    int32_t destination = place_of_memory(record->memoryKind, record->deviceId);
    write_copy(CUDA_FILL, REPORT_OF(record), record->bytes, destination, destination, record->graphNodeId);
}

/* A module's variables come with its code: the program does not allocate them, and a library has thousands. */
static void write_memory(const struct cupti_memory *record)
{
    if (record->memoryKind == CUPTI_DEVICE_STATIC || record->memoryKind == CUPTI_MANAGED_STATIC)
        return;
    struct cuda_memory memory = {
        make_report(record->correlationId, record->timestamp, record->timestamp,
                    record->isAsync ? record->streamId : (uint32_t)CUDA_NO_STREAM,
                    (uint32_t)place_of_memory(record->memoryKind, record->deviceId)),
        record->address,
        record->bytes,
    };
    write_report(record->memoryOperationType == CUPTI_RELEASE ? CUDA_FREE : CUDA_ALLOCATE, NULL,
                 DEVICE_PAYLOAD(memory));
}

bool reports_is_finished(const uint32_t *record)
{
    /* All kinds of work have their times in the same place. */
    const struct cupti_fill *work = (const struct cupti_fill *)record;
    bool is_work =
        *record == CUPTI_KERNEL || *record == CUPTI_COPY || *record == CUPTI_PEER_COPY || *record == CUPTI_FILL;
    return is_work ? is_timed(work->start, work->end) : *record == CUPTI_MEMORY;
}

void reports_write(const uint32_t *record)
{
    switch (*record) {
    case CUPTI_KERNEL:
        write_kernel((const struct cupti_kernel *)record);
        break;
    case CUPTI_COPY:
        write_plain_copy((const struct cupti_copy *)record);
        break;
    case CUPTI_PEER_COPY:
        write_peer_copy((const struct cupti_peer_copy *)record);
        break;
    case CUPTI_FILL:
        write_fill((const struct cupti_fill *)record);
        break;
    case CUPTI_MEMORY:
        write_memory((const struct cupti_memory *)record);
        break;
    default: /* another part of the program turned it on */
        break;
    }
}
