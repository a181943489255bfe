/* Writes the files of one process of a spool. Several threads may do so at once, for different processes. */
#pragma once

#include "analysis/tally.h"
#include "cli/finish/output_names.h"

struct process_outputs {
    const struct traced_run *run;
    const struct spool *spool;
    const struct spooled_process *spooled;
    int64_t run_start_ns;        /* from publishing_start_ns() */
    struct output_name *name;    /* empty if the process is known to have no records; may be changed */
    struct run_summary *summary; /* may be NULL */

    /* Results. The trace holds the process, with its losses and notices; free it in any case. */
    struct trace trace;
    struct tally tally;
    bool published, added_database, too_small;
};

/* A process without records or losses, or with less than --minimum-output-data, gets no trace. */
bool process_outputs_write(struct process_outputs *outputs, struct error *err);

/* Whether the process has anything to put in a file. Reads no further than it must. */
bool process_outputs_are_due(const struct spool *spool, const struct spooled_process *spooled, uint64_t least_bytes);
