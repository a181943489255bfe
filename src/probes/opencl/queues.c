/* Turns profiling on in every queue, and keeps the program from seeing that. */
#include "probes/opencl/queues.h"

#include "probes/hsa/runtime.h"
#include "probes/opencl/commands.h"

#include <pthread.h>
#include <stdio.h>

enum { NAME_SIZE = 256 };

static struct registry devices, queues;
static pthread_mutex_t defining = PTHREAD_MUTEX_INITIALIZER;

/* AMD's OpenCL hands its work to HSA, where it is seen already. */
static bool is_traced_by_hsa(cl_device_id handle)
{
    cl_platform_id platform = NULL;
    char name[NAME_SIZE] = "";
    opencl.clGetDeviceInfo(handle, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform, NULL);
    opencl.clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof name - 1, name, NULL);
    return hsa.agent_get_info && strcmp(name, "AMD Accelerated Parallel Processing") == 0;
}

static void define_device(struct opencl_device *device, cl_device_id handle)
{
    char name[NAME_SIZE] = "", vendor[NAME_SIZE] = "", text[3 * NAME_SIZE];
    opencl.clGetDeviceInfo(handle, CL_DEVICE_NAME, sizeof name - 1, name, NULL);
    opencl.clGetDeviceInfo(handle, CL_DEVICE_VENDOR, sizeof vendor - 1, vendor, NULL);
    snprintf(text, sizeof text, "%s\n%s\n%s", name, vendor, name);
    struct device_agent agent = {(uintptr_t)handle, DEVICE_NO_NODE, DEVICE_NO_ORDINAL, .is_gpu = true};
    device->is_traced_by_hsa = is_traced_by_hsa(handle);
    if (!device->is_traced_by_hsa)
        recorder_define(SPOOL_KERNEL, DEVICE_AGENT, DEVICE_PAYLOAD(agent), text);
    registry_set_defined(&device->entry, true);
}

struct opencl_device *opencl_device(cl_device_id handle)
{
    struct opencl_device *device = handle ? registry_get(&devices, (uintptr_t)handle, sizeof *device) : NULL;
    if (device && !registry_is_defined(&device->entry)) {
        pthread_mutex_lock(&defining);
        if (!registry_is_defined(&device->entry))
            define_device(device, handle);
        pthread_mutex_unlock(&defining);
    }
    return device && !device->is_traced_by_hsa ? device : NULL;
}

/* NULL if the handle is no queue's. */
static struct opencl_queue *adopt(cl_command_queue handle)
{
    cl_device_id device;
    cl_command_queue_properties flags;
    if (opencl.clGetCommandQueueInfo(handle, CL_QUEUE_DEVICE, sizeof(cl_device_id), &device, NULL) != CL_SUCCESS ||
        opencl.clGetCommandQueueInfo(handle, CL_QUEUE_PROPERTIES, sizeof flags, &flags, NULL) != CL_SUCCESS)
        return NULL;
    struct opencl_queue *queue = registry_get(&queues, (uintptr_t)handle, sizeof *queue);
    if (queue) {
        queue->device = opencl_device(device);
        queue->has_profiling = flags & CL_QUEUE_PROFILING_ENABLE;
        queue->is_out_of_order = flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    }
    return queue;
}

static struct opencl_queue *define_queue(cl_command_queue handle)
{
    struct opencl_queue *queue = adopt(handle);
    pthread_mutex_lock(&defining);
    if (queue && !registry_is_defined(&queue->entry)) {
        struct device_queue definition = {(uintptr_t)handle, queue->device ? queue->device->entry.key : 0};
        if (queue->device)
            recorder_define(SPOOL_KERNEL, DEVICE_QUEUE, DEVICE_PAYLOAD(definition), NULL);
        registry_set_defined(&queue->entry, true);
    }
    pthread_mutex_unlock(&defining);
    return queue;
}

struct opencl_queue *opencl_queue_for(enum spool_domain domain, cl_command_queue handle)
{
    if (!recorder_is_due(domain))
        return NULL;
    struct opencl_queue *queue = registry_find(&queues, (uintptr_t)handle);
    if (!queue || !registry_is_defined(&queue->entry))
        queue = define_queue(handle);
    if (!queue || !queue->device)
        return NULL;
    if (queue->has_profiling)
        return queue;
    recorder_count_loss(SPOOL_LOSS_UNTIMED, 1); /* an extension's function made it, out of the layer's sight */
    return NULL;
}

/* `handle` is NULL if it could not be made. Takes `asked`. */
static cl_command_queue created(cl_command_queue handle, bool hides_profiling, cl_queue_properties *asked,
                                size_t asked_size)
{
    uint64_t key = (uintptr_t)handle;
    struct opencl_queue *queue = handle && opencl_times_work() ? adopt(handle) : NULL;
    if (handle)
        recorder_follow_up(SPOOL_KERNEL, DEVICE_NEW_STREAM, DEVICE_PAYLOAD(key));
    free(queue ? queue->asked : asked);
    if (queue) {
        registry_set_defined(&queue->entry, false);
        queue->hides_profiling = hides_profiling;
        queue->asked = asked;
        queue->asked_size = asked_size;
    }
    return handle;
}

static bool needs_profiling(cl_command_queue_properties flags)
{
    return opencl_times_work() && !(flags & (CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_ON_DEVICE));
}

static cl_command_queue create(cl_context context, cl_device_id device, cl_command_queue_properties flags,
                               cl_int *status)
{
    bool adds = needs_profiling(flags);
    flags |= adds ? CL_QUEUE_PROFILING_ENABLE : 0;
    return created(opencl.clCreateCommandQueue(context, device, flags, status), adds, NULL, 0);
}

/* The list is pairs of a name and a value, and then a 0. */
static cl_command_queue create_with_list(cl_context context, cl_device_id device, const cl_queue_properties *list,
                                         cl_int *status)
{
    size_t length = 0, flags_at = 0;
    for (; list && list[length]; length += 2)
        if (list[length] == CL_QUEUE_PROPERTIES)
            flags_at = length + 1;
    bool adds = needs_profiling(flags_at ? list[flags_at] : 0);
    cl_queue_properties *copy = adds ? calloc(length + 3, sizeof *copy) : NULL;
    if (!copy)
        return created(opencl.clCreateCommandQueueWithProperties(context, device, list, status), false, NULL, 0);

    size_t size = list ? (length + 1) * sizeof *list : 0;
    if (list)
        memcpy(copy, list, size);
    copy[flags_at ? flags_at - 1 : length] = CL_QUEUE_PROPERTIES;
    copy[flags_at ? flags_at : length + 1] |= CL_QUEUE_PROFILING_ENABLE;
    cl_command_queue handle = opencl.clCreateCommandQueueWithProperties(context, device, copy, status);
    if (list)
        memcpy(copy, list, size);
    return created(handle, true, copy, size);
}

/* Of OpenCL 1.0. */
static cl_int set_property(cl_command_queue handle, cl_command_queue_properties flags, cl_bool enable,
                           cl_command_queue_properties *before)
{
    struct opencl_queue *queue = registry_find(&queues, (uintptr_t)handle);
    cl_command_queue_properties kept = queue && !enable ? CL_QUEUE_PROFILING_ENABLE : 0;
    cl_int status = opencl.clSetCommandQueueProperty(handle, flags & ~kept, enable, before);
    if (status != CL_SUCCESS || !queue)
        return status;
    if (before && queue->hides_profiling)
        *before &= ~(cl_command_queue_properties)CL_QUEUE_PROFILING_ENABLE;
    if (flags & CL_QUEUE_PROFILING_ENABLE)
        queue->hides_profiling = !enable;
    adopt(handle);
    return status;
}

static cl_int get_queue_info(cl_command_queue handle, cl_command_queue_info name, size_t room, void *out,
                             size_t *size_out)
{
    const struct opencl_queue *queue = registry_find(&queues, (uintptr_t)handle);
    if (name == CL_QUEUE_REFERENCE_COUNT)
        commands_release_finished();
    if (name == CL_QUEUE_PROPERTIES_ARRAY && queue && queue->asked) {
        cl_int status = opencl.clGetCommandQueueInfo(handle, name, 0, NULL, &(size_t){0});
        return status == CL_SUCCESS ? opencl_answer(queue->asked, queue->asked_size, room, out, size_out) : status;
    }
    cl_int status = opencl.clGetCommandQueueInfo(handle, name, room, out, size_out);
    if (status == CL_SUCCESS && name == CL_QUEUE_PROPERTIES && out && queue && queue->hides_profiling)
        *(cl_command_queue_properties *)out &= ~(cl_command_queue_properties)CL_QUEUE_PROFILING_ENABLE;
    return status;
}

static cl_int get_profiling_info(cl_event event, cl_profiling_info name, size_t room, void *out, size_t *size_out)
{
    cl_command_queue handle = NULL;
    opencl.clGetEventInfo(event, CL_EVENT_COMMAND_QUEUE, sizeof(cl_command_queue), &handle, NULL);
    const struct opencl_queue *queue = registry_find(&queues, (uintptr_t)handle);
    return queue && queue->hides_profiling ? CL_PROFILING_INFO_NOT_AVAILABLE
                                           : opencl.clGetEventProfilingInfo(event, name, room, out, size_out);
}

void opencl_queues_attach(cl_icd_dispatch *hooks)
{
    hooks->clCreateCommandQueue = create;
    hooks->clCreateCommandQueueWithProperties = create_with_list;
    if (!opencl_times_work())
        return;
    hooks->clSetCommandQueueProperty = set_property;
    hooks->clGetCommandQueueInfo = get_queue_info;
    hooks->clGetEventProfilingInfo = get_profiling_info;
}
