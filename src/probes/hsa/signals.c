/* A store to a signal rings a doorbell, or readies the signal for its next use. A wait shows that work is done. */
#include "probes/hsa/collector.h"
#include "probes/hsa/hip_call.h"
#include "probes/hsa/hooks.h"
#include "probes/hsa/queues.h"
#include "probes/hsa/watches.h"

#define DEFINE_STORE(name)                                     \
    static void name(struct hsa_signal *signal, int64_t value) \
    {                                                          \
        if (queues_ring(signal, value))                        \
            return;                                            \
        watches_note_store(signal);                            \
        hsa.name(signal, value);                               \
    }
HSA_SIGNAL_STORES(DEFINE_STORE)

/* HIP also waits within calls that tell the program nothing, so its own wrappers say when to collect. */
#define DEFINE_WAIT(name)                                                   \
    static int64_t name(HSA_WAIT_PARAMETERS)                                \
    {                                                                       \
        int64_t seen = hsa.name(signal, condition, value, timeout, manner); \
        if (seen < 1 && !hip_current_call.caller)                           \
            collector_note_wait();                                          \
        return seen;                                                        \
    }
DEFINE_WAIT(signal_wait_relaxed)
DEFINE_WAIT(signal_wait_scacquire)

static int destroy_signal(struct hsa_signal *signal)
{
    watches_note_destruction(signal);
    return hsa.signal_destroy(signal);
}

void signals_attach(struct hsa_functions *hooks)
{
    hooks->signal_destroy = destroy_signal;
    hooks->signal_wait_relaxed = signal_wait_relaxed;
    hooks->signal_wait_scacquire = signal_wait_scacquire;
#define HOOK(name) hooks->name = name;
    HSA_SIGNAL_STORES(HOOK)
}
