#include "probes/common/device_work.h"

#include <stdatomic.h>

uint64_t device_work_ids(uint64_t count)
{
    static _Atomic uint64_t next = 1;
    return atomic_fetch_add_explicit(&next, count, memory_order_relaxed);
}

void device_work_withdraw(uint64_t id)
{
    recorder_follow_up(SPOOL_KERNEL, DEVICE_WITHDRAWN, DEVICE_PAYLOAD(id));
}

void device_work_untimed(uint64_t id)
{
    recorder_count_loss(SPOOL_LOSS_UNTIMED, 1);
    device_work_withdraw(id);
}

void completions_add(struct completions *completions, struct device_done done)
{
    completions->done[completions->count++] = done;
    if (completions->count == sizeof completions->done / sizeof done)
        completions_flush(completions);
}

void completions_flush(struct completions *completions)
{
    if (completions->count)
        recorder_follow_up(SPOOL_KERNEL, DEVICE_DONE, completions->done,
                           completions->count * sizeof *completions->done / sizeof(uint64_t));
    completions->count = 0;
}
