#include "probes/common/rest.h"

#include "recorder/process.h"
#include "recorder/recorder.h"
#include "spool/periods.h"

/* How long a probe stays awake after it was needed, and wakes before a collection period. */
enum { MARGIN_NS = 1000000000 };

static struct poller *_Atomic waker;
static uint32_t seen_calls;
static uint64_t awake_until_ns;

static bool is_period_near(uint64_t now_ns)
{
    const struct spool_control *control = recorder_control();
    uint64_t elapsed_ns = now_ns - process_attach_ns();
    struct spool_stretch stretch = spool_stretch_at(control, elapsed_ns);
    return !control->period_count || stretch.is_window || stretch.until_ns - elapsed_ns < MARGIN_NS;
}

bool rest_is_over(uint64_t domains)
{
    uint64_t now_ns = spool_clock_ns(CLOCK_BOOTTIME), gate = __atomic_load_n(process_gate(), __ATOMIC_SEQ_CST);
    uint32_t calls = __atomic_load_n(&process_rest()->calls, __ATOMIC_SEQ_CST);
    bool is_open = !(gate & SPOOL_GATE_PAUSED) && domains & recorder_control()->domains & ~gate;
    if (calls != seen_calls || (is_open && is_period_near(now_ns)))
        awake_until_ns = now_ns + MARGIN_NS;
    seen_calls = calls;
    return now_ns < awake_until_ns;
}

/* A caller writes and then reads the other word, so one side always sees the other. */
bool rest_begin(struct poller *poller)
{
    waker = poller;
    __atomic_store_n(&process_rest()->is_resting, true, __ATOMIC_SEQ_CST);
    bool is_called = __atomic_load_n(&process_rest()->calls, __ATOMIC_SEQ_CST) != seen_calls;
    if (is_called)
        rest_end();
    return !is_called;
}

void rest_end(void)
{
    __atomic_store_n(&process_rest()->is_resting, false, __ATOMIC_SEQ_CST);
}

void rest_interrupt(void)
{
    /* On standby, it is for a capture to call. */
    uint64_t gate = __atomic_load_n(process_gate(), __ATOMIC_SEQ_CST);
    if (recorder_control()->domains & ~gate & ~SPOOL_DOMAIN_BIT(SPOOL_PROCESS) && spool_call_resting(process_rest()))
        poller_flush(waker);
}
