#include "probes/opencl/commands.h"

#include <pthread.h>

enum { SHORT_NAME_SIZE = 256 };

/* One for each name and device, however many kernel objects the program makes and releases. Its address is its key. */
struct symbol {
    struct registry_entry entry;
    uint32_t private_bytes;
};

static struct registry symbols;
static pthread_mutex_t defining = PTHREAD_MUTEX_INITIALIZER;

/* `kernel` is NULL for a native one. */
static uint32_t memory_size(cl_kernel kernel, const struct opencl_device *device, cl_kernel_work_group_info name)
{
    cl_ulong bytes = 0;
    if (kernel)
        opencl.clGetKernelWorkGroupInfo(kernel, (cl_device_id)device->entry.key, name, sizeof bytes, &bytes, NULL);
    return (uint32_t)bytes;
}

static const struct symbol *find_symbol(const char *name, cl_kernel kernel, const struct opencl_device *device)
{
    uint64_t hash = hash_text(device->entry.key, name);
    struct symbol *symbol = registry_find(&symbols, hash);
    if (LIKELY(symbol && registry_is_defined(&symbol->entry)))
        return symbol;

    uint32_t private_bytes = memory_size(kernel, device, CL_KERNEL_PRIVATE_MEM_SIZE);
    pthread_mutex_lock(&defining);
    symbol = registry_get(&symbols, hash, sizeof *symbol);
    if (symbol && !registry_is_defined(&symbol->entry)) {
        struct device_symbol definition = {(uintptr_t)symbol, device->entry.key, .scratch_bytes = private_bytes};
        recorder_define(SPOOL_KERNEL, DEVICE_SYMBOL, DEVICE_PAYLOAD(definition), name);
        symbol->private_bytes = private_bytes;
        registry_set_defined(&symbol->entry, true);
    }
    pthread_mutex_unlock(&defining);
    return symbol;
}

/* NULL if the handle is no kernel's. The name is asked for at every launch, since handles are reused. */
static const struct symbol *symbol_of(cl_kernel kernel, const struct opencl_device *device)
{
    char name[SHORT_NAME_SIZE];
    size_t size;
    if (LIKELY(opencl.clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, sizeof name, name, NULL) == CL_SUCCESS))
        return find_symbol(name, kernel, device);
    if (opencl.clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, 0, NULL, &size) != CL_SUCCESS)
        return NULL;
    char *long_name = calloc(size + 1, 1);
    if (long_name)
        opencl.clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, size, long_name, NULL);
    const struct symbol *symbol = find_symbol(long_name ? long_name : "", kernel, device);
    free(long_name);
    return symbol;
}

struct shape {
    cl_uint dimensions;
    const size_t *global, *local; /* either may be NULL */
};

static const struct shape single_item = {0, (const size_t[]){1}, (const size_t[]){1}};

static struct command begin_kernel(cl_command_queue handle, cl_event *event, cl_kernel kernel, struct shape shape)
{
    struct opencl_queue *queue = shape.dimensions <= 3 ? opencl_queue_for(SPOOL_KERNEL, handle) : NULL;
    const struct symbol *symbol = !queue   ? NULL
                                  : kernel ? symbol_of(kernel, queue->device)
                                           : find_symbol("native kernel", NULL, queue->device);
    if (!symbol)
        return command_untimed(event);
    struct device_kernel note = {
        .queue = (uintptr_t)handle,
        .symbol = (uintptr_t)symbol,
        .scratch_bytes = symbol->private_bytes,
        .lds_bytes = memory_size(kernel, queue->device, CL_KERNEL_LOCAL_MEM_SIZE),
        .grid_x_high = shape.global && shape.dimensions ? (uint32_t)(shape.global[0] >> 32) : 0,
        .caller = opencl_describe_call(handle),
    };
    for (cl_uint i = 0; i < 3; i++) {
        note.grid[i] = !shape.global ? 0 : i < shape.dimensions ? (uint32_t)shape.global[i] : 1;
        note.workgroup[i] = !shape.local ? 0 : i < shape.dimensions ? (uint16_t)shape.local[i] : 1;
    }
    return command_begin(queue, event, DEVICE_KERNEL, DEVICE_PAYLOAD(note));
}

static cl_int enqueue_range(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t *offset,
                            const size_t *global, const size_t *local, WAITS_AND_EVENT)
{
    struct command command =
        kernel ? begin_kernel(queue, event, kernel, (struct shape){dimensions, global, local}) : command_untimed(event);
    return command_end(
        command, opencl.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local, WAITS_OF(command)));
}

static cl_int enqueue_task(cl_command_queue queue, cl_kernel kernel, WAITS_AND_EVENT)
{
    struct command command = kernel ? begin_kernel(queue, event, kernel, single_item) : command_untimed(event);
    return command_end(command, opencl.clEnqueueTask(queue, kernel, WAITS_OF(command)));
}

static cl_int enqueue_native(cl_command_queue queue, void (*function)(void *), void *arguments, size_t size,
                             cl_uint memory_count, const cl_mem *memory, const void **places, WAITS_AND_EVENT)
{
    struct command command = begin_kernel(queue, event, NULL, single_item);
    return command_end(command, opencl.clEnqueueNativeKernel(queue, function, arguments, size, memory_count, memory,
                                                             places, WAITS_OF(command)));
}

void opencl_kernels_attach(cl_icd_dispatch *hooks)
{
    hooks->clEnqueueNDRangeKernel = enqueue_range;
    hooks->clEnqueueTask = enqueue_task;
    hooks->clEnqueueNativeKernel = enqueue_native;
}
