/* ROCTx. These take the place of whichever library the program uses, so they also give its results. */
#include "probes/common/redirect.h"
#include "probes/common/rest.h"
#include "recorder/lasting.h"
#include "recorder/recorder.h"
#include "spool/marker.h"

#pragma GCC visibility push(default)
#include <weft/roctx.h>
#pragma GCC visibility pop

#include <sys/syscall.h>
#include <unistd.h>

void roctxMarkA(const char *message)
{
    recorder_named(SPOOL_INSTANT, SPOOL_MARKER, message, NULL, 0);
}

static __attribute__((noinline)) int push(const char *message, int result)
{
    recorder_push(message);
    return result;
}

static __attribute__((noinline)) int pop(int result)
{
    recorder_end(SPOOL_MARKER, NULL, 0);
    return result;
}

int roctxRangePushA(const char *message)
{
    int depth = (int)recorder_depth(SPOOL_MARKER);
    return recorder_skip_begin(SPOOL_MARKER) ? depth : push(message, depth);
}

int roctxRangePop(void)
{
    int depth = (int)recorder_depth(SPOOL_MARKER) - 1;
    return recorder_skip_end(SPOOL_MARKER) ? depth : pop(depth);
}

roctx_range_id_t roctxRangeStartA(const char *message)
{
    return recorder_start(message);
}

void roctxRangeStop(roctx_range_id_t id)
{
    recorder_stop(id);
}

int roctxGetThreadId(roctx_thread_id_t *tid)
{
    recorder_begin(SPOOL_MARKER_CALL, SPOOL_MARKER_GET_THREAD_ID, NULL, 0);
    *tid = (roctx_thread_id_t)syscall(SYS_gettid);
    recorder_end(SPOOL_MARKER_CALL, NULL, 0);
    return 0;
}

/* Under --selected-regions-ref-count, whether this call is the outermost of its pair. */
static bool counts_as_switch(bool pause)
{
    static int resumes;
    static bool called_before;
    bool first_call = !__atomic_exchange_n(&called_before, true, __ATOMIC_RELAXED);
    if (!pause)
        return __atomic_add_fetch(&resumes, 1, __ATOMIC_RELAXED) == 1;
    if (first_call)
        return true;
    int left = __atomic_sub_fetch(&resumes, 1, __ATOMIC_RELAXED);
    if (left == -1)
        recorder_notice("roctxProfilerPause was called more often than roctxProfilerResume");
    return left == 0;
}

static int control_recording(enum spool_marker_call call)
{
    static bool told;
    const struct spool_control *control = recorder_control();
    bool pause = call == SPOOL_MARKER_PAUSE;
    if (!control)
        return 0;
    recorder_begin_unpaused(SPOOL_MARKER_CALL, call);
    if (control->period_count) {
        if (!__atomic_exchange_n(&told, true, __ATOMIC_RELAXED))
            recorder_notice("roctxProfilerPause and roctxProfilerResume are ignored under --collection-period");
    } else if (control->honour_pause && (!control->count_pauses || counts_as_switch(pause))) {
        if (!pause)
            rest_interrupt();
        recorder_set_paused(pause);
    }
    recorder_end(SPOOL_MARKER_CALL, NULL, 0);
    return 0;
}

int roctxProfilerPause(roctx_thread_id_t tid)
{
    (void)tid;
    return control_recording(SPOOL_MARKER_PAUSE);
}

int roctxProfilerResume(roctx_thread_id_t tid)
{
    (void)tid;
    return control_recording(SPOOL_MARKER_RESUME);
}

static int give_name(enum spool_marker_call call, uint64_t subject, const char *name)
{
    recorder_define(SPOOL_MARKER_CALL, call, &subject, 1, name);
    return 0;
}

int roctxNameOsThread(const char *name)
{
    recorder_name_thread((uint64_t)syscall(SYS_gettid), name);
    return 0;
}

int roctxNameHsaAgent(const char *name, const struct hsa_agent_s *agent)
{
    /* An agent is a struct of one word, its handle. */
    return agent ? give_name(SPOOL_MARKER_NAME_AGENT, *(const uint64_t *)agent, name) : 0;
}

int roctxNameHipDevice(const char *name, int device_id)
{
    return give_name(SPOOL_MARKER_NAME_DEVICE, (uint64_t)device_id, name);
}

int roctxNameHipStream(const char *name, const struct ihipStream_t *stream)
{
    return give_name(SPOOL_MARKER_NAME_STREAM, (uintptr_t)stream, name);
}

/* weft's own: has the keeper take a snapshot, and returns at once. 1 if the run has --keep-last, else 0. */
ENTRY_POINT int weft_snapshot(void);

int weft_snapshot(void)
{
    return trigger_snapshot();
}

/* weft's own, for the Python package: whether the run asked for ranges at all. */
ENTRY_POINT int weft_traces_markers(void);

int weft_traces_markers(void)
{
    return recorder_traces(SPOOL_MARKER);
}

/* Likewise: as roctxRangePop(), for the range at `depth`, which need not be the innermost. -1 if there is none. */
ENTRY_POINT int weft_pop_at(int depth);

int weft_pop_at(int depth)
{
    int top = (int)recorder_depth(SPOOL_MARKER) - 1;
    if (depth < 0 || depth > top)
        return -1;
    if (depth < top && top < RECORDER_TRACKED_DEPTH)
        recorder_raise((uint32_t)(top - depth));
    return roctxRangePop();
}

static void *choose_own_function(const char *name, void *found)
{
    static const struct {
        const char *name;
        void *function;
    } functions[] = {
#define FUNCTION(name) {#name, (void *)(name)}
        FUNCTION(roctxMarkA),         FUNCTION(roctxRangePushA),     FUNCTION(roctxRangePop),
        FUNCTION(roctxRangeStartA),   FUNCTION(roctxRangeStop),      FUNCTION(roctxGetThreadId),
        FUNCTION(roctxProfilerPause), FUNCTION(roctxProfilerResume), FUNCTION(roctxNameOsThread),
        FUNCTION(roctxNameHsaAgent),  FUNCTION(roctxNameHipDevice),  FUNCTION(roctxNameHipStream),
    };
    for (size_t i = 0; i < sizeof functions / sizeof *functions; i++)
        if (strcmp(functions[i].name, name) == 0)
            return functions[i].function;
    return found;
}

REGISTER_REDIRECT(roctx_redirect, "roctx", choose_own_function);
