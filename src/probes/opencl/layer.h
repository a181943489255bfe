/*
 * weft is a layer of the OpenCL loader. A call passes the wrapper that records it (probes/calls), then one of the
 * hooks declared here, then the user's layers and the driver. What the hooks ask of the driver is not recorded.
 */
#pragma once

#include "probes/common/device_work.h"
#include "probes/common/modules.h"
#include "probes/opencl/entry.h"

#pragma GCC visibility push(hidden)

/* The functions below this layer. */
extern cl_icd_dispatch opencl;

/* The return address of the call in progress, if it is one that keeps its code site; else NULL. */
extern FAST_THREAD_LOCAL const void *opencl_caller;

/* Each puts its hooks into the table. */
void opencl_queues_attach(cl_icd_dispatch *hooks);
void opencl_commands_attach(cl_icd_dispatch *hooks);
void opencl_kernels_attach(cl_icd_dispatch *hooks);
void opencl_copies_attach(cl_icd_dispatch *hooks);
void opencl_memory_attach(cl_icd_dispatch *hooks);

#pragma GCC visibility pop

/* `queue` may be NULL. */
static inline struct device_caller opencl_describe_call(cl_command_queue queue)
{
    return (struct device_caller){(uintptr_t)queue, opencl_caller ? modules_site(opencl_caller) : 0};
}

static inline bool opencl_times_work(void)
{
    return recorder_traces(SPOOL_KERNEL) || recorder_traces(SPOOL_COPY);
}
