/* Collection periods divide a process's life into stretches, in each of which it records or does not. */
#pragma once

#include "spool/run.h"

/* [from_ns, until_ns), after time zero. */
struct spool_stretch {
    uint64_t from_ns, until_ns;
    bool is_window;
};

static inline struct spool_stretch spool_stretch_at(const struct spool_control *control, uint64_t elapsed_ns)
{
    uint64_t from_ns = 0;
    for (uint32_t i = 0; i < control->period_count; i++) {
        const struct spool_period *period = &control->periods[i];
        uint64_t cycle_ns = period->delay_ns + period->duration_ns;
        if (!cycle_ns)
            continue;
        uint64_t cycles = (elapsed_ns - from_ns) / cycle_ns;
        if (period->repeat && cycles >= period->repeat) {
            from_ns += period->repeat * cycle_ns;
            continue;
        }
        from_ns += cycles * cycle_ns;
        uint64_t open_ns = from_ns + period->delay_ns;
        return elapsed_ns < open_ns ? (struct spool_stretch){from_ns, open_ns, false}
                                    : (struct spool_stretch){open_ns, from_ns + cycle_ns, true};
    }
    return (struct spool_stretch){from_ns, UINT64_MAX, false};
}
