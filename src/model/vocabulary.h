/* rocprofv3's words for what a record did. Every reader uses them, whatever its own format says. */
#pragma once

#include "model/trace.h"

#define OPERATION_MARK "roctxMarkA"
#define OPERATION_PUSHED_RANGE "roctxThreadRangeA"
#define OPERATION_STARTED_RANGE "roctxProcessRangeA"
#define OPERATION_KERNEL "KERNEL_DISPATCH_COMPLETE"
#define OPERATION_GRAPH_LAUNCH "Graph Execution"

enum copy_direction { COPY_UNKNOWN, COPY_HOST_TO_HOST, COPY_TO_DEVICE, COPY_TO_HOST, COPY_ON_DEVICES, COPY_FILL };

/* MEMORY_COPY_HOST_TO_DEVICE, MEMORY_SET and so on. */
const char *copy_operation(enum copy_direction direction);

static inline enum copy_direction copy_direction_between(bool from_device, bool to_device)
{
    return from_device ? (to_device ? COPY_ON_DEVICES : COPY_TO_HOST)
                       : (to_device ? COPY_TO_DEVICE : COPY_HOST_TO_HOST);
}

/* MEMORY_ALLOCATION_ALLOCATE, SCRATCH_MEMORY_FREE and so on. */
const char *allocation_operation(enum allocation_type type, enum allocation_level level);

/* Fills in the type, level, category and names from any spelling of an allocation's operation. */
void allocation_set_operation(struct trace *trace, struct allocation *allocation, const char *operation);

/* `kind` is "Queue" or "Stream". Its name is "Queue 2", or "Default Queue" for id 0. */
struct queue queue_with_usual_name(struct trace *trace, const char *kind, uint64_t id);
