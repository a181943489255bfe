/*
 * Stands in for the CUDA driver, the runtime and the half of CUPTI that needs a driver. It is written to NVIDIA's
 * headers; the real CUPTI, at REAL_CUPTI, names the functions, keeps the time and steps through the records.
 *
 * Nothing runs. A kernel's function is its name, and it lasts as many microseconds as its first argument says.
 * STAND_IN holds words that change its behaviour: see has_quirk().
 */
#include <cuda_runtime_api.h>
#include <cupti_activity.h>
#include <cupti_callbacks.h>
#include <cupti_driver_cbid.h>
#include <cupti_runtime_cbid.h>
#include <cupti_version.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#ifndef REAL_CUPTI
#define REAL_CUPTI "libcupti.so.13"
#endif

#if CUPTI_API_VERSION >= 130000
typedef CUpti_ActivityKernel10 kernel_record;
typedef CUpti_ActivityMemcpy6 copy_record;
typedef CUpti_ActivityMemory4 memory_record;
#else
typedef CUpti_ActivityKernel9 kernel_record;
typedef CUpti_ActivityMemcpy5 copy_record;
typedef CUpti_ActivityMemory3 memory_record;
#endif

enum { DEVICES = 2, FIRST_STREAM_ID = 7, LAUNCH_DELAY_NS = 5000, COPY_NS = 2000, MAX_NODES = 1024, MAX_ID = 1024 };

/* All but `memory` have their start and end in the same place. */
struct work {
    size_t size;
    uint64_t duration_ns;
    union {
        CUpti_Activity any;
        kernel_record kernel;
        copy_record copy;
        CUpti_ActivityMemcpyPtoP4 peer;
        CUpti_ActivityMemset4 fill;
        memory_record memory;
    };
};

struct CUgraph_st {
    uint32_t id, count;
    struct work nodes[MAX_NODES];
};

struct CUstream_st {
    uint32_t id, device;
    uint64_t busy_until_ns;
    struct CUgraph_st *capture;
};

struct CUevent_st {
    uint64_t ns;
};

struct buffer {
    struct buffer *next;
    uint8_t *bytes, *pending;
    size_t size, used;
    uint64_t complete_ns;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct CUstream_st default_streams[DEVICES] = {{FIRST_STREAM_ID, 0}, {FIRST_STREAM_ID + 1, 1}};
static uint32_t last_stream_id = FIRST_STREAM_ID + DEVICES, last_graph_id, last_correlation;
static uint64_t busy_until_ns;
static struct buffer *buffers; /* latest first */
static size_t dropped;
static bool renumbers, drops;
static _Atomic bool kind_is_on[128], callback_is_on[CUPTI_CB_DOMAIN_RESOURCE + 1][MAX_ID];
static CUpti_CallbackFunc callback;
static CUpti_BuffersCallbackRequestFunc request_buffer;
static CUpti_BuffersCallbackCompleteFunc return_buffer;
static _Thread_local int device;

static bool has_quirk(const char *word)
{
    return getenv("STAND_IN") && strstr(getenv("STAND_IN"), word);
}

static void *real(const char *name)
{
    return dlsym(dlopen(REAL_CUPTI, RTLD_LAZY), name);
}

#define REAL(name)                                      \
    ({                                                  \
        static __typeof__(name) *function;              \
        function ? function : (function = real(#name)); \
    })

static uint64_t now_ns(void)
{
    uint64_t now;
    REAL(cuptiGetTimestamp)(&now);
    return now;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

/* CUPTI */

CUptiResult cuptiGetVersion(uint32_t *version)
{
    *version = 140000;
    return has_quirk("future") ? CUPTI_SUCCESS : REAL(cuptiGetVersion)(version);
}

CUptiResult cuptiGetResultString(CUptiResult result, const char **text)
{
    return REAL(cuptiGetResultString)(result, text);
}

CUptiResult cuptiGetTimestamp(uint64_t *ns)
{
    return REAL(cuptiGetTimestamp)(ns);
}

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain domain, uint32_t id, const char **name)
{
    return REAL(cuptiGetCallbackName)(domain, id, name);
}

CUptiResult cuptiActivityGetNextRecord(uint8_t *buffer, size_t used, CUpti_Activity **record)
{
    return REAL(cuptiActivityGetNextRecord)(buffer, used, record);
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *subscriber, CUpti_CallbackFunc function, void *user)
{
    if (has_quirk("held") || callback)
        return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
    if (has_quirk("old-driver"))
        return CUPTI_ERROR_NOT_INITIALIZED;
    callback = function;
    *subscriber = (CUpti_SubscriberHandle)&callback;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableCallback(uint32_t on, CUpti_SubscriberHandle subscriber, CUpti_CallbackDomain domain,
                                CUpti_CallbackId id)
{
    callback_is_on[domain][id] = on;
    return CUPTI_SUCCESS;
}

static struct CUstream_st *stream_of(cudaStream_t stream)
{
    return stream ? stream : &default_streams[device];
}

CUptiResult cuptiGetStreamIdEx(CUcontext context, CUstream stream, uint8_t per_thread, uint32_t *id)
{
    *id = (context && !stream ? (struct CUstream_st *)context : stream_of(stream))->id;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc request,
                                           CUpti_BuffersCallbackCompleteFunc complete)
{
    request_buffer = request;
    return_buffer = complete;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind)
{
    if (kind == CUPTI_ACTIVITY_KIND_MEMORY2 && has_quirk("no-memory"))
        return CUPTI_ERROR_NOT_COMPATIBLE;
    kind_is_on[kind] = true;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind)
{
    kind_is_on[kind] = false;
    if (has_quirk("drowsy"))
        usleep(300000);
    return CUPTI_SUCCESS;
}

int stand_in_reports_kernels(void)
{
    return kind_is_on[CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL];
}

int stand_in_is_resting(void)
{
    return !stand_in_reports_kernels() &&
           !callback_is_on[CUPTI_CB_DOMAIN_RUNTIME_API][CUPTI_RUNTIME_TRACE_CBID_cudaLaunchKernel_v7000];
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext context, uint32_t stream, size_t *count)
{
    *count = __atomic_exchange_n(&dropped, 0, __ATOMIC_RELAXED);
    return CUPTI_SUCCESS;
}

/* The client's memory gets a record only when its work has finished, or without times if the buffer is `forced` out. */
static void fill_in(const struct buffer *buffer, uint64_t now, bool forced)
{
    CUpti_Activity *record = NULL;
    bool goes_on = cuptiActivityGetNextRecord(buffer->pending, buffer->used, &record) == CUPTI_SUCCESS;
    while (goes_on) {
        kernel_record *work = (kernel_record *)record;
        bool is_running = record->kind != CUPTI_ACTIVITY_KIND_MEMORY2 && work->end > now;
        goes_on = cuptiActivityGetNextRecord(buffer->pending, buffer->used, &record) == CUPTI_SUCCESS;
        size_t from = (uint8_t *)work - buffer->pending,
               to = goes_on ? (size_t)((uint8_t *)record - buffer->pending) : buffer->used;
        if (is_running && forced)
            work->start = work->end = 0;
        if (!is_running || forced)
            memcpy(buffer->bytes + from, work, to - from);
    }
}

static void return_oldest_first(struct buffer *list, uint64_t now)
{
    if (!list)
        return;
    return_oldest_first(list->next, now);
    fill_in(list, now, true);
    return_buffer(NULL, 0, list->bytes, list->size, list->used);
    free(list->pending);
    free(list);
}

/* Unless it is forced, a buffer stays until all its work has finished. */
CUptiResult cuptiActivityFlushAll(uint32_t flags)
{
    struct buffer *taken = NULL, **last_taken = &taken;
    pthread_mutex_lock(&lock);
    uint64_t now = now_ns();
    for (struct buffer **link = &buffers, *buffer; (buffer = *link);) {
        if (buffer->complete_ns > now && !(flags & CUPTI_ACTIVITY_FLAG_FLUSH_FORCED)) {
            fill_in(buffer, now, false);
            link = &buffer->next;
            continue;
        }
        *link = buffer->next;
        *last_taken = buffer;
        *(last_taken = &buffer->next) = NULL;
    }
    pthread_mutex_unlock(&lock);
    return_oldest_first(taken, now);
    return CUPTI_SUCCESS;
}

static void put_record(const struct work *work, uint64_t complete_ns)
{
    static unsigned count;
    if (!kind_is_on[work->any.kind])
        return;
    if (drops && ++count % 10 == 0) {
        __atomic_fetch_add(&dropped, 1, __ATOMIC_RELAXED);
        return;
    }
    if (!buffers || buffers->used + work->size > buffers->size) {
        struct buffer *fresh = calloc(1, sizeof *fresh);
        request_buffer(&fresh->bytes, &fresh->size, &(size_t){0});
        if ((uintptr_t)fresh->bytes % ACTIVITY_RECORD_ALIGNMENT)
            abort();
        memset(fresh->bytes, 0, fresh->size);
        fresh->pending = malloc(fresh->size);
        fresh->next = buffers;
        buffers = fresh;
    }
    memcpy(buffers->pending + buffers->used, &work->any, work->size);
    buffers->used += work->size;
    if (complete_ns > buffers->complete_ns)
        buffers->complete_ns = complete_ns;
}

/* The driver */

CUresult cuDeviceGet(CUdevice *handle, int ordinal)
{
    *handle = ordinal;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char *name, int size, CUdevice handle)
{
    snprintf(name, size, "NVIDIA Stand-in %d", handle);
    return CUDA_SUCCESS;
}

CUresult cuDeviceTotalMem(size_t *bytes, CUdevice handle)
{
    *bytes = 80ULL << 30;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetUuid_v2(CUuuid *uuid, CUdevice handle)
{
    memset(uuid, handle + 1, sizeof *uuid);
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice handle)
{
    static const int values[CU_DEVICE_ATTRIBUTE_MAX] = {
        [CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR] = 9,
        [CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT] = 132,
        [CU_DEVICE_ATTRIBUTE_WARP_SIZE] = 32,
        [CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK] = 1024,
    };
    *value = values[attribute];
    return CUDA_SUCCESS;
}

static void start_driver(void)
{
    renumbers = has_quirk("renumber");
    drops = has_quirk("drop");
    last_correlation = has_quirk("wrap") ? UINT32_MAX - 20 : 0;
    const char *tool = getenv("CUDA_INJECTION64_PATH");
    if (tool)
        ((int (*)(void))dlsym(dlopen(tool, RTLD_LAZY), "InitializeInjection"))();
    for (int i = 0; i < DEVICES && callback_is_on[CUPTI_CB_DOMAIN_RESOURCE][CUPTI_CBID_RESOURCE_CONTEXT_CREATED]; i++)
        callback(NULL, CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CONTEXT_CREATED,
                 &(CUpti_ResourceData){.context = (CUcontext)&default_streams[i]});
}

struct call {
    CUpti_CallbackDomain domain;
    CUpti_CallbackId id;
    CUpti_CallbackData data;
    int status;
};

/* Of the call in progress. As in CUPTI, a driver call within a runtime call has the same. */
static _Thread_local uint32_t correlation, depth;

static void tell(struct call *call, CUpti_ApiCallbackSite site)
{
    call->data.callbackSite = site;
    if (callback_is_on[call->domain][call->id])
        callback(NULL, call->domain, call->id, &call->data);
}

static void enter(struct call *call)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_driver);
    if (!depth++ || renumbers)
        correlation = __atomic_add_fetch(&last_correlation, 1, __ATOMIC_RELAXED);
    call->data.correlationId = correlation;
    call->data.context = (CUcontext)&default_streams[device];
    call->data.contextUid = device + 1;
    call->data.functionReturnValue = &call->status;
    tell(call, CUPTI_API_ENTER);
}

static void leave(struct call *call)
{
    tell(call, CUPTI_API_EXIT);
    depth--;
}

/* Lasts until the end of the block. `first` is the call's first parameter. */
#define CALL(variable, domain, id, name, first)                                                        \
    __attribute__((cleanup(leave))) struct call variable = {                                           \
        domain, id, {.functionName = name, .functionParams = &(const void *){(const void *)(first)}}}; \
    enter(&variable)
#define DRIVER(name, first) CALL(inner, CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_##name, #name, first)
#define RUNTIME(name, version, first) \
    CALL(call, CUPTI_CB_DOMAIN_RUNTIME_API, CUPTI_RUNTIME_TRACE_CBID_##name##_v##version, #name, first)

#define PLACE(member)                                                                      \
    (work.member.deviceId = stream->device, work.member.streamId = stream->id,             \
     work.member.correlationId = correlation, work.member.graphId = graph ? graph->id : 0, \
     work.member.graphNodeId = graph ? (uint64_t)graph->id << 32 | node : 0, work.member.channelID = stream->id)

static void run(struct CUstream_st *stream, struct work work, const struct CUgraph_st *graph, uint32_t node)
{
    if (stream->capture) {
        stream->capture->nodes[stream->capture->count++] = work;
        return;
    }
    CUpti_ActivityKind kind = work.any.kind;
    (void)(kind == CUPTI_ACTIVITY_KIND_MEMCPY    ? PLACE(copy)
           : kind == CUPTI_ACTIVITY_KIND_MEMCPY2 ? PLACE(peer)
           : kind == CUPTI_ACTIVITY_KIND_MEMSET  ? PLACE(fill)
                                                 : PLACE(kernel));
    pthread_mutex_lock(&lock);
    uint64_t earliest = now_ns() + LAUNCH_DELAY_NS;
    work.kernel.start = earliest > stream->busy_until_ns ? earliest : stream->busy_until_ns;
    work.kernel.end = stream->busy_until_ns = work.kernel.start + work.duration_ns;
    if (work.kernel.end > busy_until_ns)
        busy_until_ns = work.kernel.end;
    put_record(&work, work.kernel.end);
    pthread_mutex_unlock(&lock);
}

static void wait_until(uint64_t ns)
{
    for (uint64_t now; (now = now_ns()) <= ns;)
        nanosleep(&(struct timespec){.tv_nsec = ns - now < 1000000 ? ns - now : 1000000}, NULL);
}

static void run_kernel(const char *name, dim3 grid, dim3 block, void **arguments, size_t shared, cudaStream_t stream)
{
    kernel_record kernel = {.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, .name = name, .registersPerThread = 16};
    kernel.gridX = grid.x, kernel.gridY = grid.y, kernel.gridZ = grid.z;
    kernel.blockX = block.x, kernel.blockY = block.y, kernel.blockZ = block.z;
    kernel.dynamicSharedMemory = shared;
    run(stream_of(stream), (struct work){sizeof kernel, *(unsigned *)arguments[0] * 1000ULL + 100, .kernel = kernel},
        NULL, 0);
}

/* As NVIDIA's libraries can, by ways that have no callback. */
void stand_in_launch_unseen(const char *name)
{
    correlation = __atomic_add_fetch(&last_correlation, 1, __ATOMIC_RELAXED);
    run_kernel(name, (dim3){1, 1, 1}, (dim3){1, 1, 1}, (void *[]){&(unsigned){0}}, 0, NULL);
}

CUresult cuInit(unsigned flags)
{
    DRIVER(cuInit, NULL);
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int *count)
{
    DRIVER(cuDeviceGetCount, count);
    *count = DEVICES;
    return CUDA_SUCCESS;
}

static void note_memory(CUpti_ActivityMemoryOperationType type, CUpti_ActivityMemoryKind kind, void *address,
                        size_t bytes)
{
    memory_record memory = {CUPTI_ACTIVITY_KIND_MEMORY2, type, kind, correlation, (uintptr_t)address, bytes, now_ns()};
    memory.deviceId = device;
    pthread_mutex_lock(&lock);
    put_record(&(struct work){sizeof memory, .memory = memory}, 0);
    pthread_mutex_unlock(&lock);
}

CUresult cuMemAlloc(CUdeviceptr *address, size_t bytes)
{
    DRIVER(cuMemAlloc_v2, address);
    *address = (uintptr_t)malloc(bytes);
    if (*address)
        note_memory(CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_ALLOCATION, CUPTI_ACTIVITY_MEMORY_KIND_DEVICE,
                    (void *)*address, bytes);
    return inner.status = *address ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

/* The runtime */

cudaError_t cudaGetDeviceCount(int *count)
{
    RUNTIME(cudaGetDeviceCount, 3020, count);
    return (cudaError_t)cuDeviceGetCount(count);
}

cudaError_t cudaSetDevice(int ordinal)
{
    RUNTIME(cudaSetDevice, 3020, NULL);
    device = ordinal;
    return cudaSuccess;
}

cudaError_t cudaGetDevice(int *ordinal)
{
    RUNTIME(cudaGetDevice, 3020, ordinal);
    *ordinal = device;
    return cudaSuccess;
}

cudaError_t cudaMalloc(void **address, size_t bytes)
{
    RUNTIME(cudaMalloc, 3020, address);
    return call.status = cuMemAlloc((CUdeviceptr *)address, bytes);
}

cudaError_t cudaMallocHost(void **address, size_t bytes)
{
    RUNTIME(cudaMallocHost, 3020, address);
    *address = malloc(bytes);
    note_memory(CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_ALLOCATION, CUPTI_ACTIVITY_MEMORY_KIND_PINNED, *address, bytes);
    return cudaSuccess;
}

cudaError_t cudaFree(void *address)
{
    RUNTIME(cudaFree, 3020, address);
    if (address)
        note_memory(CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_RELEASE, CUPTI_ACTIVITY_MEMORY_KIND_DEVICE, address, 1);
    free(address);
    return cudaSuccess;
}

cudaError_t cudaStreamCreate(cudaStream_t *stream)
{
    RUNTIME(cudaStreamCreate, 3020, stream);
    *stream = malloc(sizeof **stream);
    **stream = (struct CUstream_st){__atomic_add_fetch(&last_stream_id, 1, __ATOMIC_RELAXED), device};
    return cudaSuccess;
}

cudaError_t cudaLaunchKernel(const void *name, dim3 grid, dim3 block, void **arguments, size_t shared,
                             cudaStream_t stream)
{
    RUNTIME(cudaLaunchKernel, 7000, name);
    DRIVER(cuLaunchKernel, name);
    if (block.x > 1024)
        return call.status = inner.status = cudaErrorInvalidValue;
    run_kernel(name, grid, block, arguments, shared, stream);
    return cudaSuccess;
}

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t bytes, enum cudaMemcpyKind way, cudaStream_t stream)
{
    static const uint8_t kinds[] = {[cudaMemcpyHostToDevice] = CUPTI_ACTIVITY_MEMCPY_KIND_HTOD,
                                    [cudaMemcpyDeviceToHost] = CUPTI_ACTIVITY_MEMCPY_KIND_DTOH,
                                    [cudaMemcpyDeviceToDevice] = CUPTI_ACTIVITY_MEMCPY_KIND_DTOD};
    RUNTIME(cudaMemcpyAsync, 3020, to);
    copy_record copy = {CUPTI_ACTIVITY_KIND_MEMCPY, kinds[way], .bytes = bytes};
    if (bytes)
        run(stream_of(stream), (struct work){sizeof copy, COPY_NS, .copy = copy}, NULL, 0);
    return cudaSuccess;
}

cudaError_t cudaMemcpyPeerAsync(void *to, int to_device, const void *from, int from_device, size_t bytes,
                                cudaStream_t stream)
{
    RUNTIME(cudaMemcpyPeerAsync, 4000, to);
    CUpti_ActivityMemcpyPtoP4 peer = {CUPTI_ACTIVITY_KIND_MEMCPY2, CUPTI_ACTIVITY_MEMCPY_KIND_PTOP, .bytes = bytes,
                                      .srcDeviceId = from_device, .dstDeviceId = to_device};
    run(stream_of(stream), (struct work){sizeof peer, COPY_NS, .peer = peer}, NULL, 0);
    return cudaSuccess;
}

cudaError_t cudaMemsetAsync(void *address, int value, size_t bytes, cudaStream_t stream)
{
    RUNTIME(cudaMemsetAsync, 3020, address);
    CUpti_ActivityMemset4 fill = {CUPTI_ACTIVITY_KIND_MEMSET, value, bytes,
                                  .memoryKind = CUPTI_ACTIVITY_MEMORY_KIND_DEVICE};
    run(stream_of(stream), (struct work){sizeof fill, COPY_NS, .fill = fill}, NULL, 0);
    return cudaSuccess;
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, enum cudaStreamCaptureMode mode)
{
    RUNTIME(cudaStreamBeginCapture, 10000, stream);
    stream->capture = calloc(1, sizeof *stream->capture);
    return cudaSuccess;
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t *graph)
{
    RUNTIME(cudaStreamEndCapture, 10000, stream);
    *graph = stream->capture;
    stream->capture = NULL;
    return cudaSuccess;
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t *executable, cudaGraph_t graph, unsigned long long flags)
{
    RUNTIME(cudaGraphInstantiateWithFlags, 11040, executable);
    graph->id = ++last_graph_id;
    *executable = (cudaGraphExec_t)graph;
    return cudaSuccess;
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream)
{
    RUNTIME(cudaGraphLaunch, 10000, executable);
    DRIVER(cuGraphLaunch, executable);
    const struct CUgraph_st *graph = (cudaGraph_t)executable;
    for (uint32_t node = 0; node < graph->count; node++)
        run(stream_of(stream), graph->nodes[node], graph, node);
    return cudaSuccess;
}

cudaError_t cudaDeviceSynchronize(void)
{
    RUNTIME(cudaDeviceSynchronize, 3020, NULL);
    wait_until(__atomic_load_n(&busy_until_ns, __ATOMIC_RELAXED));
    return cudaSuccess;
}

cudaError_t cudaEventCreate(cudaEvent_t *event)
{
    *event = malloc(sizeof **event);
    return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream)
{
    uint64_t now = now_ns(), busy_until = stream_of(stream)->busy_until_ns;
    event->ns = now > busy_until ? now : busy_until;
    return cudaSuccess;
}

cudaError_t cudaEventElapsedTime(float *ms, cudaEvent_t start, cudaEvent_t end)
{
    *ms = (float)(end->ns - start->ns) / 1e6F;
    return cudaSuccess;
}

cudaError_t cudaProfilerStart(void)
{
    RUNTIME(cudaProfilerStart, 4000, NULL);
    DRIVER(cuProfilerStart, NULL);
    return cudaSuccess;
}

cudaError_t cudaProfilerStop(void)
{
    RUNTIME(cudaProfilerStop, 4000, NULL);
    DRIVER(cuProfilerStop, NULL);
    return cudaSuccess;
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
