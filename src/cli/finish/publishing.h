/* Puts a process's files under its name, without replacing those of another run that went on meanwhile. */
#pragma once

#include "cli/finish/output_names.h"

/* When the run began, by the clock of the spool's file system. */
int64_t publishing_start_ns(const struct traced_run *run, const char *kept);

/* Opens the place for a process's files, and changes the name if it must. Any thread may call, as for the next. */
struct destination *publishing_open(struct output_name *name, const struct spooled_process *process,
                                    int64_t run_start_ns, struct error *err);

/* Publishes the files, after noting in the spool that they are this process's. */
bool publishing_finish(const struct output_name *name, const struct spooled_process *process,
                       struct destination *destination, struct error *err);
