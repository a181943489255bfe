#include "probes/cuda/calls.h"

#include "probes/cuda/library.h"
#include "probes/cuda/streams.h"
#include "probes/cuda/tickets.h"
#include "recorder/recorder.h"

#include <fnmatch.h>
#include <stdatomic.h>
#include <stdio.h>
#include <weft/roctx.h>

/* After the kinds of ticket. */
enum role {
    ROLE_PLAIN = CUDA_TICKET_KIND_COUNT,
    ROLE_QUERY,          /* takes less time than CUPTI's callbacks for it, and PyTorch makes twenty for each launch */
    ROLE_WITHOUT_STATUS, /* a query too */
    ROLE_PLUMBING,       /* what the compiler adds around a launch; never recorded */
    ROLE_NEW_GRAPH,      /* this and those below are followed even at rest */
    ROLE_BEGIN_CAPTURE,
    ROLE_END_CAPTURE,
    ROLE_END_CONTEXT,
    ROLE_RESUME,
    ROLE_PAUSE,
};

/* By name, since each release adds functions. A pattern is for what follows "cu" or "cuda"; the first match holds. */
static const struct rule {
    const char *pattern;
    uint8_t role;
} rules[] = {
    {"LaunchHostFunc*", ROLE_PLAIN},
    {"Launch*MultiDevice*", CUDA_FOR_ANYTHING},
    {"Launch*", CUDA_FOR_KERNEL},
    {"GraphLaunch*", CUDA_FOR_GRAPH},
    {"Memcpy*", CUDA_FOR_COPY},
    {"Memset*", CUDA_FOR_COPY},
    {"Malloc*", CUDA_FOR_ANYTHING},
    {"Free*", CUDA_FOR_ANYTHING},
    {"HostAlloc*", CUDA_FOR_ANYTHING},
    {"MemAlloc*", CUDA_FOR_ANYTHING},
    {"MemFree*", CUDA_FOR_ANYTHING},
    {"MemHostAlloc*", CUDA_FOR_ANYTHING},
    {"MemCreate*", CUDA_FOR_ANYTHING},
    {"MemRelease*", CUDA_FOR_ANYTHING},
    {"MemMap*", CUDA_FOR_ANYTHING},
    {"MemSetAccess*", CUDA_FOR_ANYTHING},
    {"MemUnmap*", CUDA_FOR_ANYTHING},
    {"*ArrayCreate*", CUDA_FOR_ANYTHING},
    {"Array3DCreate*", CUDA_FOR_ANYTHING},
    {"*ArrayDestroy*", CUDA_FOR_ANYTHING},
    {"GraphInstantiate*", ROLE_NEW_GRAPH},
    {"StreamBegin*apture*", ROLE_BEGIN_CAPTURE},
    {"StreamEnd*apture*", ROLE_END_CAPTURE},
    {"DeviceReset*", ROLE_END_CONTEXT},
    {"DevicePrimaryCtxReset*", ROLE_END_CONTEXT},
    {"CtxDestroy*", ROLE_END_CONTEXT},
    {"ProfilerStart*", ROLE_RESUME},
    {"ProfilerStop*", ROLE_PAUSE},
    {"GetDevice_v*", ROLE_QUERY},
    {"DeviceGet", ROLE_QUERY},
    {"DeviceGetAttribute*", ROLE_QUERY},
    {"DevicePrimaryCtxGetState", ROLE_QUERY},
    {"Ctx*Current*", ROLE_QUERY},
    {"CtxGetDevice*", ROLE_QUERY},
    {"GetLastError*", ROLE_QUERY},
    {"PeekAtLastError*", ROLE_QUERY},
    {"StreamIsCapturing*", ROLE_QUERY},
    {"StreamGetCaptureInfo*", ROLE_QUERY},
    {"PointerGetAttribute*", ROLE_QUERY},
    {"KernelGetName", ROLE_QUERY},
    {"GetProcAddress*", ROLE_QUERY},
    {"GetDriverEntryPoint*", ROLE_QUERY},
    {"GetErrorString_v*", ROLE_WITHOUT_STATUS},
    {"GetErrorName_v*", ROLE_WITHOUT_STATUS},
    {"CreateChannelDesc*", ROLE_WITHOUT_STATUS},
};

static struct function {
    uint8_t role;
    atomic_bool is_defined;
} functions[2 * CUDA_FUNCTION_LIMIT];

static bool records_calls, records_queries, issues_tickets;
static atomic_int captures, open_calls; /* under way in any thread */
static atomic_uint rests;

static FAST_THREAD_LOCAL struct {
    uint64_t ticket; /* of the outermost call that has one, or 0 */
    uint32_t rests;  /* as many as it knows of */
    uint16_t depth, ticket_depth;
    bool call_is_recorded, ticket_is_recorded, is_hidden;
} local;

static uint8_t role_of(const char *name)
{
    /* From CUDA 13 on, <<<...>>> is a call of __cudaLaunchKernel. */
    bool is_internal = *name == '_';
    name += strspn(name, "_");
    if (strncmp(name, "cu", 2) != 0)
        return ROLE_PLUMBING;
    name += strncmp(name, "cuda", 4) == 0 ? 4 : 2;
    for (const struct rule *rule = rules; rule < rules + sizeof rules / sizeof *rules; rule++)
        if (fnmatch(rule->pattern, name, 0) == 0)
            return rule->role;
    return is_internal ? ROLE_PLUMBING : ROLE_PLAIN;
}

static bool is_needed(uint8_t role)
{
    if (role == ROLE_QUERY || role == ROLE_WITHOUT_STATUS)
        return records_queries;
    if (role == ROLE_PLAIN)
        return records_calls;
    return role == ROLE_RESUME || role == ROLE_PAUSE || (role != ROLE_PLUMBING && (records_calls || issues_tickets));
}

bool calls_prepare(void)
{
    bool found = false;
    records_calls = recorder_traces(SPOOL_CUDA);
    records_queries = records_calls && recorder_control()->cuda_queries;
    issues_tickets = recorder_traces(SPOOL_CUDA_WORK);
    for (uint32_t domain = CUPTI_DRIVER; domain <= CUPTI_RUNTIME; domain++) {
        for (uint32_t id = 1; id < CUDA_FUNCTION_LIMIT; id++) {
            const char *name = NULL;
            struct function *function = &functions[cuda_operation(domain == CUPTI_RUNTIME, id)];
            function->role = cupti.GetCallbackName(domain, id, &name) == CU_OK && name ? role_of(name) : ROLE_PLUMBING;
            if (function->role >= ROLE_NEW_GRAPH && is_needed(function->role))
                found |= cupti.EnableCallback(1, cupti.subscriber, domain, id) == CU_OK;
        }
    }
    return found;
}

void calls_switch(bool is_on)
{
    for (uint32_t domain = CUPTI_DRIVER; domain <= CUPTI_RUNTIME; domain++) {
        for (uint32_t id = 1; id < CUDA_FUNCTION_LIMIT; id++) {
            uint8_t role = functions[cuda_operation(domain == CUPTI_RUNTIME, id)].role;
            if (role < ROLE_NEW_GRAPH && is_needed(role))
                cupti.EnableCallback(is_on, cupti.subscriber, domain, id);
        }
    }
    if (!is_on) {
        rests++;
        tickets_expect_gap();
    }
}

bool calls_are_open(void)
{
    return open_calls > 0;
}

void calls_hide_thread(void)
{
    local.is_hidden = true;
}

static void define_function(unsigned operation, const struct cupti_call *call)
{
    recorder_define(SPOOL_CUDA, operation, NULL, 0, call->functionName);
    functions[operation].is_defined = true;
}

/* Every function that launches or makes an executable graph has it, or its address, as its first parameter. */
static uintptr_t first_parameter(const struct cupti_call *call)
{
    return call->functionParams ? *(const uintptr_t *)call->functionParams : 0;
}

static void issue_ticket(enum cuda_ticket_kind kind, const struct cupti_call *call)
{
    struct cuda_ticket ticket = {.id = tickets_new_id(call->correlationId), .kind = kind};
    if (kind <= CUDA_FOR_GRAPH)
        streams_note_context(call->context, call->contextUid);
    if (local.ticket) {
        if (ticket.id != local.ticket)
            tickets_issue((struct cuda_ticket){ticket.id, CUDA_FOR_PART, local.ticket});
        return;
    }
    if (kind == CUDA_FOR_GRAPH)
        ticket.subject = first_parameter(call);
    else if (atomic_load_explicit(&captures, memory_order_relaxed) > 0)
        ticket.kind = CUDA_FOR_ANYTHING;
    local.ticket = ticket.id;
    local.ticket_depth = local.depth;
    local.ticket_is_recorded = tickets_issue(ticket);
}

static void end_capture(void)
{
    int count = captures;
    while (count > 0 && !atomic_compare_exchange_weak(&captures, &count, count - 1))
        continue;
}

/* The driver calls that serve a runtime call are left out: they would double the cost and say nothing new. */
static void enter(unsigned operation, uint8_t role, const struct cupti_call *call)
{
    if (local.depth++ == 0) {
        if (role == ROLE_RESUME) {
            roctxProfilerResume(0);
            local.rests = rests; /* it may have waited for one to begin and end, which does not interrupt this call */
        } else if (role == ROLE_BEGIN_CAPTURE) {
            captures++;
        } else if (role == ROLE_END_CAPTURE) {
            end_capture();
        }
        if (records_calls && !atomic_load_explicit(&functions[operation].is_defined, memory_order_acquire))
            define_function(operation, call);
        local.call_is_recorded = records_calls && recorder_begin(SPOOL_CUDA, operation, NULL, 0);
        if (local.call_is_recorded)
            open_calls++;
        /* The records of a context are completed from memory that goes with it. */
        if (role == ROLE_END_CONTEXT && issues_tickets)
            cupti.ActivityFlushAll(0);
    }
    if (role < CUDA_TICKET_KIND_COUNT && issues_tickets)
        issue_ticket(role, call);
}

static void end_range(uint64_t status)
{
    if (records_calls && LIKELY(!status))
        recorder_end(SPOOL_CUDA, NULL, 0);
    else if (records_calls)
        recorder_end(SPOOL_CUDA, &status, 1);
    if (local.call_is_recorded)
        open_calls--;
}

static void leave_outermost(uint8_t role, const struct cupti_call *call, uint64_t status)
{
    if (role == ROLE_NEW_GRAPH && status == CU_OK && issues_tickets && first_parameter(call))
        recorder_follow_up(SPOOL_KERNEL, DEVICE_NEW_GRAPH, (const void *)first_parameter(call), 1);
    end_range(status);
    if (role == ROLE_BEGIN_CAPTURE && status != CU_OK)
        end_capture();
    else if (role == ROLE_PAUSE)
        roctxProfilerPause(0);
}

static void leave(uint8_t role, const struct cupti_call *call)
{
    /* The call that started CUDA, or that was under way when callbacks were turned on, has no entry. */
    if (!local.depth)
        return;
    bool has_status = role != ROLE_WITHOUT_STATUS && call->functionReturnValue;
    uint64_t status = has_status ? *(const uint32_t *)call->functionReturnValue : CU_OK;
    if (local.ticket && local.ticket_depth == local.depth) {
        struct cuda_return outcome = {local.ticket, status == CU_OK};
        if (local.ticket_is_recorded && (role == CUDA_FOR_GRAPH || !outcome.succeeded))
            recorder_follow_up(SPOOL_CUDA_WORK, CUDA_RETURN, DEVICE_PAYLOAD(outcome));
        local.ticket = 0;
    }
    if (--local.depth == 0)
        leave_outermost(role, call, status);
}

/* A call that was under way when callbacks were turned off has no exit. It was not being recorded. */
static void forget_interrupted_call(void)
{
    if (local.depth)
        end_range(CU_OK);
    local.depth = 0;
    local.ticket = 0;
    local.rests = rests;
}

void calls_handle(uint32_t domain, uint32_t id, const struct cupti_call *call)
{
    if (local.is_hidden || id >= CUDA_FUNCTION_LIMIT)
        return;
    if (local.rests != atomic_load_explicit(&rests, memory_order_relaxed))
        forget_interrupted_call();
    unsigned operation = cuda_operation(domain == CUPTI_RUNTIME, id);
    if (call->callbackSite == CUPTI_ENTER)
        enter(operation, functions[operation].role, call);
    else
        leave(functions[operation].role, call);
}
