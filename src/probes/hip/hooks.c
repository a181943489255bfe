/* Tells the device side which stream, graph and line of the program a HIP call's work belongs to. */
#include "probes/calls/call.h"
#include "probes/common/redirect.h"
#include "probes/hsa/collector.h"
#include "probes/hsa/hip_call.h"

enum { OUTER_STREAM, OUTER_CALLER, IS_GRAPH_LAUNCH }; /* call.notes */

/* kernel<<<...>>>() compiles to a call that gives the configuration, then one of a stub, which launches. Only the
 * first is made from the user's line. */
static FAST_THREAD_LOCAL struct hip_call configuration;

static const void *stream_of(const struct call *call)
{
    const struct call_function *function = call->function;
    const void *stream = function->subject == CALL_NO_WORD ? NULL : (const void *)call->words[function->subject];
    return !stream && function->is_per_thread ? (const void *)HIP_STREAM_PER_THREAD : stream;
}

static void enter_on(struct call *call, const void *stream)
{
    struct hip_call outer = hip_call_enter(stream, call->caller);
    call->notes[OUTER_STREAM] = (uintptr_t)outer.stream;
    call->notes[OUTER_CALLER] = (uintptr_t)outer.caller;
    call->stream_key = hip_stream_key(stream);
    call->has_stream_key =
        call->function->subject != CALL_NO_WORD && call->stream_key != call->words[call->function->subject];
}

static void enter(struct call *call)
{
    enter_on(call, stream_of(call));
}

static void leave(struct call *call, uint64_t result)
{
    (void)result;
    hip_call_leave((struct hip_call){(const void *)call->notes[OUTER_STREAM], (const void *)call->notes[OUTER_CALLER]});
}

static void leave_wait(struct call *call, uint64_t result)
{
    if (result == 0)
        collector_note_wait();
    leave(call, result);
}

static void configure(struct call *call)
{
    enter(call);
    configuration = hip_current_call;
}

static void enter_launch(struct call *call)
{
    bool has_own_stream = call->function->subject != CALL_NO_WORD;
    if (configuration.caller)
        call->caller = configuration.caller;
    enter_on(call, has_own_stream ? stream_of(call) : configuration.stream);
    configuration = (struct hip_call){0};
}

static void begin_graph_launch(struct call *call)
{
    call->notes[IS_GRAPH_LAUNCH] = hip_graph_launch_begin((const void *)call->words[0]);
}

static void end_graph_launch(struct call *call, uint64_t result)
{
    if (call->notes[IS_GRAPH_LAUNCH])
        hip_graph_launch_end(result == 0);
    leave(call, result);
}

/* Functions that create something return it through their first argument. */
static void leave_creation(struct call *call, uint64_t result, void (*announce)(const void *handle))
{
    if (result == 0 && call->words[0])
        announce(*(const void *const *)call->words[0]);
    leave(call, result);
}

static void leave_new_graph(struct call *call, uint64_t result)
{
    leave_creation(call, result, hip_graph_instantiated);
}

static void leave_new_stream(struct call *call, uint64_t result)
{
    leave_creation(call, result, hip_stream_created);
}

#define SERVED (DEVICE_DOMAINS | SPOOL_DOMAIN_BIT(SPOOL_HIP_RUNTIME))

const struct call_hook hip_work_hook = {SERVED, enter, NULL, leave};
const struct call_hook hip_wait_hook = {SERVED, enter, NULL, leave_wait};
const struct call_hook hip_configuration_hook = {SERVED, configure, NULL, leave};
const struct call_hook hip_launch_hook = {SERVED, enter_launch, NULL, leave};
const struct call_hook hip_graph_launch_hook = {SERVED, enter, begin_graph_launch, end_graph_launch};
const struct call_hook hip_new_graph_hook = {SERVED, enter, NULL, leave_new_graph};
const struct call_hook hip_new_stream_hook = {DEVICE_DOMAINS | HIP_CALL_DOMAINS, enter, NULL, leave_new_stream};

/* hipGetProcAddress() and hipGetDriverEntryPoint() come this way too: the runtime asks dlsym() about itself. */
REGISTER_REDIRECT(hip_redirect, "hip", call_bind_symbol);
REGISTER_REDIRECT(hip_compiler_redirect, "__hip", call_bind_symbol);
REGISTER_REDIRECT(hip_mangled_redirect, "_Z24hip", call_bind_symbol);
