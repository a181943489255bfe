/* The ranks of an MPI job as a team. MPI is loaded only when a launcher has started the command. */
#pragma once

#include "base/team.h"
#include "cli/options/options.h"

enum mpi_use { MPI_USE_AUTO, MPI_USE_ALWAYS, MPI_USE_NEVER };

/* --mpi, which fills in an enum mpi_use. */
extern const struct option_group mpi_team_options;

/* A command's work. `team` is NULL if the process works alone. Returns an exit status. */
typedef int team_command(struct invocation *call, const struct team *team, struct error *err);

/* Runs it with the other ranks, if there are any that run the same. The leader speaks and fails for all. */
int mpi_team_run(team_command *command, enum mpi_use use, struct invocation *call, struct error *err);
