/*
 * What HIP's wrappers tell the device side. HSA sees kernels, copies and allocations, but not the stream, the graph
 * or the line of the program that they come from. Wrappers call these whether or not HIP calls are being recorded.
 */
#pragma once

#include "probes/common/device_work.h"
#include "probes/common/modules.h"

struct hip_call {
    const void *stream; /* as the program passed it; NULL if the call has none */
    const void *caller; /* the wrapper's return address; NULL outside any call */
};

extern FAST_THREAD_LOCAL struct hip_call hip_current_call;
extern FAST_THREAD_LOCAL uint64_t hip_graph_launch_id; /* 0 outside a recorded launch */

/* Goes around every call that may launch, copy, allocate or free. Pass the result to hip_call_leave(). */
static inline struct hip_call hip_call_enter(const void *stream, const void *caller)
{
    struct hip_call outer = hip_current_call;
    hip_current_call = (struct hip_call){stream, caller};
    return outer;
}

static inline void hip_call_leave(struct hip_call outer)
{
    hip_current_call = outer;
}

/* hipStreamLegacy and hipStreamPerThread. To the _spt functions, a null stream means the latter. */
enum { HIP_STREAM_LEGACY = 1, HIP_STREAM_PER_THREAD = 2 };

/* The stream's key in spool/device.h. */
static inline uint64_t hip_stream_key(const void *stream)
{
    uintptr_t key = (uintptr_t)stream;
    if (key == HIP_STREAM_PER_THREAD)
        return (uintptr_t)&hip_current_call;
    return key == HIP_STREAM_LEGACY ? 0 : key;
}

/* After the call that made it has succeeded. Handles are reused, and each new one gets an id of its own. */
void hip_stream_created(const void *stream);
void hip_graph_instantiated(const void *executable);

/* Around hipGraphLaunch(), inside its recorded range. Call the second only if the first returned true. */
bool hip_graph_launch_begin(const void *executable);
void hip_graph_launch_end(bool succeeded);

/* The current call, as device notes hold it. */
static inline struct device_caller hip_call_describe(void)
{
    const void *caller = hip_current_call.caller;
    return (struct device_caller){hip_stream_key(hip_current_call.stream), caller ? modules_site(caller) : 0};
}
