#include "model/vocabulary.h"

#include "base/memory.h"

#include <inttypes.h>

const char *copy_operation(enum copy_direction direction)
{
    static const char *const names[] = {
        [COPY_UNKNOWN] = "MEMORY_COPY_NONE",
        [COPY_HOST_TO_HOST] = "MEMORY_COPY_HOST_TO_HOST",
        [COPY_TO_DEVICE] = "MEMORY_COPY_HOST_TO_DEVICE",
        [COPY_TO_HOST] = "MEMORY_COPY_DEVICE_TO_HOST",
        [COPY_ON_DEVICES] = "MEMORY_COPY_DEVICE_TO_DEVICE",
        [COPY_FILL] = "MEMORY_SET",
    };
    return names[direction];
}

const char *allocation_operation(enum allocation_type type, enum allocation_level level)
{
    static const char *const names[][ALLOCATION_RECLAIM + 1] = {
        [LEVEL_REAL] = {"MEMORY_ALLOCATION_ALLOCATE", "MEMORY_ALLOCATION_FREE", "MEMORY_ALLOCATION_REALLOC",
                        "MEMORY_ALLOCATION_RECLAIM"},
        [LEVEL_VIRTUAL] = {"MEMORY_ALLOCATION_VMEM_ALLOCATE", "MEMORY_ALLOCATION_VMEM_FREE",
                           "MEMORY_ALLOCATION_VMEM_REALLOC", "MEMORY_ALLOCATION_VMEM_RECLAIM"},
        [LEVEL_SCRATCH] = {"SCRATCH_MEMORY_ALLOC", "SCRATCH_MEMORY_FREE", "SCRATCH_MEMORY_REALLOC",
                           "SCRATCH_MEMORY_ASYNC_RECLAIM"},
    };
    return names[level][type];
}

void allocation_set_operation(struct trace *trace, struct allocation *allocation, const char *operation)
{
    allocation->type = strstr(operation, "FREE")      ? ALLOCATION_FREE
                       : strstr(operation, "RECLAIM") ? ALLOCATION_RECLAIM
                       : strstr(operation, "REALLOC") ? ALLOCATION_REALLOC
                                                      : ALLOCATION_ALLOC;
    allocation->level = strstr(operation, "SCRATCH") ? LEVEL_SCRATCH
                        : strstr(operation, "VMEM")  ? LEVEL_VIRTUAL
                                                     : LEVEL_REAL;
    allocation->record.category =
        allocation->level == LEVEL_SCRATCH ? CATEGORY_SCRATCH_MEMORY : CATEGORY_MEMORY_ALLOCATION;
    allocation->record.name = allocation->record.operation =
        trace_intern(trace, allocation_operation(allocation->type, allocation->level));
}

struct queue queue_with_usual_name(struct trace *trace, const char *kind, uint64_t id)
{
    char *name = id ? xasprintf("%s %" PRIu64, kind, id) : xasprintf("Default %s", kind);
    struct queue queue = {.id = id, .name = trace_intern(trace, name)};
    free(name);
    return queue;
}
