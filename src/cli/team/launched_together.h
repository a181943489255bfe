/*
 * Whether an MPI launcher started this very command as every rank of a job. Its variables do not tell: a script that
 * one rank runs has them too, and there MPI_Init() would wait for ranks that never come.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* `rank_variable` is one that the launcher gives its ranks, and `local_count` how many of them this host has, or 0 if
 * that is unknown. May wait a few seconds for them to start. */
bool launched_together(const char *rank_variable, uint64_t local_count);

/* A hash of the command line, the working folder and the variables that name outputs. */
uint64_t launched_command_hash(void);
