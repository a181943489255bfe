/*
 * The parts of CUPTI and of the CUDA driver that weft uses, so that it builds without NVIDIA's headers. Of each
 * record, these are the leading members that all its versions from CUDA 12.0 on share.
 * tests/programs/cupti_abi.c holds this file to the real headers.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum {
    CU_OK = 0,
    CUPTI_HAS_SUBSCRIBER = 39,
};

enum { CUPTI_FIRST_VERSION = 18, CUPTI_FIRST_UNKNOWN_VERSION = 140000 }; /* 12.0 and 14.0 */

enum cupti_domain { CUPTI_DRIVER = 1, CUPTI_RUNTIME = 2, CUPTI_RESOURCE = 3 };
enum { CUPTI_CONTEXT_CREATED = 1 };
enum { CUPTI_ENTER = 0 };
enum { CUPTI_FORCED = 1 };

enum cupti_kind {
    CUPTI_COPY = 1,
    CUPTI_FILL = 2,
    CUPTI_KERNEL = 10, /* the kind that lets kernels overlap */
    CUPTI_PEER_COPY = 22,
    CUPTI_MEMORY = 49,
};

enum { CUPTI_HTOD = 1, CUPTI_DTOH = 2, CUPTI_HTOA = 3, CUPTI_ATOH = 4, CUPTI_HTOH = 9 };
enum { CUPTI_PAGEABLE = 1, CUPTI_PINNED = 2, CUPTI_DEVICE_STATIC = 6, CUPTI_MANAGED_STATIC = 7 };
enum { CUPTI_RELEASE = 2 };

enum cu_attribute {
    CU_MAX_THREADS_PER_BLOCK = 1,
    CU_MAX_GRID_X = 5,
    CU_WARP_SIZE = 10,
    CU_CLOCK_KHZ = 13,
    CU_MULTIPROCESSORS = 16,
    CU_PCI_BUS = 33,
    CU_PCI_DEVICE = 34,
    CU_THREADS_PER_MULTIPROCESSOR = 39,
    CU_COPY_ENGINES = 40,
    CU_PCI_DOMAIN = 50,
    CU_CAPABILITY_MAJOR = 75,
    CU_CAPABILITY_MINOR = 76,
    CU_SHARED_BYTES_PER_MULTIPROCESSOR = 81,
};

/* NOLINTBEGIN(readability-identifier-naming): members have NVIDIA's names, by which the test finds them. */
struct cupti_call {
    uint32_t callbackSite;
    const char *functionName;
    const void *functionParams;
    const void *functionReturnValue;
    const char *symbolName;
    void *context;
    uint32_t contextUid;
    uint64_t *correlationData;
    uint32_t correlationId;
};

struct cupti_resource {
    void *context;
};

struct cupti_kernel {
    uint32_t kind;
    uint16_t unused1, registersPerThread;
    uint32_t unused2[2];
    uint64_t start, end, completed;
    uint32_t deviceId, contextId, streamId;
    uint32_t gridX, gridY, gridZ, blockX, blockY, blockZ;
    uint32_t staticSharedMemory, dynamicSharedMemory, localMemoryPerThread, unused3;
    uint32_t correlationId;
    int64_t gridId;
    const char *name;
    uint64_t unused4[4];
    uint64_t graphNodeId;
    uint64_t unused5[2];
    uint32_t channelID;
};

struct cupti_copy {
    uint32_t kind;
    uint8_t copyKind, srcKind, dstKind, flags;
    uint64_t bytes, start, end;
    uint32_t deviceId, contextId, streamId, correlationId;
    uint64_t unused[2];
    uint64_t graphNodeId;
};

struct cupti_peer_copy {
    uint32_t kind, unused1;
    uint64_t bytes, start, end;
    uint32_t deviceId, contextId, streamId, srcDeviceId, srcContextId, dstDeviceId, dstContextId, correlationId;
    uint64_t unused2;
    uint64_t graphNodeId;
};

struct cupti_fill {
    uint32_t kind, value;
    uint64_t bytes, start, end;
    uint32_t deviceId, contextId, streamId, correlationId;
    uint16_t flags, memoryKind;
    uint64_t unused;
    uint64_t graphNodeId;
};

struct cupti_memory {
    uint32_t kind, memoryOperationType, memoryKind, correlationId;
    uint64_t address, bytes, timestamp, unused;
    uint32_t processId, deviceId, contextId, streamId;
    const char *name;
    uint32_t isAsync;
};
/* NOLINTEND(readability-identifier-naming) */

typedef void cupti_callback(void *user, uint32_t domain, uint32_t id, const void *data);
typedef void cupti_buffer_request(uint8_t **buffer, size_t *size, size_t *most_records);
typedef void cupti_buffer_return(void *context, uint32_t stream, uint8_t *buffer, size_t size, size_t used);

/* F(name without its prefix, parameters). All return a status. */
#define CUPTI_FUNCTIONS(F)                                                                          \
    F(GetVersion, (uint32_t * version))                                                             \
    F(GetResultString, (int status, const char **text))                                             \
    F(GetTimestamp, (uint64_t * ns))                                                                \
    F(Subscribe, (void **subscriber, cupti_callback *callback, void *user))                         \
    F(EnableCallback, (uint32_t enable, void *subscriber, uint32_t domain, uint32_t id))            \
    F(GetCallbackName, (uint32_t domain, uint32_t id, const char **name))                           \
    F(GetStreamIdEx, (void *context, const void *stream, uint8_t per_thread, uint32_t *id))         \
    F(ActivityRegisterCallbacks, (cupti_buffer_request * request, cupti_buffer_return * give_back)) \
    F(ActivityEnable, (uint32_t kind))                                                              \
    F(ActivityDisable, (uint32_t kind))                                                             \
    F(ActivityFlushAll, (uint32_t flags))                                                           \
    F(ActivityGetNextRecord, (uint8_t * buffer, size_t used, const uint32_t **record))              \
    F(ActivityGetNumDroppedRecords, (void *context, uint32_t stream, size_t *count))

#define CU_FUNCTIONS(F)                                            \
    F(Init, (unsigned flags))                                      \
    F(DeviceGetCount, (int *count))                                \
    F(DeviceGet, (int *device, int ordinal))                       \
    F(DeviceGetName, (char *name, int size, int device))           \
    F(DeviceGetAttribute, (int *value, int attribute, int device)) \
    F(DeviceTotalMem_v2, (size_t * bytes, int device))             \
    F(DeviceGetUuid_v2, (uint64_t uuid[2], int device))

/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define CUDA_FUNCTION_MEMBER(name, parameters) int(*name) parameters;
