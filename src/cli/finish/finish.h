/* Turns the ended processes of a spool into files, and tells the user what there is to know. The keeper and
 * `weft recover` both do it this way. */
#pragma once

#include "cli/finish/output_names.h"
#include "cli/finish/turnover.h"
#include "launch/watch.h"

/* What lasts from one harvest of a run to the next. */
struct finisher {
    const struct traced_run *run;
    struct run_summary *summary; /* NULL if no tables were asked for */
    struct output_name summary_name;
    struct turnover turnover;
    bool is_recovery, wrote_files, owes_summary;
};

/* A failure is a usage error. Call finisher_free() in any case. */
bool finisher_init(struct finisher *finisher, const struct traced_run *run, struct error *err);

/* As `finish` of struct launch; `context` is the finisher. */
bool finisher_harvest(const struct harvest *harvest, void *context);

void finisher_free(struct finisher *finisher);
