#include "recorder/periods.h"

#include "recorder/process.h"
#include "spool/periods.h"

/* The counter's rate is known only roughly, and a time daemon may run the system's clock up to a tenth fast. */
#define SURE_SHARE 0.875

/* The counter may stand still while the machine sleeps. */
enum { HORIZON_NS = 100 * 1000 * 1000 };

static void remember(struct recorder_thread *thread, bool is_window, uint64_t until_ticks)
{
    const uint64_t *gate = process_gate();
    thread->resting_gate = __atomic_load_n(gate, __ATOMIC_RELAXED) | SPOOL_GATE_SLOW_CLOCK;
    thread->gate = is_window ? gate : &thread->resting_gate;
    thread->levels[0].stream.until_ticks = is_window ? until_ticks : 0;
    thread->rest_until_ticks = is_window ? 0 : until_ticks;
}

bool periods_admit(struct recorder_thread *thread, const struct recorder_level *level, uint64_t *ticks)
{
    const struct spool_control *control = thread->control;
    if (*ticks < thread->levels[0].stream.until_ticks)
        return true;
    if (*ticks < thread->rest_until_ticks)
        return false;

    struct spool_clock_sample now = {.ticks = *ticks, .boot_ns = *ticks};
    if (control->clock == SPOOL_CLOCK_CYCLES)
        now = spool_sample_clock(control->clock);
    *ticks = now.ticks;
    uint64_t elapsed_ns = now.boot_ns - process_attach_ns();
    struct spool_stretch stretch = spool_stretch_at(control, elapsed_ns);
    uint64_t left_ns = stretch.until_ns - elapsed_ns < HORIZON_NS ? stretch.until_ns - elapsed_ns : HORIZON_NS;

    /* A signal handler leaves alone what the call that it interrupted is relying on. */
    if (level == thread->levels)
        remember(thread, stretch.is_window,
                 now.ticks + (uint64_t)((double)left_ns * control->ticks_per_ns * SURE_SHARE));
    return stretch.is_window;
}
