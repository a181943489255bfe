#include "probes/opencl/layer.h"

#include "probes/calls/call.h"
#include "probes/calls/objects.h"
#include "spool/opencl.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdatomic.h>

enum { SLOT_COUNT = sizeof(cl_icd_dispatch) / sizeof(call_code *) };

cl_icd_dispatch opencl;
FAST_THREAD_LOCAL const void *opencl_caller;

static atomic_bool was_loaded;

static union {
    cl_icd_dispatch named;
    call_code *slots[SLOT_COUNT];
} table;

static void enter(struct call *call)
{
    call->notes[0] = (uintptr_t)opencl_caller;
    opencl_caller = call->caller;
}

static void leave(struct call *call, uint64_t result)
{
    (void)result;
    opencl_caller = (const void *)call->notes[0];
}

const struct call_hook opencl_work_hook = {OPENCL_DOMAINS, enter, NULL, leave};

static void attach(void)
{
    table.named = opencl;
    opencl_queues_attach(&table.named);
    if (opencl_times_work())
        opencl_commands_attach(&table.named);
    if (recorder_traces(SPOOL_KERNEL))
        opencl_kernels_attach(&table.named);
    if (recorder_traces(SPOOL_COPY))
        opencl_copies_attach(&table.named);
    if (recorder_traces(SPOOL_COPY) || recorder_traces(SPOOL_ALLOCATION))
        opencl_memory_attach(&table.named);
    for (const struct call_function *function = call_functions; function < call_functions + call_function_count;
         function++)
        if (function->domain == SPOOL_OPENCL && function->slot < SLOT_COUNT)
            table.slots[function->slot] = call_bind(function, table.slots[function->slot]);
}

ENTRY_POINT cl_int weft_opencl_attach(const void *loader, cl_uint count, const cl_icd_dispatch *below,
                                      cl_uint *own_count, const cl_icd_dispatch **own)
{
    if (!recorder_traces_any(OPENCL_DOMAINS) || !below || !own_count || !own)
        return CL_INVALID_VALUE;
    if (atomic_exchange(&was_loaded, true)) {
        recorder_notice("the program started more than one OpenCL loader, and only the first was traced");
        return CL_INVALID_OPERATION;
    }
    /* The program may close the loader while the poller is in it, or open it again later. */
    Dl_info where;
    if (dladdr(loader, &where))
        dlopen(where.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
    *own_count = count < SLOT_COUNT ? count : SLOT_COUNT;
    *own = &table.named;
    memcpy(&opencl, below, *own_count * sizeof(call_code *));
    attach();
    return CL_SUCCESS;
}

struct loader {
    const char *path; /* NULL if the process has none */
    bool has_layers;
};

static void find_loader(void *data)
{
    struct loader *loader = data;
    for (const struct link_map *object = object_first(); object && !loader->path; object = object->l_next)
        if (object_function(object, "clGetPlatformIDs"))
            loader->path = object->l_name;
}

/* A loader has no way to say that it takes layers, but one that does holds the variable's name. */
static int look_for_variable(struct dl_phdr_info *object, size_t size, void *data)
{
    (void)size;
    struct loader *loader = data;
    if (object->dlpi_name != loader->path)
        return 0;
    for (const ElfW(Phdr) *segment = object->dlpi_phdr; segment < object->dlpi_phdr + object->dlpi_phnum; segment++)
        if (segment->p_type == PT_LOAD && (segment->p_flags & (PF_R | PF_W)) == PF_R)
            loader->has_layers |= memmem((const void *)(object->dlpi_addr + segment->p_vaddr), segment->p_filesz,
                                         OPENCL_LAYERS_VARIABLE, sizeof OPENCL_LAYERS_VARIABLE) != NULL;
    return 1;
}

/* A loader that ignores layers tells no tool, so this can be seen only in hindsight. */
__attribute__((destructor)) static void explain_absence(void)
{
    struct loader loader = {0};
    if (!was_loaded && recorder_traces_any(OPENCL_DOMAINS))
        objects_visit(find_loader, &loader);
    if (!loader.path)
        return;
    int saved_errno = errno;
    dl_iterate_phdr(look_for_variable, &loader);
    const char *layers = getenv(OPENCL_LAYERS_VARIABLE);
    if (!loader.has_layers)
        recorder_notice("OpenCL was not traced: %s takes no layers; put ocl-icd 2.3 or Khronos's loader of 2021 or "
                        "later first in LD_LIBRARY_PATH",
                        *loader.path ? loader.path : "the loader that is linked into the program");
    else if (!layers || !strstr(layers, OPENCL_LAYER_FILE))
        recorder_notice("OpenCL was not traced: the program took weft out of " OPENCL_LAYERS_VARIABLE);
    errno = saved_errno;
}
