#include "probes/ompt/host_device.h"

#include "probes/common/device_work.h"

#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>

enum { DEVICE_LIMIT = 8, KERNEL_BUCKETS = 1024 };

/* A thing that is defined at its first use in each process. Its address is its key. */
struct definition {
    _Atomic uint32_t begun, done; /* recorder_generation()s */
};

struct host_device {
    _Atomic int number_plus_one;
    struct definition agent;
};

/* Never freed: the library that a kernel came in may be loaded again. */
struct kernel {
    struct kernel *next;
    const void *region;
    const char *name;
    struct definition symbols[DEVICE_LIMIT];
};

static struct host_device devices[DEVICE_LIMIT];
static struct kernel *_Atomic kernels[KERNEL_BUCKETS];

bool host_device_is_asked(void)
{
    return recorder_traces(SPOOL_KERNEL) || recorder_traces(SPOOL_COPY) || recorder_traces(SPOOL_ALLOCATION);
}

/* True for the one caller that must define it; the others wait. Not a lock, which a fork could leave taken. */
static bool definition_begin(struct definition *definition)
{
    uint32_t generation = recorder_generation();
    if (definition->done == generation)
        return false;
    if (atomic_exchange(&definition->begun, generation) != generation)
        return true;
    while (definition->done != generation)
        sched_yield();
    return false;
}

static void definition_end(struct definition *definition)
{
    definition->done = definition->begun;
}

static struct host_device *find_device(int number)
{
    for (size_t i = 0; number >= 0 && i < DEVICE_LIMIT; i++)
        if (devices[i].number_plus_one == number + 1)
            return &devices[i];
    return NULL;
}

void host_device_add(int device, const char *type)
{
    if (!type || strcmp(type, "generic-64bit") != 0 || find_device(device))
        return;
    for (size_t i = 0; i < DEVICE_LIMIT; i++)
        if (atomic_compare_exchange_strong(&devices[i].number_plus_one, &(int){0}, device + 1))
            return;
}

static uint64_t queue_key(const struct host_device *device)
{
    return (uintptr_t)device;
}

/* The runtime always has several such devices: only those that get work become agents. */
static uint64_t agent_key(struct host_device *device)
{
    if (!device)
        return DEVICE_HOST;
    struct device_agent agent = {(uintptr_t)&device->agent, DEVICE_NO_NODE, DEVICE_NO_ORDINAL, .is_gpu = true};
    if (definition_begin(&device->agent)) {
        char names[64];
        snprintf(names, sizeof names, "generic-64bit\nLLVM\nOpenMP host device %d", device->number_plus_one - 1);
        recorder_define(SPOOL_KERNEL, DEVICE_AGENT, DEVICE_PAYLOAD(agent), names);
        struct device_queue queue = {.key = queue_key(device), .agent = agent.key};
        recorder_define(SPOOL_KERNEL, DEVICE_QUEUE, DEVICE_PAYLOAD(queue), NULL);
        definition_end(&device->agent);
    }
    return agent.key;
}

static struct kernel *find_kernel(const void *region)
{
    static struct kernel unnamed = {.name = "omp_target_region"};
    for (struct kernel *kernel = kernels[(uintptr_t)region % KERNEL_BUCKETS]; kernel; kernel = kernel->next)
        if (kernel->region == region)
            return kernel;
    return &unnamed;
}

void host_device_name_kernel(const void *region, const char *name)
{
    if (!region || strcmp(find_kernel(region)->name, name) == 0)
        return;
    size_t name_size = strlen(name) + 1;
    struct kernel *kernel = calloc(1, sizeof *kernel + name_size);
    if (!kernel)
        return;
    kernel->region = region;
    kernel->name = memcpy(kernel + 1, name, name_size);
    struct kernel *_Atomic *bucket = &kernels[(uintptr_t)region % KERNEL_BUCKETS];
    while (!atomic_compare_exchange_weak(bucket, &kernel->next, kernel)) {
    }
}

static uint64_t symbol_key(struct host_device *device, struct kernel *kernel)
{
    struct definition *definition = &kernel->symbols[device - devices];
    struct device_symbol symbol = {.key = (uintptr_t)definition, .agent = agent_key(device)};
    if (definition_begin(definition)) {
        recorder_define(SPOOL_KERNEL, DEVICE_SYMBOL, DEVICE_PAYLOAD(symbol), kernel->name);
        definition_end(definition);
    }
    return symbol.key;
}

uint64_t host_device_launch(int number, struct launch launch, unsigned teams, uint64_t site)
{
    struct host_device *device = find_device(number);
    if (!device || !recorder_is_on(SPOOL_KERNEL))
        return 0;
    struct device_kernel kernel = {
        .id = device_work_ids(1),
        .queue = queue_key(device),
        .symbol = symbol_key(device, find_kernel(launch.region)),
        .grid = {teams > 0 && teams <= INT32_MAX ? teams : 1, 1, 1},
        .workgroup = {launch.threads > 0 && launch.threads <= UINT16_MAX ? (uint16_t)launch.threads : 1, 1, 1},
        .flags = DEVICE_GRID_IN_GROUPS,
        .caller.site = site,
    };
    return recorder_note(SPOOL_KERNEL, DEVICE_KERNEL, DEVICE_PAYLOAD(kernel)) ? kernel.id : 0;
}

uint64_t host_device_copy(const struct transfer *transfer, uint64_t site)
{
    struct host_device *source = find_device(transfer->source_device);
    struct host_device *destination = find_device(transfer->destination_device);
    if ((!source && !destination) || !recorder_is_on(SPOOL_COPY))
        return 0;
    struct device_copy copy = {.id = device_work_ids(1),
                               .bytes = transfer->bytes,
                               .source_agent = agent_key(source),
                               .source_address = (uintptr_t)transfer->source,
                               .destination_agent = agent_key(destination),
                               .destination_address = (uintptr_t)transfer->destination,
                               .caller.site = site};
    return recorder_note(SPOOL_COPY, DEVICE_COPY, DEVICE_PAYLOAD(copy)) ? copy.id : 0;
}

void host_device_finish(uint64_t id)
{
    if (id)
        recorder_follow_up(SPOOL_KERNEL, DEVICE_DONE_NOW, &id, 1);
}

static void note_memory(int number, enum device_memory_action action, const void *address, size_t bytes,
                        uint64_t start_ns, uint64_t site)
{
    struct host_device *device = find_device(number);
    if (!device || !address || !start_ns)
        return;
    struct device_allocation allocation = {.agent = agent_key(device),
                                           .address = (uintptr_t)address,
                                           .bytes = bytes,
                                           .action = action,
                                           .caller.site = site};
    allocation.duration_ns = spool_clock_ns(CLOCK_BOOTTIME) - start_ns;
    recorder_note(SPOOL_ALLOCATION, DEVICE_ALLOCATION, DEVICE_PAYLOAD(allocation));
}

void host_device_allocate(int device, const void *address, size_t bytes, uint64_t start_ns, uint64_t site)
{
    note_memory(device, DEVICE_ALLOCATE, address, bytes, start_ns, site);
}

void host_device_free(int device, const void *address, uint64_t start_ns, uint64_t site)
{
    note_memory(device, DEVICE_FREE, address, 0, start_ns, site);
}
