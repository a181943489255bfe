/* Compiles only if src/probes/cuda/abi.h agrees with NVIDIA's headers. KERNEL and so on are their newest records. */
#include "probes/cuda/abi.h"

#include <cupti_activity.h>
#include <cupti_callbacks.h>
#include <cupti_version.h>

#ifndef KERNEL
#define KERNEL CUpti_ActivityKernel9
#define MEMCPY CUpti_ActivityMemcpy5
#define MEMCPYPTOP CUpti_ActivityMemcpyPtoP4
#define MEMSET CUpti_ActivityMemset4
#define MEMORY CUpti_ActivityMemory3
#endif

#define SAME(ours, theirs) _Static_assert((long)(ours) == (long)(theirs), #ours)
#define MEMBER(ours, theirs, name)                             \
    SAME(offsetof(struct ours, name), offsetof(theirs, name)); \
    SAME(sizeof((struct ours *)0)->name, sizeof((theirs *)0)->name)
#define WORK(ours, theirs)               \
    MEMBER(ours, theirs, start);         \
    MEMBER(ours, theirs, end);           \
    MEMBER(ours, theirs, deviceId);      \
    MEMBER(ours, theirs, streamId);      \
    MEMBER(ours, theirs, correlationId); \
    MEMBER(ours, theirs, graphNodeId)

_Static_assert(CUPTI_API_VERSION >= CUPTI_FIRST_VERSION && CUPTI_API_VERSION < CUPTI_FIRST_UNKNOWN_VERSION, "version");

WORK(cupti_kernel, KERNEL);
MEMBER(cupti_kernel, KERNEL, registersPerThread);
MEMBER(cupti_kernel, KERNEL, gridX);
MEMBER(cupti_kernel, KERNEL, gridY);
MEMBER(cupti_kernel, KERNEL, gridZ);
MEMBER(cupti_kernel, KERNEL, blockX);
MEMBER(cupti_kernel, KERNEL, blockY);
MEMBER(cupti_kernel, KERNEL, blockZ);
MEMBER(cupti_kernel, KERNEL, staticSharedMemory);
MEMBER(cupti_kernel, KERNEL, dynamicSharedMemory);
MEMBER(cupti_kernel, KERNEL, localMemoryPerThread);
MEMBER(cupti_kernel, KERNEL, name);
MEMBER(cupti_kernel, KERNEL, channelID);

WORK(cupti_copy, MEMCPY);
MEMBER(cupti_copy, MEMCPY, copyKind);
MEMBER(cupti_copy, MEMCPY, bytes);

WORK(cupti_peer_copy, MEMCPYPTOP);
MEMBER(cupti_peer_copy, MEMCPYPTOP, bytes);
MEMBER(cupti_peer_copy, MEMCPYPTOP, srcDeviceId);
MEMBER(cupti_peer_copy, MEMCPYPTOP, dstDeviceId);

WORK(cupti_fill, MEMSET);
MEMBER(cupti_fill, MEMSET, bytes);
MEMBER(cupti_fill, MEMSET, memoryKind);

MEMBER(cupti_memory, MEMORY, memoryOperationType);
MEMBER(cupti_memory, MEMORY, memoryKind);
MEMBER(cupti_memory, MEMORY, correlationId);
MEMBER(cupti_memory, MEMORY, address);
MEMBER(cupti_memory, MEMORY, bytes);
MEMBER(cupti_memory, MEMORY, timestamp);
MEMBER(cupti_memory, MEMORY, deviceId);
MEMBER(cupti_memory, MEMORY, streamId);
MEMBER(cupti_memory, MEMORY, isAsync);

MEMBER(cupti_call, CUpti_CallbackData, callbackSite);
MEMBER(cupti_call, CUpti_CallbackData, functionName);
MEMBER(cupti_call, CUpti_CallbackData, functionParams);
MEMBER(cupti_call, CUpti_CallbackData, functionReturnValue);
MEMBER(cupti_call, CUpti_CallbackData, context);
MEMBER(cupti_call, CUpti_CallbackData, contextUid);
MEMBER(cupti_call, CUpti_CallbackData, correlationId);
MEMBER(cupti_resource, CUpti_ResourceData, context);

SAME(CUPTI_HAS_SUBSCRIBER, CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED);
SAME(CUPTI_DRIVER, CUPTI_CB_DOMAIN_DRIVER_API);
SAME(CUPTI_RUNTIME, CUPTI_CB_DOMAIN_RUNTIME_API);
SAME(CUPTI_RESOURCE, CUPTI_CB_DOMAIN_RESOURCE);
SAME(CUPTI_CONTEXT_CREATED, CUPTI_CBID_RESOURCE_CONTEXT_CREATED);
SAME(CUPTI_ENTER, CUPTI_API_ENTER);
SAME(CUPTI_FORCED, CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
SAME(CUPTI_COPY, CUPTI_ACTIVITY_KIND_MEMCPY);
SAME(CUPTI_FILL, CUPTI_ACTIVITY_KIND_MEMSET);
SAME(CUPTI_KERNEL, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
SAME(CUPTI_PEER_COPY, CUPTI_ACTIVITY_KIND_MEMCPY2);
SAME(CUPTI_MEMORY, CUPTI_ACTIVITY_KIND_MEMORY2);
SAME(CUPTI_HTOD, CUPTI_ACTIVITY_MEMCPY_KIND_HTOD);
SAME(CUPTI_DTOH, CUPTI_ACTIVITY_MEMCPY_KIND_DTOH);
SAME(CUPTI_HTOA, CUPTI_ACTIVITY_MEMCPY_KIND_HTOA);
SAME(CUPTI_ATOH, CUPTI_ACTIVITY_MEMCPY_KIND_ATOH);
SAME(CUPTI_HTOH, CUPTI_ACTIVITY_MEMCPY_KIND_HTOH);
SAME(CUPTI_PAGEABLE, CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE);
SAME(CUPTI_PINNED, CUPTI_ACTIVITY_MEMORY_KIND_PINNED);
SAME(CUPTI_DEVICE_STATIC, CUPTI_ACTIVITY_MEMORY_KIND_DEVICE_STATIC);
SAME(CUPTI_MANAGED_STATIC, CUPTI_ACTIVITY_MEMORY_KIND_MANAGED_STATIC);
SAME(CUPTI_RELEASE, CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_RELEASE);

SAME(CU_MAX_THREADS_PER_BLOCK, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
SAME(CU_MAX_GRID_X, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X);
SAME(CU_WARP_SIZE, CU_DEVICE_ATTRIBUTE_WARP_SIZE);
SAME(CU_CLOCK_KHZ, CU_DEVICE_ATTRIBUTE_CLOCK_RATE);
SAME(CU_MULTIPROCESSORS, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
SAME(CU_PCI_BUS, CU_DEVICE_ATTRIBUTE_PCI_BUS_ID);
SAME(CU_PCI_DEVICE, CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID);
SAME(CU_PCI_DOMAIN, CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID);
SAME(CU_THREADS_PER_MULTIPROCESSOR, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR);
SAME(CU_COPY_ENGINES, CU_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT);
SAME(CU_CAPABILITY_MAJOR, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
SAME(CU_CAPABILITY_MINOR, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
SAME(CU_SHARED_BYTES_PER_MULTIPROCESSOR, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR);
