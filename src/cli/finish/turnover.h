/*
 * Bounds what a flight recorder's server leaves behind if it replaces its workers all day. The first processes to end
 * are written at once; of the later ones, the newest wait in the spool. Those that end well are counted apart from
 * the others, so that they never push out a crash.
 */
#pragma once

#include "formats/spool/reader.h"

enum turnover_fate { TURNOVER_WRITE, TURNOVER_WAIT, TURNOVER_DROP };

struct turnover {
    size_t written[2]; /* by `ended_well` */
    size_t dropped;
    bool has_told;
};

/* `fates` has one for each of the array `processes`. Only those that come as TURNOVER_WAIT are decided. */
void turnover_decide(struct turnover *turnover, const struct spooled_process *processes, enum turnover_fate *fates);

/* Says how many were dropped since the last call, if any. */
void turnover_tell(struct turnover *turnover);
