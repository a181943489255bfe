/*
 * LLVM can offload to the host itself. No GPU probe sees that work, so this one reports it (spool/device.h).
 * For any other device these functions do nothing.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

bool host_device_is_asked(void);

/* `type` is the runtime's word for the device. */
void host_device_add(int device, const char *type);

/* `region` is the address by which the program will ask for the kernel. */
void host_device_name_kernel(const void *region, const char *name);

struct launch {
    const void *region; /* NULL if unknown */
    int32_t threads;    /* per team; 0 or less if the program does not say */
};

struct transfer {
    int source_device, destination_device;
    const void *source, *destination;
    size_t bytes;
};

/* Each returns an id for host_device_finish(), or 0 if the work is not recorded. */
uint64_t host_device_launch(int number, struct launch launch, unsigned teams, uint64_t site);
uint64_t host_device_copy(const struct transfer *transfer, uint64_t site);

void host_device_finish(uint64_t id);

/* When the call returns. `start_ns` is by CLOCK_BOOTTIME, or 0 if nothing was being recorded then. */
void host_device_allocate(int device, const void *address, size_t bytes, uint64_t start_ns, uint64_t site);
void host_device_free(int device, const void *address, uint64_t start_ns, uint64_t site);
