#include "cli/finish/turnover.h"

#include "base/array.h"
#include "base/log.h"

enum { MOST_WRITTEN = 32, MOST_WAITING = 32 };

struct ending {
    uint64_t ticks;
    size_t process;
};

static int by_time(const void *left, const void *right)
{
    const struct ending *a = left, *b = right;
    return (a->ticks > b->ticks) - (a->ticks < b->ticks);
}

static void decide_kind(struct turnover *turnover, const struct spooled_process *processes, enum turnover_fate *fates,
                        bool ended_well)
{
    struct ending *endings = NULL;
    for (size_t i = 0; i < arrlenu(processes); i++)
        if (fates[i] == TURNOVER_WAIT && processes[i].ended_well == ended_well)
            arrput(endings, ((struct ending){processes[i].last_ticks, i}));
    arrsort(endings, by_time);
    for (size_t i = 0; i < arrlenu(endings); i++) {
        if (turnover->written[ended_well] < MOST_WRITTEN) {
            fates[endings[i].process] = TURNOVER_WRITE;
            turnover->written[ended_well]++;
        } else if (arrlenu(endings) - i > MOST_WAITING) {
            fates[endings[i].process] = TURNOVER_DROP;
            turnover->dropped++;
        }
    }
    arrfree(endings);
}

void turnover_decide(struct turnover *turnover, const struct spooled_process *processes, enum turnover_fate *fates)
{
    decide_kind(turnover, processes, fates, false);
    decide_kind(turnover, processes, fates, true);
    if (!turnover->dropped || turnover->has_told)
        return;
    turnover->has_told = true;
    log_notice("many processes have ended, so --keep-last keeps only the newest %d; weft snapshot writes them",
               MOST_WAITING);
}

void turnover_tell(struct turnover *turnover)
{
    if (turnover->dropped)
        log_notice("--keep-last left out %zu of the processes that ended early, in favour of newer ones",
                   turnover->dropped);
    turnover->dropped = 0;
}
