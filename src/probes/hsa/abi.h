/*
 * The little of the HSA runtime's binary interface that the device side uses, so that building needs no ROCm. Tests
 * hold it against the runtime's headers. Handles are plain words: they are passed as the runtime's structs are.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* clang-format off */
#define HSA_CONSTANTS(C) \
    C(HSA_STATUS_SUCCESS, 0) \
    C(HSA_SYSTEM_INFO_TIMESTAMP_FREQUENCY, 3) \
    C(HSA_AGENT_INFO_NAME, 0) \
    C(HSA_AGENT_INFO_VENDOR_NAME, 1) \
    C(HSA_AGENT_INFO_DEVICE, 17) \
    C(HSA_AMD_AGENT_INFO_DRIVER_NODE_ID, 0xA004) \
    C(HSA_AMD_AGENT_INFO_PRODUCT_NAME, 0xA009) \
    C(HSA_AMD_AGENT_INFO_UUID, 0xA011) \
    C(HSA_DEVICE_TYPE_GPU, 1) \
    C(HSA_QUEUE_FEATURE_KERNEL_DISPATCH, 1) \
    C(HSA_PACKET_TYPE_VENDOR_SPECIFIC, 0) \
    C(HSA_PACKET_TYPE_INVALID, 1) \
    C(HSA_PACKET_TYPE_KERNEL_DISPATCH, 2) \
    C(HSA_SIGNAL_CONDITION_LT, 2) \
    C(AMD_SIGNAL_KIND_USER, 1) \
    C(HSA_AMD_SIGNAL_AMD_GPU_ONLY, 1) \
    C(HSA_EXTENSION_AMD_LOADER, 0x201) \
    C(HSA_SYMBOL_KIND_KERNEL, 1) \
    C(HSA_EXECUTABLE_SYMBOL_INFO_TYPE, 0) \
    C(HSA_EXECUTABLE_SYMBOL_INFO_NAME_LENGTH, 1) \
    C(HSA_EXECUTABLE_SYMBOL_INFO_NAME, 2) \
    C(HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_KERNARG_SEGMENT_SIZE, 11) \
    C(HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_KERNARG_SEGMENT_ALIGNMENT, 12) \
    C(HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_GROUP_SEGMENT_SIZE, 13) \
    C(HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_PRIVATE_SEGMENT_SIZE, 14) \
    C(HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT, 22) \
    C(HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_AGENT, 3) \
    C(HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_CODE_OBJECT_STORAGE_TYPE, 4) \
    C(HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_CODE_OBJECT_STORAGE_MEMORY_BASE, 5) \
    C(HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_CODE_OBJECT_STORAGE_MEMORY_SIZE, 6) \
    C(HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_LOAD_DELTA, 8) \
    C(HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_LOAD_BASE, 9) \
    C(HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_LOAD_SIZE, 10) \
    C(HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_URI_LENGTH, 11) \
    C(HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_URI, 12) \
    C(hsaHostToDevice, 1) \
    C(hsaDeviceToHost, 2) \
    C(hsaDeviceToDevice, 3)
/* clang-format on */

#define HSA_CONSTANT(name, value) name = (value),
enum { HSA_CONSTANTS(HSA_CONSTANT) };

typedef uint64_t hsa_handle;

/* A signal's handle is the address of this. With profiling on, the GPU stores its clock here before it signals. */
struct hsa_signal {
    int64_t kind, value;
    uint64_t mailbox, event;
    uint64_t start_ticks, end_ticks;
};

struct hsa_queue {
    uint32_t type, features;
    void *ring;
    struct hsa_signal *doorbell;
    uint32_t capacity, reserved;
    uint64_t id;
    uint32_t capabilities[4];
    uint64_t write_index;
};

/* The vendor packet that launches a kernel in clusters of workgroups, from step 13 of the AMD table. */
enum { HSA_FORMAT_EXTENDED_KERNEL = 3, HSA_FIRST_STEP_WITH_EXTENDED_KERNELS = 0x0D };

struct hsa_clusters {
    uint32_t count_x;
    uint16_t count_y, count_z;
    uint8_t size[3], hint;
};

/* Both kinds of kernel packet. Every other kind has its type and its completion signal in the same places. */
struct hsa_packet {
    uint8_t type, ordering;
    uint8_t vendor_format, setup;
    uint16_t workgroup[3], reserved;
    union {
        uint32_t grid[3];
        struct hsa_clusters clusters;
    };
    uint32_t scratch_bytes, lds_bytes;
    uint64_t kernel_object;
    uint64_t arguments, dependency;
    struct hsa_signal *completion;
};

typedef void hsa_queue_callback(int status, struct hsa_queue *queue, void *data);
typedef void hsa_packet_writer(const void *packets, uint64_t count);
typedef void hsa_packet_handler(const void *packets, uint64_t count, uint64_t first_index, void *data,
                                hsa_packet_writer *pass_on);
typedef int hsa_visitor(hsa_handle item, void *data);

/* What hsa_amd_queue_create() takes, in its first version. */
enum { HSA_QUEUE_DESCRIPTOR_VERSION = 1, HSA_QUEUE_ENGINE_COMPUTE = 0, HSA_QUEUE_RING_IN_GPU_MEMORY = 1 };

struct hsa_queue_descriptor {
    uint16_t version, placement;
    uint8_t engine;
    uint64_t settings[3];
    struct hsa_queue *queue;
    uint64_t engine_settings[7];
};

struct hsa_pitched_pointer {
    char *base;
    size_t pitch, slice;
};

struct hsa_extent {
    uint32_t x, y, z;
};

struct hsa_copy_time {
    uint64_t start, end;
};

/* Only the end of an allocation has the last two members. */
struct hsa_scratch_event {
    int kind;
    const struct hsa_queue *queue;
    uint32_t flags;
    uint64_t packet, bytes;
};

/* The first part of the loader extension's table. */
struct hsa_loader {
    int (*query_host_address)(uint64_t device_address, const void **host_address);
    void (*query_segment_descriptors)(void), (*query_executable)(void);
    int (*iterate_code_objects)(hsa_handle executable, int (*visit)(hsa_handle executable, hsa_handle object, void *),
                                void *data);
    int (*code_object_get_info)(hsa_handle object, int attribute, void *value);
};

/* What a kernel object points to. */
struct hsa_kernel_descriptor {
    uint32_t lds_bytes, scratch_bytes, kernarg_bytes, reserved;
    int64_t code_entry_offset;
    uint32_t more_reserved[5];
    uint32_t resources3, resources1, resources2;
    uint16_t properties;
};

#define HSA_QUEUE_PARAMETERS                                                                      \
    hsa_handle agent, uint32_t capacity, uint32_t type, hsa_queue_callback *callback, void *data, \
        uint32_t scratch_bytes, uint32_t lds_bytes, struct hsa_queue **handle

#define HSA_COPY_PARAMETERS                                                                                    \
    void *to, hsa_handle to_agent, const void *from, hsa_handle from_agent, size_t bytes, uint32_t wait_count, \
        const hsa_handle *waits, struct hsa_signal *completion

#define HSA_WAIT_PARAMETERS struct hsa_signal *signal, int condition, int64_t value, uint64_t timeout, int manner

/* clang-format off */
/*    table  slot  result    name after "hsa_", and parameters. Slots of the AMD table are those of its major 2. */
#define HSA_FUNCTIONS(F) \
    F(core,  2,    int,      system_get_info, (int attribute, void *value)) \
    F(core,  5,    int,      iterate_agents, (hsa_visitor *visit, void *data)) \
    F(core,  6,    int,      agent_get_info, (hsa_handle agent, int attribute, void *value)) \
    F(core,  7,    int,      queue_create, (HSA_QUEUE_PARAMETERS)) \
    F(core,  9,    int,      queue_destroy, (struct hsa_queue *)) \
    F(core,  11,   uint64_t, queue_load_read_index_scacquire, (const struct hsa_queue *)) \
    F(core,  13,   uint64_t, queue_load_write_index_scacquire, (const struct hsa_queue *)) \
    F(core,  14,   uint64_t, queue_load_write_index_relaxed, (const struct hsa_queue *)) \
    F(core,  15,   void,     queue_store_write_index_relaxed, (const struct hsa_queue *, uint64_t)) \
    F(core,  16,   void,     queue_store_write_index_screlease, (const struct hsa_queue *, uint64_t)) \
    F(core,  17,   uint64_t, queue_cas_write_index_scacq_screl, (const struct hsa_queue *, uint64_t, uint64_t)) \
    F(core,  18,   uint64_t, queue_cas_write_index_scacquire, (const struct hsa_queue *, uint64_t, uint64_t)) \
    F(core,  19,   uint64_t, queue_cas_write_index_relaxed, (const struct hsa_queue *, uint64_t, uint64_t)) \
    F(core,  20,   uint64_t, queue_cas_write_index_screlease, (const struct hsa_queue *, uint64_t, uint64_t)) \
    F(core,  21,   uint64_t, queue_add_write_index_scacq_screl, (const struct hsa_queue *, uint64_t)) \
    F(core,  22,   uint64_t, queue_add_write_index_scacquire, (const struct hsa_queue *, uint64_t)) \
    F(core,  23,   uint64_t, queue_add_write_index_relaxed, (const struct hsa_queue *, uint64_t)) \
    F(core,  24,   uint64_t, queue_add_write_index_screlease, (const struct hsa_queue *, uint64_t)) \
    F(core,  33,   int,      memory_allocate, (hsa_handle region, size_t bytes, void **address)) \
    F(core,  34,   int,      memory_free, (void *address)) \
    F(core,  38,   int,      signal_destroy, (struct hsa_signal *)) \
    F(core,  41,   void,     signal_store_relaxed, (struct hsa_signal *, int64_t value)) \
    F(core,  42,   void,     signal_store_screlease, (struct hsa_signal *, int64_t value)) \
    F(core,  43,   int64_t,  signal_wait_relaxed, (HSA_WAIT_PARAMETERS)) \
    F(core,  44,   int64_t,  signal_wait_scacquire, (HSA_WAIT_PARAMETERS)) \
    F(core,  67,   void,     signal_subtract_screlease, (struct hsa_signal *, int64_t value)) \
    F(core,  86,   int,      executable_freeze, (hsa_handle executable, const char *options)) \
    F(core,  93,   int,      executable_symbol_get_info, (hsa_handle symbol, int attribute, void *value)) \
    F(core,  98,   int,      system_get_major_extension_table, (uint16_t extension, uint16_t major, size_t, void *)) \
    F(core,  102,  void,     signal_silent_store_relaxed, (struct hsa_signal *, int64_t value)) \
    F(core,  103,  void,     signal_silent_store_screlease, (struct hsa_signal *, int64_t value)) \
    F(core,  123,  int,      executable_iterate_agent_symbols, (hsa_handle executable, hsa_handle agent, \
        int (*visit)(hsa_handle executable, hsa_handle agent, hsa_handle symbol, void *), void *data)) \
    F(amd,   2,    int,      amd_profiling_set_profiler_enabled, (struct hsa_queue *, int enable)) \
    F(amd,   3,    int,      amd_profiling_async_copy_enable, (bool enable)) \
    F(amd,   5,    int,      amd_profiling_get_async_copy_time, (struct hsa_signal *, struct hsa_copy_time *)) \
    F(amd,   6,    int,      amd_profiling_convert_tick_to_system_domain, (hsa_handle agent, uint64_t, uint64_t *)) \
    F(amd,   7,    int,      amd_signal_async_handler, (struct hsa_signal *, int condition, int64_t value, \
        bool (*handle)(int64_t value, void *), void *data)) \
    F(amd,   12,   int,      amd_agent_iterate_memory_pools, (hsa_handle agent, hsa_visitor *visit, void *data)) \
    F(amd,   13,   int,      amd_memory_pool_allocate, (hsa_handle pool, size_t bytes, uint32_t flags, void **)) \
    F(amd,   14,   int,      amd_memory_pool_free, (void *address)) \
    F(amd,   15,   int,      amd_memory_async_copy, (HSA_COPY_PARAMETERS)) \
    F(amd,   33,   int,      amd_signal_create, (int64_t value, uint32_t consumer_count, const hsa_handle *consumers, \
        uint64_t attributes, struct hsa_signal **)) \
    F(amd,   37,   int,      amd_queue_intercept_create, (HSA_QUEUE_PARAMETERS)) \
    F(amd,   38,   int,      amd_queue_intercept_register, (struct hsa_queue *, hsa_packet_handler *, void *data)) \
    F(amd,   40,   int,      amd_memory_async_copy_rect, (const struct hsa_pitched_pointer *to, \
        const struct hsa_extent *to_offset, const struct hsa_pitched_pointer *from, \
        const struct hsa_extent *from_offset, const struct hsa_extent *extent, hsa_handle agent, int direction, \
        uint32_t wait_count, const hsa_handle *waits, struct hsa_signal *completion))

/* Those that ROCm 6 added. */
#define HSA_FUNCTIONS_OF_ROCM_6(F) \
    F(amd,   16,   int,      amd_memory_async_copy_on_engine, (HSA_COPY_PARAMETERS, int engine, bool force)) \
    F(amd,   57,   int,      amd_vmem_handle_create, (hsa_handle pool, size_t bytes, int type, uint64_t flags, \
        hsa_handle *memory)) \
    F(amd,   58,   int,      amd_vmem_handle_release, (hsa_handle memory)) \
    F(tools, 0,    int,      amd_tool_scratch_event_alloc_start, (const struct hsa_scratch_event *)) \
    F(tools, 1,    int,      amd_tool_scratch_event_alloc_end, (const struct hsa_scratch_event *)) \
    F(tools, 2,    int,      amd_tool_scratch_event_free_start, (const struct hsa_scratch_event *)) \
    F(tools, 3,    int,      amd_tool_scratch_event_free_end, (const struct hsa_scratch_event *)) \
    F(tools, 4,    int,      amd_tool_scratch_event_async_reclaim_start, (const struct hsa_scratch_event *)) \
    F(tools, 5,    int,      amd_tool_scratch_event_async_reclaim_end, (const struct hsa_scratch_event *))

/* Those of 2026, which no runtime that the tests can install has. */
#define HSA_NEWEST_FUNCTIONS(F) \
    F(amd,   78,   int,      amd_memory_async_batch_copy, (const void *copies, uint32_t count, uint32_t wait_count, \
        const hsa_handle *waits)) \
    F(amd,   86,   int,      amd_queue_create, (hsa_handle agent, struct hsa_queue_descriptor *, uint32_t count))
/* clang-format on */

#define HSA_SIGNAL_STORES(F) \
    F(signal_store_relaxed) F(signal_store_screlease) F(signal_silent_store_relaxed) F(signal_silent_store_screlease)

#define HSA_ALL_FUNCTIONS(F) HSA_FUNCTIONS(F) HSA_FUNCTIONS_OF_ROCM_6(F) HSA_NEWEST_FUNCTIONS(F)

enum { HSA_NEWEST_MAJOR = 2, HSA_NO_SLOT = 1 << 16 };

/* Where a slot of the AMD table's major 2 is in its major 1, which lacks 16, 17 and all past 48 but 52. */
#define HSA_SLOT_IN_AMD_1(slot) \
    ((slot) < 16 ? (slot) : (slot) == 52 ? 47 : (slot) < 18 || (slot) > 48 ? HSA_NO_SLOT : (slot)-2)
