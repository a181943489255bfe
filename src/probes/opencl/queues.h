/* Devices and command queues. A queue is both a stream and a hardware queue of spool/device.h, keyed by its handle. */
#pragma once

#include "probes/common/registry.h"
#include "probes/opencl/layer.h"

struct opencl_device {
    struct registry_entry entry;
    bool is_traced_by_hsa;
    int64_t clock_offset_ns; /* from its clock to CLOCK_MONOTONIC_RAW; the poller's own */
};

struct opencl_queue {
    struct registry_entry entry;
    struct opencl_device *device;
    _Atomic bool has_profiling, hides_profiling, is_out_of_order;
    cl_queue_properties *asked; /* the list that the program gave, if another was passed on */
    size_t asked_size;

    /* The poller's own. */
    struct pending *first, *last;
    struct opencl_queue *next_busy;
    uint64_t last_device_end_ns, last_end_ns;
};

/* Defines it at its first use. NULL if its work is not this layer's to note. */
struct opencl_device *opencl_device(cl_device_id handle);

/* The same for a queue whose work can be timed. NULL too if the domain is not due, or the handle is no queue's. */
struct opencl_queue *opencl_queue_for(enum spool_domain domain, cl_command_queue handle);
