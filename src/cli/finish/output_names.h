/*
 * Where a run's files go. Each process expands -d and -o for itself. If the result would be the same for another
 * rank of the job, _RANK is added; if an older process of the run has it, or another run has used it since this one
 * began, _PID.
 */
#pragma once

#include "cli/finish/traced_run.h"
#include "formats/spool/reader.h"

#define DEFAULT_OUTPUT_PREFIX "%hostname%/%pid%"

/* Before the start: sets run->home to the deepest folder that all outputs will be under, and checks that they can be
 * written. `arguments` are the program's. */
bool output_names_prepare(struct traced_run *run, char *const *arguments, struct error *err);

/* Has processes keep the variables that their names depend on. */
bool output_names_list_variables(const struct trace_settings *settings, struct spool_control *control,
                                 struct error *err);

/* The files are FOLDER/PREFIX_NAME. The folder is absolute, and so may the prefix be. */
struct output_name {
    char *folder, *prefix;
};

/* The names given out so far. The spool keeps them, so they hold across conversions and recoveries. */
struct output_names;

struct output_names *output_names_open(const struct traced_run *run, const struct spool *spool, const char *kept,
                                       struct error *err);

/* Whether the process is about to take a name that another one would have had. */
bool output_names_is_contested(struct output_names *names, const struct spooled_process *process);

/* Call it for older processes first. The same process always gets the same name. Free it in any case. */
bool output_names_assign(struct output_names *names, const struct spooled_process *process, struct output_name *name,
                         struct error *err);

/* Saves the new names in the spool, and frees the rest. Until then, write nothing under them. */
bool output_names_close(struct output_names *names, struct error *err);

/* Adds _NUMBER to an allocated path or prefix. */
void output_name_add_number(char **path, uint64_t number);

void output_name_free(struct output_name *name);
